package pin

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// Most languages write settings as KEY: VALUE or KEY = VALUE, grouped by indentation or by brackets. This reads that much of any.

const (
	// maxContextBytes and maxContextLines bound how far from a version its name may stand.
	maxContextBytes = 400
	maxContextLines = 40
	// maxFlatLines is the bound for settings that nothing groups, as in a shell script.
	maxFlatLines = 6
	maxBlocks    = 8
)

type field struct {
	key, value string
	// nested is the first path or URL under a key that opens a block, as source and image may.
	nested string
}

// holdsAddress is true of a key that may say where something is fetched from.
func (f field) holdsAddress() bool {
	return f.saysAny(artifactWords...) || f.saysAny("git", "github", "remote", "project", "slug")
}

func (f field) saysAny(words ...string) bool {
	return slices.ContainsFunc(wordsOf(f.key), func(word string) bool { return slices.Contains(words, word) })
}

func (f field) namesChart() bool {
	return f.saysAny("chart") && !f.saysAny("repository", "repo", "url", "registry", "version")
}

// block is a group of fields, and the key or label that opens it.
type block struct {
	header string
	fields func() []field
}

var keyStart = lazyregexp.New(`(?:^[\s-]*(?:(?:export|readonly|local|const|var|let|val|ARG|ENV)\s+)*|[{(,]\s*)["']?$`)

// maxKeyWords allows for what precedes a key, as in resource "helm_release" "platform" {.
const maxKeyWords = 4

// parseField takes the first word of the value. Text with no key, such as [charts.platform], is a value alone.
func parseField(text string) field {
	rest := strings.TrimLeft(text, " \t-")
	if strings.HasPrefix(rest, "[") {
		return field{value: firstWord(rest)}
	}
	for range maxKeyWords {
		rest = strings.TrimLeft(rest, `"'`)
		end := 0
		for end < len(rest) && (isNameByte(rest[end]) || rest[end] == '.' || rest[end] == '/') {
			end++
		}
		key := rest[:end]
		rest = strings.TrimLeft(strings.TrimLeft(rest[end:], `"'`), " \t")
		if value, assigns := cutAssignment(rest); assigns && key != "" {
			return field{key: key, value: firstWord(value)}
		}
	}
	return field{}
}

func cutAssignment(text string) (value string, assigns bool) {
	for _, operator := range [...]string{":=", "?=", "+=", "=>", "=", "{", "("} {
		if value, assigns = strings.CutPrefix(text, operator); assigns {
			return value, true
		}
	}
	value, assigns = strings.CutPrefix(text, ":")
	return value, assigns && (value == "" || strings.ContainsAny(value[:1], " \t\"'[{"))
}

// stringCall makes a string into a pointer or an input, as Go programs for Pulumi and the CDK do.
var stringCall = lazyregexp.New(`^\s*\w+\.(?:String|StringPtr|To)\(`)

func firstWord(text string) string {
	if strings.Contains(text, "(") {
		text = text[len(stringCall.FindString(text)):]
	}
	text = strings.TrimLeft(text, " \t\"'`[")
	if end := strings.IndexAny(text, " \t\"'`,])"); end >= 0 {
		return text[:end]
	}
	return text
}

func isCommentLine(line string) bool {
	line = strings.TrimSpace(line)
	return slices.ContainsFunc([]string{"#", "//", "/*", "* ", "<!--", "{{/*", "{{- /*"}, func(opener string) bool { return strings.HasPrefix(line, opener) })
}

// lineText is empty for a line that does not exist, or that no person wrote.
func (t *text) lineText(line int) string {
	if line < 1 || line > len(t.lineStarts()) {
		return ""
	}
	end := len(t.data)
	if line < len(t.starts) {
		end = t.starts[line]
	}
	return strings.TrimRight(string(handWritten(t.data[t.starts[line-1]:end])), "\r\n")
}

// continuedLines returns the line around an offset, with those that backslashes join to it.
func (t *text) continuedLines(at int) span {
	continues := func(line int) bool { return strings.HasSuffix(t.lineText(line), `\`) }
	first, last := t.line(at), t.line(at)
	for continues(first-1) && at-t.starts[first-1] < maxContextBytes {
		first--
	}
	for continues(last) && last < len(t.starts) && t.starts[last]-at < maxContextBytes {
		last++
	}
	_, end := t.lineAround(t.starts[last-1])
	return span{max(t.starts[first-1], at-maxContextBytes), min(end, at+maxContextBytes)}
}

// isKey reports whether a word starts a field, on its line or between brackets.
func (t *text) isKey(word lead) bool {
	start, _ := t.lineAround(word.start)
	before := t.data[max(start, word.start-maxContextBytes):word.start]
	return keyStart.Match(before) && !bytes.HasSuffix(before, []byte("${")) && strings.ContainsAny(word.gap, ":= ")
}

// blocksAround yields the blocks that hold an offset, from the innermost out.
func (t *text) blocksAround(at int) iter.Seq[block] {
	return func(yield func(block) bool) {
		line := t.line(at)
		start, end := t.lineAround(at)
		start, end = max(start, at-maxContextBytes), min(end, at+maxContextBytes)
		for open := openBracket(t.data[start:at]); open >= 0; open = openBracket(t.data[start:at]) {
			at = start + open
			inside := t.data[at+1 : end]
			if !yield(block{t.leadOf(at, start).word, func() []field { return bracketedFields(inside) }}) {
				return
			}
		}
		for range maxBlocks {
			inner := line
			line = t.openerOf(inner)
			if !yield(block{parseField(t.lineText(line)).key, func() []field { return t.fieldsBeside(inner) }}) || line == 0 {
				return
			}
		}
	}
}

// openBracket returns the offset of the last brace or parenthesis that is still open, or -1.
func openBracket(data []byte) int {
	closed := 0
	for i, b := range slices.Backward(data) {
		switch {
		case b == '}' || b == ')':
			closed++
		case b != '{' && b != '(':
		case closed > 0:
			closed--
		default:
			return i
		}
	}
	return -1
}

// bracketedFields reads fields up to the closing bracket.
func bracketedFields(data []byte) (fields []field) {
	depth, start := 0, 0
	for i, b := range append(slices.Clip(data), '}') {
		switch {
		case b == '{' || b == '(' || b == '[':
			depth++
		case depth > 0 && (b == '}' || b == ')' || b == ']'):
			depth--
		case depth == 0 && (b == ',' || b == '}' || b == ')'):
			text := string(data[start:i])
			one := parseField(text)
			if start == 0 && one.key == "" && strings.IndexAny(text, `"'`) == 0 { // a call's first argument
				one.value = firstWord(text)
			}
			if !strings.Contains(text, "[") && !strings.Contains(text, ": {") {
				fields = append(fields, one)
			}
			if start = i + 1; b != ',' {
				return fields
			}
		}
	}
	return fields
}

// indentOf counts a list item's dash as indentation.
func indentOf(line string) (indent int, startsItem bool) {
	rest := strings.TrimLeft(line, " \t")
	for ; strings.HasPrefix(rest, "- "); startsItem = true {
		rest = strings.TrimLeft(rest[1:], " ")
	}
	return len(line) - len(rest), startsItem
}

// fieldsBeside returns the nearest field of each key on the level of a line.
func (t *text) fieldsBeside(line int) (fields []field) {
	own := parseField(t.lineText(line))
	seen := map[string]bool{own.key: true}
	for _, step := range []int{-1, 1} {
		for at := range t.linesBeside(line, step) {
			one := parseField(t.lineText(at))
			if one.key == own.key {
				break // another setting of the same kind starts here
			}
			if one.key == "metadata" { // an object's name is one level down
				one = t.nameUnder(at)
			} else if (one.value == "" || one.value[0] == '{') && one.holdsAddress() {
				one.nested = t.pathUnder(at)
			}
			if !seen[one.key] {
				seen[one.key], fields = one != field{}, append(fields, one)
			}
		}
	}
	return fields
}

// openerOf returns the line that opens the block of another, or 0.
func (t *text) openerOf(line int) int {
	indent, _ := indentOf(t.lineText(line))
	for at := line - 1; at > 0 && at >= line-maxContextLines && indent > 0; at-- {
		text := t.lineText(at)
		if level, _ := indentOf(text); level < indent && strings.TrimSpace(text) != "" && !isCommentLine(text) {
			return at
		}
	}
	return 0
}

// linesBeside yields the lines on the level of one, upwards or downwards, until their block ends.
func (t *text) linesBeside(line, step int) iter.Seq[int] {
	return func(yield func(int) bool) {
		indent, startsItem := indentOf(t.lineText(line))
		flat, reach := indent == 0 && !isYAML(t.name), maxContextLines
		if flat {
			reach = maxFlatLines
		}
		for at := line + step; at != line+step*(reach+1) && (step > 0 || !startsItem); at += step {
			text := t.lineText(at)
			level, isItem := indentOf(text)
			blank, startsTable := strings.TrimSpace(text) == "", strings.HasPrefix(text, "[")
			switch {
			case blank && flat, strings.HasPrefix(text, "---"):
				return
			case blank, isCommentLine(text), level > indent:
			case level < indent, step > 0 && (isItem || startsTable), !yield(at), isItem, startsTable:
				return
			}
		}
	}
}

// pathUnder returns the first value with a slash in the block that a line opens.
func (t *text) pathUnder(line int) string {
	_, inline, _ := strings.Cut(t.lineText(line), "{")
	fields := bracketedFields([]byte(inline))
	indent, _ := indentOf(t.lineText(line))
	for at := line + 1; at <= line+maxFlatLines; at++ {
		if level, isItem := indentOf(t.lineText(at)); level <= indent || isItem {
			break
		}
		fields = append(fields, parseField(t.lineText(at)))
	}
	if at := slices.IndexFunc(fields, func(one field) bool { return strings.Contains(one.value, "/") }); at >= 0 {
		return fields[at].value
	}
	return ""
}

func (t *text) nameUnder(line int) field {
	if _, inline, found := strings.Cut(t.lineText(line), "{"); found && strings.TrimSpace(inline) != "" {
		fields := append(bracketedFields([]byte(inline)), field{key: "name"})
		return fields[slices.IndexFunc(fields, func(one field) bool { return one.key == "name" })]
	}
	for _, at := range append([]int{line + 1}, slices.Collect(t.linesBeside(line+1, 1))...) {
		if one := parseField(t.lineText(at)); one.key == "name" {
			return one
		}
	}
	return field{}
}
