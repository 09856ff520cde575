package kubernetes

import (
	"cmp"
	"slices"
	"strconv"
)

// step is a part of an upgrade. Helm finishes each before it starts the next.
type step int

const (
	preUpgradeHooks step = iota
	releaseObjects
	postUpgradeHooks
)

// steps returns those in which an upgrade applies the object.
func (e *entry) steps() (steps []step) {
	if e.runsAt(preUpgrade) || e.Origin.HelmCRD && e.release.AppliesCRDs {
		steps = append(steps, preUpgradeHooks)
	}
	if e.managed() {
		steps = append(steps, releaseObjects)
	}
	if e.runsAt(postUpgrade) {
		steps = append(steps, postUpgradeHooks)
	}
	return steps
}

// appliedInTime reports whether an upgrade has applied one object by the time that it gets to another, in the given step.
func appliedInTime(needed, user *entry, during step) bool {
	return slices.ContainsFunc(needed.steps(), func(applied step) bool {
		if applied == during {
			return !user.isHook(helmHook) || needed.Origin.HelmCRD || compareHooks(needed, user) <= 0
		}
		return applied < during && needed.stays()
	})
}

// compareHooks gives the order of one event's hooks. Helm takes a weight that is no number for 0.
func compareHooks(a, b *entry) int {
	weight := func(hook *entry) int {
		weight, _ := strconv.Atoi(hook.annotation(helmHookWeight))
		return weight
	}
	return cmp.Or(cmp.Compare(weight(a), weight(b)), cmp.Compare(a.id.Name, b.id.Name))
}
