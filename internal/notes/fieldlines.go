package notes

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/goldpin/goldpin/internal/diff"
	"github.com/goldpin/goldpin/internal/impact"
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
	for _, field := range withRulesAsOne(change.Fields) {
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

// withRulesAsOne leaves one field for all those in a role's rules, since each holds the whole change of its permissions.
func withRulesAsOne(fields []impact.Field) []impact.Field {
	kept, last := make([]impact.Field, 0, len(fields)), ""
	for _, field := range fields {
		switch {
		case field.Permissions == "" || field.CausedByVersion || field.Recurring:
			field.Permissions = ""
		case field.Permissions == last:
			continue
		default:
			field.Path, field.Old, field.New, last = "rules", nil, nil, field.Permissions
		}
		kept = append(kept, field)
	}
	return kept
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
	case field.Permissions != "":
		return PlanLine{Role: Changed}, planLines(diff.PermissionLines(field.Permissions))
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
	return PlanLine{Role: head.Role}, planLines(diff.Values(field.Old, field.New))
}

// inline gives a value on one line, and whether it reads well there.
func inline(field impact.Field, value any) (string, bool) {
	const widestCollection = 60
	if field.Masked {
		return impact.Mask, true
	}
	if text, ok := value.(string); ok {
		if !diff.FitsLine(text) {
			return "", false
		}
		return strconv.Quote(text), true
	}
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a tree always encodes
	return strings.TrimSuffix(line.String(), "\n"), line.Len() <= widestCollection
}

func planLines(lines []diff.Line) []PlanLine {
	roles := map[diff.Sign]PlanRole{diff.Added: AddedLine, diff.Removed: RemovedLine, diff.Kept: KeptLine}
	planned := make([]PlanLine, len(lines))
	for i, line := range lines {
		planned[i] = PlanLine{roles[line.Sign], line.Text}
	}
	return planned
}
