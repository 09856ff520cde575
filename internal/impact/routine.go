package impact

import (
	"slices"
	"strings"
)

// versionReaches starts each warning about what the version causes.
const versionReaches = "The version reaches "

const versionRestarts = versionReaches + "the pod template, so every release restarts it."

// SplitRoutine parts a change into what it brings itself and what any upgrade does, for the version, chance, the time or a hook.
// A replace or delete that needs somebody's hand is never routine.
func SplitRoutine(change Change) (own Change, hasOwn bool, routine Action) {
	if change.Severity() >= Replace {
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
		if !isOwn(field) {
			routine = max(routine, field.Action)
		}
		return !isOwn(field)
	})
	if routine == None && slices.Contains(change.Warnings, versionRestarts) { // the change touches the same fields
		routine = Restart
	}
	if routine != None {
		own.Warnings = slices.DeleteFunc(slices.Clone(change.Warnings), isRoutineWarning)
	}
	return own, true, routine
}

func isRoutineWarning(warning string) bool {
	return strings.HasPrefix(warning, everyUpgrade) || strings.HasPrefix(warning, versionReaches)
}

// These speak to whoever keeps the config.
const (
	// UnknownKind is the warning for an object that no rule and no CRD covers.
	UnknownKind = "Not checked: this kind is not known. Add its CRD to the input, or rules under impact.rules in goldpin.yaml."
	claimAdvice = " If so, add the class to the input or a rule under impact.rules."
	ownRule     = "a rule in goldpin.yaml says so"
)

// forUsers leaves out of a change what is of no use to those who install the release.
func forUsers(change Change) Change {
	var warnings []string
	for _, warning := range change.Warnings {
		if warning != UnknownKind && (change.Severity() >= Replace || !strings.HasPrefix(warning, versionReaches)) {
			warnings = append(warnings, strings.TrimSuffix(warning, claimAdvice))
		}
	}
	change.Warnings, change.Fields = warnings, slices.Clone(change.Fields)
	for i, field := range change.Fields {
		if field.Why == ownRule {
			change.Fields[i].Why = "its maintainers say so"
		}
	}
	return change
}
