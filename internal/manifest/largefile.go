package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"

	"github.com/goldpin/goldpin/internal/diag"
)

// largeFile is about what the parser reads in a fifth of a second.
const largeFile = 2 << 20

// checkLargeFile finds deep nesting and aliases past the limit without parsing all that comes before them.
// It may miss one, which the parser then finds.
func checkLargeFile(file string, data []byte) error {
	if len(data) < largeFile {
		return nil
	}
	if offset, ok := tooDeepJSON(data); ok {
		return TooDeep(offsetPosition(file, data, offset))
	}
	_, err := parseYAML(file, suspectLines(data), func(any) any { return nil })
	if problems, ok := errors.AsType[diag.List](err); ok && problems[0].Code == "limit" {
		return err
	}
	return nil
}

// tooDeepJSON returns where the first value past MaxDepth starts, if data is JSON up to there.
func tooDeepJSON(data []byte) (offset int, found bool) {
	if start := bytes.TrimSpace(data); len(start) == 0 || start[0] != '{' && start[0] != '[' {
		return 0, false
	}
	for depth, inText := 0, false; offset < len(data); offset++ {
		switch b := data[offset]; {
		case inText && b == '\\':
			offset++
		case inText:
			inText = b != '"'
		case b == ']' || b == '}':
			depth--
		case depth > MaxDepth && b > ' ':
			decoder := json.NewDecoder(bytes.NewReader(data[:offset]))
			for {
				if err := decoder.Decode(new(json.RawMessage)); err != nil {
					return offset, errors.Is(err, io.ErrUnexpectedEOF)
				}
			}
		case b == '[' || b == '{':
			depth++
		case b == '"':
			inText = true
		}
	}
	return 0, false
}

// entry is a line of YAML, with the further lines that its open brackets take in.
type entry struct {
	start, end int
	// level orders entries by indent. A list's dash is below a key at the same indent, and a document's marker above all.
	level int
	// nested estimates generously how many levels the entry itself opens.
	nested    int
	hasAnchor bool // or an alias
}

// suspectLines returns the file with only the entries that may nest deeply or have an anchor or alias, all that they hold,
// and the entries that lead to them. The other lines are empty. If that is still much, only its last documents are kept.
func suspectLines(data []byte) []byte {
	var kept, above []entry
	keptAbove, keepBelow, keeping := 0, 0, false
	for e := range entries(data) {
		if keeping = keeping && e.level > keepBelow; keeping {
			kept = append(kept, e)
			continue
		}
		for len(above) > 0 && above[len(above)-1].level >= e.level {
			above = above[:len(above)-1]
		}
		keptAbove = min(keptAbove, len(above))
		above = append(above, e)
		if e.hasAnchor || 2*len(above)+e.nested >= MaxDepth {
			kept = append(kept, above[keptAbove:]...)
			keptAbove, keepBelow, keeping = len(above), e.level, true
		}
	}
	var out []byte
	end := 0
	for _, e := range lastDocuments(kept, max(len(data)/8, largeFile/2)) {
		out = append(out, bytes.Repeat([]byte("\n"), bytes.Count(data[end:e.start], []byte("\n")))...)
		out, end = append(out, data[e.start:e.end]...), e.end
	}
	return out
}

// lastDocuments returns the whole documents at the end that fit into size bytes.
func lastDocuments(all []entry, size int) []entry {
	first := len(all)
	for i := len(all) - 1; i >= 0; i-- {
		if size -= all[i].end - all[i].start; size < 0 {
			break
		}
		if i == 0 || all[i].level < 0 {
			first = i
		}
	}
	return all[first:]
}

// entries leaves out comments and empty lines.
func entries(data []byte) iter.Seq[entry] {
	// A bracket that stays open for longer is taken for part of a text.
	const longest = 1 << 20
	return func(yield func(entry) bool) {
		for start, singleLinesUntil := 0, 0; start < len(data); {
			e, closed := readEntry(data[:min(len(data), max(start+longest, lineEnd(data, start)))], start, start < singleLinesUntil)
			if !closed && start >= singleLinesUntil {
				singleLinesUntil = start + longest
				continue
			}
			text := bytes.TrimLeft(data[start:e.end], " \t\r\n")
			if start = e.end; len(text) > 0 && text[0] != '#' && !yield(e) {
				return
			}
		}
	}
}

func lineEnd(data []byte, start int) int {
	if length := bytes.IndexByte(data[start:], '\n'); length >= 0 {
		return start + length + 1
	}
	return len(data)
}

var notable = [256]bool{'\n': true, '[': true, '{': true, ']': true, '}': true, '&': true, '*': true}

func readEntry(data []byte, start int, singleLine bool) (e entry, closed bool) {
	text := bytes.TrimLeft(data[start:], " ")
	dashes := len(text) - len(bytes.TrimLeft(text, "-?: "))
	e = entry{start: start, end: len(data), level: 2 * (len(data) - start - len(text)), nested: dashes}
	if e.level == 0 && bytes.HasPrefix(text, []byte("---")) {
		e.level = -1
	} else if dashes > 0 {
		e.level++
	}
	open, isFirstLine := 0, true
	for i := len(data) - len(text); i < len(data); i++ {
		if !notable[data[i]] {
			continue
		}
		switch data[i] {
		case '\n':
			// In a first line that ends otherwise, an open bracket is more likely part of a text.
			if last := bytes.TrimRight(data[start:i], " \r"); open == 0 || singleLine || isFirstLine && !bytes.ContainsAny(last[len(last)-1:], "[{,") {
				e.end = i + 1
				return e, true
			}
			isFirstLine = false
		case '[', '{':
			open++
			e.nested = max(e.nested, dashes+2*open)
		case ']', '}':
			open = max(open-1, 0)
		default:
			e.hasAnchor = e.hasAnchor || (i == start || bytes.IndexByte([]byte(" \t\n[{,:"), data[i-1]) >= 0) && i+1 < len(data) && data[i+1] > ' '
		}
	}
	return e, open == 0
}
