package probe

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/templates"
)

// successor returns a key that is new, and that does with the same value what the old one did.
func (s starts) successor(ctx context.Context, had proof) (templates.Key, bool) {
	const most = 12
	var candidates []templates.Key
	for _, key := range s.next.index.keys {
		if s.next.index.usesWhole(key) {
			candidates = append(candidates, key.Child(had.key.Name())) // a mapping that is passed on takes any key
		}
		candidates = append(candidates, key)
	}
	candidates = slices.DeleteFunc(candidates, func(key templates.Key) bool {
		now := key.In(s.next.values)
		isMapping := manifest.Map(key.Parent().In(s.next.values)) != nil || s.next.index.names(key)
		isNew := !key.HasItem() && !s.old.index.reads(key) || key.HasItem() && key.Parent() == had.key.Parent() && !s.old.index.names(key)
		return key == "" || !isNew || !isMapping || now != nil && reflect.TypeOf(now) != reflect.TypeOf(had.value)
	})
	slices.SortStableFunc(candidates, func(a, b templates.Key) int { return likeness(b, had.key) - likeness(a, had.key) })
	for _, key := range candidates[:min(len(candidates), most)] {
		ways := s.next.waysToUse(key)
		for _, way := range ways[:min(len(ways), 2)] {
			switches := had.switches.with(way.without(key)...)
			with, without := s.next.renderWith(ctx, switches.with(setting{key: key, value: had.value})), s.next.renderWith(ctx, switches)
			effect := differences(without.objects, with.objects)
			if with.fault == nil && without.fault == nil && sameEffect(had.effect, effect) && len(effect) <= 2*len(had.effect) {
				return key, true
			}
		}
	}
	return "", false
}

// likeness counts the parts that two keys share, and the last one twice.
func likeness(a, b templates.Key) (count int) {
	for _, part := range a.Parts() {
		if slices.Contains(b.Parts(), part) {
			count++
		}
	}
	if name, other := strings.ToLower(a.Name()), strings.ToLower(b.Name()); strings.Contains(name, other) || strings.Contains(other, name) {
		count++
	}
	return count
}

// sameEffect reports whether most of what was changed before is changed to the same now.
func sameEffect(before, now []difference) bool {
	same := 0
	for _, d := range before {
		if slices.ContainsFunc(now, func(other difference) bool {
			return other.object.Kind == d.object.Kind && other.path == d.path && other.after == d.after
		}) {
			same++
		}
	}
	return 2*same >= len(before)
}
