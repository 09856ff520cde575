package notes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
)

// PlanSummary gives one line of Markdown, such as "1 Deployment restarts, nothing is replaced".
func PlanSummary(plan impact.Plan) string {
	return summary(plan, "nothing restarts", "nothing changes")
}

func summary(plan impact.Plan, noRestart, noChange string) string {
	parts := findingCounts(plan)
	if plan.Worst() != impact.None {
		parts = append(parts, changesSummary(plan, noRestart))
	}
	if len(plan.Unseen) > 0 {
		return cmp.Or(strings.Join(parts, ", "), "no change was found") + ", but not everything could be compared"
	}
	return cmp.Or(strings.Join(parts, ", "), noChange)
}

func changesSummary(plan impact.Plan, noRestart string) string {
	var parts []string
	for _, phrase := range []struct {
		action          impact.Action
		one, many, none string
	}{
		{impact.Restart, "restarts", "restart", noRestart},
		{impact.Replace, "is replaced", "are replaced", "nothing is replaced"},
		{impact.Delete, "is deleted", "are deleted", ""},
	} {
		switch kinds, total := countKinds(plan, phrase.action); {
		case total == 1:
			parts = append(parts, kinds+" "+phrase.one)
		case total > 1:
			parts = append(parts, kinds+" "+phrase.many)
		case phrase.none != "":
			parts = append(parts, phrase.none)
		}
	}
	if unchecked := len(selected(plan, func(change impact.Change) bool { return change.NotChecked })); unchecked > 0 {
		parts = append(parts, counted(unchecked, "object")+" not checked")
	}
	return strings.Join(parts, ", ")
}

func countKinds(plan impact.Plan, action impact.Action) (phrase string, total int) {
	counts := map[string]int{}
	var kinds []string
	for _, change := range withSeverity(plan, action) {
		kind := cmp.Or(change.Kind, "document")
		if counts[kind]++; counts[kind] == 1 {
			kinds = append(kinds, kind)
		}
		total++
	}
	slices.Sort(kinds)
	for i, kind := range kinds {
		kinds[i] = Text(counted(counts[kind], kind))
	}
	return strings.Join(kinds, " and "), total
}

func selected(plan impact.Plan, keep func(impact.Change) bool) []impact.Change {
	return slices.DeleteFunc(slices.Clone(plan.Changes), func(change impact.Change) bool { return !keep(change) })
}

func withSeverity(plan impact.Plan, action impact.Action) []impact.Change {
	return selected(plan, func(change impact.Change) bool { return change.Severity() == action })
}

// UpgradeNotes lists what an upgrade deletes, recreates and restarts, and what else needs care.
// It has no heading, shows no values of fields, and is empty when there is nothing to say.
func UpgradeNotes(plan impact.Plan) string {
	var out strings.Builder
	for _, change := range ShownChanges(ofOneInstallation(impact.ForNotes(plan))) {
		out.WriteString(upgradeNote(change))
	}
	return out.String()
}

func upgradeNote(change impact.Change) string {
	object := Code(change.ID().String()) + WithValues(change.Values, Code)
	var note string
	switch severity := change.Severity(); {
	case severity == impact.Delete && change.RenamedTo != "":
		note = "**Deleted:** " + object + ", and created anew as " + Code(change.RenamedTo)
	case severity == impact.Delete:
		note = "**Deleted:** " + object
	case severity == impact.Replace:
		note = "**Must be recreated:** " + object + ", because " + Code(change.Fields[0].Path) + " changes: " + Text(change.Fields[0].Why)
	case severity == impact.Restart:
		note = "**Restarts:** " + object
	case change.Action == impact.Replace:
		note = "**Recreated for you:** " + object + ", since " + Text(change.Handled)
	case len(change.Warnings) > 0:
		note = "**Take care:** " + object
	default:
		return ""
	}
	note = "- " + note + "\n"
	for _, warning := range change.Warnings {
		note += "  - " + Text(warning) + "\n"
	}
	return note
}

// upgradeSummary is PlanSummary for those who install the release. What the version restarts is not told, and not denied either.
func upgradeSummary(plan impact.Plan) string {
	listed := ofOneInstallation(impact.ForNotes(plan))
	if slices.ContainsFunc(plan.Changes, impact.Change.OnlyByVersion) {
		return summary(listed, "", "only the version changes")
	}
	return PlanSummary(listed)
}

// ofOneInstallation keeps each object once. Of what only test values or a probe show it keeps each replace and delete, and
// milder changes only where the notes would otherwise tell of less: then those of one target.
func ofOneInstallation(plan impact.Plan) impact.Plan {
	isVariant := func(change impact.Change) bool { return change.TestOnly || len(change.Values) > 0 }
	ordinary, variants := selected(plan, func(change impact.Change) bool { return !isVariant(change) }), selected(plan, isVariant)
	told := func(change impact.Change) bool {
		return slices.ContainsFunc(ordinary, func(other impact.Change) bool {
			return other.Severity() == change.Severity() || change.Severity() <= impact.Update && other.Severity() > impact.None
		})
	}
	first := map[impact.Action]string{}
	variants = slices.DeleteFunc(variants, func(change impact.Change) bool {
		installation := fmt.Sprint(change.Target, change.Values)
		first[change.Severity()] = cmp.Or(first[change.Severity()], installation)
		return change.Severity() < impact.Replace && (first[change.Severity()] != installation || told(change))
	})
	plan.Changes = nil
	seen := map[string]bool{}
	keep := func(change impact.Change) {
		if key := fmt.Sprint(change.ID(), change.Severity()); !seen[key] {
			seen[key], plan.Changes = true, append(plan.Changes, change)
		}
	}
	var mild []impact.Change
	for _, change := range slices.Concat(ordinary, variants) {
		if change.Severity() >= impact.Replace {
			keep(change)
		} else {
			mild = append(mild, change)
		}
	}
	// Each release of a chart has its own name for the same object.
	for _, o := range acrossTargets(mild) {
		keep(o.change)
	}
	return impact.Join(plan)
}
