package pin

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// span is a range of bytes in a file's data.
type span struct{ start, end int }

var (
	// properties are the anchor, the tag and the comments between a node's position and its content.
	properties = lazyregexp.New(`^(?:[&!][^\s,\]}]*|\s+|#[^\r\n]*)*`)
	escape     = lazyregexp.New(`^\\(?:u[dD][89abAB]..\\u....|x..|u....|U........|.)`)
	// continuation is an escaped line break, which adds nothing to a double-quoted scalar.
	continuation = lazyregexp.New(`^\\(?:\r\n?|\n)[ \t]*`)
	escapedSpace = lazyregexp.New(`^(?:\s|\\[nrt\s])*`)
)

// contentStart returns where a scalar's first character is written, past any quote or block header.
func (t *text) contentStart(node *yaml.Node) int {
	at := t.offset(node.Line, node.Column)
	if node.Anchor != "" || hasPrefix(t.data[at:], "!") {
		at += len(properties.Find(t.data[at:]))
	}
	switch {
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		_, at = t.lineAround(at)
	case node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		at = min(at+1, len(t.data))
	case node.Value == "":
		return at
	}
	return len(t.data) - len(bytes.TrimLeftFunc(t.data[at:], unicode.IsSpace))
}

// locate returns where v.text()[from:to] is written. If it cannot tell, it returns the scalar's start and false.
func (t *text) locate(v value, from, to int) (span, bool) {
	first, content := t.contentStart(v.node), v.text()
	start, foundStart := t.advance(v.node, first, content[:from])
	start = t.pastContinuation(v.node, start)
	end, foundEnd := t.advance(v.node, start, content[from:to])
	if !foundStart || !foundEnd {
		return span{first, first}, false
	}
	return span{start, end}, true
}

// locateAcrossLines is locate for a word in a string of several lines, whose white space is not written as it reads.
func (t *text) locateAcrossLines(v value, from int, word string) (span, bool) {
	first := t.contentStart(v.node)
	at := first
	var found bool
	for _, part := range strings.Fields(v.text()[:min(from, len(v.text()))]) {
		if at, found = t.advance(v.node, t.pastSpace(v.node, at), part); !found {
			return span{first, first}, false
		}
	}
	start := t.pastSpace(v.node, at)
	end, found := t.advance(v.node, start, word)
	if !found {
		return span{first, first}, false
	}
	return span{start, end}, true
}

func (t *text) pastSpace(node *yaml.Node, at int) int {
	if node.Style&yaml.DoubleQuotedStyle != 0 {
		return at + len(escapedSpace.Find(t.data[at:]))
	}
	return len(t.data) - len(bytes.TrimLeftFunc(t.data[at:], unicode.IsSpace))
}

// advance steps over the writing of part of a scalar.
func (t *text) advance(node *yaml.Node, at int, part string) (int, bool) {
	for _, char := range part {
		at = t.pastContinuation(node, at)
		written, size := utf8.DecodeRune(t.data[at:])
		switch {
		case written == '\\' && node.Style&yaml.DoubleQuotedStyle != 0:
			size = len(escape.Find(t.data[at:]))
		case written != char:
			return at, false
		case written == '\'' && node.Style&yaml.SingleQuotedStyle != 0:
			size = 2
		}
		at = min(at+size, len(t.data))
	}
	return at, true
}

func (t *text) pastContinuation(node *yaml.Node, at int) int {
	if node.Style&yaml.DoubleQuotedStyle != 0 && hasPrefix(t.data[at:], `\`) {
		at += len(continuation.Find(t.data[at:]))
	}
	return at
}
