package diff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/manifest"
)

func counting(count int, item func(int) int) []int {
	items := make([]int, count)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

func marked(t *testing.T, old, next []int) int {
	t.Helper()
	pairs, last := align(old, next), Pair{Absent, Absent}
	for _, pair := range pairs {
		if pair.Old <= last.Old || pair.New <= last.New || old[pair.Old] != next[pair.New] {
			t.Fatalf("%v after %v is no pair of equal items in order", pair, last)
		}
		last = pair
	}
	return len(old) + len(next) - 2*len(pairs)
}

func TestAlignMarksOnlyWhatChanged(t *testing.T) {
	const size = 5000
	unique, repeating := counting(size, func(i int) int { return i }), counting(size, func(i int) int { return i % 7 })
	every := func(step int, items []int, with func(int) int) []int {
		return counting(len(items), func(i int) int {
			if i%step == 0 {
				return with(i)
			}
			return items[i]
		})
	}
	foreign := counting(500, func(i int) int { return -1 - i%3 })
	for name, c := range map[string]struct {
		old, next []int
		want      int
	}{
		"scattered edits":              {unique, every(10, unique, func(int) int { return -1 }), 1000},
		"no item is unique":            {repeating, every(10, repeating, func(int) int { return -1 }), 1000},
		"all items change":             {unique, counting(size, func(i int) int { return -1 - i }), 2 * size},
		"reversed":                     {unique, counting(size, func(i int) int { return size - 1 - i }), 2*size - 2},
		"a block moves":                {unique, slices.Concat(unique[300:], unique[:300]), 600},
		"long runs come at both ends":  {repeating, slices.Concat(foreign, repeating, foreign), 1000},
		"the only unique item moves":   {slices.Concat([]int{9}, repeating), slices.Concat(foreign, repeating, []int{9}, foreign), 1002},
		"one side is empty":            {nil, unique, size},
		"a run comes and another goes": {slices.Concat(repeating, foreign), slices.Concat(counting(500, func(int) int { return 9 }), repeating), 1000},
	} {
		if got := marked(t, c.old, c.next); got != c.want {
			t.Errorf("%s: %d items are marked, want %d", name, got, c.want)
		}
	}
}

func TestAlignMarksNoMoreThanWasEdited(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		kinds := 2 + random.IntN(200)
		old := counting(random.IntN(1500), func(int) int { return random.IntN(kinds) })
		next, edits := slices.Clone(old), random.IntN(300)
		for range edits {
			if at := random.IntN(len(next) + 1); at < len(next) && random.IntN(2) == 0 {
				next = slices.Delete(next, at, at+1)
			} else {
				next = slices.Insert(next, at, random.IntN(kinds))
			}
		}
		if got := marked(t, old, next); got > edits+edits/10 {
			t.Errorf("%d items are marked for %d edits among %d items of %d kinds", got, edits, len(old), kinds)
		}
	}
}

func tree(t testing.TB, text string) any {
	t.Helper()
	documents, err := manifest.ParseDocuments("in.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return documents[0].Tree
}

func TestByContent(t *testing.T) {
	for _, c := range []struct{ name, old, next, want string }{
		{"shifted", "[a, b, c]", "[b, c, d]", "-0 1=0 2=1 +2"},
		{"replaced in place", "[a, b, c]", "[a, x, c]", "0=0 1=1 2=2"},
		{"shifted and all edited", "[{to: a, v: 1}, {to: b, v: 1}, {to: c, v: 1}]", "[{to: b, v: 2}, {to: c, v: 2}, {to: d, v: 2}]", "-0 1=0 2=1 +2"},
		{"an edit beside a new item", "[{host: a, port: 1, tls: no}]", "[{host: b, port: 2}, {host: a, port: 3, tls: no}]", "+0 0=1"},
		{"a flag's value", "[--level=info, -v]", "[--new, --level=debug, -v]", "+0 0=1 1=2"},
		{"moved", "[a, b, c]", "[b, c, a]", "-0 1=0 2=1 +2"},
		{"a number is not its text", `[1, a]`, `["1", 1, a]`, "+0 0=1 1=2"},
		{"emptied", "[a, a]", "[]", "-0 -1"},
	} {
		var got []string
		for _, pair := range ByContent(manifest.List(tree(t, c.old)), manifest.List(tree(t, c.next))) {
			switch {
			case pair.New == Absent:
				got = append(got, fmt.Sprint("-", pair.Old))
			case pair.Old == Absent:
				got = append(got, fmt.Sprint("+", pair.New))
			default:
				got = append(got, fmt.Sprint(pair.Old, "=", pair.New))
			}
		}
		if diff := cmp.Diff(strings.Fields(c.want), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}
