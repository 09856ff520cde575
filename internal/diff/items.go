package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// Named is two lists whose items are paired by their names.
type Named struct {
	// Old and New hold each item's name.
	Old, New []string
	// Pairs holds the items that leave, and then the new list's.
	Pairs []Pair
	// OldOrder and NewOrder hold the names that both lists have, if their order changes.
	OldOrder, NewOrder []any
}

// ByName pairs items by their value under key. It reports false unless each has one of its own.
func ByName(old, next []any, key string) (Named, bool) {
	oldNames, oldAt := Names(old, key)
	newNames, newAt := Names(next, key)
	if oldAt == nil || newAt == nil {
		return Named{}, false
	}
	named := Named{Old: oldNames, New: newNames}
	var oldOrder, newOrder []any
	for i, name := range oldNames {
		if _, stays := newAt[name]; stays {
			oldOrder = append(oldOrder, name)
		} else {
			named.Pairs = append(named.Pairs, Pair{i, Absent})
		}
	}
	for i, name := range newNames {
		at, existed := oldAt[name]
		if existed {
			newOrder = append(newOrder, name)
		} else {
			at = Absent
		}
		named.Pairs = append(named.Pairs, Pair{at, i})
	}
	if !slices.Equal(oldOrder, newOrder) {
		named.OldOrder, named.NewOrder = oldOrder, newOrder
	}
	return named, true
}

// Name returns the name of one of the Pairs.
func (n Named) Name(pair Pair) string {
	if pair.New == Absent {
		return n.Old[pair.Old]
	}
	return n.New[pair.New]
}

// Index returns where the item stands in the new list, or where it stood if it has left.
func (p Pair) Index() int {
	if p.New == Absent {
		return p.Old
	}
	return p.New
}

// Names returns each item's value under key, and where each is. Both are nil unless all items have one of their own.
func Names(items []any, key string) ([]string, map[string]int) {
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

// ByPosition pairs items by their index, but for those that both lists end with.
func ByPosition(old, next []any) []Pair {
	for len(old) > 0 && len(next) > 0 && manifest.Equal(old[len(old)-1], next[len(next)-1]) {
		old, next = old[:len(old)-1], next[:len(next)-1]
	}
	return withUnpaired(inPlace(min(len(old), len(next))), Pair{len(old), len(next)})
}

// ByContent pairs equal items, then those that share values which no other item has, and then those that take each other's place.
func ByContent(old, next []any) []Pair {
	if len(old) == 1 && len(next) == 1 {
		return inPlace(1)
	}
	end := Pair{len(old), len(next)}
	pairs := refine(align(texts(old), texts(next)), end, func(g gap) []Pair {
		return alike(old[g.from.Old:g.to.Old], next[g.from.New:g.to.New])
	})
	pairs = refine(pairs, end, func(g gap) []Pair {
		if size := g.size(); size.Old == size.New {
			return inPlace(size.Old)
		}
		return nil
	})
	return withUnpaired(pairs, end)
}

func inPlace(count int) []Pair {
	pairs := make([]Pair, count)
	for i := range pairs {
		pairs[i] = Pair{i, i}
	}
	return pairs
}

func withUnpaired(pairs []Pair, end Pair) []Pair {
	var all []Pair
	for g := range gaps(pairs, end) {
		for i := g.from.Old; i < g.to.Old; i++ {
			all = append(all, Pair{i, Absent})
		}
		for i := g.from.New; i < g.to.New; i++ {
			all = append(all, Pair{Absent, i})
		}
		if g.to != end {
			all = append(all, g.to)
		}
	}
	return all
}

func texts(items []any) []string {
	all := make([]string, len(items))
	var text []byte
	for i, item := range items {
		text = manifest.AppendYAML(text[:0], item)
		all[i] = string(text)
	}
	return all
}

// alike pairs each old item with the new one that has the most of its own values.
func alike(old, next []any) []Pair {
	inOld, inNew := holders(old), holders(next)
	shared := map[Pair]int{}
	for value, was := range inOld {
		if now, found := inNew[value]; found && was != repeated && now != repeated {
			shared[Pair{was, now}]++
		}
	}
	// A tie goes to the nearer item, and then to the earlier.
	distance := func(p Pair) int { return max(p.Old-p.New, p.New-p.Old) }
	ranked := slices.SortedFunc(maps.Keys(shared), func(a, b Pair) int {
		return cmp.Or(shared[b]-shared[a], distance(a)-distance(b), a.Old-b.Old, a.New-b.New)
	})
	oldTaken, newTaken := make([]bool, len(old)), make([]bool, len(next))
	var pairs []Pair
	for _, pair := range ranked {
		if !oldTaken[pair.Old] && !newTaken[pair.New] {
			pairs, oldTaken[pair.Old], newTaken[pair.New] = append(pairs, pair), true, true
		}
	}
	slices.SortFunc(pairs, func(a, b Pair) int { return a.Old - b.Old })
	return inOrder(pairs)
}

// leaf is a scalar, and the keys that lead to it.
type leaf struct {
	keys  string
	value any
}

// holders says which item holds each value. An item such as --level=info goes by what precedes its value.
func holders(items []any) map[leaf]int {
	at := map[leaf]int{}
	for i, item := range items {
		if text, isText := item.(string); isText {
			item, _, _ = strings.Cut(text, "=")
		}
		EachLeaf(item, func(keys string, value any) {
			holder, seen := at[leaf{keys, value}]
			if at[leaf{keys, value}] = i; seen && holder != i {
				at[leaf{keys, value}] = repeated
			}
		})
	}
	return at
}

// EachLeaf visits a tree's scalars in no order, each with the keys that lead to it, as in ".spec.ports.name".
func EachLeaf(tree any, visit func(keys string, value any)) { eachLeaf("", tree, visit) }

func eachLeaf(keys string, tree any, visit func(string, any)) {
	switch tree := tree.(type) {
	case map[string]any:
		for key, value := range tree {
			eachLeaf(keys+"."+key, value, visit)
		}
	case []any:
		for _, item := range tree {
			eachLeaf(keys, item, visit)
		}
	default:
		visit(keys, tree)
	}
}
