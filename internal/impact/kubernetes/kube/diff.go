package kube

import (
	"slices"

	"github.com/goldpin/goldpin/internal/diff"
	"github.com/goldpin/goldpin/internal/manifest"
)

// Difference is one place where two trees differ. A nil value is an absent one.
type Difference struct {
	Path      manifest.Path
	Old, New  any
	Respelled bool // the same quantity in other units: stored anew, yet equal for validation
}

// Pairing pairs the items of two lists that have no names.
type Pairing func(old, next []any) []diff.Pair

// Diff lists the differences between two stored objects, in order of path.
func (t *Type) Diff(old, next any, pairing Pairing) []Difference {
	d := differ{pairing: pairing}
	if t == nil {
		d.values(nil, old, next)
	} else {
		d.values(t.shape, old, next)
	}
	return d.found
}

type differ struct {
	pairing Pairing
	path    manifest.Path
	found   []Difference
}

func (d *differ) add(old, next any, respelled bool) {
	d.found = append(d.found, Difference{Path: slices.Clone(d.path), Old: old, New: next, Respelled: respelled})
}

func (d *differ) under(segment manifest.Segment, visit func()) {
	d.path = append(d.path, segment)
	visit()
	d.path = d.path[:len(d.path)-1]
}

func (d *differ) values(s *shape, old, next any) {
	if !manifest.Equal(old, next) {
		d.unequal(s, old, next)
	}
}

func (d *differ) unequal(s *shape, old, next any) {
	oldFields, wasMap := old.(fields)
	newFields, isMap := next.(fields)
	oldItems, wasList := old.([]any)
	newItems, isList := next.([]any)
	switch {
	case (wasMap || old == nil) && (isMap || next == nil) && len(oldFields)+len(newFields) > 0:
		d.fields(s, oldFields, newFields)
	case (wasList || old == nil) && (isList || next == nil) && holdsMappings(oldItems, newItems):
		d.items(s, oldItems, newItems)
	default:
		d.add(old, next, s != nil && s.form == quantity && sameAmount(old, next))
	}
}

func (d *differ) fields(s *shape, old, next fields) {
	var changed []string
	for key, was := range old {
		if now, isSet := next[key]; !isSet || !manifest.Equal(was, now) {
			changed = append(changed, key)
		}
	}
	for key := range next {
		if _, wasSet := old[key]; !wasSet {
			changed = append(changed, key)
		}
	}
	slices.Sort(changed)
	for _, key := range changed {
		d.under(manifest.Segment{Key: key}, func() { d.unequal(s.of(key), old[key], next[key]) })
	}
}

func (d *differ) items(s *shape, old, next []any) {
	key := "name"
	var item *shape
	if s != nil {
		item = s.item
		if s.keys != nil {
			key = s.keys[0]
		}
	}
	compare := func(segment manifest.Segment, pair diff.Pair) {
		d.under(segment, func() {
			switch {
			case pair.Old == diff.Absent:
				d.add(nil, next[pair.New], false)
			case pair.New == diff.Absent:
				d.add(old[pair.Old], nil, false)
			default:
				d.values(item, old[pair.Old], next[pair.New])
			}
		})
	}
	named, haveNames := diff.ByName(old, next, key)
	if !haveNames {
		for _, pair := range d.pairing(old, next) {
			compare(manifest.Segment{Kind: manifest.ByIndex, Index: pair.Index()}, pair)
		}
		return
	}
	for _, pair := range named.Pairs {
		compare(manifest.Segment{Kind: manifest.ByField, Key: key, Value: named.Name(pair)}, pair)
	}
	if named.NewOrder != nil {
		d.add(named.OldOrder, named.NewOrder, false)
	}
}

func holdsMappings(old, next []any) bool {
	return len(old) > 0 && manifest.Map(old[0]) != nil || len(next) > 0 && manifest.Map(next[0]) != nil
}

func sameAmount(old, next any) bool {
	was, wasValid := Quantity(old)
	now, isValid := Quantity(next)
	return wasValid && isValid && was.Cmp(now) == 0
}
