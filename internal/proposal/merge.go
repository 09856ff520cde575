package proposal

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// mergeStyle says which changes collide.
type mergeStyle int

const (
	// likeGit has changes to neighbouring lines conflict.
	likeGit mergeStyle = iota
	// lenient has only changes to the same line conflict, and keeps both insertions at one place.
	lenient
)

// hunk replaces the ancestor's lines from start up to end.
type hunk struct {
	start, end int
	lines      []string
	right      bool
}

// mergeText merges by line. Where the sides conflict, the right one wins and clean is false.
func mergeText(ancestor, left, right []byte, style mergeStyle) (merged []byte, clean bool) {
	old := splitLines(ancestor)
	hunks := append(hunksOf(old, splitLines(left), false, style), hunksOf(old, splitLines(right), true, style)...)
	slices.SortStableFunc(hunks, func(a, b hunk) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	done, clean := 0, true
	for len(hunks) > 0 {
		start, end, size := hunks[0].start, hunks[0].end, 1
		for ; size < len(hunks) && collides(hunks[size], start, end, style); size++ {
			end = max(end, hunks[size].end)
		}
		text, agreed := resolve(old, hunks[:size], start, end, style)
		merged = append(append(merged, strings.Join(old[done:start], "")...), text...)
		hunks, done, clean = hunks[size:], end, clean && agreed
	}
	return append(merged, strings.Join(old[done:], "")...), clean
}

func splitLines(text []byte) []string { return slices.Collect(strings.Lines(string(text))) }

func hunksOf(old, changed []string, right bool, style mergeStyle) []hunk {
	var hunks []hunk
	for _, d := range lcs.DiffLines(old, changed) {
		// Lines that were reworded one for one are separate changes.
		for ; style == lenient && d.End-d.Start > 1 && d.End-d.Start == d.ReplEnd-d.ReplStart; d.Start, d.ReplStart = d.Start+1, d.ReplStart+1 {
			hunks = append(hunks, hunk{d.Start, d.Start + 1, changed[d.ReplStart : d.ReplStart+1], right})
		}
		hunks = append(hunks, hunk{d.Start, d.End, changed[d.ReplStart:d.ReplEnd], right})
	}
	return hunks
}

func collides(next hunk, start, end int, style mergeStyle) bool {
	return next.start < end || next.start == end && (style == likeGit || next.end == start)
}

// resolve gives the text for the ancestor's lines from start up to end, which the hunks change.
func resolve(old []string, hunks []hunk, start, end int, style mergeStyle) (string, bool) {
	side := func(right bool) string {
		var lines []string
		done := start
		for _, h := range hunks {
			if h.right == right {
				lines, done = slices.Concat(lines, old[done:h.start], h.lines), h.end
			}
		}
		return strings.Join(append(lines, old[done:end]...), "")
	}
	was, left, right := strings.Join(old[start:end], ""), side(false), side(true)
	switch {
	case right == was:
		return left, true
	case left == was || left == right:
		return right, true
	case style == lenient && was == "":
		return left + right, true
	}
	return right, false
}

// pick is the three-way merge of a value that cannot be split.
func pick[T comparable](ancestor, left, right T) (T, bool) {
	if right == ancestor {
		return left, true
	}
	return right, left == ancestor || left == right
}

// mergeFile is mergeText for files that may be absent, unread or not text.
func (b *Base) mergeFile(ancestor, left, right file, style mergeStyle) (file, bool) {
	if merged, clean := pick(ancestor, left, right); clean {
		return merged, true
	}
	var texts [3][]byte
	for i, f := range []file{ancestor, left, right} {
		var known bool
		if texts[i], known = b.blobs[f.blob]; !known || !f.mode.IsFile() || bytes.IndexByte(texts[i], 0) >= 0 {
			return right, false
		}
	}
	mode, _ := pick(ancestor.mode, left.mode, right.mode) // there are only two
	merged, clean := mergeText(texts[0], texts[1], texts[2], style)
	return b.store(mode, merged), clean
}

// mergeTrees merges as git does, and lists the paths that conflict.
func (b *Base) mergeTrees(ancestor, left, right tree) (merged tree, conflicts []string) {
	merged = maps.Clone(left)
	for _, path := range ancestor.differing(right) {
		f, clean := b.mergeFile(ancestor[path], left[path], right[path], likeGit)
		if merged.set(path, f); !clean {
			conflicts = append(conflicts, path)
		}
	}
	return merged, conflicts
}
