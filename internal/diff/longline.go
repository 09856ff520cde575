package diff

import (
	"fmt"
	"hash/crc32"
	"strings"
	"unicode/utf8"
)

const (
	// ellipsis stands where a line goes on.
	ellipsis = "…"
	// separators end a word in minified JSON, in code and in prose.
	separators = " ,;&|{}"
	// around is the bytes that are shown on either side of a changed part.
	around = 40
)

// changedParts shows each part in which two long lines differ, first as it was and then as it is.
func changedParts(old, next string) (lines []Line) {
	was, now := words(old), words(next)
	oldAt, newAt := offsets(was), offsets(now)
	var parts []gap // in bytes
	for _, edit := range editsOf(was, now) {
		part := trimmed(old, next, gap{Pair{oldAt[edit.from.Old], newAt[edit.from.New]}, Pair{oldAt[edit.to.Old], newAt[edit.to.New]}})
		if last := len(parts) - 1; last >= 0 && part.from.Old-parts[last].to.Old < 2*around {
			if joined := (gap{parts[last].from, part.to}); max(joined.size().Old, joined.size().New) <= 3*around {
				parts[last] = joined
				continue
			}
		}
		parts = append(parts, part)
	}
	for i, part := range parts {
		// What is around a part stops at the next, so that both sides show the same.
		start, end := 0, len(old)
		if i > 0 {
			start = parts[i-1].to.Old
		}
		if i+1 < len(parts) {
			end = parts[i+1].from.Old
		}
		before := part.from.Old - runeStart(old, max(start, part.from.Old-around))
		after := runeStart(old, min(end, part.to.Old+around)) - part.to.Old
		lines = append(lines, wrapped(Removed, excerpt(old, part.from.Old-before, part.to.Old+after))...)
		lines = append(lines, wrapped(Added, excerpt(next, part.from.New-before, part.to.New+after))...)
	}
	return lines
}

// words cuts a line after each separator. A long run without one is cut where its content says, so that
// two lines are cut alike again soon after they differ.
func words(line string) (all []string) {
	const shortestRun, window, oneIn = 32, 4, 16
	start := 0
	for i := 1; i < len(line); i++ {
		if strings.IndexByte(separators, line[i-1]) >= 0 ||
			i-start >= shortestRun && utf8.RuneStart(line[i]) && crc32.ChecksumIEEE([]byte(line[i-window:i]))%oneIn == 0 {
			all, start = append(all, line[start:i]), i
		}
	}
	return append(all, line[start:])
}

// offsets returns where each word starts, and where the last ends.
func offsets(words []string) []int {
	at := make([]int, len(words)+1)
	for i, word := range words {
		at[i+1] = at[i] + len(word)
	}
	return at
}

// trimmed takes off a part the characters that both sides start and end with.
func trimmed(old, next string, part gap) gap {
	was, now := old[part.from.Old:part.to.Old], next[part.from.New:part.to.New]
	head := 0
	for head < min(len(was), len(now)) && was[head] == now[head] {
		head++
	}
	head = min(runeStart(was, head), runeStart(now, head))
	tail := 0
	for tail < min(len(was), len(now))-head && was[len(was)-1-tail] == now[len(now)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(was[len(was)-tail]) {
		tail--
	}
	return gap{Pair{part.from.Old + head, part.from.New + head}, Pair{part.to.Old - tail, part.to.New - tail}}
}

func excerpt(line string, start, end int) string {
	text := line[start:end]
	if start > 0 {
		text = ellipsis + text
	}
	if end < len(line) {
		text += ellipsis
	}
	return text
}

// wrapped spreads a very long line over several, ending each after a word if it can.
func wrapped(sign Sign, line string) (lines []Line) {
	if line = withoutEncodedData(line); len(line) <= 2*widest {
		return []Line{{sign, line}}
	}
	lead := ""
	for len(line) > widest {
		end := strings.LastIndexAny(line[:widest], separators) + 1
		if end < widest/2 {
			end = runeStart(line, widest)
		}
		lines = append(lines, Line{sign, lead + line[:end] + ellipsis})
		line, lead = line[end:], ellipsis
	}
	return append(lines, Line{sign, lead + line})
}

// withoutEncodedData counts the middle of each long run of base64 or hex, which nobody can read.
func withoutEncodedData(line string) string {
	const shortestRun, kept = 2 * widest, around + 16
	if len(line) < shortestRun {
		return line
	}
	var out strings.Builder
	for line != "" {
		run := strings.IndexFunc(line, func(r rune) bool { return !isBase64(r) })
		if run < 0 {
			run = len(line)
		}
		if run >= shortestRun {
			fmt.Fprintf(&out, "%s%s(%d more)%[2]s%[4]s", line[:kept], ellipsis, run-2*kept, line[run-kept:run])
		} else {
			run = min(run+1, len(line))
			out.WriteString(line[:run])
		}
		line = line[run:]
	}
	return out.String()
}

func isBase64(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '+' || r == '/' || r == '='
}

// runeStart moves an offset back to the start of its character.
func runeStart(text string, offset int) int {
	for back := 1; back < utf8.UTFMax && offset > 0 && offset < len(text) && !utf8.RuneStart(text[offset]); back++ {
		offset--
	}
	return offset
}
