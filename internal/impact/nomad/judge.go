package nomad

import (
	"cmp"
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/nomadjob"
	"github.com/goldpin/goldpin/schema"
)

// groupInJob is one side of a task group. Its group is nil if that side's job lacks it.
type groupInJob struct{ job, group any }

// groupChange is one task group on its way from old to new: what rules look at.
type groupChange struct{ was, now groupInJob }

func itemNamed(holder any, list, name string) any {
	for _, item := range manifest.List(holder, list) {
		if manifest.Text(item, "Name") == name {
			return item
		}
	}
	return nil
}

func groupOf(was, now job, name string) groupChange {
	return groupChange{groupInJob{was.Tree, itemNamed(was.Tree, "TaskGroups", name)}, groupInJob{now.Tree, itemNamed(now.Tree, "TaskGroups", name)}}
}

// judge returns a change for each group of a job, or none if the server would store the same job.
func judge(was, now job, own []schema.ImpactRule) (changes []impact.Change) {
	found := slices.DeleteFunc(differences(nil, was.Tree, now.Tree), func(changed difference) bool {
		row := ownRule(own, changed)
		return row != nil && row.action == impact.None
	})
	if len(found) == 0 {
		return nil
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(was.groups(), now.groups()...)))) {
		change := now.change(name, impact.None)
		groupOf(was, now, name).judge(&change, name, found, own)
		if change.Action != impact.None || len(change.Warnings) > 0 {
			changes = append(changes, change)
		}
	}
	return changes
}

func (g groupChange) judge(change *impact.Change, name string, found []difference, own []schema.ImpactRule) {
	launchesLater := isLaunchedLater(g.was.job) && isLaunchedLater(g.now.job)
	switch {
	case launchesLater:
	case g.was.group == nil:
		change.Action = impact.Create
		return
	case g.now.group == nil:
		change.Action = impact.Delete
		return
	}
	var applied []rule
	changesElsewhere := ""
	for _, changed := range found {
		if in := changed.group(); in != "" && in != name {
			if !isIgnored(changed) {
				changesElsewhere = cmp.Or(changesElsewhere, in)
			}
			continue
		}
		row := g.verdict(changed, own, launchesLater)
		if row.action == impact.None {
			impact.Warn(change, "%s", row.warning)
			continue
		}
		impact.AddField(change, impact.Field{Path: changed.path.String(), Old: changed.old, New: changed.next, Action: row.action, Why: row.why})
		if applied = append(applied, row); row.unmeasured {
			change.NotChecked = true
			impact.Warn(change, "Not checked: no measured rule says what a change to %s does.", changed.path)
		}
	}
	if len(change.Fields) == 0 && changesElsewhere != "" {
		impact.AddField(change, impact.Field{
			Path: "Version", Old: "current", New: "next", Action: impact.Update, Subject: "the job",
			Why: "group " + changesElsewhere + " changes, and all groups move to the job's next version",
		})
	}
	// What looks harmless matters only if nothing else restarts the group.
	restartsAnyway := slices.ContainsFunc(applied, func(row rule) bool { return row.action >= impact.Restart && row.warning == "" })
	for _, row := range applied {
		if row.warning != "" && (row.warning != looksHarmless || !restartsAnyway) && (row.action == change.Action || row.warning == dependsOnNode) {
			impact.Warn(change, "%s", row.warning)
		}
	}
	if change.Action == impact.Update && !launchesLater && g.rerunsIfFinished() {
		impact.Warn(change, runsAgain)
	}
	slices.SortStableFunc(change.Fields, func(a, b impact.Field) int { return cmp.Compare(b.Action, a.Action) })
}

// rerunsIfFinished holds for a batch job, whose finished allocations count only for the version that they ran.
func (g groupChange) rerunsIfFinished() bool {
	return manifest.Text(g.now.job, "Type") == "batch" && !g.was.hasNoAllocations() && !g.now.hasNoAllocations()
}

// isIgnored reports whether the server drops the field.
func isIgnored(changed difference) bool {
	return slices.ContainsFunc(rules, func(row rule) bool { return row.action == impact.None && row.covers(changed.keys()) })
}

func isLaunchedLater(job any) bool {
	return manifest.Get(job, "Periodic") != nil || manifest.Get(job, "ParameterizedJob") != nil
}

// verdict is the user's rule or the table's, made milder where the group has no allocation to replace.
func (g groupChange) verdict(changed difference, own []schema.ImpactRule, launchesLater bool) rule {
	if row := ownRule(own, changed); row != nil {
		return *row
	}
	row := rule{action: impact.Update, why: "no rule knows this field", unmeasured: true}
	if at := g.firstMatch(changed); at >= 0 {
		row = rules[at]
	}
	row.unmeasured = row.unmeasured || !nomadjob.Knows(changed.path, changed.old) || !nomadjob.Knows(changed.path, changed.next)
	switch {
	case row.action == impact.Replace || row.action == impact.None:
	case launchesLater:
		isWholeGroup := len(changed.path) == 2 && changed.group() != ""
		return rule{action: impact.Update, why: "only later launches get it", unmeasured: row.unmeasured && !isWholeGroup}
	case row.action == impact.Restart && g.now.hasNoAllocations():
		idle := rule{action: impact.Update, why: "the group's count is 0", unmeasured: row.unmeasured}
		if manifest.Get(g.was.group, "Scaling") != nil {
			idle.warning = mayBeScaledUp
		}
		return idle
	case row.action == impact.Restart && g.was.hasNoAllocations():
		return rule{action: impact.Update, why: "the group's count was 0", unmeasured: row.unmeasured, warning: mayBeScaledUp}
	}
	return row
}

func (side groupInJob) hasNoAllocations() bool { return manifest.Get(side.group, "Count") == int64(0) }

// firstMatch returns the place in the table of the row that judges a difference, or -1.
func (g groupChange) firstMatch(changed difference) int {
	keys := changed.keys()
	return slices.IndexFunc(rules, func(row rule) bool { return row.covers(keys) && (row.when == nil || row.when(g, changed)) })
}

// ownRule returns the first rule under impact.rules that covers a difference, or nil.
func ownRule(own []schema.ImpactRule, changed difference) *rule {
	for _, given := range own {
		if given.Kind != groupKind && given.Kind != groupKind+"."+nomadjob.Group {
			continue
		}
		path, _ := manifest.ParsePath(given.Path) // the config is validated
		row := rule{why: cmp.Or(given.Why, impact.OwnRule)}
		fits := func(pattern, segment manifest.Segment) bool {
			return pattern.Kind == manifest.Every || pattern == segment
		}
		if len(path) <= len(changed.path) && slices.EqualFunc(path, changed.path[:len(path)], fits) && row.action.UnmarshalText([]byte(given.Action)) == nil {
			return &row
		}
	}
	return nil
}
