package pin

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/goldpin/goldpin/internal/ascii"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
)

// text is a file's content as UTF-8 with no byte order mark, and the way between its offsets and positions.
type text struct {
	name     string
	original []byte
	data     []byte
	starts   []int        // of each line; nil until needed
	lowered  []byte       // nil until needed
	marked   map[int]bool // for each line with the ignore marker, whether that is in a comment
	syntax   syntax
	// last is the latest place asked for. Walking from it keeps a file of one long line linear.
	last struct{ line, col, offset int }
}

func newText(name string, content []byte) (*text, error) {
	if len(content) > manifest.MaxFileBytes {
		return nil, manifest.TooLarge(name)
	}
	t := &text{name: name, original: content, data: bytes.TrimPrefix(content, []byte("\ufeff"))}
	if _, wide := t.utf16(); wide {
		t.data = manifest.Decode(content)
		if !bytes.Equal(t.encode(t.data), content) {
			return nil, diag.New(diag.Position{File: name}, "encoding", "the file is not valid UTF-16", "save it as UTF-8")
		}
	}
	return t, nil
}

func (t *text) utf16() (unicode.Endianness, bool) {
	if bytes.HasPrefix(t.original, []byte{0xfe, 0xff}) {
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, bytes.HasPrefix(t.original, []byte{0xff, 0xfe})
}

// encode gives data the file's own encoding and byte order mark.
func (t *text) encode(data []byte) []byte {
	if order, wide := t.utf16(); wide {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(data) // it replaces what it cannot encode
		return encoded
	}
	return slices.Concat(t.original[:len(t.original)-len(t.data)], data)
}

// with returns the same file holding other data.
func (t *text) with(data []byte) *text {
	return &text{name: t.name, original: data, data: data, syntax: t.syntax}
}

// breakLength is the length of the line break that data starts with, as the YAML parser counts them, or 0.
func breakLength(data []byte) int {
	if len(data) == 0 || data[0] > '\r' && data[0] < 0xc2 {
		return 0
	}
	for _, lineBreak := range [...]string{"\n", "\r\n", "\r", "\u0085", "\u2028", "\u2029"} {
		if hasPrefix(data, lineBreak) {
			return len(lineBreak)
		}
	}
	return 0
}

func hasPrefix(data []byte, prefix string) bool {
	return len(data) >= len(prefix) && string(data[:len(prefix)]) == prefix
}

func (t *text) lineStarts() []int {
	if t.starts == nil {
		t.starts = []int{0}
		for at := 0; at < len(t.data); at++ {
			if length := breakLength(t.data[at:]); length > 0 {
				at += length - 1
				t.starts = append(t.starts, at+1)
			}
		}
	}
	return t.starts
}

func (t *text) line(offset int) int {
	line, _ := slices.BinarySearch(t.lineStarts(), offset+1)
	return line
}

// lineAround returns where the line that holds offset starts, and where its break does.
func (t *text) lineAround(offset int) (start, end int) {
	line := t.line(offset)
	start, end = t.starts[line-1], len(t.data)
	if line < len(t.starts) {
		end = t.starts[line]
	}
	return start, max(offset, start+len(bytes.TrimRight(t.data[start:end], "\r\n\u0085\u2028\u2029")))
}

func (t *text) enter(line int) {
	if t.last.line != line {
		t.last.line, t.last.col, t.last.offset = line, 1, t.starts[line-1]
	}
}

func (t *text) position(offset int) diag.Position {
	t.enter(t.line(offset))
	if offset >= t.last.offset {
		t.last.col += utf8.RuneCount(t.data[t.last.offset:offset])
	} else {
		t.last.col -= utf8.RuneCount(t.data[offset:t.last.offset])
	}
	t.last.offset = offset
	return diag.Position{File: t.name, Line: t.last.line, Col: t.last.col}
}

func (t *text) offset(line, col int) int {
	if line > len(t.lineStarts()) {
		return len(t.data)
	}
	t.enter(line)
	for ; t.last.col < col && t.last.offset < len(t.data); t.last.col++ {
		_, size := utf8.DecodeRune(t.data[t.last.offset:])
		t.last.offset += size
	}
	for ; t.last.col > col; t.last.col-- {
		_, size := utf8.DecodeLastRune(t.data[:t.last.offset])
		t.last.offset -= size
	}
	return t.last.offset
}

// lower returns the data with its ASCII letters in lower case, at the same offsets.
func (t *text) lower() []byte {
	if t.lowered == nil {
		t.lowered = ascii.Lower(t.data)
	}
	return t.lowered
}
