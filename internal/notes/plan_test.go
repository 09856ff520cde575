package notes

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/impact"
)

func samplePlan() impact.Plan {
	restart := []impact.Field{{Path: "spec.template.metadata.labels.v", Old: "0", New: "1", Action: impact.Restart, Why: "pods are replaced", CausedByVersion: true}}
	return impact.Plan{Changes: []impact.Change{
		{Kind: "Service", Name: "old", Action: impact.Delete, RenamedTo: "new"},
		{Target: "a", Kind: "StatefulSet", Namespace: "db", Name: "pg", Action: impact.Replace, Warnings: []string{"Its claims stay."},
			Fields: []impact.Field{{Path: "spec.serviceName", Old: "pg", New: "db", Action: impact.Replace, Why: "this field is immutable"}}},
		{Kind: "Service", Name: "new", Action: impact.Create, RenamedFrom: "old"},
		{Target: "a", Kind: "Deployment", Name: "web", Action: impact.Restart, CausedByVersion: true, Fields: restart},
		{Target: "b", Kind: "Deployment", Name: "web", Action: impact.Restart, CausedByVersion: true, Fields: restart},
		{Kind: "Job", Name: "hook", Action: impact.Replace, Handled: "Helm recreates its hooks"},
		{Kind: "Widget", Name: "w", Action: impact.Update, NotChecked: true},
	}}
}

func TestUpgradeNotes(t *testing.T) {
	want := strings.ReplaceAll(`- **Deleted:** 'Service old', and created anew as 'new'
- **Must be recreated:** 'StatefulSet db/pg', because 'spec.serviceName' changes: this field is immutable
  - Its claims stay.
- **Recreated for you:** 'Job hook', since Helm recreates its hooks
`, "'", "`")
	if diff := cmp.Diff(want, UpgradeNotes(samplePlan())); diff != "" {
		t.Error(diff)
	}
}

func TestPlanSummary(t *testing.T) {
	changes := samplePlan().Changes
	for want, changes := range map[string][]impact.Change{
		"nothing changes":                            nil,
		"nothing restarts, nothing is replaced":      changes[5:6],
		"1 Deployment restarts, nothing is replaced": changes[3:4],
		"1 Deployment restarts, 1 StatefulSet is replaced, 1 Service is deleted, 1 object not checked": changes,
		"nothing restarts, nothing is replaced, 2 Ingresses and 1 Job are deleted": {
			{Kind: "Job", Action: impact.Delete}, {Kind: "Ingress", Action: impact.Delete}, {Kind: "Ingress", Name: "b", Action: impact.Delete}},
	} {
		listed, _ := ofOneInstallation(impact.Plan{Changes: changes})
		if got := PlanSummary(listed); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func markdownOf(plan impact.Plan) string { return Plans([]Section{{Outline: NewOutline(plan, false)}}) }

func TestPlanMarkdown(t *testing.T) {
	want := strings.ReplaceAll(`**Plan: 1 to delete, 1 to replace, 1 to create, 2 to restart, 1 to update, 1 handled by the deployer; 1 warning.**

- '-/+ Service old (renamed to new: delete, then create)'
- '+/- StatefulSet db/pg (replace)' in 'a': 'spec.serviceName' changes, and this field is immutable
  - Its claims stay.

<details><summary>Details</summary>

'+/- StatefulSet db/pg (replace)' in 'a'

'''diff
~ spec.serviceName: "pg" -> "db"  # replace: this field is immutable
'''

'+/- Job hook (replace, handled: Helm recreates its hooks)'

'~ Widget w (update, not checked)'

Every upgrade restarts Deployment web.

</details>
`, "'", "`")
	if diff := cmp.Diff(want, markdownOf(samplePlan())); diff != "" {
		t.Error(diff)
	}
}

func TestCutKeepsEveryFindingAndReplace(t *testing.T) {
	for _, units := range []int{60, 600} {
		var sections []Section
		var names []string
		for unit := range 3 {
			var plan impact.Plan
			for i := range units {
				name := fmt.Sprintf("u%d-%d", unit, i)
				long := []impact.Field{{Path: "data.a", Old: "a", New: strings.Repeat(name+"\n", 200), Action: impact.Replace, Why: "it is immutable"}}
				plan.Changes = append(plan.Changes, impact.Change{Kind: "ConfigMap", Name: "map-" + name, Action: impact.Replace, Fields: long})
				plan.Findings = append(plan.Findings, impact.Finding{Code: impact.KubeVersion, Level: impact.Warning, Subject: "key-" + name, Why: "why", Fix: "fix"})
				names = append(names, "map-"+name, "key-"+name)
			}
			sections = append(sections, Section{Outline: NewOutline(plan, false)})
		}
		whole := Plans(sections)
		cut := Cut(whole, MaxBody, "More.")
		kept := map[string]bool{}
		for _, word := range strings.FieldsFunc(cut, func(r rune) bool { return strings.ContainsRune(" `,", r) }) {
			kept[word] = true
		}
		if lost := slices.DeleteFunc(names, func(name string) bool { return kept[name] }); len(lost) > 0 || cut == whole {
			t.Errorf("of %d in each unit, %d are lost; cut: %t", units, len(lost), cut != whole)
		}
	}
}

func TestPlanKeepsUsersTextAsText(t *testing.T) {
	const hostile = "@everyone\n```\n# <b>\x1b[2J"
	plan := impact.Plan{Changes: []impact.Change{{Target: hostile, Kind: hostile, Name: hostile, Action: impact.Replace, Warnings: []string{hostile},
		Fields: []impact.Field{{Path: hostile, Old: hostile, New: "b\nc", Action: impact.Replace, Why: hostile}}}}}
	for _, markdown := range []string{markdownOf(plan), UpgradeNotes(plan), PlanSummary(plan)} {
		if strings.Contains(markdown, "\x1b") || strings.Contains(markdown, "\n```\n") || strings.Contains(markdown, "\n# ") {
			t.Errorf("text breaks out of:\n%s", markdown)
		}
	}
	if summary := PlanSummary(plan); strings.Contains(summary, "@everyone") || strings.Contains(summary, "<b>") {
		t.Errorf("the summary mentions people or holds HTML: %s", summary)
	}
}

func TestLongSchemaChangesAreSummedUp(t *testing.T) {
	const spec = "spec.versions[name=v1].schema.openAPIV3Schema.properties.spec.properties."
	change := impact.Change{Kind: "CustomResourceDefinition", Name: "widgets", Action: impact.Update, Fields: []impact.Field{
		{Path: "spec.names.shortNames", New: "w", Action: impact.Update},
		{Path: spec + "size.maximum", Old: 1, New: 2},
		{Path: spec + "old.type", Old: "string"},
		{Path: spec + "ports.type", New: "array"},
		{Path: spec + "ports.items.properties.name.type", New: "string"},
		{Path: spec + "ports.items.required", New: "name"},
		{Path: spec + "description.type", New: "string"},
		{Path: spec + "a.description", Old: "x", New: "y"},
		{Path: spec + "b.description", Old: "x", New: "y"},
		{Path: spec + "c.description", New: "y"},
	}}
	lines := func(verbose bool) []PlanLine {
		outline := NewOutline(impact.Plan{Changes: []impact.Change{change}}, verbose)
		return outline.Lines(outline.Items[0])
	}
	want := []PlanLine{
		{Added, `spec.names.shortNames: "w"`}, {Removed, "in the schema: spec.old"}, {Changed, "in the schema: spec.size"},
		{Added, "in the schema: spec.description, spec.ports"}, {Changed, "in the schema: 3 descriptions"},
	}
	if diff := cmp.Diff(want, lines(false)); diff != "" || len(lines(true)) != len(change.Fields) {
		t.Error(diff, lines(true))
	}
}
