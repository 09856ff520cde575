package manifest

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

var simpleStreams = []string{
	"",
	"# only a comment\n---\n---   # and empty documents\n",
	"a: 1\n---\n\n  b: on\n  y: ~\n  0x10: 1.50\n---\nc:",
	"a:\n- b\n-   c: d\n    e:\n    - - f\n      -\n      - g\n-\n  h\ni:\n  # why\n  - j # this\nk : l#m:n\n",
	"a: {b: [1, 'c', {}, [ ]], \"d\":\"e\", f: g:h, i: -j, }\nk: [l m , n,]\n",
	"a: one\n  two - [three]\n\n\n  - four # five\nb:\n  'six'\nc: é ☃ 😀\n",
	"a: 'it''s'\n\"b\\tc\": \"d\\\"\\u00e9\"\ne: 'f\n\n  g'\nh: \"i\\\n  \\ j\"\nk: '\t#'\n",
	"a: |\n  b\n\n   \tc\n  # d\n     \n\n # e\nf: |- # g\n\n  \n    h\ni: |+\n j\n\nk:\n- |\n l",
	"a: >\n  b\n  c\n\n   d\n\ne: >-\n  f\ng: >+\n  h\n\n",
	"a: 1\na: 2\nb: <<\n'<<': 3\n",
}

var otherStreams = []string{
	"a: &b c\nd: *b\n", "a: !!str 1\n", "<<: {a: b}\n", "? a\n: b\n", "%YAML 1.1\n---\na: b\n", "a: b\n...\n", "--- a: b\n",
	"- a\n", "a\n", "a: b\r\n", "a:\tb\n", "a: [\n  b]\n", "a: [b: c]\n", "a: {b}\n", "a: |2\n   b\n", "a: |\nb: c\n",
	"a: b: c\n", "a: b\n c: d\n", "a: - b\n", "a: 'b\n", "a: \"\\q\"\n", "a: .inf\n", "~: a\n", "a: {{ b }}\n", "a: \x00\n",
	"a: \xff\n", "a: b\u2028c\n", "'a\n b': c\n", "a: 'b\n---\n'\n", " a: b\nc: d\n", "a: |\n    \n  b\n", "a: |\n  \tb\n",
	strings.Repeat("a", 1100) + ": b\n",
	"a:\n" + strings.Repeat("- ", MaxDepth+1) + "b\n",
	"a: " + strings.Repeat("[", MaxDepth+1) + strings.Repeat("]", MaxDepth+1),
}

// readsAsLibrary reports whether parseSimple takes the text. If it does, the library must give the same.
func readsAsLibrary(t *testing.T, text string) bool {
	t.Helper()
	got, ok := parseSimple("a.yaml", []byte(text), asItIs)
	if !ok {
		return false
	}
	if want, err := parseYAML("a.yaml", []byte(text), asItIs); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%q\ngives %#v\nand the library %#v, %v", text, got, want, err)
	}
	return true
}

func TestSimpleReaderTakesUsualYAMLAndLeavesTheRest(t *testing.T) {
	for _, text := range simpleStreams {
		if !readsAsLibrary(t, text) {
			t.Errorf("%q is left to the library", text)
		}
	}
	for _, text := range otherStreams {
		if readsAsLibrary(t, text) {
			t.Errorf("%q is not left to the library", text)
		}
	}
}

func TestSimpleReaderAgreesWithLibraryAfterEdits(t *testing.T) {
	const rounds = 20_000
	pieces := append(strings.Split(" \n\t:-#,?[]{}'\"\\|>+&*!%.~1é", ""),
		"", "  ", "\n ", "\n  ", "\n\n", ": ", ":\n", "- ", " #", "\n#", "\n---", "\n---\n", "\n...", "a: ", "|\n", "''", "<<")
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	taken := 0
	for range rounds {
		text := pick(simpleStreams)
		if random.IntN(3) == 0 {
			other := pick(simpleStreams)
			text = text[:random.IntN(len(text)+1)] + other[random.IntN(len(other)+1):]
		}
		for range 1 + random.IntN(4) {
			at := random.IntN(len(text) + 1)
			text = text[:at] + pick(pieces) + text[min(at+random.IntN(3), len(text)):]
		}
		if readsAsLibrary(t, text) {
			taken++
		}
	}
	if taken < rounds/10 {
		t.Errorf("only %d of %d edited streams were compared", taken, rounds)
	}
}

func FuzzSimple(f *testing.F) {
	for _, text := range append(otherStreams, simpleStreams...) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { readsAsLibrary(t, text) })
}
