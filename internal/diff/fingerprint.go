package diff

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// Fingerprint is the same for two changes to a value that replace the same lines under the same headings, whatever else
// the values hold. It quotes those lines, so that a caller can take a name's prefix out of them.
func Fingerprint(old, next any) string {
	oldText, newText := asTexts(old, next)
	was, now := slices.Collect(strings.Lines(oldText)), slices.Collect(strings.Lines(newText))
	text := outlineOf(was)
	var out []byte
	numbers := map[int]int{top: 0} // of the headings that are quoted already
	for _, edit := range editsOf(was, now) {
		removed, added := was[edit.from.Old:edit.to.Old], now[edit.from.New:edit.to.New]
		heading := text.headingAbove(edit.from.Old, depthOf(slices.Concat(removed, added)[0]))
		for ; heading != top && numbers[heading] == 0; heading = text.headings[heading] {
			numbers[heading] = len(numbers)
			out = fmt.Appendf(out, "%q%q", was[heading], text.names[heading])
		}
		out = fmt.Appendf(out, "%d%q%q", numbers[heading], removed, added)
	}
	return string(out)
}

// top is the heading of a line that stands under none.
const top = -1

// outline holds the depth and the heading of each line of a text.
type outline struct {
	depths, headings []int
	// names holds the lines, such as `job_name: web`, that tell a heading's block from others of its kind.
	names map[int][]string
}

var nameLine = lazyregexp.New(`(?i)^\s*["']?(\w+[_-])?name["']?[\s:=]`)

func outlineOf(lines []string) outline {
	o := outline{names: map[int][]string{}}
	for i, line := range lines {
		depth := depthOf(line)
		heading := o.headingAbove(i, depth)
		o.depths, o.headings = append(o.depths, depth), append(o.headings, heading)
		if heading != top && nameLine.MatchString(line) {
			o.names[heading] = append(o.names[heading], line)
		}
	}
	return o
}

// headingAbove returns the nearest line before an index that is less deep.
func (o outline) headingAbove(index, depth int) int {
	heading := index - 1
	for heading != top && o.depths[heading] >= depth {
		heading = o.headings[heading]
	}
	return heading
}

// Of lines that are indented alike, each rank heads those after it.
const (
	sectionRank = iota // of an INI file
	keyRank
	flagRank // in a list
	itemRank
	ranks
)

func depthOf(line string) int {
	content := strings.TrimSpace(line)
	depth := ranks * (len(line) - len(strings.TrimLeft(line, " \t")))
	item, isItem := strings.CutPrefix(content, "- ")
	switch {
	case content == "" || content[0] == '#':
		return math.MaxInt // heads nothing, wherever it stands
	case content[0] == '[' && !strings.HasPrefix(strings.TrimLeft(content, "["), " "): // with a space, it is a shell's test
		return depth + sectionRank
	case isItem && strings.HasPrefix(strings.TrimLeft(item, `"'`), "-"):
		return depth + flagRank
	case isItem:
		return depth + itemRank
	}
	return depth + keyRank
}
