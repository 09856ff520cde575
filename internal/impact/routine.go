package impact

import (
	"slices"
	"strings"
)

// SplitRoutine parts a change into what it brings itself and what any upgrade does, for the version, chance, the time or a hook.
// A replace or delete that needs somebody's hand is never routine, nor one that Argo CD would force.
func SplitRoutine(change Change) (own Change, hasOwn bool, routine Action) {
	if change.Severity() >= Replace || slices.Contains(change.Warnings, ArgoCDRecreates) {
		return change, true, None
	}
	if change.happensAnyway() {
		return Change{}, false, change.Action
	}
	if change.Recurring {
		own, _ = withoutRecurring(change)
		own, hasOwn, _ = SplitRoutine(own)
		return own, hasOwn, change.Action
	}
	own = change
	own.Fields = slices.DeleteFunc(slices.Clone(change.Fields), func(field Field) bool {
		if !IsOwn(field) {
			routine = max(routine, field.Action)
		}
		return !IsOwn(field)
	})
	saysVersionRestarts := func(warning string) bool { return strings.HasSuffix(warning, SoEveryReleaseRestarts) }
	if routine == None && slices.ContainsFunc(change.Warnings, saysVersionRestarts) { // the change touches the same fields
		routine = Restart
	}
	if routine != None {
		own.Warnings = slices.DeleteFunc(slices.Clone(change.Warnings), isRoutineWarning)
	}
	return own, true, routine
}

func isRoutineWarning(warning string) bool {
	return strings.HasPrefix(warning, EveryUpgradeDoes) || strings.HasPrefix(warning, VersionReaches)
}

// forUsers leaves out of a change what is of no use to those who install the release.
func forUsers(change Change) Change {
	var warnings []string
	for _, warning := range change.Warnings {
		if warning != UnknownKind && (change.Severity() >= Replace || !strings.HasPrefix(warning, VersionReaches)) {
			warnings = append(warnings, strings.TrimSuffix(warning, ClaimAdvice))
		}
	}
	change.Warnings, change.Fields = warnings, slices.Clone(change.Fields)
	for i, field := range change.Fields {
		if field.Why == OwnRule {
			change.Fields[i].Why = "its maintainers say so"
		}
	}
	return change
}
