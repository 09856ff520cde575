package notes

import (
	"bytes"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

var (
	commentBlock = lazyregexp.New(`(?ms)^(?:\x{feff})? *<!--.*?-->`)
	anyFence     = lazyregexp.New("(?m)^ *(`{3,}|~{3,})([^`\n]*)$")
)

// withoutLiterals blanks each byte of the comments and code blocks in Markdown, where what looks like a heading is none.
// Offsets in the result hold for the text too.
func withoutLiterals(markdown string) string {
	text := []byte(markdown)
	blank := func(from, to int) { copy(text[from:], bytes.Repeat([]byte(" "), to-from)) }
	start, opener := 0, ""
	for _, found := range anyFence.FindAllStringSubmatchIndex(markdown, -1) {
		switch fence, language := markdown[found[2]:found[3]], strings.TrimSpace(markdown[found[4]:found[5]]); {
		case !strings.HasPrefix(fence, opener): // part of the open block
		case opener == "" || language != "": // a block that somebody forgot to close must hide no entry
			start, opener = found[0], fence
		default:
			blank(start, found[3])
			opener = ""
		}
	}
	for _, found := range commentBlock.FindAllIndex(text, -1) {
		blank(found[0], found[1])
	}
	return string(text)
}
