package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/upgrade"
	"github.com/goldpin/goldpin/release"
)

// Status prints where each consumer stands.
func (p *Printer) Status(result release.Standings) error {
	type standingJSON struct {
		consumerJSON
		Pinned    string `json:"pinned,omitempty"`
		Behind    int    `json:"behind"`
		Retracted bool   `json:"retracted,omitempty"`
	}
	var consumers []release.Consumer
	encoded := []standingJSON{}
	for _, s := range result.Consumers {
		consumers = append(consumers, s.Consumer)
		encoded = append(encoded, standingJSON{consumerAsJSON(s.Consumer, false), versionText(s.Pinned), s.Behind, s.Retracted})
	}
	p.Warn(result.Warnings...)
	p.consumerTrouble(consumers)
	return p.Show(View{
		Text:     func(bool) string { return statusText(result) },
		Markdown: func() string { return statusMarkdown(result) },
		JSON:     AsJSON(map[string][]standingJSON{"consumers": encoded}),
	})
}

// statusColumn is a column of the table. One that is optional is shown only if some consumer's cell is worth it.
type statusColumn struct {
	heading string
	cell    func(release.Standing) string
	isCode  bool
	worth   func(release.Standing) bool
}

const pullHeading = "Pull request"

var statusColumns = []statusColumn{
	{heading: "Wave", cell: func(s release.Standing) string { return strconv.Itoa(s.Wave) }, worth: func(s release.Standing) bool { return s.Wave > 1 }},
	{heading: "Consumer", isCode: true, cell: func(s release.Standing) string {
		return consumerLabel(release.Consumer{Name: s.Name, Component: s.Component, Env: s.Env})
	}},
	{heading: "Pinned", isCode: true, cell: pinsAsWritten},
	{heading: "Latest", cell: func(s release.Standing) string { return versionText(s.Version) }},
	{heading: "Status", cell: standingText},
	{heading: "Impact", cell: func(s release.Standing) string { return s.Impact }, worth: func(s release.Standing) bool {
		return s.Impact != "" && (s.Impact != string(upgrade.Unseen) || s.Reason != "")
	}},
	{heading: "Checks", cell: func(s release.Standing) string { return string(s.Checks) }, worth: func(s release.Standing) bool {
		return s.Checks != "" && (s.Checks != forge.ChecksNone || s.Reason != "")
	}},
	{heading: pullHeading, cell: func(s release.Standing) string {
		if s.Pull.Number == 0 {
			return ""
		}
		return fmt.Sprintf("#%d %s", s.Pull.Number, s.Pull.State)
	}},
	{heading: "Waits for", cell: func(s release.Standing) string { return s.Reason }, worth: func(s release.Standing) bool { return s.Reason != "" }},
}

func columnsFor(result release.Standings) []statusColumn {
	return slices.DeleteFunc(slices.Clone(statusColumns), func(column statusColumn) bool {
		return column.worth != nil && !slices.ContainsFunc(result.Consumers, column.worth)
	})
}

func pinsAsWritten(s release.Standing) string {
	var written []string
	for _, found := range s.Pins {
		if found.Reason != pin.InComment && found.Old != "" {
			written = append(written, found.Old)
		}
	}
	slices.Sort(written)
	return strings.Join(slices.Compact(written), ", ")
}

func standingText(s release.Standing) string {
	switch {
	case s.Retracted:
		return "retracted"
	case s.Outcome == release.Behind:
		return count(s.Behind, "release") + " behind"
	}
	return string(s.Outcome)
}

// cellOf is on one line, and never empty.
func (c statusColumn) cellOf(s release.Standing) string {
	return cmp.Or(strings.Join(strings.Fields(c.cell(s)), " "), "-")
}

func statusText(result release.Standings) string {
	var text strings.Builder
	table, columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0), columnsFor(result)
	row := func(cell func(statusColumn) string) {
		var cells []string
		for _, column := range columns {
			cells = append(cells, cell(column))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	row(func(column statusColumn) string { return strings.ToUpper(column.heading) })
	for _, s := range result.Consumers {
		row(func(column statusColumn) string {
			// Beside a reason, the address would make the row too long to read.
			if column.heading == pullHeading && columns[len(columns)-1].heading == pullHeading {
				return strings.TrimSpace(column.cellOf(s) + " " + s.Pull.URL)
			}
			return column.cellOf(s)
		})
	}
	_ = table.Flush() // a Builder takes all
	// The details go in afterwards, or they would end the columns.
	rows := slices.Collect(strings.Lines(text.String()))
	for i, s := range result.Consumers {
		var details []string
		for _, found := range unmovable(s) {
			details = append(details, leftAloneLine(found))
		}
		for _, line := range append(details, possiblePinLines(s.Consumer)...) {
			rows[i+1] += "  " + line + "\n"
		}
	}
	return strings.Join(rows, "")
}

// unmovable is empty for a consumer whose row already says that its pins tell nothing.
func unmovable(s release.Standing) []pin.Pin {
	if s.Outcome == release.Unknown {
		return nil
	}
	return leftBehind(s.Consumer)
}

func statusMarkdown(result release.Standings) string {
	var text strings.Builder
	columns := columnsFor(result)
	text.WriteString("### Consumers\n\n|")
	for _, column := range columns {
		text.WriteString(" " + column.heading + " |")
	}
	text.WriteString("\n|" + strings.Repeat("---|", len(columns)) + "\n")
	for _, s := range result.Consumers {
		for _, column := range columns {
			cell := notes.Text(column.cellOf(s))
			if column.heading == pullHeading {
				cell = linked(column.cellOf(s), s.Pull.URL)
			} else if column.isCode {
				cell = notes.Cell(column.cellOf(s))
			}
			text.WriteString("| " + cell + " ")
		}
		text.WriteString("|\n")
	}
	for _, s := range result.Consumers {
		text.WriteString(leftBehindMarkdown(s.Consumer, unmovable(s)))
	}
	return text.String()
}
