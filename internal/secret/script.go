package secret

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

var (
	heredocStart = lazyregexp.New(`<<[-~]?\s*['"\\]?(\w[\w.-]*)`)
	plainKey     = lazyregexp.New(`^[\s-]*[\w.-]+ ?:(\s|$)`)
	quoted       = lazyregexp.New(`\\+"[^"]*"|"(?:[^"\\]|\\.)*"|'[^']*'`)
	// endOfString matches a quote that ends a line, or that a pipe, a redirection or the like follows.
	endOfString = lazyregexp.New("[\"'`]\\s*($|[|>;)])")
)

// script is a text that has YAML or JSON among other lines. It tells where a value ends, and in doubt takes too much.
type script struct {
	lines []string
	// heredocs holds the words that start a heredoc and end one.
	heredocs map[string]bool
	// quotes holds the quote that is open after each line, or 0.
	quotes []byte
}

const quoteMarks = "\"'`"

func newScript(text string) script {
	s, started := script{lines: slices.Collect(strings.Lines(text)), heredocs: map[string]bool{}}, map[string]bool{}
	var quote byte
	for _, line := range s.lines {
		if word := heredocEnd(line); started[word] {
			s.heredocs[word] = true
		}
		for _, match := range heredocStart.FindAllStringSubmatch(line, -1) {
			started[match[1]] = true
		}
		quote = quoteAfter(quote, line)
		s.quotes = append(s.quotes, quote)
	}
	return s
}

// heredocEnd returns the word that a line would end a heredoc with. The command may be in quotes that close there too.
func heredocEnd(line string) string {
	return strings.TrimRight(strings.TrimSpace(line), quoteMarks+")")
}

func quoteAfter(open byte, line string) byte {
	if open == 0 && strings.HasPrefix(strings.TrimSpace(line), "#") {
		return 0
	}
	for i := 0; i < len(line); i++ {
		switch {
		case line[i] == '\\':
			i++
		case line[i] == open:
			open = 0
		case open == 0 && strings.IndexByte(quoteMarks, line[i]) >= 0:
			open = line[i]
		}
	}
	return open
}

// valueEnd returns the line after a value that starts at an offset in its key's line.
func (s script) valueEnd(key, offset int) int {
	line := s.lines[key]
	depth, rest := len(line)-len(strings.TrimLeft(line, " \t-")), line[offset:]
	braces := 0
	if startsWithBrace(rest) || strings.HasSuffix(strings.TrimSpace(rest), "{") {
		braces = openBraces(0, rest)
	}
	end := s.runEnd(key+1, depth, braces)
	if isBlock := plainKey.MatchString(line) && !strings.Contains(line[:offset-1], ":") && !startsWithBrace(rest); isBlock {
		return s.blockEnd(key, end, depth)
	}
	return end
}

// runEnd returns the first line from a start that plainly does not go on with a value. One does if it is indented deeper
// than the key, or follows a backslash, or braces or a heredoc of the value's own are open.
func (s script) runEnd(start, depth, braces int) int {
	ownHeredoc := ""
	for i := start; i < len(s.lines); i++ {
		line, content := s.lines[i], strings.TrimSpace(s.lines[i])
		if ownHeredoc != "" {
			if heredocEnd(line) == ownHeredoc {
				ownHeredoc = ""
			}
			continue
		}
		goesOn := braces > 0 || endsInBackslash(s.lines[i-1]) || mayStandUnindented(content, indentOf(line) == depth)
		if indentOf(line) <= depth && (!goesOn || s.endsDocument(line)) {
			return i
		}
		if braces > 0 || startsWithBrace(content) {
			braces = openBraces(braces, line)
		}
		if match := heredocStart.FindStringSubmatch(line); match != nil && s.heredocs[match[1]] && strings.Contains(line, "$(") {
			ownHeredoc = match[1]
		}
	}
	return len(s.lines)
}

// blockEnd takes a YAML block on from the end of its first run, past unindented lines that are not YAML. They count if
// more of the block follows, or the end of the heredoc or the string that it stands in.
func (s script) blockEnd(key, end, depth int) int {
	for i := key + 1; i < len(s.lines); i++ {
		line := s.lines[i]
		endsString := s.quotes[key] != 0 && s.quotes[i-1] == s.quotes[key] && s.quotes[i] == 0 && endOfString.MatchString(line)
		switch {
		case i < end && endsString:
			return end
		case i < end:
		case s.heredocs[heredocEnd(line)], endsString && strings.ContainsAny(line[:indentOf(line)+1], quoteMarks):
			return i
		case endsString:
			return i + 1
		case indentOf(line) > depth && strings.TrimSpace(line) != "":
			end = s.runEnd(i, depth, 0)
		case s.endsDocument(line), plainKey.MatchString(line):
			return end
		}
	}
	return end
}

func (s script) endsDocument(line string) bool {
	return s.heredocs[heredocEnd(line)] || documentStart.MatchString(line) || strings.HasPrefix(strings.TrimSpace(line), "```")
}

// mayStandUnindented holds for a blank line, a comment, a command's output, a template's action or a mapping in braces,
// and for an item that is level with its key.
func mayStandUnindented(content string, isLevel bool) bool {
	return content == "" || content[0] == '#' || content[0] == '{' || strings.HasPrefix(content, "$(") || isLevel && strings.HasPrefix(content, "- ")
}

// openBraces returns how many are open after a line. Those in quotes do not count.
func openBraces(open int, line string) int {
	for _, r := range quoted.ReplaceAllString(line, "") {
		if r == '{' {
			open++
		} else if r == '}' && open > 0 {
			open--
		}
	}
	return open
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func startsWithBrace(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "{") }

func endsInBackslash(line string) bool {
	return strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`)
}
