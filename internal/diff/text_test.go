package diff

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func shown(lines []Line) string {
	var text strings.Builder
	for _, line := range lines {
		fmt.Fprintf(&text, "%c%s\n", line.Sign, line.Text)
	}
	return text.String()
}

func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func encoded(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // it never fails
	return base64.StdEncoding.EncodeToString(data)
}

func TestValues(t *testing.T) {
	lines, minified, blob, other := repeat(20, "l%d\n"), repeat(100, `{"id":%d,"on":true},`), encoded(1, 3000), encoded(2, 3000)
	edit := func(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }
	for _, c := range []struct {
		name      string
		old, next any
		want      string
	}{
		{"near edits share their context", lines, edit(lines, "l5\n", "x\n", "l10\n", "", "l19\n", "l19\ny\n"),
			" ...\n l3\n l4\n-l5\n+x\n l6\n l7\n l8\n l9\n-l10\n l11\n l12\n ...\n l18\n l19\n+y\n"},
		{"the final newline", "a\nb\n", "a\nb", " a\n-b\n+b  (no final newline)\n"},
		{"a new text", nil, "a\n\nb\n", "+a\n+\n+b\n"},
		{"a text becomes what it spelled", "a: 1\nb: 2\n", map[string]any{"a": int64(1), "b": int64(2)}, "-|\n-  a: 1\n-  b: 2\n+a: 1\n+b: 2\n"},
		{"two places in minified JSON", minified, edit(minified, `:0,"on":true`, `:0,"on":false`, `{"id":50,"on":true},`, ""), `-{"id":0,"on":true},{"id":1,"on":true},{"id":2,"on":true}…
+{"id":0,"on":false},{"id":1,"on":true},{"id":2,"on":true}…
-…"on":true},{"id":48,"on":true},{"id":49,"on":true},{"id":50,"on":true},{"id":51,"on":true},{"id":52,…
+…"on":true},{"id":48,"on":true},{"id":49,"on":true},{"id":51,"on":true},{"id":52,…
`},
		{"a long line among short ones", "a\n" + minified + "\n" + minified + "z\n", "b\n" + minified + "!\n" + minified + "z\n",
			"-a\n+b\n-…" + minified[len(minified)-40:] + "\n+…" + minified[len(minified)-40:] + "!\n " + minified[:160] + "…\n"},
		{"three places in a line with no words", blob, blob[:1000] + "!" + blob[1000:2000] + "?" + blob[2000:3000] + "#" + blob[3000:], "" +
			"-…" + blob[960:1040] + "…\n+…" + blob[960:1000] + "!" + blob[1000:1040] + "…\n" +
			"-…" + blob[1960:2040] + "…\n+…" + blob[1960:2000] + "?" + blob[2000:2040] + "…\n" +
			"-…" + blob[2960:3040] + "…\n+…" + blob[2960:3000] + "#" + blob[3000:3040] + "…\n"},
		{"other encoded data", blob, other, "-" + blob[:56] + "…(3888 more)…" + blob[3944:] + "\n+" + other[:56] + "…(3888 more)…" + other[3944:] + "\n"},
		{"a new long line", nil, strings.Repeat("word ", 72), "+" + strings.Repeat(strings.Repeat("word ", 32)+"…\n+…", 2) + strings.Repeat("word ", 8) + "\n"},
	} {
		if diff := cmp.Diff(c.want, shown(Values(c.old, c.next))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestEveryEditOfALongLineShowsOnAShortOne(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		alphabet := []rune([]string{"ab, ", "é語ê", "a語\n,,,,bcdefghijklmnopqrstuvwxyz-.:"}[random.IntN(3)])
		var old, next []rune
		for range random.IntN(3000) {
			r := alphabet[random.IntN(len(alphabet))]
			if old = append(old, r); random.IntN(200) == 0 {
				r = 'Ω'
			}
			next = append(next, r)
		}
		edits := 0
		for _, line := range Values(string(old), string(next)) {
			if !utf8.ValidString(line.Text) || len(line.Text) > 2*widest {
				t.Fatalf("unreadable: %q", line.Text)
			}
			if line.Sign == Added {
				edits += strings.Count(line.Text, "Ω")
			}
		}
		if want := strings.Count(string(next), "Ω"); edits != want {
			t.Fatalf("%d of %d edits show between %q and %q", edits, want, string(old), string(next))
		}
	}
}

func TestBlanksThatAloneDifferAreNamed(t *testing.T) {
	want := []Line{{Removed, "a"}, {Removed, `b  (ends in "\t")`}, {Added, `a  (ends in " ")`}, {Added, "b"}, {Added, "c "}}
	if got := Texts("a\nb\t\n", "a \nb\nc \n"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
