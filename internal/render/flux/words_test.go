package flux

import (
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/sourceignore/gitignore"
	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

func TestSubstitutingWordsEqualsSubstitutingThePrintedObject(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(pieces string) (text string) {
		all := strings.Split(pieces, "|")
		for range 1 + random.IntN(3) {
			text += all[random.IntN(len(all))]
		}
		return text
	}
	const plain = "a|shop|e|N|o|ull|true|1|0x1|1e3|.|.inf|-|:|/|=|@| |#|'|\n|<<|{|}|~|"
	shortcuts := 0
	for range 4000 {
		v := variables{known: map[string]string{"A": strings.ReplaceAll(text(plain), "\n", ""), "B": "shop", "P": "${P}"}, encrypted: map[string]string{"E": "ENC"}}
		object := manifest.Object{Tree: map[string]any{
			"list": []any{text("${A}|${A}|${B}|${B}|${E}|${P}|${E:=2}|${U}|${U:=on}|${B:0:1}|$${B}|${B|$|}|.|:|1|a"), int64(1), nil, true},
			"rest": map[string]any{"key" + text("|a|.|/|:"): text(plain)},
		}}
		var use usage
		got, ok := v.substituteWords(object.Tree, &use)
		if !ok {
			continue
		}
		shortcuts++
		want, wantUse, err := v.substitutePrinted(object)
		if err != nil || !cmp.Equal(got, want.Tree) || !slices.Equal(use.unknown, wantUse.unknown) || wantUse.unset != nil {
			t.Fatalf("%q with A=%q: %v, %v and %v\n%s", object.Tree, v.known["A"], err, use, wantUse, cmp.Diff(want.Tree, got))
		}
	}
	if shortcuts < 500 {
		t.Errorf("only %d objects were substituted by words", shortcuts)
	}
}

func TestDefaultPatternsMatchPartByPart(t *testing.T) {
	parts := []string{"a", ".git", ".github", ".sops.yaml", "a.png", ".gitignore", "cloudbuild.yaml", ".flux.yaml"}
	files := &unignored{Files: noFiles{}, ofFolder: map[string][]gitignore.Pattern{}}
	for _, first := range parts {
		for _, second := range parts {
			for _, name := range [][]string{{first}, {first, second}, {"a", first, second}, {first, second, "a"}} {
				for _, isFolder := range []bool{false, true} {
					if got, want := files.matches(strings.Join(name, "/"), isFolder), defaultPatterns().Match(name, isFolder); got != want {
						t.Errorf("%v, as a folder %v: got %v", name, isFolder, got)
					}
				}
			}
		}
	}
}

type noFiles struct{ fleet.Files }

func (noFiles) ReadFile(string) ([]byte, error) { return nil, fs.ErrNotExist }
