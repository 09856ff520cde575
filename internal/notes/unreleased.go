package notes

import (
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

var (
	unreleasedHeading = lazyregexp.New(`(?mi)^(?:\x{feff})?(?:(#{1,3}) +(?:[^\w\s]+ )?[\[(*_]*unreleased\b.*|\[?unreleased\b.*\n(?:-{3,}|={3,})\r?)\n`)
	atxHeading        = lazyregexp.New(`^(#{1,6}) `)
	// pastUnreleased matches what is no part of that section at any level: a heading that is a date or a version, an
	// underlined heading, and the link targets at the foot of the file.
	pastUnreleased = lazyregexp.New(`(?mi)^(?:#+ +\[?v?\d+(?:[.-]\d+)+\]?(?: +[-(].*)?\s*$|\w.*\n(?:-{3,}|={3,})\r?$|\[unreleased\]: )`)
	// noNote matches what a changelog's template leaves under "Unreleased": comments, link targets, rules and placeholders.
	noNote = lazyregexp.New(`(?mi)<!--(?s:.*?)-->|^\[[^\]]+\]: .*|^[-*_. ]*(?:(?:nothing|none|no changes|n/a|tbd)(?: yet)?[*_. ]*)?\r?$`)
)

// cutUnreleased takes the notes under "Unreleased" out of the text above a changelog's entries. The heading stays, and so
// do subheadings with nothing under them. The notes have Unix line ends, and end in a blank line unless there are none.
func cutUnreleased(head string) (rest, notes string) {
	found := unreleasedHeading.FindStringSubmatchIndex(withoutLiterals(head))
	if found == nil {
		return head, ""
	}
	level := 2 // of an underlined heading
	if found[2] >= 0 {
		level = min(found[3]-found[2], level)
	}
	sections, after := splitSections(head[found[1]:], level)
	rest = head[:found[1]]
	for i, section := range sections {
		text := section
		if i > 0 {
			_, text, _ = strings.Cut(section, "\n")
		}
		if strings.TrimSpace(noNote.ReplaceAllString(text, "")) == "" {
			rest += section
			continue
		}
		notes += strings.Trim(strings.ReplaceAll(section, "\r\n", "\n"), "\n") + "\n\n"
		if i == 0 { // a blank line under the heading
			rest += rest[len(strings.TrimRight(rest, "\r\n")):]
		}
	}
	return rest + after, notes
}

// splitSections cuts text at each subheading, until a heading of this level or a higher one. The first section has no heading.
func splitSections(text string, level int) (sections []string, after string) {
	outline := withoutLiterals(text)
	if past := pastUnreleased.FindStringIndex(outline); past != nil {
		outline = outline[:past[0]]
	}
	start, end := 0, 0
	for line := range strings.Lines(outline) {
		if heading := atxHeading.FindStringSubmatch(line); heading != nil {
			if len(heading[1]) <= level {
				break
			}
			if len(heading[1]) == level+1 || len(sections) == 0 {
				sections, start = append(sections, text[start:end]), end
			}
		}
		end += len(line)
	}
	return append(sections, text[start:end]), text[end:]
}
