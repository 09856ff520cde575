package conventional

import (
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// quoteStart matches a line that opens a code block, an HTML comment, or an element in which bots quote release notes.
var quoteStart = lazyregexp.New("(?i)^\\s*(?:(`{3,})[^`]*$|(~{3,})|(<!--)|<(details|blockquote|pre)[\\s>])")

// withoutQuotes empties the lines of each quoted block. One that is never closed is no quote: it could hide a real footer.
func withoutQuotes(body string) string {
	lines := strings.Split(body, "\n")
	unclosed := map[string]bool{} // so that each kind is searched to the end only once
	for i := 0; i < len(lines); i++ {
		found := quoteStart.FindStringSubmatch(lines[i])
		if found == nil {
			continue
		}
		opener := strings.ToLower(strings.Join(found[1:], ""))
		if unclosed[opener] {
			continue
		}
		length := quoteLength(lines[i:], opener)
		unclosed[opener] = length == 0
		clear(lines[i : i+length])
	}
	return strings.Join(lines, "\n")
}

// quoteLength counts the lines of the block that the first line opens. It is 0 if nothing closes the block.
func quoteLength(lines []string, opener string) int {
	depth := 0
	for i, line := range lines {
		var closes bool
		switch line = strings.ToLower(strings.TrimSpace(line)); opener[0] {
		case '`', '~':
			closes = i > 0 && strings.HasPrefix(line, opener) && strings.Trim(line, opener[:1]) == ""
		case '<':
			closes = strings.Contains(line, "-->")
		default:
			depth += strings.Count(line, "<"+opener+">") + strings.Count(line, "<"+opener+" ") - strings.Count(line, "</"+opener+">")
			closes = depth <= 0
		}
		if closes {
			return i + 1
		}
	}
	return 0
}
