package secret

import (
	"slices"

	"github.com/goldpin/goldpin/internal/manifest"
)

const changedMask = "(changed secret)"

// MaskedAgainst is Masked, but says of a hidden part that it has changed if the old value has another in its place.
// The change would go unnoticed among those that are shown.
func (m Masker) MaskedAgainst(path manifest.Path, old, value any) any {
	was, now := m.hiddenBySlot(path, old), m.hiddenBySlot(path, value)
	changed := map[slot][]bool{}
	for key, scalars := range now {
		changed[key] = whichChanged(was[key], scalars)
	}
	return m.hidden(path, value, func(at place, secretName string, _ any) any {
		own, all := slotsOf(at, secretName)
		isRenamed := was[own] == nil && len(was[all]) == len(now[all])
		isChanged := changed[own][0] || isRenamed && changed[all][0]
		changed[own], changed[all] = changed[own][1:], changed[all][1:] // on to the next scalar of each
		if isChanged {
			return changedMask
		}
		return Mask
	})
}

// slot groups the hidden scalars to compare: those with the same path but for list indexes, and in Secrets of the same
// name. The slot that is ofAnyName serves for a Secret that was renamed.
type slot struct {
	path, secretName string
	ofAnyName        bool
}

func slotsOf(at place, secretName string) (own, all slot) {
	path := anyItem(at.path)
	return slot{path: path, secretName: secretName}, slot{path: path, ofAnyName: true}
}

// hiddenBySlot gives each slot's scalars in the order in which any walk meets them, since only lists lead to several.
func (m Masker) hiddenBySlot(path manifest.Path, value any) map[slot][]any {
	scalars := map[slot][]any{}
	m.hidden(path, value, func(at place, secretName string, scalar any) any {
		own, all := slotsOf(at, secretName)
		scalars[own], scalars[all] = append(scalars[own], scalar), append(scalars[all], scalar)
		return scalar
	})
	return scalars
}

// whichChanged compares by position where it can. Otherwise a new scalar is a change only if an old one has gone.
func whichChanged(was, now []any) []bool {
	changed := make([]bool, len(now))
	if len(was) == len(now) {
		for i, scalar := range now {
			changed[i] = was[i] != scalar
		}
		return changed
	}
	inOld, inNew := setOf(was), setOf(now)
	isOneGone := slices.ContainsFunc(was, func(scalar any) bool { return !inNew[scalar] })
	for i, scalar := range now {
		changed[i] = isOneGone && !inOld[scalar]
	}
	return changed
}

func setOf(scalars []any) map[any]bool {
	set := make(map[any]bool, len(scalars))
	for _, scalar := range scalars {
		set[scalar] = true
	}
	return set
}
