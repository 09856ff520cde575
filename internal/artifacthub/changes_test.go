package artifacthub_test

import (
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/artifacthub"
	"github.com/goldpin/goldpin/internal/conventional"
)

var commits = []conventional.Commit{conventional.Parse("c", "Tidy: up #1"), conventional.Parse("b", `fix: a "leak"`), conventional.Parse("a", "feat(x)!: TLS")}

const list = `
    - kind: added
      description: "Breaking: TLS"
    - kind: fixed
      description: "a \"leak\""
    - kind: changed
      description: "up #1"
`

func TestOnlyTheAnnotationsLinesChange(t *testing.T) {
	const head, key = "name: a # mine\nannotations:\n", "  artifacthub.io/changes: "
	for before, want := range map[string]string{
		head + key + "|\n    - old\n\n    # more\n\n  # kept\n  b: c\n": head + key + "|" + list + "\n  # kept\n  b: c\n",
		head + key + "|- # why\n      - old\nversion: 1.0.0\n":          head + key + "| # why" + list + "version: 1.0.0\n",
		head + `  "artifacthub.io/changes": "- old"`:                    head + key + "|" + list,
		head + key + "\n": head + key + "|" + list,
		"annotations: {artifacthub.io/changes: '- old', b: c}\n": "",
		head + key + "&list '- old'\n  b: *list\n":               "",
	} {
		for _, saved := range []func(string) string{strings.Clone, func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }} {
			got, ok := artifacthub.NewRewrite([]byte(before), commits, "").Apply([]byte(saved(before)))
			if ok != (want != "") || ok && string(got) != saved(want) {
				t.Errorf("%q gives %v:\n%s", saved(before), ok, got)
			}
		}
	}
}

func TestAListThatSomebodyWroteStays(t *testing.T) {
	released := []byte("annotations:\n  artifacthub.io/changes: '- old'\n")
	earlier, _ := artifacthub.NewRewrite(released, commits[1:], "").Apply(released)
	rewrite := artifacthub.NewRewrite(released, commits, "")
	if got, ok := rewrite.Apply(earlier); !ok || !strings.HasSuffix(string(got), list) {
		t.Errorf("its own earlier list gives %v:\n%s", ok, got)
	}
	if got, ok := rewrite.Apply([]byte(strings.Replace(string(earlier), "TLS", "Use TLS", 1))); ok {
		t.Errorf("an edited list gives:\n%s", got)
	}
}
