package kubernetes

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// rule is one row of a table. A changed field takes the first row that matches it, and is an update if none does.
type rule struct {
	kinds   string    // separated by spaces, each as Kind or Kind.group
	under   string    // paths, separated by spaces; each covers all beneath it
	when    condition // optional
	action  impact.Action
	why     string
	subject string // what a sentence calls the field
	warning string

	// Indexing makes a rule of each kind and path of a row.
	row  int
	path manifest.Path
}

type condition func(u *upgrade, changed kube.Difference) bool

// builtinRules holds a row for each kind and path of the tables, by kind.
var builtinRules = sync.OnceValue(func() map[string][]rule {
	byKind := map[string][]rule{}
	for i, row := range slices.Concat(workloadRules, jobRules, podRules, serviceRules, storageRules, otherRules) {
		for kind := range strings.FieldsSeq(row.kinds) {
			for under := range strings.FieldsSeq(row.under) {
				one := row
				one.row, one.kinds, one.under = i, kind, under
				one.path, _ = manifest.ParsePath(under) // a test parses them all
				name, _, _ := strings.Cut(kind, ".")
				byKind[name] = append(byKind[name], one)
			}
		}
	}
	return byKind
})

func userRules(written []schema.ImpactRule) []rule {
	var rules []rule
	for _, given := range written {
		row := rule{kinds: given.Kind, why: cmp.Or(given.Why, impact.OwnRule)}
		path, err := manifest.ParsePath(given.Path)
		if err != nil || row.action.UnmarshalText([]byte(given.Action)) != nil {
			continue // loading the config has refused it
		}
		// A list of scalars changes as one value.
		for len(path) > 0 && path[len(path)-1].Kind == manifest.Every {
			path = path[:len(path)-1]
		}
		row.path = path
		rules = append(rules, row)
	}
	return rules
}

func (u *upgrade) firstMatch(rules []rule, changed kube.Difference) *rule {
	for i := range rules {
		row := &rules[i]
		kind, group, grouped := strings.Cut(row.kinds, ".")
		if row.kinds != "" && (kind != u.now.id.Kind || grouped && group != u.now.id.Group) {
			continue
		}
		if u.covers(row.path, changed.Path) && (row.when == nil || row.when(u, changed)) {
			return row
		}
	}
	return nil
}

// covers reports whether path lies at or under pattern. The two may name one item of a list in different ways.
func (u *upgrade) covers(pattern, path manifest.Path) bool {
	if len(pattern) > len(path) {
		return false
	}
	for i, want := range pattern {
		if want == path[i] || want.Kind == manifest.Every {
			continue
		}
		if want.Kind == manifest.ByKey || want.Kind == path[i].Kind && want.Key == path[i].Key || !sameItem(u.Live, path[:i+1], want) && !sameItem(u.Next, path[:i+1], want) {
			return false
		}
	}
	return true
}

func sameItem(tree any, path manifest.Path, other manifest.Segment) bool {
	items := manifest.List(valueAt(tree, path[:len(path)-1]))
	if other.Kind == manifest.ByIndex {
		return other.Index < len(items) && path[len(path)-1].MatchesItem(other.Index, items[other.Index])
	}
	at := indexIn(items, path[len(path)-1])
	return at >= 0 && other.MatchesItem(at, items[at])
}

func valueAt(tree any, path manifest.Path) any {
	for _, segment := range path {
		items := manifest.List(tree)
		if at := indexIn(items, segment); at >= 0 {
			tree = items[at]
		} else {
			tree = manifest.Get(tree, segment.Key)
		}
	}
	return tree
}

// indexIn returns the place of the first item that a segment chooses, or -1.
func indexIn(items []any, segment manifest.Segment) int {
	if segment.Kind == manifest.ByIndex {
		if segment.Index >= len(items) {
			return -1
		}
		return segment.Index
	}
	for i, item := range items {
		if segment.MatchesItem(i, item) {
			return i
		}
	}
	return -1
}

// under reports whether a path starts with the keys.
func under(path manifest.Path, keys ...string) bool {
	return len(path) >= len(keys) && slices.EqualFunc(path[:len(keys)], keys, manifest.Segment.MatchesKey)
}

// liveIs is the condition that the live object has a value under the keys.
func liveIs(value any, keys ...string) condition {
	return func(u *upgrade, _ kube.Difference) bool { return manifest.Get(u.Live, keys...) == value }
}

// nextIs is the condition that the updated object has a value under the keys.
func nextIs(value any, keys ...string) condition {
	return func(u *upgrade, _ kube.Difference) bool { return manifest.Get(u.Next, keys...) == value }
}

func all(conditions ...condition) condition {
	return func(u *upgrade, changed kube.Difference) bool {
		return !slices.ContainsFunc(conditions, func(holds condition) bool { return !holds(u, changed) })
	}
}

// once asks a condition about a whole list one time, however many of its items change.
func once(holds condition) condition {
	return func(u *upgrade, changed kube.Difference) bool {
		return u.answers.get(&holds, func(*condition) bool { return holds(u, changed) })
	}
}

func not(holds condition) condition {
	return func(u *upgrade, changed kube.Difference) bool { return !holds(u, changed) }
}

func added(_ *upgrade, changed kube.Difference) bool { return changed.Old == nil }

// includes reports whether a list has every item of another.
func includes(items, others []any) bool {
	has := make(map[string]bool, len(items))
	for _, item := range items {
		has[string(manifest.AppendYAML(nil, item))] = true
	}
	return !slices.ContainsFunc(others, func(other any) bool { return !has[string(manifest.AppendYAML(nil, other))] })
}

func number(tree any, keys ...string) int64 {
	value, _ := manifest.Get(tree, keys...).(int64)
	return value
}
