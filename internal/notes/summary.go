package notes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/platforms"
	"github.com/goldpin/goldpin/internal/manifest"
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
	return selected(plan, func(change impact.Change) bool {
		return change.Severity() == action || action == impact.Restart && platforms.Restarts(change)
	})
}

// UpgradeNotes lists what an upgrade deletes, recreates and restarts, and what else needs care.
// It has no heading, shows no values of fields, and is empty when there is nothing to say.
func UpgradeNotes(plan impact.Plan) string {
	listed, otherNames := ofOneInstallation(platforms.ForNotes(plan))
	var out strings.Builder
	for _, change := range ShownChanges(listed) {
		out.WriteString(upgradeNote(change, otherNames[change.ID()]))
	}
	return out.String()
}

func upgradeNote(change impact.Change, otherNames []string) string {
	object := Code(change.ID().String())
	if len(otherNames) > 0 {
		object += " (also named " + strings.Join(quoted(otherNames, Code), ", ") + ")"
	}
	object += WithValues(change.Values, Code)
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

// upgradeSummary is PlanSummary for those who install the release. What every upgrade does is not told, and not denied either.
func upgradeSummary(plan impact.Plan) string {
	listed, _ := ofOneInstallation(platforms.ForNotes(plan))
	noRestart, noChange := "nothing restarts", "nothing changes"
	if slices.ContainsFunc(plan.Changes, func(change impact.Change) bool { return change.Recurring && change.Action > impact.None }) {
		noChange = "nothing changes beyond what every upgrade does"
	}
	if slices.ContainsFunc(plan.Changes, impact.Change.OnlyByVersion) {
		noChange = "only the version changes"
	}
	if slices.ContainsFunc(plan.Changes, platforms.Restarts) {
		noRestart = ""
	}
	return summary(listed, noRestart, noChange)
}

// ofOneInstallation keeps each object once, with the other names of those that are replaced or deleted. Of what only test values or a
// probe show it keeps each replace and delete, and milder changes only where the notes would otherwise tell of less: then those of one target.
func ofOneInstallation(plan impact.Plan) (listed impact.Plan, otherNames map[manifest.ID][]string) {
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
	var mild, grave []impact.Change
	for _, change := range slices.Concat(ordinary, variants) {
		if change.Severity() >= impact.Replace {
			grave = append(grave, change)
		} else {
			mild = append(mild, change)
		}
	}
	// Each release of a chart, and each overlay, has its own name for the same object. To change alike is too little proof for a grave change.
	plan.Changes, otherNames = nil, map[manifest.ID][]string{}
	seen := map[string]bool{}
	for _, o := range slices.Concat(mergeSame(byObject(grave)), acrossTargets(mild)) {
		change := o.inAnyInstallation()
		if change.Severity() >= impact.Replace {
			otherNames[change.ID()] = Targets(otherNames[change.ID()]).with(o.otherNames(o.targets))
		}
		if key := fmt.Sprint(o.change.ID(), change.Severity()); !seen[key] {
			seen[key], plan.Changes = true, append(plan.Changes, change)
		}
	}
	return impact.Join(plan), otherNames
}

// inAnyInstallation gives the object's change with the warnings of all its targets. A mild one names no namespace if each has its own.
func (o *object) inAnyInstallation() impact.Change {
	change := o.change
	change.Warnings = nil
	for _, d := range o.details {
		if d.field == nil {
			change.Warnings = append(change.Warnings, d.warning)
		}
	}
	for _, id := range o.ids {
		if id.Namespace != o.change.Namespace && change.Severity() < impact.Replace {
			change.Namespace = ""
		}
	}
	return change
}
