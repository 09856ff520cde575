package notes

import (
	"fmt"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// FoldedFinding is a finding that reads the same in each of its targets.
type FoldedFinding struct {
	impact.Finding
	Targets
	Apps []App
}

// FoldedFindings returns the findings that the config does not accept, each text once. Given levels, it takes only those.
func FoldedFindings(plan impact.Plan, levels ...impact.Level) []FoldedFinding {
	var folded []FoldedFinding
	places := map[[4]string]int{}
	for _, finding := range plan.Open(levels...) {
		text := [4]string{string(finding.Code), finding.Subject, finding.Why, finding.Fix}
		at, seen := places[text]
		if !seen {
			places[text], folded = len(folded), append(folded, FoldedFinding{finding, Targets{finding.Target}, withApp(nil, App{Name: finding.App, File: finding.File})})
			continue
		}
		folded[at].Targets = folded[at].with(Targets{finding.Target})
		folded[at].Apps = withApp(folded[at].Apps, App{Name: finding.App, File: finding.File})
		if len(finding.Values) == 0 { // it takes no probe's values, then
			folded[at].Values = nil
		}
	}
	return folded
}

// WithValues gives " with a.b=true" for the values of a probe, or "" if there are none.
func WithValues(values schema.Tree, quote func(string) string) string {
	if len(values) == 0 {
		return ""
	}
	return " with " + quote(strings.Join(settings("", values), ", "))
}

func settings(prefix string, values schema.Tree) (all []string) {
	for _, key := range manifest.Keys(values) {
		if inner := manifest.Map(values[key]); len(inner) > 0 {
			all = append(all, settings(prefix+key+".", inner)...)
		} else {
			text, _ := inline(impact.Field{}, values[key])
			all = append(all, prefix+key+"="+abridged(text))
		}
	}
	return all
}

// abridged keeps a long list, which a probe has taken from the defaults, from filling a heading.
func abridged(text string) string {
	const longest = 80
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return text
}

// Upgrading lists what those who upgrade must do, from the breaking findings. It has no heading, and is empty if there are none.
func Upgrading(plan impact.Plan) string {
	var out strings.Builder
	for _, f := range FoldedFindings(plan, impact.Breaking) {
		fmt.Fprintf(&out, "- %s: %s. To upgrade, %s.\n", Code(f.Subject), Text(f.Why), Text(f.Fix))
	}
	return out.String()
}

// findingCounts gives phrases such as "1 error", for the levels that have any.
func findingCounts(plan impact.Plan) (counts []string) {
	if count := len(FoldedFindings(plan, impact.Error)); count > 0 {
		counts = append(counts, counted(count, "error"))
	}
	if count := len(FoldedFindings(plan, impact.Breaking)); count > 0 {
		counts = append(counts, counted(count, "breaking change"))
	}
	return counts
}

// acceptedLine counts the findings that the config accepts, or is "" if there are none.
func acceptedLine(plan impact.Plan) string {
	if count := len(plan.Findings) - len(plan.Open()); count > 0 {
		return "The config accepts " + counted(count, "more finding") + "."
	}
	return ""
}
