package manifest

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/goldpin/goldpin/internal/diag"
)

// parseSimple reads the YAML that nearly all manifests are, several times faster than the library: block mappings and
// lists, and brackets that close on their line. It reports false for anchors, tags, tabs outside of text, carriage
// returns, anything else unusual, and every mistake. So the library alone words errors, and it is the measure of this
// reader: FuzzSimple holds the two equal.
func parseSimple(file string, data []byte, keep func(tree any) any) (documents []Object, ok bool) {
	if !onlySimpleCharacters(data) {
		return nil, false
	}
	r := simpleReader{text: string(data)}
	line, counted := 1, 0
	for r.skipToContent(); r.at < len(r.text); {
		if r.indent == noContent {
			r.at += len("---")
			r.nextLine()
			continue
		}
		line, counted = line+strings.Count(r.text[counted:r.at], "\n"), r.at
		source := diag.Position{File: file, Line: line, Col: r.indent + 1}
		tree := r.mapping(r.indent, 0)
		if r.refused || r.indent != noContent {
			return nil, false
		}
		documents = append(documents, Object{Tree: keep(tree), Source: source})
	}
	return documents, !r.refused
}

// onlySimpleCharacters reports whether YAML allows every character, and takes none but \n for a line's end or a mark.
func onlySimpleCharacters(data []byte) bool {
	for i := 0; i < len(data); i++ {
		if b := data[i]; b >= ' ' && b <= '~' || b == '\n' || b == '\t' {
			continue
		}
		r, size := utf8.DecodeRune(data[i:])
		if r < '\u00a0' || strings.ContainsRune("\u2028\u2029\ufeff\ufffd\ufffe\uffff", r) {
			return false
		}
		i += size - 1
	}
	return true
}

const (
	// noContent is the indent at a --- and at the end.
	noContent = -1
	// longestKey is below the 1024 characters in which YAML wants a key's colon.
	longestKey = 1000
)

// simpleReader's methods for block values return at the next line that has content.
type simpleReader struct {
	text    string
	at      int
	indent  int // of that line
	refused bool
}

// refuse skips to the end, which ends every loop.
func (r *simpleReader) refuse() { r.at, r.indent, r.refused = len(r.text), noContent, true }

// byteAt takes the end of the text for a line's end.
func (r *simpleReader) byteAt(i int) byte {
	if i < len(r.text) {
		return r.text[i]
	}
	return '\n'
}

func (r *simpleReader) isBlank(i int) bool { return r.byteAt(i) == ' ' || r.byteAt(i) == '\n' }

func (r *simpleReader) atDash() bool { return r.byteAt(r.at) == '-' && r.isBlank(r.at+1) }

func (r *simpleReader) afterSpaces(i int) int {
	for i < len(r.text) && r.text[i] == ' ' {
		i++
	}
	return i
}

func (r *simpleReader) afterLine(i int) int {
	if length := strings.IndexByte(r.text[i:], '\n'); length >= 0 {
		return i + length + 1
	}
	return len(r.text)
}

// atLineEnd skips spaces, and reports whether at most a comment is left of the line.
func (r *simpleReader) atLineEnd() bool {
	r.at = r.afterSpaces(r.at)
	return r.byteAt(r.at) == '\n' || r.text[r.at] == '#' && r.text[r.at-1] == ' '
}

func (r *simpleReader) nextLine() {
	if !r.atLineEnd() {
		r.refuse()
	}
	r.at = r.afterLine(r.at)
	r.skipToContent()
}

// skipToContent goes from the start of a line past empty lines, comments and the indent.
func (r *simpleReader) skipToContent() {
	for r.indent = noContent; r.at < len(r.text); r.at = r.afterLine(r.at) {
		start := r.at
		if r.at = r.afterSpaces(start); r.byteAt(r.at) == '\n' || r.text[r.at] == '#' {
			continue
		}
		if strings.HasPrefix(r.text[start:], "...") {
			r.refuse()
		} else if !strings.HasPrefix(r.text[start:], "---") {
			r.indent = r.at - start
		}
		return
	}
}

// block reads a value that starts in a column, within a mapping or list at the indent parent.
func (r *simpleReader) block(column, parent, depth int) any {
	if depth >= MaxDepth {
		r.refuse()
	}
	if r.atDash() {
		return r.list(column, depth)
	}
	ahead := *r
	if ahead.key(false); !ahead.refused {
		return r.mapping(column, depth)
	}
	return r.inline(parent, depth)
}

func (r *simpleReader) mapping(column, depth int) map[string]any {
	fields := map[string]any{}
	for r.indent = column; r.indent == column; {
		key := r.key(false)
		if !r.atLineEnd() {
			fields[key] = r.inline(column, depth+1)
		} else if r.nextLine(); r.indent > column || r.indent == column && r.atDash() {
			fields[key] = r.block(r.indent, column, depth+1)
		} else {
			fields[key] = nil
		}
	}
	if r.indent > column {
		r.refuse()
	}
	return fields
}

func (r *simpleReader) list(column, depth int) []any {
	var items []any
	for r.indent = column; r.indent == column && r.atDash(); {
		dash := r.at
		if r.at++; !r.atLineEnd() {
			items = append(items, r.block(column+r.at-dash, column, depth+1))
		} else if r.nextLine(); r.indent > column {
			items = append(items, r.block(r.indent, column, depth+1))
		} else {
			items = append(items, nil)
		}
	}
	if r.indent > column {
		r.refuse()
	}
	return items[:len(items):len(items)] // trees are shared, so an append must copy
}

// key reads a key and its colon.
func (r *simpleReader) key(inBrackets bool) (key string) {
	start, isQuoted := r.at, isQuote(r.byteAt(r.at))
	if isQuoted {
		key = r.quoted()
	} else {
		key = r.plain(inBrackets)
		if value, isOther := resolveOther(key); key == "<<" || isOther && (value == nil || !isFinite(value)) {
			r.refuse()
		} else if isOther {
			key = fmt.Sprint(value)
		}
	}
	r.at = r.afterSpaces(r.at)
	if r.byteAt(r.at) != ':' || !inBrackets && !r.isBlank(r.at+1) || r.at-start > longestKey || isQuoted && strings.Contains(r.text[start:r.at], "\n") {
		r.refuse()
		return ""
	}
	r.at++
	return key
}

// inline reads a value that is no block mapping or list.
func (r *simpleReader) inline(parent, depth int) (value any) {
	switch r.byteAt(r.at) {
	case '|', '>':
		value = r.blockText(parent)
		r.skipToContent()
		return value
	case '[', '{', '"', '\'':
		value = r.bracketed(depth)
	default:
		value = r.resolve(r.plainLines(parent))
	}
	r.nextLine()
	return value
}

// bracketed reads a value as it may stand within brackets.
func (r *simpleReader) bracketed(depth int) any {
	if depth >= MaxDepth {
		r.refuse()
	}
	switch r.at = r.afterSpaces(r.at); r.byteAt(r.at) {
	case '[':
		items := []any{}
		r.entries(']', func() { items = append(items, r.bracketed(depth+1)) })
		return items[:len(items):len(items)]
	case '{':
		fields := map[string]any{}
		r.entries('}', func() {
			key := r.key(true)
			fields[key] = r.bracketed(depth + 1)
		})
		return fields
	case '"', '\'':
		return r.quoted()
	}
	return r.resolve(r.plain(true))
}

// entries calls read at each entry between a bracket and the one that closes it.
func (r *simpleReader) entries(closing byte, read func()) {
	for r.at = r.afterSpaces(r.at + 1); r.byteAt(r.at) != closing; {
		read()
		if r.at = r.afterSpaces(r.at); r.byteAt(r.at) == ',' {
			r.at = r.afterSpaces(r.at + 1)
		} else if r.byteAt(r.at) != closing {
			r.refuse()
			return
		}
	}
	r.at++
}
