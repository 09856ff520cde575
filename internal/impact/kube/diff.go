package kube

import (
	"fmt"
	"slices"

	"github.com/goldpin/goldpin/internal/manifest"
)

// Difference is one place where two trees differ. A nil value is an absent one.
type Difference struct {
	Path      manifest.Path
	Old, New  any
	Respelled bool // the same quantity in other units: stored anew, yet equal for validation
}

// Diff lists the differences between two stored objects, in order of path.
func (t *Type) Diff(old, next any) []Difference {
	var d differ
	if t == nil {
		d.values(nil, old, next)
	} else {
		d.values(t.shape, old, next)
	}
	return d.found
}

type differ struct {
	path  manifest.Path
	found []Difference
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
	if manifest.Equal(old, next) {
		return
	}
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
	keys := append(manifest.Keys(old), manifest.Keys(next)...)
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		was, wasSet := old[key]
		now, isSet := next[key]
		d.under(manifest.Segment{Key: key}, func() {
			if was == nil && now == nil && wasSet != isSet {
				d.add(nil, nil, false)
			}
			d.values(s.of(key), was, now)
		})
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
	oldNames, oldAt := names(old, key)
	newNames, newAt := names(next, key)
	if oldAt == nil || newAt == nil {
		d.itemsByIndex(item, old, next)
		return
	}
	named := func(name string) manifest.Segment {
		return manifest.Segment{Kind: manifest.ByField, Key: key, Value: name}
	}
	var oldOrder, newOrder []any
	for i, name := range oldNames {
		if _, stays := newAt[name]; stays {
			oldOrder = append(oldOrder, name)
		} else {
			d.under(named(name), func() { d.add(old[i], nil, false) })
		}
	}
	for i, name := range newNames {
		if at, existed := oldAt[name]; existed {
			newOrder = append(newOrder, name)
			d.under(named(name), func() { d.values(item, old[at], next[i]) })
		} else {
			d.under(named(name), func() { d.add(nil, next[i], false) })
		}
	}
	if !slices.Equal(oldOrder, newOrder) {
		d.add(oldOrder, newOrder, false)
	}
}

// itemsByIndex sets aside the items that both lists end with, so that one added in front is one difference.
func (d *differ) itemsByIndex(s *shape, old, next []any) {
	for len(old) > 0 && len(next) > 0 && manifest.Equal(old[len(old)-1], next[len(next)-1]) {
		old, next = old[:len(old)-1], next[:len(next)-1]
	}
	for i := range max(len(old), len(next)) {
		d.under(manifest.Segment{Kind: manifest.ByIndex, Index: i}, func() {
			switch {
			case i >= len(old):
				d.add(nil, next[i], false)
			case i >= len(next):
				d.add(old[i], nil, false)
			default:
				d.values(s, old[i], next[i])
			}
		})
	}
}

// names returns each item's value under key, and where each is. Both are nil unless all items have one of their own.
func names(items []any, key string) ([]string, map[string]int) {
	found, at := make([]string, len(items)), make(map[string]int, len(items))
	for i, item := range items {
		switch value := manifest.Get(item, key).(type) {
		case string, int64:
			found[i] = fmt.Sprint(value)
			at[found[i]] = i
		}
	}
	if len(at) != len(items) {
		return nil, nil
	}
	return found, at
}

func holdsMappings(old, next []any) bool {
	return len(old) > 0 && manifest.Map(old[0]) != nil || len(next) > 0 && manifest.Map(next[0]) != nil
}

func sameAmount(old, next any) bool {
	was, wasValid := Quantity(old)
	now, isValid := Quantity(next)
	return wasValid && isValid && was.Cmp(now) == 0
}
