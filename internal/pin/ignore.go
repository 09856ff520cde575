package pin

import (
	"bytes"
	"maps"
	"slices"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

var (
	ignoreMark = lazyregexp.New(`goldpin: ?ignore\b`)
	// rareOpener starts a comment in some language, and is too common elsewhere to count unless the marker follows at once.
	rareOpener = lazyregexp.New(`(?:^|\s)(?:--|;+|%+|'|"|!|::|\(\*|\.\.|(?i:@?rem))\s*$`)
)

// ignores reports whether any of the lines has the marker in a comment.
func (t *text) ignores(lines ...int) bool {
	if t.marked == nil {
		t.marked = map[int]bool{}
		for _, mark := range ignoreMark.FindAllIndex(t.data, -1) {
			line := t.line(mark[0])
			if t.marked[line] {
				continue
			}
			start, end := t.lineAround(mark[0])
			// A line too long to judge counts as marked, which is reported and changes nothing.
			t.marked[line] = handWritten(t.data[start:end]) == nil || t.commentBefore(t.data[start:end], mark[0]-start)
		}
	}
	return slices.ContainsFunc(lines, func(line int) bool { return t.marked[line] })
}

// mentionsMarker reports whether any of the lines has the marker's words, in a comment or not, as the rules under version: ask.
func (t *text) mentionsMarker(lines ...int) bool {
	t.ignores()
	return slices.ContainsFunc(lines, func(line int) bool { _, has := t.marked[line]; return has })
}

func (t *text) hasMarker() bool {
	t.ignores()
	return slices.Contains(slices.Collect(maps.Values(t.marked)), true)
}

func (t *text) commentBefore(line []byte, offset int) bool {
	comment, quoted := scanLine(line, offset, isYAML(t.name) || isKustomization(t.name))
	return comment >= 0 || !quoted && rareOpener.Match(line[:offset])
}

// scanLine returns where a comment starts in line[:limit], or -1, and whether limit lies between quotes.
// It knows the openers of most languages, since a YAML file holds scripts in any of them.
func scanLine(line []byte, limit int, inYAML bool) (comment int, quoted bool) {
	wordStart := 0
	for i := 0; i < limit; i++ {
		switch b := line[i]; {
		case b == ' ' || b == '\t':
			wordStart = i + 1
		case (b == '"' || b == '\'' || b == '`') && (i == 0 || !isWordByte(line[i-1])):
			if end := closingQuote(line, i); end >= limit {
				return -1, true
			} else if end > 0 {
				i, wordStart = end, end+1
			}
		case b == '#' || hasPrefix(line[i:], "//") || hasPrefix(line[i:], "/* ") || hasPrefix(line[i:], "/*g") || hasPrefix(line[i:], "<!--"):
			// Outside YAML a comment may touch the value, as in Make. The # of a URL starts none.
			inWord := bytes.Trim(line[wordStart:i], "{}[],;()-")
			if len(inWord) == 0 || !inYAML && !bytes.Contains(line[wordStart:min(i+2, len(line))], []byte("://")) {
				return i, false
			}
		}
	}
	return -1, false
}

// closingQuote returns -1 if the quote at start is not closed on its line, and so is no quote.
func closingQuote(line []byte, start int) int {
	for i := start + 1; i < len(line); i++ {
		switch {
		case line[i] == '\\' && line[start] == '"', line[start] == '\'' && hasPrefix(line[i:], "''"):
			i++
		case line[i] == line[start] && (i+1 == len(line) || !isWordByte(line[i+1])):
			return i
		}
	}
	return -1
}
