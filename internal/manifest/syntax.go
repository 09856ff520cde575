package manifest

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

var (
	yamlErrorLine  = lazyregexp.New(`^line (\d+): `)
	conflictMarker = lazyregexp.New(`(?m)^<{7} `)
	tabIndent      = lazyregexp.New(`(?m)^ *\t`)
	controlByte    = lazyregexp.New(`[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]`)
)

// SyntaxError turns the YAML parser's error on data into a diagnostic that names the likely cause.
// It quotes none of the file, which may hold a Secret.
func SyntaxError(file string, data []byte, err error) error {
	at := diag.Position{File: file, Line: 1, Col: 1}
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if found := yamlErrorLine.FindStringSubmatch(problem); found != nil {
		at.Line, _ = strconv.Atoi(found[1])
		problem = problem[len(found[0]):]
	}
	remedy := "check the indentation, quotes and brackets at this line and just after it"
	switch {
	case strings.Contains(problem, "max depth"):
		return TooDeep(at)
	case !utf8.Valid(data):
		return diag.New(offsetPosition(file, data, firstInvalidRune(data)), "encoding", "the file is not UTF-8 text", "save it as UTF-8")
	case controlByte.Match(data):
		return diag.New(offsetPosition(file, data, controlByte.FindIndex(data)[0]), "encoding",
			"the file holds a control character, which YAML forbids", "remove it, and save the file as UTF-8")
	case conflictMarker.Match(data):
		return diag.New(offsetPosition(file, data, conflictMarker.FindIndex(data)[0]), "syntax",
			"the file holds an unresolved merge conflict", "resolve the conflict and remove its markers")
	case strings.Contains(problem, "unknown anchor"):
		problem, remedy = "an alias names an anchor that does not exist", "define the anchor first, or quote a value that starts with *"
	case bytes.Contains(data, []byte(":\u00a0")):
		return diag.New(offsetPosition(file, data, bytes.Index(data, []byte(":\u00a0"))+1), "syntax",
			"a no-break space follows this colon, as happens in text copied from a web page", "replace it with an ordinary space")
	case bytes.HasPrefix(data, []byte("```")):
		return diag.New(diag.Position{File: file}, "syntax", "the file starts with a Markdown code fence", "remove the ``` lines")
	case tabIndent.Match(data):
		remedy = "indent with spaces: YAML forbids tabs there"
	}
	return diag.New(at, "syntax", "invalid YAML: "+problem, remedy)
}

func firstInvalidRune(data []byte) int {
	offset := 0
	for offset < len(data) {
		r, size := utf8.DecodeRune(data[offset:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		offset += size
	}
	return offset
}

func offsetPosition(file string, data []byte, offset int) diag.Position {
	before := data[:offset]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return diag.Position{File: file, Line: bytes.Count(before, []byte("\n")) + 1, Col: utf8.RuneCount(line) + 1}
}
