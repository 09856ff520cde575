package impact

import (
	"slices"

	"github.com/goldpin/goldpin/internal/manifest"
)

// addVersionChanges adds what every release restarts or replaces, and returns a finding where that is new.
func (c *comparison) addVersionChanges(inputs []Input, matched matching, changes map[*entry]*Change) (findings []Finding) {
	now := c.causedByVersion(c.after, inputs, func(input Input) []manifest.Object { return input.NewAtOtherVersion })
	before := c.causedByVersion(c.before, inputs, func(input Input) []manifest.Object { return input.OldAtOtherVersion })
	isNew := map[*entry]bool{}
	for _, objects := range matched.pairs {
		was, known := before[objects.was]
		isNew[objects.now] = known && max(was.Action, Update) < now[objects.now].Action
	}
	for _, object := range matched.created {
		// That a new workload follows the version is what its author wants.
		isNew[object] = now[object].Action == Replace && slices.ContainsFunc(inputs, func(input Input) bool { return input.Target == object.target && input.Old != nil })
	}
	for _, object := range c.after.entries {
		caused := now[object]
		if caused.Action < Restart {
			continue
		}
		if changes[object] == nil {
			changes[object] = new(newChange(object, None))
		}
		if changes[object].addCausedByVersion(caused); isNew[object] {
			what := repeated{Change: caused, next: object}.effect() + ", because the version reaches " + worstField(caused).Path
			findings = append(findings, everyUpgradeFinding(object, what, "keep the version out of that field"))
		}
	}
	return findings
}

// causedByVersion compares one side with itself at another version, for the targets that were rendered at both.
func (c *comparison) causedByVersion(side *inventory, inputs []Input, atOtherVersion func(Input) []manifest.Object) map[*entry]Change {
	if !slices.ContainsFunc(inputs, func(input Input) bool { return atOtherVersion(input) != nil }) {
		return nil
	}
	release := comparison{before: side, after: newInventory(inputs, atOtherVersion), rules: c.rules}
	matched := matching{deleted: side.entries, created: release.after.entries}
	matched.pairByName()
	matched.pairBy(successorIdentity)
	// What is left over has the version in its name. Both renders list it at the same place.
	matched.pairBy(func(e *entry) (identity, bool) { return kindIdentity(e), true })
	caused := map[*entry]Change{}
	for _, objects := range matched.pairs {
		// Helm runs such a hook afresh, or not at all, whatever the version.
		if was := objects.was; was.release == nil || was.managed() || !was.skippedByUpgrade() && was.stays() && !was.deletedBeforeRun() {
			caused[was] = release.judge(objects)
		}
	}
	return caused
}

func (c *Change) addCausedByVersion(caused Change) {
	if caused.Action == Restart {
		c.warn(versionRestarts)
	} else {
		c.warn(versionReaches + "a field that cannot change in place, so every release replaces it.")
	}
	if c.Action == Create {
		return // this release has nothing to restart or replace yet
	}
	if caused.Action > c.Action || caused.Action == c.Action && caused.Severity() > c.Severity() {
		c.CausedByVersion, c.Recurring, c.Handled = true, false, caused.Handled
	}
	for _, field := range caused.Fields {
		shown := slices.ContainsFunc(c.Fields, func(own Field) bool { return own.Path == field.Path && own.Action >= field.Action })
		if field.CausedByVersion = true; field.Action >= Restart && !shown {
			c.add(field)
		}
	}
	if caused.Action == Replace {
		for _, warning := range caused.Warnings {
			c.warn("%s", warning)
		}
	}
}
