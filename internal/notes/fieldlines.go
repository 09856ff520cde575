package notes

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

// PlanLine is one line of a plan, free of control characters. The terminal and Markdown lay out the same lines.
type PlanLine struct {
	Role PlanRole
	Text string
}

// PlanRole says what a line is, which decides its sign and colour.
type PlanRole int

// The roles.
const (
	Changed PlanRole = iota
	Added
	Removed
	Remark
	AddedLine // within a value
	RemovedLine
	KeptLine
)

// Sign returns the character that marks the role.
func (r PlanRole) Sign() string { return [...]string{"~", "+", "-", "#", "+", "-", " "}[r] }

// FieldLines shows each field of a change, and gives each reason once.
func FieldLines(change impact.Change) []PlanLine {
	var lines []PlanLine
	lastNote := ""
	for _, field := range change.Fields {
		head, body := fieldValue(field)
		head.Text = field.Path + ":" + head.Text
		if note := fieldNote(field); note != lastNote {
			head.Text, lastNote = head.Text+note, note
		}
		lines = append(append(lines, head), body...)
	}
	for i := range lines {
		lines[i].Text = Printable(lines[i].Text)
	}
	return lines
}

func fieldNote(field impact.Field) string {
	if field.Action == impact.Update && field.Why == "" {
		return ""
	}
	return "  # " + field.Action.String() + ": " + cmp.Or(field.Why, "in place")
}

func fieldValue(field impact.Field) (head PlanLine, body []PlanLine) {
	old, oldFits := inline(field, field.Old)
	next, newFits := inline(field, field.New)
	switch {
	case field.CausedByVersion:
		return PlanLine{Changed, " (changes with every version)"}, nil
	case field.Recurring:
		return PlanLine{Changed, " (changes with every upgrade)"}, nil
	case field.Old == nil && field.New != nil:
		head = PlanLine{Added, " " + next}
	case field.New == nil && field.Old != nil:
		head = PlanLine{Removed, " " + old}
	default:
		head = PlanLine{Changed, " " + old + " -> " + next}
	}
	if oldFits && newFits {
		return head, nil
	}
	return PlanLine{Role: head.Role}, lineDiff(block(field.Old), block(field.New))
}

// inline gives a value on one line, and whether it reads well there.
func inline(field impact.Field, value any) (string, bool) {
	const widestCollection = 60
	if field.Masked {
		return impact.Mask, true
	}
	if text, ok := value.(string); ok {
		return strconv.Quote(text), !strings.Contains(strings.TrimSuffix(text, "\n"), "\n")
	}
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a tree always encodes
	return strings.TrimSuffix(line.String(), "\n"), line.Len() <= widestCollection
}

func block(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	return string(manifest.AppendYAML(nil, value))
}

func lineDiff(old, next string) []PlanLine {
	const context = 2
	diff, _ := udiff.ToUnifiedDiff("", "", old, udiff.Lines(old, next), context) // edits made from old always apply to it
	roles := map[udiff.OpKind]PlanRole{udiff.Insert: AddedLine, udiff.Delete: RemovedLine, udiff.Equal: KeptLine}
	onlyOneEndsLine := old != "" && next != "" && strings.HasSuffix(old, "\n") != strings.HasSuffix(next, "\n")
	var lines []PlanLine
	for _, hunk := range diff.Hunks {
		if hunk.FromLine > 1 {
			lines = append(lines, PlanLine{KeptLine, "..."})
		}
		for _, line := range hunk.Lines {
			text, ended := strings.CutSuffix(line.Content, "\n")
			if !ended && onlyOneEndsLine {
				text += "  (no final newline)"
			}
			lines = append(lines, PlanLine{roles[line.Kind], text})
		}
	}
	return lines
}
