package notes

import (
	"html"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

const zeroWidthSpace = "\u200b"

var (
	lineEnd     = lazyregexp.New(`\r\n?`)
	fenceLine   = lazyregexp.New("^([ \t]*)(?:(```+)[^`]*|(~~~+).*)$")
	htmlComment = lazyregexp.New(`(?s)<!--.*?-->`)
	entity      = lazyregexp.New(`&(#?\w+;)`)
	// Each has two groups, and loses its effect when they are parted.
	liveSyntax = []*lazyregexp.Regexp{
		lazyregexp.New(`((?:^|[^A-Za-z0-9])@+)()`),                                     // a mention
		lazyregexp.New(`(<)([A-Za-z/!?])`),                                             // HTML
		lazyregexp.New(`(?i)(#|\bGH\\?-)(\d+\b)`),                                      // an issue, which would be the reader's own
		lazyregexp.New(`(?i)\b(clos|fi|resolv)((?:e[sd]?|x|xe[sd])\W+(?:https?:|\d))`), // closing an issue by its address
		lazyregexp.New(`(&)(#?\w+;)`),                                                  // an entity that was escaped twice
	}
)

// UnixLines turns each of Markdown's line ends into a line feed.
func UnixLines(markdown string) string { return lineEnd.ReplaceAllString(markdown, "\n") }

// Blockquote shows Markdown that was written for another repository. It mentions nobody, closes no issue,
// holds no HTML and so no marker, and whatever it leaves open ends with it.
func Blockquote(markdown string) string {
	var out, part strings.Builder
	var fence, indent string
	flush := func() {
		if fence == "" {
			out.WriteString(inert(part.String()))
		} else {
			out.WriteString(Fence("", part.String())) // as it is, for people to copy
		}
		part.Reset()
	}
	for line := range strings.SplitSeq(UnixLines(strings.TrimSpace(markdown)), "\n") {
		switch found := fenceLine.FindStringSubmatch(line); {
		case found != nil && fence == "":
			flush()
			indent, fence = found[1], found[2]+found[3]
		case found != nil && closesFence(line, fence):
			flush()
			indent, fence = "", ""
		default:
			part.WriteString(strings.TrimPrefix(line, indent) + "\n")
		}
	}
	flush()
	var quoted strings.Builder
	for line := range strings.SplitSeq(strings.TrimSpace(out.String()), "\n") {
		quoted.WriteString(strings.TrimRight("> "+oneLine(strings.ReplaceAll(line, "\t", "    ")), " ") + "\n")
	}
	return quoted.String()
}

var fenceMark = lazyregexp.New("(?m)^([ \t]*[`~])(``+[^`\n]*$|~~)")

func inert(prose string) string {
	prose = entity.ReplaceAllStringFunc(htmlComment.ReplaceAllString(prose, ""), html.UnescapeString)
	prose = strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || oneLine(string(r)) == string(r) {
			return r
		}
		return ' '
	}, prose)
	// A fence that only now comes to light would turn the next code block inside out.
	for _, pattern := range append([]*lazyregexp.Regexp{fenceMark}, liveSyntax...) {
		prose = pattern.ReplaceAllString(prose, "${1}"+zeroWidthSpace+"${2}")
	}
	return prose
}
