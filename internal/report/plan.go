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
	lineColours  = map[notes.PlanRole]string{notes.Added: "32", notes.AddedLine: "32", notes.Removed: "31", notes.RemovedLine: "31", notes.KeptLine: "2", notes.Remark: "2"}
)

// outlineText lays a plan out for a terminal or a log, from its totals on.
func outlineText(outline notes.Outline, colour bool) string {
	line := func(indent, style, text string) string {
		if colour && style != "" {
			text = "\x1b[" + style + "m" + text + "\x1b[0m"
		}
		return indent + text + "\n"
	}
	findings := func(all []notes.FoldedFinding) (paragraphs []string) {
		for _, f := range all {
			heading := fmt.Sprintf("%s: %s%s%s%s [%s]", f.Level, notes.Printable(f.Subject), outline.In(f.Targets, true, notes.Printable), notes.WithValues(f.Values, notes.Printable), notes.From(f.Apps, notes.Printable), f.Code)
			paragraphs = append(paragraphs, line("", levelColours[f.Level], heading)+line("    ", "", notes.Printable(f.Why))+line("    ", "", "fix: "+notes.Printable(f.Fix)))
		}
		return paragraphs
	}
	paragraphs := findings(outline.Harms)
	for _, item := range outline.Items {
		var text strings.Builder
		text.WriteString(line("", actionColours[item.Severity()], outline.Heading(item, notes.Printable)))
		for _, field := range outline.Lines(item) {
			indent := "    "
			if field.Role >= notes.AddedLine {
				indent += indent
			}
			text.WriteString(line(indent, lineColours[field.Role], field.Role.Sign()+" "+field.Text))
		}
		for _, warning := range item.Warnings {
			text.WriteString(line("    ", "33", "! "+notes.Printable(warning)))
		}
		paragraphs = append(paragraphs, text.String())
	}
	paragraphs = append(paragraphs, findings(outline.Warnings)...)
	for _, remark := range outline.Remarks {
		paragraphs = append(paragraphs, line("", "33", "! "+remark))
	}
	for _, unseen := range outline.Unseen {
		paragraphs = append(paragraphs, line("", "33", "? "+notes.Printable(unseen.File)+" (unseen): "+notes.Printable(unseen.Why)))
	}
	if outline.Accepted != "" {
		paragraphs = append(paragraphs, line("", "2", outline.Accepted))
	}
	return line("", "1", outline.Totals) + spaced(paragraphs)
}

// spaced puts a blank line before each paragraph, but none between two that have one line each.
func spaced(paragraphs []string) string {
	var out strings.Builder
	isShort := func(text string) bool { return strings.Count(text, "\n") == 1 }
	for i, text := range paragraphs {
		if i == 0 || !isShort(text) || !isShort(paragraphs[i-1]) {
			out.WriteString("\n")
		}
		out.WriteString(text)
	}
	return out.String()
}

// DiffView shows a plan with the bump that it needs.
func DiffView(plan impact.Plan, verbose bool) View {
	bump := func(quote func(string) string, end string) string {
		if plan.Bump() == impact.NoBump {
			return ""
		}
		return "Least bump: " + plan.Bump().String() + ", because " + quote(plan.Reason()) + "." + end
	}
	return View{
		Text: func(colour bool) string {
			return bump(notes.Printable, "\n") + outlineText(notes.NewOutline(plan, verbose), colour)
		},
		Markdown: func() string {
			return notes.Plans([]notes.Section{{Verdict: bump(notes.Text, "\n\n"), Outline: notes.NewOutline(plan, verbose)}})
		},
		JSON: func() ([]byte, error) { return AsJSON(NewPlanJSON(plan))() }, // copies the plan only if asked
	}
}
