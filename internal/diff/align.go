// Package diff finds the least that tells two texts, lists or roles apart, and shows it. Its time grows with its input,
// so where a great deal differs the result is short, but may not be the shortest.
package diff

import (
	"iter"
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Absent is the index of an item on the side that lacks it.
const Absent = -1

// Pair is where one item stands in an old list and in a new one.
type Pair struct{ Old, New int }

// gap is the items of both sides that lie between two pairs.
type gap struct{ from, to Pair }

func (g gap) size() Pair { return Pair{g.to.Old - g.from.Old, g.to.New - g.from.New} }

// gaps yields the gap before each pair, and then the one before end. Many are empty.
func gaps(pairs []Pair, end Pair) iter.Seq[gap] {
	return func(yield func(gap) bool) {
		var from Pair
		for _, pair := range pairs {
			if !yield(gap{from, pair}) {
				return
			}
			from = Pair{pair.Old + 1, pair.New + 1}
		}
		yield(gap{from, end})
	}
}

// refine adds to pairs those that within finds in each gap, counted from the gap's start.
func refine(pairs []Pair, end Pair, within func(gap) []Pair) []Pair {
	all := make([]Pair, 0, len(pairs))
	for g := range gaps(pairs, end) {
		if size := g.size(); size.Old > 0 && size.New > 0 {
			for _, pair := range within(g) {
				all = append(all, Pair{g.from.Old + pair.Old, g.from.New + pair.New})
			}
		}
		if g.to != end {
			all = append(all, g.to)
		}
	}
	return all
}

// align pairs as many equal items as it can without changing their order.
func align[T comparable](old, next []T) []Pair {
	const rounds = 3
	known := make(map[T]symbol, len(old))
	symbols := func(items []T) []symbol {
		all := make([]symbol, len(items))
		for i, item := range items {
			if known[item] == 0 {
				known[item] = symbol(len(known) + 1)
			}
			all[i] = known[item]
		}
		return all
	}
	return alignSymbols(symbols(old), symbols(next), rounds)
}

// symbol numbers the distinct items. The library compares runes fastest.
type symbol = rune

// exactEdits is how many insertions and deletions the library looks for. Past that it aligns both ends, and leaves the middle.
const exactEdits = 100

// alignSymbols takes the best of three searches, since each of them has inputs that mislead it.
func alignSymbols(old, next []symbol, rounds int) []Pair {
	best := search(nil, old, next, Pair{})
	if len(old)+len(next)-2*len(best) <= exactEdits {
		return best
	}
	inOld, inNew := places(old), places(next)
	if found := searchShared(old, next, inOld, inNew); len(found) > len(best) {
		best = found
	}
	if fixed := anchors(old, inOld, inNew); len(fixed) > 0 && rounds > 1 {
		found := refine(fixed, Pair{len(old), len(next)}, func(g gap) []Pair {
			return alignSymbols(old[g.from.Old:g.to.Old], next[g.from.New:g.to.New], rounds-1)
		})
		if len(found) > len(best) {
			best = found
		}
	}
	return best
}

// search appends the library's pairs, and asks it again about what it has left. Both lists start at the offset.
func search(pairs []Pair, old, next []symbol, offset Pair) []Pair {
	edits, edited := lcs.DiffRunes(old, next), 0
	for _, edit := range edits {
		edited += edit.End - edit.Start + edit.ReplEnd - edit.ReplStart
	}
	unfinished := edited > exactEdits && edited < len(old)+len(next)
	var at Pair
	for _, edit := range append(edits, lcs.Diff{Start: len(old), End: len(old)}) {
		for ; at.Old < edit.Start; at = (Pair{at.Old + 1, at.New + 1}) {
			pairs = append(pairs, Pair{offset.Old + at.Old, offset.New + at.New})
		}
		if unfinished && edit.Start < edit.End && edit.ReplStart < edit.ReplEnd {
			pairs = search(pairs, old[edit.Start:edit.End], next[edit.ReplStart:edit.ReplEnd], Pair{offset.Old + at.Old, offset.New + at.New})
		}
		at = Pair{edit.End, edit.ReplEnd}
	}
	return pairs
}

// searchShared leaves out the items that only one side has, so that a long run of them does not stop the search.
func searchShared(old, next []symbol, inOld, inNew map[symbol]int) []Pair {
	shared := func(all []symbol, other map[symbol]int) (kept []symbol, at []int) {
		for i, s := range all {
			if _, found := other[s]; found {
				kept, at = append(kept, s), append(at, i)
			}
		}
		return kept, at
	}
	oldKept, oldAt := shared(old, inNew)
	newKept, newAt := shared(next, inOld)
	if len(oldKept) == len(old) && len(newKept) == len(next) {
		return nil
	}
	pairs := search(nil, oldKept, newKept, Pair{})
	for i, pair := range pairs {
		pairs[i] = Pair{oldAt[pair.Old], newAt[pair.New]}
	}
	return pairs
}

// repeated is the place of an item that has several.
const repeated = -1

func places(symbols []symbol) map[symbol]int {
	at := map[symbol]int{}
	for i, s := range symbols {
		if _, seen := at[s]; seen {
			i = repeated
		}
		at[s] = i
	}
	return at
}

// anchors pairs the items that each side has once, as patience diff does.
func anchors(old []symbol, inOld, inNew map[symbol]int) []Pair {
	var unique []Pair
	for i, s := range old {
		if at, found := inNew[s]; found && at != repeated && inOld[s] != repeated {
			unique = append(unique, Pair{i, at})
		}
	}
	return inOrder(unique)
}

// inOrder returns the most pairs that ascend on the new side too, of pairs that ascend on the old one.
func inOrder(pairs []Pair) []Pair {
	var ends []int // the pair that ends the best run of each length
	before := make([]int, len(pairs))
	for i, pair := range pairs {
		length := sort.Search(len(ends), func(n int) bool { return pairs[ends[n]].New >= pair.New })
		if length > 0 {
			before[i] = ends[length-1]
		}
		ends = slices.Replace(ends, length, min(length+1, len(ends)), i)
	}
	if len(ends) == 0 {
		return nil
	}
	run, at := make([]Pair, len(ends)), ends[len(ends)-1]
	for n := range slices.Backward(run) {
		run[n], at = pairs[at], before[at]
	}
	return run
}
