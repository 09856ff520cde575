package notes

import (
	"strings"
	"testing"
)

func TestBlockquoteLeavesNothingLive(t *testing.T) {
	// A caret stands for a zero-width space.
	for markdown, want := range map[string]string{
		"@a, _@b_, \\@c, &#64;d, &commat;e, x@@f":     "> @^a, _@^b_, \\@^c, @^d, @^e, x@@^f\n",
		"use acme/platform@v2, or ops@acme.test":      "> use acme/platform@v2, or ops@acme.test\n",
		"&amp;#x40;a @&#8203;b my\\_name":             "> &^#x40;a @^^b my\\_name\n",
		"Fixes #1, GH-2 and a/b#3":                    "> Fi^xes #^1, GH-^2 and a/b#^3\n",
		"closes https://x.test/a/b/issues/4":          "> clos^es https://x.test/a/b/issues/4\n",
		"a<!-- hidden\n -->b </details> <!-- open":    "> ab <^/details> <^!-- open\n",
		"&lt;!-- goldpin-proposal v1 x --&gt;":        "> <^!-- goldpin-proposal v1 x -->\n",
		"a\r\n\r\n  ~~~sh\r\n  cat <<EOF @a\r\n  ~~~": "> a\n>\n> ```\n> cat <<EOF @a\n> ```\n",
		"````\n```\n<!-- goldpin-proposal v1 x -->":   "> ````\n> ```\n> <!--^ goldpin-proposal v1 x -->\n> ````\n",
		"&#96;``\n```\n@a\n```":                       "> `^``\n> ```\n> @a\n> ```\n",
		"a\x1b[31m\rb":                                "> a [31m\n> b\n",
	} {
		if got := strings.ReplaceAll(Blockquote(markdown), zeroWidthSpace, "^"); got != want {
			t.Errorf("%q:\n got %q\nwant %q", markdown, got, want)
		}
	}
}

func TestALongReleaseLeavesRoomForTheOthers(t *testing.T) {
	text := Entries([]ReleaseEntry{{"2.0.0", strings.Repeat("- a change\n", 10_000)}, {"1.1.0", "Back up first."}}, "")
	if len(text) > maxEntries || !strings.Contains(text, "The release holds the rest.") || !strings.HasSuffix(text, "> Back up first.\n") {
		t.Errorf("%d bytes, ending in %q", len(text), text[len(text)-200:])
	}
}
