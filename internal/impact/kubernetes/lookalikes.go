package kubernetes

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diff"
)

const (
	leastLikeness  = 0.6 // the share of values that lookalikes have in common
	mostCandidates = 400 // past this many pairs of one kind, only an object that keeps all its values has a lookalike
)

// findLookalikes pairs deleted objects with created ones that are much the same.
func findLookalikes(deleted, created []*entry) []pair {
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
		values, best, bestLikeness := content(was), -1, leastLikeness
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
	return float64(countShared(a, b)) / float64(max(len(a), len(b), 1))
}

// countShared counts the values of a that b, which is sorted, has too.
func countShared(a, b []string) (shared int) {
	for _, value := range a {
		if _, found := slices.BinarySearch(b, value); found {
			shared++
		}
	}
	return shared
}

// content lists an object's values in order, each with its path, and with the object's own name taken out.
// Each line of a text is a value. Metadata is left out, since all objects of a chart share most of it.
func content(e *entry) []string {
	var values []string
	for key, tree := range e.Map() {
		if key == "apiVersion" || key == "kind" || key == "metadata" {
			continue
		}
		diff.EachLeaf(tree, func(path string, value any) {
			text := fmt.Sprint(value)
			if text == e.id.Name || strings.HasPrefix(text, e.id.Name+"-") {
				text = text[len(e.id.Name):]
			}
			lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
			slices.Sort(lines)
			for _, line := range slices.Compact(lines) {
				values = append(values, key+path+"="+line)
			}
		})
	}
	slices.Sort(values)
	return values
}
