package impact

import (
	"slices"
	"strings"
)

// WithoutRecurring returns the plan less what chance, the time, the revision or a hook did at every upgrade already.
func WithoutRecurring(plan Plan) Plan {
	return withChanges(plan, withoutRecurring)
}

// ForNotes returns the plan less what release notes leave out: hooks that an upgrade does not run, and what every upgrade
// did already, unless that deletes data or fails.
func ForNotes(plan Plan, losesData func(Change) bool) Plan {
	return withChanges(plan, func(change Change) (Change, bool) {
		change = forUsers(change)
		if losesData(change) || IsRefused(change) {
			return change, true
		}
		isNew := slices.ContainsFunc(plan.Findings, func(f Finding) bool { return f.Code == EveryUpgrade && f.Subject == change.Kind+"/"+change.Name })
		if change.OnlyByVersion() && change.Severity() < Replace && !isNew || slices.Contains(change.Warnings, HookIsSkipped) {
			return change, false
		}
		return withoutRecurring(change)
	})
}

func withChanges(plan Plan, keep func(Change) (Change, bool)) Plan {
	all := plan.Changes
	plan.Changes = make([]Change, 0, len(all))
	for _, change := range all {
		if change, kept := keep(change); kept {
			plan.Changes = append(plan.Changes, change)
		}
	}
	return Join(plan)
}

func withoutRecurring(change Change) (Change, bool) {
	if !change.Recurring {
		return change, true
	}
	change.Fields = slices.DeleteFunc(slices.Clone(change.Fields), func(field Field) bool { return field.Recurring })
	change.Warnings = slices.DeleteFunc(slices.Clone(change.Warnings), func(warning string) bool { return strings.HasPrefix(warning, EveryUpgradeDoes) })
	change.Action, change.Recurring = None, false
	for _, field := range change.Fields {
		change.Action = max(change.Action, field.Action)
	}
	if change.Action < Replace {
		change.Handled = ""
	} else if change.Handled == "" {
		change.Action = Update // the object is replaced with or without this change
	}
	return change, len(change.Fields) > 0
}

// IsRefused reports whether the server refuses the change. An object that gets another name is created anew instead.
func IsRefused(change Change) bool {
	return change.Severity() == Replace && !slices.ContainsFunc(change.Fields, func(field Field) bool { return field.Path == "metadata.name" })
}

// AddCausedByVersion gives a change what any release does to the same object.
func AddCausedByVersion(change *Change, caused Change) {
	if change.Action == Create {
		return // this release has nothing to restart or replace yet
	}
	if caused.Action > change.Action || caused.Action == change.Action && caused.Severity() > change.Severity() {
		change.CausedByVersion, change.Recurring, change.Handled = true, false, caused.Handled
	}
	for _, field := range caused.Fields {
		shown := slices.ContainsFunc(change.Fields, func(own Field) bool { return own.Path == field.Path && own.Action >= field.Action })
		if field.CausedByVersion = true; field.Action >= Restart && !shown {
			AddField(change, field)
		}
	}
	if caused.Action == Replace {
		for _, warning := range caused.Warnings {
			Warn(change, "%s", warning)
		}
	}
}
