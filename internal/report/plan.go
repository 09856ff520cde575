package report

import (
	"fmt"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/runner"
)

// PlanJSON is the JSON form of a plan's impact.
type PlanJSON struct {
	Bump    impact.Bump     `json:"bump"`
	Changes []impact.Change `json:"changes"`
	findingsJSON
}

type findingsJSON struct {
	Findings []impact.Finding `json:"findings"`
	Unseen   []impact.Unseen  `json:"unseen"`
}

// NewPlanJSON returns a plan's JSON form.
func NewPlanJSON(plan impact.Plan) PlanJSON {
	return PlanJSON{Bump: plan.Bump(), Changes: append([]impact.Change{}, plan.Changes...), findingsJSON: findingsAsJSON(plan)}
}

func findingsAsJSON(plan impact.Plan) findingsJSON {
	return findingsJSON{Findings: append([]impact.Finding{}, plan.Findings...), Unseen: append([]impact.Unseen{}, plan.Unseen...)}
}

// AnnotateFindings marks each finding's place in the runner's view of the files.
func (p *Printer) AnnotateFindings(plan impact.Plan) {
	for _, finding := range notes.FoldedFindings(plan) {
		level := runner.Warning
		if finding.Level == impact.Error {
			level = runner.Error
		}
		p.Annotate(level, diag.Diagnostic{
			Position: finding.Source, Code: string(finding.Code), Remedy: notes.Printable(finding.Fix),
			Problem: notes.Printable(fmt.Sprintf("%s: %s: %s", finding.Level, finding.Subject, finding.Why)),
		})
	}
}

// The parameters of ANSI's "select graphic rendition".
var (
	actionColours = [...]string{
		impact.None: "1", impact.Update: "1;36", impact.Restart: "1;33", impact.Create: "1;32", impact.Replace: "1;31", impact.Delete: "1;31",
	}
	levelColours = map[impact.Level]string{impact.Error: "1;31", impact.Breaking: "1;31", impact.Warning: "1;33"}
	lineColours  = map[notes.PlanRole]string{notes.Added: "32", notes.AddedLine: "32", notes.Removed: "31", notes.RemovedLine: "31", notes.KeptLine: "2"}
)

// PlanText lays a plan out for a terminal or a log: the findings, each object with its fields beneath, worst first, and then the totals.
func PlanText(plan impact.Plan, colour bool) string {
	var out strings.Builder
	write := func(indent, style, text string) {
		if colour && style != "" {
			text = "\x1b[" + style + "m" + text + "\x1b[0m"
		}
		out.WriteString(indent + text + "\n")
	}
	for _, f := range notes.FoldedFindings(plan) {
		write("", levelColours[f.Level], fmt.Sprintf("%s: %s%s%s [%s]",
			f.Level, notes.Printable(f.Subject), f.InTargets(notes.Printable), notes.WithValues(f.Values, notes.Printable), f.Code))
		write("    ", "", notes.Printable(f.Why))
		write("    ", "", "fix: "+notes.Printable(f.Fix)+"\n")
	}
	for _, change := range notes.FoldedChanges(plan) {
		write("", actionColours[change.Severity()], notes.ChangeHeading(change.Change)+change.InTargets(notes.Printable)+notes.WithValues(change.Values, notes.Printable))
		for _, line := range notes.FieldLines(change.Change) {
			indent := "    "
			if line.Role >= notes.AddedLine {
				indent += indent
			}
			write(indent, lineColours[line.Role], line.Role.Sign()+" "+line.Text)
		}
		for _, warning := range change.Warnings {
			write("    ", "33", "! "+notes.Printable(warning))
		}
		out.WriteString("\n")
	}
	for _, unseen := range plan.Unseen {
		write("", "33", "? "+notes.Printable(unseen.File)+" (unseen): "+notes.Printable(unseen.Why))
	}
	if accepted := notes.AcceptedLine(plan); accepted != "" {
		write("", "2", accepted)
	}
	write("", "1", notes.PlanTotals(plan))
	return out.String()
}

// DiffView shows a plan with the bump that it needs.
func DiffView(plan impact.Plan) View {
	bump := func(quote func(string) string, gap string) string {
		if plan.Bump() == impact.NoBump {
			return ""
		}
		return gap + "Least bump: " + plan.Bump().String() + ", because " + quote(plan.Reason()) + ".\n"
	}
	return View{
		Text:     func(colour bool) string { return PlanText(plan, colour) + bump(notes.Printable, "") },
		Markdown: func() string { return notes.Plan(plan) + bump(notes.Text, "\n") },
		JSON:     AsJSON(NewPlanJSON(plan)),
	}
}
