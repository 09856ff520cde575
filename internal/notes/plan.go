package notes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
)

// Plan gives a whole plan: its totals, then each object with its fields and warnings.
// The worst come first, so Cut loses the least.
func Plan(plan impact.Plan) string {
	var out strings.Builder
	out.WriteString("**" + PlanTotals(plan) + "**\n")
	for _, part := range []string{findingsList(plan), AcceptedLine(plan)} {
		if part != "" {
			out.WriteString("\n" + strings.TrimSpace(part) + "\n")
		}
	}
	for _, unseen := range plan.Unseen {
		out.WriteString("\n**Unseen:** " + Code(unseen.File) + ": " + Text(unseen.Why) + "\n")
	}
	for _, change := range FoldedChanges(plan) {
		out.WriteString("\n" + Code(ChangeHeading(change.Change)) + change.InTargets(Code) + WithValues(change.Values, Code) + "\n")
		if len(change.Warnings) > 0 {
			out.WriteString("\n")
		}
		for _, warning := range change.Warnings {
			out.WriteString("- **Warning:** " + Text(warning) + "\n")
		}
		out.WriteString(fieldsBlock(change.Change))
	}
	return out.String()
}

func fieldsBlock(change impact.Change) string {
	const mostUnfolded = 12
	lines := FieldLines(change)
	if len(lines) == 0 {
		return ""
	}
	var diff strings.Builder
	for _, line := range lines {
		indent := " "
		if line.Role >= AddedLine {
			indent = "     "
		}
		diff.WriteString(line.Role.Sign() + indent + line.Text + "\n")
	}
	if len(lines) <= mostUnfolded {
		return "\n" + Fence("diff", diff.String())
	}
	return "\n<details><summary>" + counted(len(change.Fields), "field") + "</summary>\n\n" + Fence("diff", diff.String()) + "\n</details>\n"
}

// PlanTotals gives one plain line, such as "Plan: 1 to replace, 2 to update; 1 warning."
func PlanTotals(plan impact.Plan) string {
	totals := plan.Totals()
	parts := findingCounts(plan)
	for action := impact.Delete; action > impact.None; action-- {
		if count := totals.ByAction[action]; count > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", count, action))
		}
	}
	if totals.Handled > 0 {
		parts = append(parts, fmt.Sprintf("%d handled by the deployer", totals.Handled))
	}
	if len(plan.Unseen) > 0 {
		parts = append(parts, fmt.Sprintf("%d unseen", len(plan.Unseen)))
	}
	line := "Plan: " + cmp.Or(strings.Join(parts, ", "), "no changes")
	if warnings := totals.Warnings + len(FoldedFindings(plan, impact.Warning)); warnings > 0 {
		line += "; " + counted(warnings, "warning")
	}
	return line + "."
}

func counted(count int, noun string) string {
	switch {
	case count == 1:
	case strings.HasSuffix(noun, "ss") || strings.HasSuffix(noun, "x"):
		noun += "es"
	case strings.HasSuffix(noun, "cy") || strings.HasSuffix(noun, "ty") || strings.HasSuffix(noun, "ry"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	case !strings.HasSuffix(noun, "s"):
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}

// PlanSummary gives one line of Markdown, such as "1 Deployment restarts, nothing is replaced".
func PlanSummary(plan impact.Plan) string {
	parts := findingCounts(plan)
	if plan.Worst() != impact.None {
		parts = append(parts, changesSummary(plan))
	}
	if len(plan.Unseen) > 0 {
		return cmp.Or(strings.Join(parts, ", "), "no change was found") + ", but not everything could be compared"
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing changes")
}

func changesSummary(plan impact.Plan) string {
	var parts []string
	for _, phrase := range []struct {
		action          impact.Action
		one, many, none string
	}{
		{impact.Restart, "restarts", "restart", "nothing restarts"},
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

// toSummarise is what the notes list, and what the version restarts: that needs no entry, but "nothing restarts" would be false.
func toSummarise(plan impact.Plan) impact.Plan {
	listed := impact.ForNotes(plan)
	for _, change := range plan.Changes {
		if change.OnlyByVersion() && !slices.ContainsFunc(listed.Changes, func(other impact.Change) bool { return other.Target == change.Target && other.ID() == change.ID() }) {
			listed.Changes = append(listed.Changes, change)
		}
	}
	return listed
}

// UpgradeNotes lists what an upgrade deletes, recreates and restarts, and what else needs care.
// It has no heading, shows no values of fields, and is empty when there is nothing to say.
func UpgradeNotes(plan impact.Plan) string {
	var out strings.Builder
	said := map[string]bool{}
	for _, change := range ShownChanges(impact.ForNotes(plan)) {
		// Targets are often one chart with other values, and would repeat each other.
		if note := upgradeNote(change); note != "" && !said[note] {
			said[note] = true
			out.WriteString(note)
		}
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
