package notes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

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
	AddedLine // within a value
	RemovedLine
	KeptLine
)

// Sign returns the character that marks the role.
func (r PlanRole) Sign() string { return [...]string{"~", "+", "-", "+", "-", " "}[r] }

// ShownChanges returns the changes that a plan lists: a rename's create is shown with its delete.
func ShownChanges(plan impact.Plan) []impact.Change {
	var shown []impact.Change
	for _, change := range plan.Changes {
		if change.RenamedFrom == "" || len(change.Warnings) > 0 {
			shown = append(shown, change)
		}
	}
	return shown
}

// ChangeHeading gives "+/- Deployment apps/web (replace)".
func ChangeHeading(change impact.Change) string {
	if change.RenamedTo != "" {
		return Printable(fmt.Sprintf("-/+ %s (renamed to %s: %s, then create)", change.ID(), change.RenamedTo, verdict(change)))
	}
	sign := [...]string{impact.None: "!", impact.Update: "~", impact.Restart: "~>", impact.Create: "+", impact.Replace: "+/-", impact.Delete: "-"}
	return Printable(fmt.Sprintf("%s %s (%s)", sign[change.Action], change.ID(), verdict(change)))
}

func verdict(change impact.Change) string {
	words := change.Action.String()
	if change.CausedByVersion {
		words += ", caused by the version"
	}
	if change.Recurring {
		words += ", as at every upgrade"
	}
	if change.NotChecked {
		words += ", not checked"
	}
	if change.Handled != "" {
		words += ", handled: " + change.Handled
	}
	return words
}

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

// Printable spells out what could move a terminal's cursor, start a line or reorder text.
func Printable(text string) string {
	hidden := func(r rune) bool {
		return r != '\t' && (unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp))
	}
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var shown strings.Builder
	for _, r := range text {
		if hidden(r) {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// Folded is a change that reads the same in each of its targets.
type Folded struct {
	impact.Change
	Targets
}

// FoldedChanges is ShownChanges with each text once: targets are often one chart with other values.
func FoldedChanges(plan impact.Plan) []Folded {
	var folded []Folded
	places := map[string]int{}
	for _, change := range ShownChanges(plan) {
		text := fmt.Sprintf("%q %#v %q %v", ChangeHeading(change), FieldLines(change), change.Warnings, change.Values)
		if at, seen := places[text]; seen && !slices.Contains(folded[at].Targets, change.Target) {
			folded[at].Targets = append(folded[at].Targets, change.Target)
		} else {
			places[text], folded = len(folded), append(folded, Folded{change, Targets{change.Target}})
		}
	}
	return folded
}
