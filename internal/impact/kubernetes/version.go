package kubernetes

import (
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

// addVersionChanges adds what every release restarts or replaces, and returns a finding where that is new.
func (c *comparison) addVersionChanges(inputs []impact.Input, matched matching, changes map[*entry]*impact.Change) (findings []impact.Finding) {
	now := c.causedByVersion(c.after, inputs, func(input impact.Input) []manifest.Object { return input.NewAtOtherVersion })
	before := c.causedByVersion(c.before, inputs, func(input impact.Input) []manifest.Object { return input.OldAtOtherVersion })
	isNew := map[*entry]bool{}
	for _, objects := range matched.pairs {
		was, known := before[objects.was]
		isNew[objects.now] = known && max(was.Action, impact.Update) < now[objects.now].Action
	}
	for _, object := range matched.created {
		// That a new workload follows the version is what its author wants.
		isNew[object] = now[object].Action == impact.Replace && slices.ContainsFunc(inputs, func(input impact.Input) bool { return input.Target == object.target && input.Old != nil })
	}
	for _, object := range c.after.entries {
		caused := now[object]
		mayBeRecreated := slices.Contains(caused.Warnings, impact.ArgoCDRecreates)
		if caused.Action < impact.Restart && !mayBeRecreated {
			continue
		}
		if changes[object] == nil {
			changes[object] = new(newChange(object, impact.None))
		}
		if mayBeRecreated && changes[object].Action != impact.Create {
			impact.Warn(changes[object], impact.ArgoCDRecreates)
		}
		if addCausedByVersion(changes[object], caused); isNew[object] {
			what := repeated{Change: caused, next: object}.effect() + ", because the version reaches " + worstField(caused).Path
			findings = append(findings, everyUpgradeFinding(object, what, "keep the version out of that field"))
		}
	}
	return findings
}

// causedByVersion compares one side with itself at another version, for the targets that were rendered at both.
func (c *comparison) causedByVersion(side *inventory, inputs []impact.Input, atOtherVersion func(impact.Input) []manifest.Object) map[*entry]impact.Change {
	if !slices.ContainsFunc(inputs, func(input impact.Input) bool { return atOtherVersion(input) != nil }) {
		return nil
	}
	release := comparison{before: side, after: newInventory(inputs, atOtherVersion), rules: c.rules}
	matched := matching{deleted: side.entries, created: release.after.entries}
	matched.pairByName()
	matched.pairBy(successorIdentity)
	// What is left over has the version in its name. Both renders list it at the same place.
	matched.pairBy(func(e *entry) (identity, bool) { return kindIdentity(e), true })
	caused := map[*entry]impact.Change{}
	for _, objects := range matched.pairs {
		if len(c.rules) == 0 && differOnlyInLabels(objects) && !objects.was.isForcedByArgoCD() {
			continue // as most do, which restarts and replaces nothing
		}
		// Helm runs such a hook afresh, or not at all, whatever the version.
		if was := objects.was; was.release == nil || was.managed() || !was.skippedByUpgrade() && was.stays() && !was.deletedBeforeRun() {
			caused[was] = release.judge(objects)
		}
	}
	return caused
}

func differOnlyInLabels(objects pair) bool {
	was, now := objects.was.Map(), objects.now.Map()
	return equalBut("metadata", was, now) && equalBut("labels", manifest.Map(was, "metadata"), manifest.Map(now, "metadata"))
}

func equalBut(except string, a, b map[string]any) bool {
	for key, value := range a {
		if other, has := b[key]; !has || key != except && !manifest.Equal(value, other) {
			return false
		}
	}
	return a != nil && len(a) == len(b)
}

func addCausedByVersion(c *impact.Change, caused impact.Change) {
	switch caused.Action {
	case impact.Update:
		impact.Warn(c, impact.VersionReaches+"it, so every release changes it.")
	case impact.Restart:
		impact.Warn(c, impact.VersionReaches+"the pod template"+impact.SoEveryReleaseRestarts)
	default:
		impact.Warn(c, impact.VersionReaches+"a field that cannot change in place, so every release replaces it.")
	}
	impact.AddCausedByVersion(c, caused)
}
