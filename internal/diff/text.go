package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// Line is one line of what is shown of a difference.
type Line struct {
	Sign Sign
	Text string
}

// Sign says which side has a line.
type Sign byte

// The signs.
const (
	Kept    Sign = ' '
	Removed Sign = '-'
	Added   Sign = '+'
)

// widest is the most bytes in which a reader finds a change unaided.
const widest = 160

// FitsLine reports whether a text reads well on one line.
func FitsLine(text string) bool {
	return len(text) <= widest && !strings.Contains(strings.TrimSuffix(text, "\n"), "\n")
}

// Values shows how two trees differ, of which nil is an absent one. Texts are compared as they are, and all else as YAML.
func Values(old, next any) []Line {
	was, now := asTexts(old, next)
	if isListOfScalars(old) && isListOfScalars(next) {
		return linesWithContext(was, now, 1) // enough to tell which flag a value follows
	}
	return Texts(was, now)
}

func asTexts(old, next any) (was, now string) {
	was, wasText := old.(string)
	now, isText := next.(string)
	if (wasText || old == nil) && (isText || next == nil) {
		return was, now
	}
	return yamlOf(old), yamlOf(next)
}

func isListOfScalars(value any) bool {
	items, isList := value.([]any)
	return isList && !slices.ContainsFunc(items, func(item any) bool {
		return manifest.Map(item) != nil || manifest.List(item) != nil || strings.Contains(manifest.Text(item), "\n")
	})
}

func yamlOf(value any) string {
	if value == nil {
		return ""
	}
	return string(manifest.AppendYAML(nil, value))
}

// Texts shows the lines that differ, each with two lines around it. Of a long line it shows the parts that differ.
func Texts(old, next string) []Line { return linesWithContext(old, next, 2) }

func linesWithContext(old, next string, context int) []Line {
	was, now := slices.Collect(strings.Lines(old)), slices.Collect(strings.Lines(next))
	view := textView{marksEnd: old != "" && next != "" && strings.HasSuffix(old, "\n") != strings.HasSuffix(next, "\n")}
	edits := editsOf(was, now)
	shown := 0 // of the old lines
	for i, edit := range edits {
		if first := edit.from.Old - context; first > shown {
			view.lines, shown = append(view.lines, Line{Kept, "..."}), first
		}
		view.keep(was[shown:edit.from.Old])
		view.replace(was[edit.from.Old:edit.to.Old], now[edit.from.New:edit.to.New])
		shown = min(edit.to.Old+context, len(was))
		if i+1 < len(edits) {
			shown = min(shown, edits[i+1].from.Old)
		}
		view.keep(was[edit.to.Old:shown])
	}
	return view.lines
}

// editsOf returns the places where two lists differ.
func editsOf(old, next []string) (edits []gap) {
	for g := range gaps(align(old, next), Pair{len(old), len(next)}) {
		if g.from != g.to {
			edits = append(edits, g)
		}
	}
	return edits
}

type textView struct {
	lines    []Line
	marksEnd bool // only one of the texts ends in a newline
}

func (v *textView) bare(line string) string {
	text, ended := strings.CutSuffix(line, "\n")
	if !ended && v.marksEnd {
		text += "  (no final newline)"
	}
	return text
}

func (v *textView) keep(lines []string) {
	for _, line := range lines {
		text := v.bare(line)
		if isLong(line) {
			text = text[:runeStart(text, widest)] + ellipsis
		}
		v.lines = append(v.lines, Line{Kept, text})
	}
}

// replace compares the long lines of both sides in their order, and shows the others whole.
func (v *textView) replace(old, next []string) {
	old, next = withBlanksNamed(old, next), withBlanksNamed(next, old)
	for {
		was, now := slices.IndexFunc(old, isLong), slices.IndexFunc(next, isLong)
		if was < 0 || now < 0 {
			break
		}
		v.whole(Removed, old[:was])
		v.whole(Added, next[:now])
		if old[was] == next[now] {
			v.keep(old[was : was+1])
		} else {
			v.lines = append(v.lines, changedParts(v.bare(old[was]), v.bare(next[now]))...)
		}
		old, next = old[was+1:], next[now+1:]
	}
	v.whole(Removed, old)
	v.whole(Added, next)
}

// withBlanksNamed quotes the spaces and tabs that end a line, where the other side has a line that would look the same.
func withBlanksNamed(lines, others []string) []string {
	const blanks = " \t\n"
	looks := make(map[string]bool, len(others))
	for _, other := range others {
		looks[strings.TrimRight(other, blanks)] = true
	}
	lines = slices.Clone(lines)
	for i, line := range lines {
		visible, text := strings.TrimRight(line, blanks), strings.TrimSuffix(line, "\n")
		if visible != text && looks[visible] {
			lines[i] = fmt.Sprintf("%s  (ends in %q)%s", visible, text[len(visible):], line[len(text):])
		}
	}
	return lines
}

func (v *textView) whole(sign Sign, lines []string) {
	for _, line := range lines {
		v.lines = append(v.lines, wrapped(sign, v.bare(line))...)
	}
}

func isLong(line string) bool { return !FitsLine(strings.TrimSuffix(line, "\n")) }
