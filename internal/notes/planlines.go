package notes

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/goldpin/goldpin/internal/impact"
)

// ShownChanges returns the changes that a plan lists: a rename's create is shown with its delete.
func ShownChanges(plan impact.Plan) []impact.Change {
	return slices.DeleteFunc(slices.Clone(plan.Changes), func(change impact.Change) bool { return change.RenamedFrom != "" && len(change.Warnings) == 0 })
}

var signs = [...]string{impact.None: "!", impact.Update: "~", impact.Restart: "~>", impact.Create: "+", impact.Replace: "+/-", impact.Delete: "-"}

// ChangeHeading gives "+/- Deployment apps/web (replace)".
func ChangeHeading(change impact.Change) string {
	if change.RenamedTo != "" {
		return Printable(fmt.Sprintf("-/+ %s (renamed to %s: %s, then create)", change.ID(), change.RenamedTo, verdict(change)))
	}
	return Printable(signs[change.Action] + " " + change.ID().String() + " (" + verdict(change) + ")")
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

// Printable spells out what could move a terminal's cursor, start a line or reorder text.
func Printable(text string) string {
	hidden := func(r rune) bool {
		return r != '\t' && (unicode.IsControl(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp))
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
