package notes

import (
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// mergeAlike joins objects of different targets that change alike, and whose names differ only in a prefix.
// With inDetails, that prefix may be in their fields and warnings too.
func mergeAlike(objects []*object, inDetails bool) []*object {
	return mergeBy(objects, func(o *object) string { return o.keyWithoutPrefix(inDetails) }, anyTwo, func(into, o *object) {
		for i, d := range o.details {
			if d.field != nil && d.key != into.details[i].key {
				into.letPrefixVary(i)
			}
			into.details[i].targets = into.details[i].targets.with(d.targets)
		}
	})
}

// letPrefixVary gives a detail a new key too, since it no longer is the same as one that has the first target's very value.
func (o *object) letPrefixVary(at int) {
	if d := &o.details[at]; !d.prefixVaries {
		delete(o.places, d.key)
		d.key, d.prefixVaries = d.key+prefixMark, true
		o.places[d.key] = at
	}
}

// mergeSame joins what is one object in several targets, whatever else changes in each: it has one name in several
// namespaces, or comes from one template.
func mergeSame(objects []*object) []*object {
	return mergeByEnding(objects, func(a, b *object) bool { return a.template() != "" || a.change.Name == b.change.Name })
}

// mergePrefixed joins objects whose names differ only in a prefix, as in overlays, whatever else changes in each.
// A name alone is a weak sign, so some field must change alike in both.
func mergePrefixed(objects []*object) []*object {
	return mergeByEnding(objects, func(a, b *object) bool {
		return slices.ContainsFunc(b.details, func(d detail) bool {
			_, isShared := a.places[d.key]
			return isShared && d.field != nil
		})
	})
}

// mergeByEnding joins objects that fit together and whose names end alike. Longer endings go first, so that
// dev-web-env is joined with prod-web-env and not with prod-db-env.
func mergeByEnding(objects []*object, fit func(a, b *object) bool) []*object {
	const mostParts = 5
	for parts := mostParts; parts > 0; parts-- {
		objects = mergeBy(objects, func(o *object) string {
			return strings.Join([]string{o.verdictKey(), o.template(), lastParts(o.change.Name, parts), o.change.RenamedTo}, "\x01")
		}, fit, (*object).addAll)
	}
	return objects
}

func (o *object) addAll(from *object) {
	for _, d := range from.details {
		o.add(d)
	}
}

func anyTwo(_, _ *object) bool { return true }

// mergeBy joins objects that fit together, and have the same key and no target in common.
func mergeBy(objects []*object, keyOf func(*object) string, fit func(a, b *object) bool, joinDetails func(into, o *object)) (merged []*object) {
	const mostTried = 100 // keeps the time linear where one target has many that are alike
	candidates := map[string][]*object{}
	for _, o := range objects {
		key := keyOf(o)
		tried := candidates[key][max(0, len(candidates[key])-mostTried):]
		at := slices.IndexFunc(tried, func(other *object) bool { return !other.targets.overlaps(o.targets) && fit(other, o) })
		if at < 0 {
			candidates[key], merged = append(candidates[key], o), append(merged, o)
			continue
		}
		into := tried[at]
		into.targets = into.targets.with(o.targets)
		maps.Copy(into.ids, o.ids)
		joinDetails(into, o)
	}
	return merged
}

func (o *object) verdictKey() string {
	return strings.Join([]string{o.change.Group, o.change.Kind, verdict(o.change), o.values}, "\x01")
}

// template is the chart's template that makes the object, or "". Objects of different templates are never one.
func (o *object) template() string {
	if file := o.change.Source.File; strings.Contains("/"+file, "/templates/") {
		return file
	}
	return ""
}

// otherNames gives what some targets call the object, less the name that it has in the first of them.
func (o *object) otherNames(targets Targets) (names []string) {
	for _, target := range targets {
		if id := o.ids[target]; id != o.ids[targets[0]] {
			names = append(names, qualifiedName(id))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func qualifiedName(id manifest.ID) string { return strings.TrimPrefix(id.Namespace+"/"+id.Name, "/") }

// keyWithoutPrefix describes the object and its details, without its namespace and with only the last part of its name.
// It does so under each of the object's names, so that prod-web pointing at dev-db is not taken for using its own prefix.
func (o *object) keyWithoutPrefix(inDetails bool) string {
	keys, seen := []string(nil), map[manifest.ID]bool{}
	for _, id := range o.ids {
		if !seen[id] {
			keys, seen[id] = append(keys, o.keyUnder(id, inDetails)), true
		}
	}
	slices.Sort(keys)
	return strings.Join(slices.Compact(keys), "\x00")
}

// prefixMark stays in a prefix's place, so that a target where a value lacks the prefix is told from one where it has it.
// There is one for each part of the name after the prefix, which tells dev- from dev-shop-.
const prefixMark = "\x02"

func (o *object) keyUnder(id manifest.ID, inDetails bool) string {
	name := id.Name
	var prefixes []string
	for end := strings.LastIndexByte(name, '-'); inDetails && end > 0; end = strings.LastIndexByte(name[:end], '-') {
		prefixes = append(prefixes, name[:end+1], strings.Repeat(prefixMark, strings.Count(name[end:], "-")))
	}
	unprefixed := func(text string) string { return text }
	if prefixes != nil {
		unprefixed = strings.NewReplacer(prefixes...).Replace
	}
	keys := []string{o.verdictKey(), o.template(), lastParts(name, 1), unprefixed(o.change.RenamedTo)}
	for _, d := range o.details {
		key := d.key
		if inDetails && d.field == nil { // a warning names objects with their namespace
			key = strings.ReplaceAll(key, " "+id.Namespace+"/", " /")
		}
		keys = append(keys, unprefixed(key))
	}
	return strings.Join(keys, "\x01")
}

// lastParts returns so many of the parts between a name's dashes, or all of them.
func lastParts(name string, parts int) string {
	start := len(name)
	for ; parts > 0 && start >= 0; parts-- {
		start = strings.LastIndexByte(name[:start], '-')
	}
	return name[start+1:]
}
