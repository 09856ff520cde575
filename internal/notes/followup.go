package notes

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxPinRows = 50
	// maxUpgradeNotes leaves the rest of a body to the tables of pins.
	maxUpgradeNotes = MaxBody * 2 / 3
)

// FollowUp is what a follow-up pull request tells.
type FollowUp struct {
	Name, From, To string
	ReleaseURL     string // may be empty
	Notes          string // Markdown
	// Moved holds the file, the old and the new text of each pin; Left the file, the text and the reason.
	Moved, Left [][3]string
	// Possible holds the place, the version and the rule of each possible pin.
	Possible [][3]string
	Warnings []string
	// Retracted holds each retracted version that the consumer is on, and the reason.
	Retracted [][2]string
	// Automerges tells that goldpin may merge the pull request.
	Automerges bool
}

// Body writes the pull request's body.
func (f FollowUp) Body() string {
	var body strings.Builder
	to := Code(f.To)
	if f.ReleaseURL != "" {
		to = fmt.Sprintf("[%s](%s)", to, f.ReleaseURL)
	}
	fmt.Fprintf(&body, "Moves %s from %s to %s.\n", Code(f.Name), Code(f.From), to)
	for _, retracted := range f.Retracted {
		body.WriteString("\n" + Retraction(retracted[0], retracted[1]))
	}
	if upgrade := strings.TrimSpace(f.Notes); upgrade != "" {
		body.WriteString("\n" + Cut(upgrade+"\n", maxUpgradeNotes, "The release notes hold the rest."))
	}
	body.WriteString(pinTable("Pins", "| File | From | To |", f.Moved, Cell))
	body.WriteString(pinTable("Left alone", "| File | Pin | Why |", f.Left, Text))
	body.WriteString(pinTable("Possible pins, not edited", "| File | Version | A rule for the producer's `pins` that would move it |", f.Possible, Cell))
	if len(f.Warnings) > 0 {
		body.WriteString("\n### To check by hand\n\n")
	}
	for _, warning := range f.Warnings {
		body.WriteString("- " + Text(warning) + "\n")
	}
	body.WriteString("\n---\ngoldpin keeps this pull request current, and keeps any commits you add. Close it to skip this version.\n")
	if f.Automerges {
		body.WriteString("It may also merge it, if the impact is small and the checks pass. To stop that, make it a draft or request changes.\n")
	}
	return body.String()
}

// Retraction is the paragraph that tells of a retracted version.
func Retraction(version, why string) string {
	return fmt.Sprintf("> [!WARNING]\n> **%s is retracted:** %s\n", Text(version), Quoted(why))
}

func pinTable(heading, header string, rows [][3]string, last func(string) string) string {
	if rows = slices.Compact(slices.Clone(rows)); len(rows) == 0 {
		return ""
	}
	table := "\n### " + heading + "\n\n" + header + "\n|---|---|---|\n"
	for _, row := range rows[:min(len(rows), maxPinRows)] {
		table += fmt.Sprintf("| %s | %s | %s |\n", Cell(row[0]), Cell(row[1]), last(row[2]))
	}
	if len(rows) > maxPinRows {
		table += fmt.Sprintf("\nAnd %d more.\n", len(rows)-maxPinRows)
	}
	return table
}
