package nomad

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diff"
	"github.com/goldpin/goldpin/internal/manifest"
)

// difference is one place where two jobs differ. A nil value is an absent one.
type difference struct {
	path      manifest.Path
	old, next any
	// reordered is set if a list has the same items in another order.
	reordered bool
}

// keys gives the path without its list items, as in TaskGroups.Tasks.Env.MODE.
func (d difference) keys() string {
	var keys []string
	for _, segment := range d.path {
		if segment.Kind == manifest.ByKey {
			keys = append(keys, segment.Key)
		}
	}
	return strings.Join(keys, ".")
}

// group names the group that the difference lies in, or is "" for one in the job's own fields.
func (d difference) group() string {
	if len(d.path) < 2 || d.path[0].Key != "TaskGroups" {
		return ""
	}
	return d.path[1].Value
}

// namedBy gives the field that tells a list's items apart, where that is not Name.
var namedBy = map[string]string{"DynamicPorts": "Label", "ReservedPorts": "Label", "Templates": "DestPath", "Upstreams": "DestinationName"}

// keyedByUser holds the mappings for which empty and absent are the same. To Nomad, any other empty block is something.
var keyedByUser = []string{"Env", "Meta", "Config", "Volumes"}

func differences(path manifest.Path, old, next any) []difference {
	if manifest.Equal(old, next) {
		return nil
	}
	oldFields, newFields, oldItems, newItems := manifest.Map(old), manifest.Map(next), manifest.List(old), manifest.List(next)
	oneIsAbsent := old == nil || next == nil
	switch {
	case oldFields != nil && newFields != nil,
		oneIsAbsent && len(oldFields)+len(newFields) > 0 && slices.Contains(keyedByUser, path[len(path)-1].Key):
		return inFields(path, oldFields, newFields)
	case (oneIsAbsent || oldItems != nil && newItems != nil) && slices.ContainsFunc(slices.Concat(oldItems, newItems), isMapping):
		return inItems(path, oldItems, newItems)
	}
	return []difference{{path: path, old: old, next: next, reordered: oldItems != nil && sameItems(oldItems, newItems)}}
}

func isMapping(tree any) bool { return manifest.Map(tree) != nil }

func inFields(path manifest.Path, old, next map[string]any) (found []difference) {
	for _, key := range slices.Compact(slices.Sorted(slices.Values(append(manifest.Keys(old), manifest.Keys(next)...)))) {
		was, wasSet := old[key]
		now, isSet := next[key]
		if was == nil && now == nil && wasSet != isSet {
			found = append(found, difference{path: path.Key(key)})
		}
		found = append(found, differences(path.Key(key), was, now)...)
	}
	return found
}

func inItems(path manifest.Path, old, next []any) (found []difference) {
	compare := func(at manifest.Path, pair diff.Pair) {
		var was, now any
		if pair.Old != diff.Absent {
			was = old[pair.Old]
		}
		if pair.New != diff.Absent {
			now = next[pair.New]
		}
		found = append(found, differences(at, was, now)...)
	}
	key, has := namedBy[path[len(path)-1].Key]
	if !has {
		key = "Name"
	}
	if named, haveNames := diff.ByName(old, next, key); haveNames {
		for _, pair := range named.Pairs {
			compare(append(slices.Clip(path), manifest.Segment{Kind: manifest.ByField, Key: key, Value: named.Name(pair)}), pair)
		}
		if named.NewOrder != nil {
			found = append(found, difference{path: path, old: named.OldOrder, next: named.NewOrder, reordered: true})
		}
		return found
	}
	if sameItems(old, next) {
		return []difference{{path: path, old: old, next: next, reordered: true}}
	}
	for _, pair := range diff.ByPosition(old, next) {
		compare(path.Index(pair.Index()), pair)
	}
	return found
}

func sameItems(a, b []any) bool {
	texts := func(items []any) []string {
		all := make([]string, len(items))
		for i, item := range items {
			all[i] = string(manifest.AppendYAML(nil, item))
		}
		slices.Sort(all)
		return all
	}
	return len(a) == len(b) && slices.Equal(texts(a), texts(b))
}
