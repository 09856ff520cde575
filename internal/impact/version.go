package impact

import (
	"slices"

	"github.com/goldpin/goldpin/internal/manifest"
)

// addVersionChanges adds what every release restarts or replaces, by comparing New with itself at another version.
func (c *comparison) addVersionChanges(inputs []Input, changes map[*entry]*Change) {
	if !slices.ContainsFunc(inputs, func(input Input) bool { return input.NewAtOtherVersion != nil }) {
		return
	}
	release := comparison{before: c.after, rules: c.rules, after: newInventory(inputs, func(input Input) []manifest.Object {
		if input.NewAtOtherVersion == nil {
			return input.New
		}
		return input.NewAtOtherVersion
	})}
	matched := match(release.before, release.after)
	// What is left over has the version in its name. Both renders list it at the same place.
	matched.pairBy(func(e *entry) (identity, bool) { return kindIdentity(e), true })
	for _, objects := range matched.pairs {
		caused := release.judge(objects)
		if caused.Action < Restart {
			continue
		}
		if changes[objects.was] == nil {
			unchanged := newChange(objects.was, None)
			changes[objects.was] = &unchanged
		}
		changes[objects.was].addCausedByVersion(caused)
	}
}

func (c *Change) addCausedByVersion(caused Change) {
	if caused.Action == Restart {
		c.warn("The version reaches the pod template, so every release restarts it.")
	} else {
		c.warn("The version reaches a field that cannot change in place, so every release replaces it.")
	}
	if c.Action == Create {
		return // this release has nothing to restart or replace yet
	}
	if caused.Action > c.Action || caused.Action == c.Action && caused.Severity() > c.Severity() {
		c.CausedByVersion, c.Handled = true, caused.Handled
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
