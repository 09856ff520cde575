// Package notes writes Markdown: plans, changelog entries and pull request bodies.
//
// Everything that came from a user's files or commits goes through Text, Code or Fence.
package notes

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// GitHub's limits, in characters. Cut counts bytes, which is never more.
const (
	MaxBody        = 65_536
	MaxReleaseBody = 125_000
)

var (
	markdownEscaper = strings.NewReplacer(
		`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
		"&", "&amp;", "<", "&lt;", ">", "&gt;",
		"@", "@&#8203;", // a zero-width space: GitHub finds mentions after it has undone escapes
	)
	blockStart = lazyregexp.New(`^(\d+)?([#+=.)-])(\s|$|[#=-])`)
	backticks  = lazyregexp.New("`+")
)

// Text makes one line of Markdown that shows text as it is and mentions nobody.
func Text(text string) string {
	return blockStart.ReplaceAllString(markdownEscaper.Replace(strings.TrimSpace(oneLine(text))), `$1\$2$3`)
}

// Code makes an inline code span. Inside a table use Cell.
func Code(text string) string {
	text = defuseComments(oneLine(text))
	if text == "" {
		return "` `"
	}
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	ticks := longerThanAnyRun(text, 1)
	return ticks + " " + text + " " + ticks
}

// Cell makes an inline code span for a table's cell.
func Cell(text string) string { return strings.ReplaceAll(Code(text), "|", `\|`) }

// Fence makes a code block, ending in a newline, that text cannot close.
func Fence(language, text string) string {
	ticks := longerThanAnyRun(text, 3)
	return ticks + language + "\n" + defuseComments(strings.TrimSuffix(text, "\n")) + "\n" + ticks + "\n"
}

// Cut shortens Markdown to limit bytes at a line's end, closes what the cut left open, and ends with pointer,
// which tells the reader where the rest is.
func Cut(markdown string, limit int, pointer string) string {
	if len(markdown) <= limit {
		return markdown
	}
	const closeDetails = "\n</details>\n"
	ending := "\n" + pointer + "\n"
	read, kept, closing, fence, details := 0, 0, "", "", 0
	for line := range strings.Lines(markdown) {
		read += len(line)
		trimmed := strings.TrimSpace(line)
		content := strings.TrimLeft(trimmed, "> ")
		// The text never ends on a blank line or one that opens a block, so those go on to the next.
		switch found := fenceLine.FindStringSubmatch(content); {
		case content == "":
			continue
		case fence != "" && closesFence(trimmed, fence):
			fence = ""
		case fence != "":
		case found != nil:
			fence = strings.TrimSuffix(trimmed, content) + found[2] + found[3]
			continue
		case strings.HasPrefix(trimmed, "<details"):
			details++
			continue
		case trimmed == "</details>" && details > 0:
			details--
		}
		needed := strings.TrimPrefix(fence+"\n", "\n") + strings.Repeat(closeDetails, details)
		if read+len(needed)+len(ending) > limit {
			break
		}
		kept, closing = read, needed
	}
	return markdown[:kept] + closing + ending
}

// closesFence reports whether a line is the fence that opened a block, or a longer one.
func closesFence(line, fence string) bool {
	more, found := strings.CutPrefix(strings.TrimSpace(line), fence)
	return found && strings.Trim(more, fence[len(fence)-1:]) == ""
}

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '\u2028' || r == '\u2029' {
			return ' '
		}
		return r
	}, strings.ToValidUTF8(text, string(utf8.RuneError)))
}

// defuseComments keeps quoted text from being read back as one of goldpin's markers, which are HTML comments.
func defuseComments(text string) string {
	return strings.ReplaceAll(text, "<!-- goldpin", "<!--\u200b goldpin")
}

func longerThanAnyRun(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
