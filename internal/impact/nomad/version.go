package nomad

import (
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// withVersion adds to a job's changes what every release restarts, with a finding where that is new.
func withVersion(changes []impact.Change, jobs pair, inputs []impact.Input, own []schema.ImpactRule) impact.Plan {
	plan := impact.Plan{Changes: changes}
	now, _ := causedByVersion(jobs.now, inputs, func(input impact.Input) []manifest.Object { return input.NewAtOtherVersion }, own)
	before, known := causedByVersion(jobs.was, inputs, func(input impact.Input) []manifest.Object { return input.OldAtOtherVersion }, own)
	for _, caused := range now {
		sameGroup := func(change impact.Change) bool { return change.Name == caused.Name }
		at := slices.IndexFunc(plan.Changes, sameGroup)
		if at < 0 {
			unchanged := caused
			unchanged.Action, unchanged.Fields, unchanged.Warnings = impact.None, []impact.Field{}, []string{}
			at, plan.Changes = len(plan.Changes), append(plan.Changes, unchanged)
		}
		change := &plan.Changes[at]
		if caused.Action == impact.Create {
			impact.Warn(change, impact.VersionReaches+"the job's ID, so every release starts a new job, and the old one keeps running.")
			continue
		}
		impact.Warn(change, impact.VersionReaches+"its tasks"+impact.SoEveryReleaseRestarts)
		if known && change.Action != impact.Create && !slices.ContainsFunc(before, sameGroup) {
			plan.Findings = append(plan.Findings, impact.Finding{
				Code: impact.EveryUpgrade, Level: impact.Warning, Target: change.Target, Subject: change.Kind + "/" + change.Name, Source: change.Source,
				Why: "from now on every upgrade restarts it, because the version reaches " + caused.Fields[0].Path, Fix: "keep the version out of that field",
			})
		}
		impact.AddCausedByVersion(change, caused)
	}
	return plan
}

// causedByVersion returns what is more than an update between a job and itself at another version, if it was rendered at one.
func causedByVersion(one job, inputs []impact.Input, atOtherVersion func(impact.Input) []manifest.Object, own []schema.ImpactRule) (caused []impact.Change, known bool) {
	at := slices.IndexFunc(inputs, func(input impact.Input) bool { return input.Target == one.target })
	if one.Tree == nil || len(atOtherVersion(inputs[at])) == 0 {
		return nil, false
	}
	for _, other := range atOtherVersion(inputs[at]) {
		if other.ID() == one.ID() {
			changes := judge(one, job{Object: other, target: one.target}, own)
			return slices.DeleteFunc(changes, func(change impact.Change) bool { return change.Action != impact.Restart }), true
		}
	}
	return one.changes(impact.Create), true
}
