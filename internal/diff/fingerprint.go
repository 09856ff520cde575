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
	blocks := outlineOf(was)
	var out []byte
	// A heading is quoted once and then goes by a number, which keeps the fingerprint as short as the text.
	numberOf := map[int]int{top: 0}
	for _, edit := range editsOf(was, now) {
		removed, added := was[edit.from.Old:edit.to.Old], now[edit.from.New:edit.to.New]
		heading := blocks.headingAbove(edit.from.Old, depthOf(slices.Concat(removed, added)[0]))
		for ; heading != top && numberOf[heading] == 0; heading = blocks.headings[heading] {
			numberOf[heading] = len(numberOf)
			out = fmt.Appendf(out, "%q%q", was[heading], blocks.names[heading])
		}
		out = fmt.Appendf(out, "%d%q%q", numberOf[heading], removed, added)
		for line := edit.from.Old; line < edit.to.Old; line++ { // it may be a heading itself, such as an item's first
			out = fmt.Appendf(out, "%q", blocks.names[line])
		}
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

var (
	nameLine = lazyregexp.New(`^\s*["']?((\w+[_-])?(?i:name)|\w+Name)["']?[\s:=]`)
	section  = lazyregexp.New(`^\[+([^[ ]| [\w.-]+ \])`) // not a shell's test
	flag     = lazyregexp.New(`^["']?--?[A-Za-z]`)
)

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
	sectionRank = iota // of an INI file, or a flag in a script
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
	case section.MatchString(content), flag.MatchString(content):
		return depth + sectionRank
	case isItem && flag.MatchString(item):
		return depth + flagRank
	case isItem:
		return depth + itemRank
	}
	return depth + keyRank
}
