package pin

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"strings"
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

type field struct{ key, value string }

func (f field) saysAny(words ...string) bool {
	return slices.ContainsFunc(wordsOf(f.key), func(word string) bool { return slices.Contains(words, word) })
}

func (f field) namesChart() bool {
	return f.saysAny("chart") && !f.saysAny("repository", "repo", "url", "registry", "version")
}

// block is a group of fields, and the key or label that opens it.
type block struct {
	header string
	fields []field
}

var (
	fieldText = regexp.MustCompile(`^[\s-]*(?:["']?[\w.-]+["']?\s+){0,3}?["']?([\w./-]+)["']?\s*(?::=|[?+]?=>?|:(?:\s|$|["'\[{])|[{(]|\[\s*$)`)
	valueText = regexp.MustCompile(`^[\s"'` + "`" + `\[]*([^\s"'` + "`" + `,\])]*)`)
	itemStart = regexp.MustCompile(`^\s*(?:- +)*`)
	keyStart  = regexp.MustCompile(`(?:^[\s-]*(?:(?:export|readonly|local|const|var|let|val|ARG|ENV)\s+)*|[{(,]\s*)["']?$`)
)

// parseField takes the first word of the value. Text with no key, such as [charts.platform], is a value alone.
func parseField(text string) field {
	found := fieldText.FindStringSubmatchIndex(text)
	if found == nil {
		if header := strings.TrimSpace(text); strings.HasPrefix(header, "[") {
			return field{value: valueText.FindStringSubmatch(header)[1]}
		}
		return field{}
	}
	return field{text[found[2]:found[3]], valueText.FindStringSubmatch(text[found[1]:])[1]}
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
	start, end := t.lineAround(t.starts[line-1])
	return string(handWritten(t.data[start:end]))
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
			if !yield(block{t.leadOf(at, start).word, bracketedFields(t.data[at+1 : end])}) {
				return
			}
		}
		for range maxBlocks {
			var indented block
			if indented, line = t.indentedBlock(line); !yield(indented) || line == 0 {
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
			if one := parseField(string(data[start:i])); !bytes.ContainsAny(data[start:i], "[") && !bytes.Contains(data[start:i], []byte(": {")) {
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
	prefix := itemStart.FindString(line)
	return len(prefix), strings.Contains(prefix, "-")
}

// indentedBlock returns the fields on the level of a line, nearest first, and the line that opens them, or 0.
func (t *text) indentedBlock(line int) (found block, opener int) {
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
			}
			if !seen[one.key] {
				seen[one.key], found.fields = one != field{}, append(found.fields, one)
			}
		}
	}
	indent, _ := indentOf(t.lineText(line))
	for at := line - 1; at > 0 && at >= line-maxContextLines && indent > 0; at-- {
		text := t.lineText(at)
		if level, _ := indentOf(text); level < indent && strings.TrimSpace(text) != "" && !isCommentLine(text) {
			found.header = parseField(text).key
			return found, at
		}
	}
	return found, 0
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
