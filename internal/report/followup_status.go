package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/release"
)

// Status prints where each consumer stands.
func (p *Printer) Status(result release.Standings) error {
	type standingJSON struct {
		consumerJSON
		Pinned string `json:"pinned,omitempty"`
		Behind int    `json:"behind"`
	}
	var consumers []release.Consumer
	encoded := []standingJSON{}
	for _, s := range result.Consumers {
		consumers = append(consumers, s.Consumer)
		encoded = append(encoded, standingJSON{consumerAsJSON(s.Consumer, false), versionText(s.Pinned), s.Behind})
	}
	p.Warn(result.Warnings...)
	p.consumerTrouble(consumers)
	return p.Show(View{
		Text:     func(bool) string { return statusText(result) },
		Markdown: func() string { return statusMarkdown(result) },
		JSON:     AsJSON(map[string][]standingJSON{"consumers": encoded}),
	})
}

// statusRow is the consumer, its pins as written, the latest release, its standing and its pull request.
func statusRow(s release.Standing) [5]string {
	var written []string
	for _, found := range s.Pins {
		if found.Reason != pin.InComment && found.Old != "" {
			written = append(written, strings.Join(strings.Fields(found.Old), " "))
		}
	}
	slices.Sort(written)
	standing, pull := string(s.Outcome), ""
	if s.Outcome == release.Behind {
		standing = count(s.Behind, "release") + " behind"
	}
	if s.Pull.Number != 0 {
		pull = fmt.Sprintf("#%d %s", s.Pull.Number, s.Pull.State)
	}
	label := consumerLabel(release.Consumer{Name: s.Name, Component: s.Component})
	return [5]string{label, cmp.Or(strings.Join(slices.Compact(written), ", "), "-"), cmp.Or(versionText(s.Version), "-"), standing, cmp.Or(pull, "-")}
}

func statusText(result release.Standings) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CONSUMER\tPINNED\tLATEST\tSTATUS\tPULL REQUEST")
	for _, s := range result.Consumers {
		row := statusRow(s)
		fmt.Fprintln(table, strings.TrimSpace(strings.Join(row[:], "\t")+" "+s.Pull.URL))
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
	text.WriteString("### Consumers\n\n| Consumer | Pinned | Latest | Status | Pull request |\n|---|---|---|---|---|\n")
	for _, s := range result.Consumers {
		row := statusRow(s)
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %s |\n", notes.Cell(row[0]), notes.Cell(row[1]), row[2], row[3], linked(row[4], s.Pull.URL))
	}
	for _, s := range result.Consumers {
		text.WriteString(leftBehindMarkdown(s.Consumer, unmovable(s)))
	}
	return text.String()
}
