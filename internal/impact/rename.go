package impact

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

const (
	renameLikeness = 0.6 // the share of values that a renamed object keeps
	mostCandidates = 400 // past this many pairs of one kind, only an object that keeps all its values is a rename
)

// findRenames pairs deleted objects with created ones that are much the same.
func findRenames(deleted, created []*entry) []pair {
	if len(deleted) == 0 || len(created) == 0 {
		return nil
	}
	seed := maphash.MakeSeed()
	m := matching{deleted: deleted, created: created}
	m.pairBy(func(e *entry) (identity, bool) {
		key := kindIdentity(e)
		key.Name = fmt.Sprint(maphash.String(seed, strings.Join(content(e), "\n")))
		return key, e.Named()
	})
	byKind := map[identity]*matching{}
	for _, was := range m.deleted {
		if byKind[kindIdentity(was)] == nil {
			byKind[kindIdentity(was)] = &matching{}
		}
		byKind[kindIdentity(was)].deleted = append(byKind[kindIdentity(was)].deleted, was)
	}
	for _, now := range m.created {
		if kind := byKind[kindIdentity(now)]; kind != nil && now.Named() {
			kind.created = append(kind.created, now)
		}
	}
	for _, kind := range byKind {
		if len(kind.deleted)*len(kind.created) <= mostCandidates {
			m.pairs = append(m.pairs, mostAlike(kind.deleted, kind.created)...)
		}
	}
	return m.pairs
}

func mostAlike(deleted, created []*entry) []pair {
	var pairs []pair
	candidates := make([][]string, len(created))
	for i, now := range created {
		candidates[i] = content(now)
	}
	for _, was := range deleted {
		values, best, bestLikeness := content(was), -1, renameLikeness
		for i, candidate := range candidates {
			if likeness := likeness(values, candidate); likeness > bestLikeness {
				best, bestLikeness = i, likeness
			}
		}
		if best >= 0 {
			pairs, candidates[best] = append(pairs, pair{was, created[best]}), nil
		}
	}
	return pairs
}

func likeness(a, b []string) float64 {
	shared := 0
	for _, value := range a {
		if _, found := slices.BinarySearch(b, value); found {
			shared++
		}
	}
	return float64(shared) / float64(max(len(a), len(b), 1))
}

// content lists an object's values in order, each with its path, and with the object's own name taken out.
// Metadata is left out, since all objects of a chart share most of it.
func content(e *entry) []string {
	var values []string
	var visit func(path string, tree any)
	visit = func(path string, tree any) {
		switch tree := tree.(type) {
		case map[string]any:
			for key, value := range tree {
				visit(path+"."+key, value)
			}
		case []any:
			for _, item := range tree {
				visit(path, item)
			}
		default:
			text := fmt.Sprint(tree)
			if text == e.id.Name || strings.HasPrefix(text, e.id.Name+"-") {
				text = text[len(e.id.Name):]
			}
			values = append(values, path+"="+text)
		}
	}
	for _, key := range manifest.Keys(e.Map()) {
		if key != "apiVersion" && key != "kind" && key != "metadata" {
			visit(key, e.Map()[key])
		}
	}
	slices.Sort(values)
	return values
}
