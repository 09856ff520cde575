package notes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/platforms"
	"github.com/goldpin/goldpin/internal/manifest"
)

// Outline is a plan in the order in which it is read. The terminal and Markdown lay out the same one.
type Outline struct {
	// Totals is a line such as "Plan: 1 to replace, 2 to update; 1 warning."
	Totals string
	// Harms holds the errors and the breaking findings.
	Harms    []FoldedFinding
	Items    []Item
	Warnings []FoldedFinding
	// Remarks has a line on the kinds that are not known, and one on what every upgrade does, where they apply.
	Remarks []string
	Unseen  []impact.Unseen
	// Accepted is a sentence that counts the accepted findings, or "".
	Accepted string

	verbose bool
}

// NewOutline folds what targets and objects share, unless it is to be verbose.
func NewOutline(plan impact.Plan, verbose bool) Outline {
	outline := Outline{
		Totals: planTotals(plan), Harms: FoldedFindings(plan, impact.Error, impact.Breaking), Warnings: FoldedFindings(plan, impact.Warning),
		Unseen: plan.Unseen, Accepted: acceptedLine(plan), verbose: verbose,
	}
	if verbose {
		outline.Items = withApps(unfolded(plan), plan.Changes)
		return outline
	}
	own := make([]impact.Change, 0, len(plan.Changes))
	var unknown []string
	routine := map[impact.Action][]manifest.ID{}
	for _, change := range ShownChanges(plan) {
		part, hasOwn, action := impact.SplitRoutine(change)
		if at := slices.Index(part.Warnings, impact.UnknownKind); at >= 0 {
			part.Warnings, unknown = slices.Delete(slices.Clone(part.Warnings), at, at+1), append(unknown, cmp.Or(part.Kind, "document"))
		}
		if hasOwn {
			own = append(own, part)
		}
		routine[action] = append(routine[action], change.ID())
	}
	if slices.Sort(unknown); unknown != nil {
		outline.Remarks = []string{Printable(strings.Join(slices.Compact(unknown), ", ")) + ": " + impact.UnknownKind}
	}
	if line := routineLine(routine); line != "" {
		outline.Remarks = append(outline.Remarks, line)
	}
	outline.Items = withApps(fold(own), own)
	return outline
}

func routineLine(objects map[impact.Action][]manifest.ID) string {
	verbs := [...]string{impact.Update: "overwrites", impact.Restart: "restarts", impact.Create: "creates", impact.Replace: "recreates", impact.Delete: "deletes"}
	var clauses []string
	for action := impact.Delete; action > impact.None; action-- {
		if len(objects[action]) > 0 {
			clauses = append(clauses, verbs[action]+" "+nameOrCount(objects[action]))
		}
	}
	if len(clauses) == 0 {
		return ""
	}
	return Printable("Every upgrade " + strings.Join(clauses, "; ") + ".")
}

// nameOrCount names a few objects, and counts more by their kinds.
func nameOrCount(objects []manifest.ID) string {
	objects = slices.Compact(slices.SortedFunc(slices.Values(objects), manifest.ID.Compare))
	counts, names := map[string]int{}, []string(nil)
	for _, id := range objects {
		counts[cmp.Or(id.Kind, "document")]++
		names = append(names, id.String())
	}
	if len(names) > mostObjectsNamed {
		names = nil
		for _, kind := range slices.Sorted(maps.Keys(counts)) {
			names = append(names, counted(counts[kind], kind))
		}
	}
	return strings.Join(names, ", ")
}

// Heading gives an item's first line. quote makes the object, and each target and value, safe to show.
func (o Outline) Heading(item Item, quote func(string) string) string {
	isGrave := item.Severity() >= impact.Replace
	heading := quote(ChangeHeading(item.Change)) + o.In(item.Targets, isGrave, quote)
	if len(item.Holders) > 0 {
		heading = o.sharedHeading(item, quote)
	}
	heading += WithValues(item.Values, quote)
	switch names := slices.Compact(slices.Sorted(slices.Values(item.OtherNames))); {
	case len(names) > 0 && isGrave:
		heading += ", also named " + strings.Join(quoted(names, quote), ", ")
	case len(names) > 0:
		heading += ", also named " + someOf(names, quote)
	}
	heading += item.Parts[0].prefixRemark()
	return heading + From(item.Apps, quote)
}

func (p Part) prefixRemark() string {
	if p.PrefixVaries {
		return " (each with its own prefix below)"
	}
	return ""
}

// sharedHeading says which objects change in which targets. Where that is too long to read, it claims no object for any one target.
func (o Outline) sharedHeading(item Item, quote func(string) string) string {
	const mostClauses = 3
	head := func(objects []manifest.ID) string {
		text := signs[item.Action] + " " + nameOrCount(objects)
		if len(item.Fields) > 0 { // a shared warning does not say what happens to each object
			text += " (" + item.Action.String() + ")"
		}
		return quote(Printable(text))
	}
	var all []manifest.ID
	for _, holders := range item.Holders {
		all = append(all, holders.Objects...)
	}
	if clauses := len(item.Holders); clauses > mostClauses || clauses > 1 && len(all) > mostObjectsNamed && item.Action < impact.Restart {
		return head(all) + " spread over " + counted(len(item.Targets), "target")
	}
	heading := head(item.Holders[0].Objects) + o.In(item.Holders[0].Targets, false, quote)
	for _, holders := range item.Holders[1:] {
		heading += "; " + quote(Printable(nameOrCount(holders.Objects))) + o.In(holders.Targets, false, quote)
	}
	return heading
}

// In gives " in a, b" for a few targets, and counts more. Where it matters which they are, it names some all the same.
func (o Outline) In(targets Targets, matters bool, quote func(string) string) string {
	switch {
	case targets[0] == "":
		return ""
	case o.verbose:
		return " in " + strings.Join(quoted(targets, quote), ", ")
	case len(targets) <= mostTargetsNamed:
		return " in " + someOf(targets, quote)
	case matters:
		return " in " + counted(len(targets), "target") + ": " + someOf(targets, quote)
	}
	return " in " + counted(len(targets), "target")
}

// Lines gives the lines of an item's fields. Those that not all of its targets have follow a line that says which do.
func (o Outline) Lines(item Item) (lines []PlanLine) {
	for _, part := range item.Parts {
		if part.Targets != nil {
			lines = append(lines, PlanLine{Remark, strings.TrimSpace(o.In(part.Targets, item.Severity() >= impact.Replace, Printable)) + part.prefixRemark() + ":"})
		}
		var summary []impact.SummaryLine
		if item.Fields = part.Fields; !o.verbose {
			item.Fields, summary = platforms.Summarize(item.Change)
		}
		lines = append(lines, FieldLines(item.Change)...)
		for _, line := range summary {
			lines = append(lines, PlanLine{summaryRoles[line.Action], Printable(line.Text)})
		}
	}
	return lines
}

var summaryRoles = map[impact.Action]PlanRole{impact.Create: Added, impact.Update: Changed, impact.Delete: Removed}

const mostTargetsNamed, mostObjectsNamed = 3, 4

func someOf(names []string, quote func(string) string) string {
	text := strings.Join(quoted(names[:min(len(names), mostTargetsNamed)], quote), ", ")
	if more := len(names) - mostTargetsNamed; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

func quoted(names []string, quote func(string) string) []string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = quote(name)
	}
	return all
}

// Targets names where a change or a finding is.
type Targets []string

func (t Targets) with(more Targets) Targets {
	for _, target := range more {
		if !slices.Contains(t, target) {
			t = append(slices.Clip(t), target)
		}
	}
	return t
}

func (t Targets) overlaps(other Targets) bool {
	return slices.ContainsFunc(other, func(target string) bool { return slices.Contains(t, target) })
}
