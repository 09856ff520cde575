package manifest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/goldpin/goldpin/internal/diag"
)

func trees(t testing.TB, text string) []any {
	t.Helper()
	objects, err := Parse("file.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	var all []any
	for _, object := range objects {
		all = append(all, object.Tree)
	}
	return all
}

func asKubectlReads(t testing.TB, text string) any {
	t.Helper()
	data, err := kubeyaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return trees(t, string(data))[0]
}

func TestScalarsAreReadAsKubectlReadsThem(t *testing.T) {
	for _, scalar := range []string{
		"on", "no", "Y", "oN", "~", "", "null", "0755", "089", "0o17", "0x1F", "0b11", "-0b11", "1_000", "1.10", "1.0", "1e3", "1e-3", ".5", "+1", "-0",
		"1.2.3", "12:30:45", "2026-01-02", "2026-01-02T03:04:05Z", "18446744073709551615", "9007199254740993", "1e400", "=", "_", "._5",
		`"on"`, "'0755'", "!!str 1", `!!int "7"`, "!!binary aGk=", "!custom 1", "|\n  on",
	} {
		text := "value: " + scalar + "\n"
		if diff := cmp.Diff(asKubectlReads(t, text), trees(t, text)[0]); diff != "" {
			t.Errorf("%s: %s", scalar, diff)
		}
	}
	keys := "{on: 1, 010: 2, 1.5: 3, a: 4, a: 5}"
	if diff := cmp.Diff(asKubectlReads(t, keys), trees(t, keys)[0]); diff != "" {
		t.Error(diff)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: größe\ndata:\n  text: |\n    日本\n    語\n"
	const asJSON = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "gr\u00f6ße"}, "data": {"text": "日本\n語\n"}}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "UTF-16": utf16,
		"empty documents": "---\n# none\n---\n" + clean + "...\n---\n",
		"JSON":            "\ufeff\t" + asJSON, "JSON array": "[" + asJSON + "]", "JSON with a comment": asJSON + " # so YAML",
		"List":       "apiVersion: v1\nkind: List\nitems: [" + asJSON + ", {kind: List, items: []}]",
		"typed List": `{apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: größe}, data: {text: "日本\n語\n"}}]}`,
		"merge keys": "kind: ConfigMap\n<<: [&first {apiVersion: v1, kind: Secret}, {apiVersion: v2}, *first]\n" + strings.TrimPrefix(clean, "apiVersion: v1\nkind: ConfigMap\n"),
	} {
		if diff := cmp.Diff(trees(t, clean), trees(t, text)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	objects, err := Parse("file.json", []byte(asJSON+"\n\n"+asJSON))
	if err != nil || len(objects) != 2 || objects[1].Source.Line != 3 {
		t.Errorf("two JSON documents gave %v, %v", objects, err)
	}
}

func TestBadFilesNameTheirCause(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	for text, want := range map[string]string{
		"a: 1\nb: caf\xe9\n":                              "2:7: the file is not UTF-8",
		"a\x00:\x00 \x001\x00":                            "1:2: the file holds a control character",
		"a: {{ .Values.a }}\n":                            "1:5: a key is empty or is not plain text; an unrendered {{ template }}",
		"a: 1\nb:\u00a02\nc: 3":                           "2:3: a no-break space",
		"```yaml\na: 1\n```":                              "Markdown code fence",
		"[" + strings.Repeat("1,", MaxSeparators+1) + "]": "more lines and commas than the limit",
		// Only a count made before parsing gets past the fault at the start.
		"\tbroken\nitems:\n" + strings.Repeat("  - kind: A\n    b:\n    - c\n", MaxObjects+1): "more documents than the limit",
		`{"items": [` + strings.Repeat(`{"kind": "A"},`, MaxObjects) + `{"kind": "A"}]}`:      "more documents than the limit",
		"a: .inf":                 "a number that Kubernetes cannot store",
		"a: &a [*a]":              "nested deeper than the limit",
		"a: &a {<<: *a}":          "nested deeper than the limit",
		"a: {<<: 1}":              "not a mapping",
		laughs:                    "aliases expand past the limit",
		strings.Repeat("[", 20e3): "nested deeper than the limit",
		strings.Repeat("[", 300) + strings.Repeat("]", 300):                                  "nested deeper than the limit",
		"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 200) + "]": "aliases expand past the limit",
		strings.Repeat("a: 1\n---\n", MaxObjects+1):                                          "more documents than the limit",
		strings.Repeat("{}", MaxObjects+1):                                                   "more documents than the limit",
	} {
		_, err := Parse("file.yaml", []byte(text))
		var problems diag.List
		if !errors.As(err, &problems) || !strings.HasPrefix(err.Error(), "file.yaml:") || !strings.Contains(err.Error(), want) || problems[0].Remedy == "" {
			t.Errorf("%.30q: got %v, want %q", text, err, want)
		}
	}
}

func TestAFilePastTheLimitIsRefusedUnread(t *testing.T) {
	file := filepath.Join(t.TempDir(), "big.yaml")
	if err := errors.Join(os.WriteFile(file, nil, 0o644), os.Truncate(file, MaxFileBytes+1)); err != nil {
		t.Fatal(err)
	}
	if data, err := ReadFile(file, "big.yaml"); data != nil || err == nil || !strings.HasPrefix(err.Error(), "big.yaml:1:1: the file is larger") {
		t.Errorf("got %v", err)
	}
}

func randomTree(random *rand.Rand, depth int) any {
	pieces := []string{
		"a", "é", "日", "🚀", " ", "  ", "\n", "\n", "\t", "\r", ":", "::", "#", "##[", "-", "--", "?", `"`, "'", `\`, "{", "]", ",", "&", "*", "!", "|", ">", "%", "@",
		"0", "1", ".", "e", "_", "on", "null", "<<", "=", "2026-01-02", "---", "...", "\u00a0", "\u0085", "\u2028", "\ufeff", "\x00", "\x1b",
	}
	text := func() string {
		var built strings.Builder
		for range random.IntN(6) {
			built.WriteString(pieces[random.IntN(len(pieces))])
		}
		if random.IntN(200) == 0 {
			built.WriteString(strings.Repeat("long ", 250))
		}
		return built.String()
	}
	switch choice := random.IntN(10); {
	case depth > 0 && choice < 3:
		fields := map[string]any{}
		for range random.IntN(4) {
			fields[text()] = randomTree(random, depth-1)
		}
		return fields
	case depth > 0 && choice < 5:
		items := []any{}
		for range random.IntN(4) {
			items = append(items, randomTree(random, depth-1))
		}
		return items
	case choice == 5:
		return []any{nil, true, int64(-7), 0.25, 1e21, 1e-9}[random.IntN(6)]
	}
	return text()
}

func TestWhatIsWrittenIsReadBackByEveryParser(t *testing.T) {
	unsafeLine := regexp.MustCompile(`(?m)[ \t]$|^\s*::|##\[`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		tree := map[string]any{"root": randomTree(random, 3)}
		text := string(AppendYAML(nil, tree))
		if unsafeLine.MatchString(text) {
			t.Fatalf("a line ends in a space or is a runner command:\n%q", text)
		}
		var modern any
		if err := yaml.Unmarshal([]byte(text), &modern); err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		if !Equal(tree, trees(t, text)[0]) || !Equal(tree, asKubectlReads(t, text)) || fmt.Sprint(modern) != fmt.Sprint(tree) {
			t.Fatalf("%q is read back as another tree:\n%s", tree, text)
		}
	}
}
