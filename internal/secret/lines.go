package secret

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

const dataKeyPattern = `(?i)(?:^|[\s{,"']|\\n)(?:string[ _-]?)?data\\*["']? ?:`

var (
	dataKey       = lazyregexp.New(dataKeyPattern)
	contentKey    = lazyregexp.New(dataKeyPattern + `|\bannotations\\*["']? ?:`)
	documentStart = lazyregexp.New(`^\s*-{3,}(\s|$)`)
	heredocStart  = lazyregexp.New(`<<[-~]?\s*['"\\]?(\w+)`)
	plainKey      = lazyregexp.New(`^[\s-]*[\w.-]+ ?:(\s|$)`)
	quoted        = lazyregexp.New(`\\+"[^"]*"|"(?:[^"\\]|\\.)*"|'[^']*'`)
)

// hideInLines is for a template or a script, which does not parse. In each document that has a Secret's kind and data,
// it hides the values of data, stringData and annotations.
func (h *hider) hideInLines(text string) string {
	var hidden strings.Builder
	for _, document := range documentsOf(text) {
		whole := strings.Join(document, "")
		if !namesSecretKind(whole) || !dataKey.MatchString(whole) {
			hidden.WriteString(whole)
			continue
		}
		for _, part := range document {
			if key := contentKey.FindStringIndex(part); key != nil {
				part = fmt.Sprintf("%s %s\n", part[:key[1]], strings.TrimSpace(manifest.Text(h.standIn(h.place, "", part[key[1]:]))))
			}
			hidden.WriteString(part)
		}
	}
	return hidden.String()
}

// documentsOf cuts a text at each --- that is not in a value. A document comes as its lines, but a contentKey and all the
// lines of its value are one part.
func documentsOf(text string) (documents [][]string) {
	heredocEnds := map[string]bool{}
	for _, match := range heredocStart.FindAllStringSubmatch(text, -1) {
		heredocEnds[match[1]] = true
	}
	var parts []string
	for lines := slices.Collect(strings.Lines(text)); len(lines) > 0; {
		if documentStart.MatchString(lines[0]) {
			documents, parts = append(documents, parts), nil
		}
		length := 1
		if key := contentKey.FindStringIndex(lines[0]); key != nil {
			length = valueLength(lines, key[1], heredocEnds)
		}
		parts, lines = append(parts, strings.Join(lines[:length], "")), lines[length:]
	}
	return append(documents, parts)
}

// valueLength counts the lines of a value that starts at an offset in the first. Besides by indentation, it goes on after
// a backslash and to the end of braces. A YAML block also goes on past unindented lines that are not YAML, such as
// $(command) or {% if %}.
func valueLength(lines []string, offset int, heredocEnds map[string]bool) int {
	depth, rest := len(lines[0])-len(strings.TrimLeft(lines[0], " \t-")), lines[0][offset:]
	isBlock := plainKey.MatchString(lines[0]) && !strings.Contains(lines[0][:offset-1], ":") && !startsWithBrace(rest)
	length, open := 1, openBraces(0, rest)
	for i := 1; i < len(lines); i++ {
		content := strings.TrimSpace(lines[i])
		indent := len(lines[i]) - len(strings.TrimLeft(lines[i], " \t"))
		isNext := length == i
		switch {
		case indent <= depth && heredocEnds[content] && isBlock:
			return i
		case indent <= depth && (heredocEnds[content] || documentStart.MatchString(content) || strings.HasPrefix(content, "```")):
			return length
		case indent > depth && content != "", isNext && (open > 0 || endsInBackslash(lines[i-1]) || mayStandUnindented(content, indent == depth)):
			length, open = i+1, openBraces(open, lines[i])
		case !isBlock || plainKey.MatchString(content):
			return length
		}
	}
	return length
}

// mayStandUnindented holds for a blank line, a comment, a template's action or a mapping in braces, and for an item that
// is level with its key.
func mayStandUnindented(content string, isLevel bool) bool {
	return content == "" || content[0] == '#' || content[0] == '{' || isLevel && strings.HasPrefix(content, "- ")
}

// openBraces returns how many are open after a line. Those in quotes or in plain text do not count.
func openBraces(open int, line string) int {
	if open == 0 && !startsWithBrace(line) {
		return 0
	}
	for _, r := range quoted.ReplaceAllString(line, "") {
		if r == '{' {
			open++
		} else if r == '}' && open > 0 {
			open--
		}
	}
	return open
}

func startsWithBrace(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "{") }

func endsInBackslash(line string) bool {
	return strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`)
}
