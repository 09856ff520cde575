package pin

import (
	"bytes"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/schema"
)

const (
	// MaxScanBytes is the size of the largest file that is scanned for possible pins. A larger one is generated.
	MaxScanBytes = 1 << 20
	// maxPossible is how many possible pins one file may report.
	maxPossible = 50
	// maxJudged is how many older versions in one file are looked at, whoever they belong to.
	maxJudged = 2000
)

// Possible is an older version of the producer that stands near its name, and that no rule took. It is never edited.
type Possible struct {
	File    string
	Line    int
	Version string // without a v or an operator
	// Rule is an entry for pins:, in YAML, that finds it.
	Rule string
}

// Place is FILE:LINE.
func (p Possible) Place() string { return p.File + ":" + strconv.Itoa(p.Line) }

// Scanner finds possible pins in text of any format. It is safe for concurrent use.
type Scanner struct {
	subjects []subject
	patterns []string // of all the rules' files: what one rules out with ! is not reported
}

// NewScanner looks for the charts, images and repositories that the rules name.
func NewScanner(rules []schema.Pin) *Scanner {
	scanner := &Scanner{subjects: subjectsOf(rules)}
	for _, rule := range rules {
		scanner.patterns = append(scanner.patterns, rule.Files...)
	}
	return scanner
}

// Needs reports whether Scan may find anything in a file, so that the others need not be kept.
func (s *Scanner) Needs(name string, content []byte, goal Goal) bool {
	for range s.open(name, content, goal).candidates() {
		return true
	}
	return false
}

// Scan lists the possible pins in the files from which found was made. released is asked only about those.
func (s *Scanner) Scan(files Files, found Result, goal Goal, released func(*semver.Version) bool) (possible []Possible) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := s.open(name, files[name], goal)
		advice, advised := newAdviser(file), 0
		for one := range file.candidates() {
			if found.accountsFor(name, one) || !released(one.version) {
				continue
			}
			if rule := advice.ruleFor(one); rule != "" {
				possible = append(possible, Possible{name, one.line, one.version.String(), rule})
			}
			if advised++; advised == maxPossible {
				break
			}
		}
	}
	return possible
}

// accountsFor reports whether a rule took a version, or knows it to be another producer's.
func (r Result) accountsFor(file string, one candidate) bool {
	return r.dismissed[fileLine{file, one.line}] || slices.ContainsFunc(r.taken[fileLine{file, one.line}], one.overlaps)
}

func (a span) overlaps(b span) bool { return a.start < b.end && b.start < a.end }

// scan is one file, with the subjects that it may name.
type scan struct {
	*text
	subjects []subject
	goal     Goal
	tag      tagPattern
}

func (s *Scanner) open(name string, content []byte, goal Goal) *scan {
	file := &scan{goal: goal, tag: newTagPattern(goal.Tag)}
	if len(content) == 0 || len(content) > MaxScanBytes || goal.Version == nil {
		return file
	}
	var err error
	if file.text, err = newText(name, content); err != nil || isEmpty(dottedNumbers(file.data)) {
		return file
	}
	for _, one := range s.subjects {
		if file.mayName(one.longestWord) {
			file.subjects = append(file.subjects, one)
		}
	}
	if len(file.subjects) > 0 && (!s.Reads(name) || file.isRecord()) {
		file.subjects = nil
	}
	return file
}

// mayName is false of a file that has a word only as its namespace, which pins nothing.
func (s *scan) mayName(word string) bool {
	for at := range occurrences(s.lower(), word) {
		if !bytes.HasSuffix(s.lower()[:at], []byte("namespace: ")) {
			return true
		}
	}
	return strings.Contains(s.name, word)
}

// dottedNumbers yields where each number such as 1.4 starts.
func dottedNumbers(data []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for dot := range occurrences(data, ".") {
			start := dot
			for start > 0 && isDigit(data[start-1]) {
				start--
			}
			if start < dot && dot+1 < len(data) && isDigit(data[dot+1]) && (start == 0 || data[start-1] != '.') && !yield(start) {
				return
			}
		}
	}
}

func isEmpty(numbers iter.Seq[int]) bool {
	for range numbers {
		return false
	}
	return true
}

// candidate is an older version that belongs to a subject.
type candidate struct {
	span
	line    int
	version *semver.Version
	subject subject
}

func (s *scan) candidates() iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		if len(s.subjects) == 0 {
			return
		}
		var last candidate
		judged := 0
		for at := range dottedNumbers(s.data) {
			one, isOlder := s.olderVersionAt(at)
			if !isOlder || s.repeats(last, one) {
				continue
			}
			if judged++; judged > maxJudged {
				return
			}
			owner := slices.IndexFunc(s.subjects, func(subject subject) bool { return s.belongsTo(subject, one.span) })
			if owner < 0 || s.isProse(one) || s.isSilenced(one) {
				continue
			}
			one.subject = s.subjects[owner]
			if last = one; !yield(one) {
				return
			}
		}
	}
}

// maxVersionBytes bounds the work for each number in a file.
const maxVersionBytes = 100

var (
	versionAtStart = lazyregexp.New(`^(\d+\.\d+\.\d+)(?:[-+][0-9A-Za-z.+-]*[0-9A-Za-z])?`)
	bound          = lazyregexp.New(`(?:[<>!]=|(?:^|[\s"',])[<>]) ?$`)
)

// olderVersionAt reads a full version that would move to the goal, if its first digit is at an offset.
func (s *scan) olderVersionAt(digit int) (one candidate, isOlder bool) {
	rest := s.data[digit:min(digit+maxVersionBytes, len(s.data))]
	found := versionAtStart.FindSubmatch(rest)
	start := digit
	if start > 0 && s.lower()[start-1] == 'v' {
		start--
	}
	if found == nil || runsOn(rest[len(found[0]):]) || start > 0 && isWordByte(s.data[start-1]) || bound.Match(s.data[max(0, start-3):start]) {
		return one, false
	}
	if start > 0 && (s.data[start-1] == '^' || s.data[start-1] == '~') {
		start--
	}
	read := freeText.read(string(s.data[start:digit+len(found[0])]), tagPattern{})
	if read.version == nil || !read.version.plainlyVersion(s.goal.Version) { // the rest of a file's name, as in app-1.4.2-crds.yaml
		read = freeText.read(string(s.data[start:digit+len(found[1])]), tagPattern{})
	}
	// 0.0.0 is what a build is called that has no version.
	if read.version == nil || string(found[1]) == "0.0.0" || s.goal.versionStays(&site{reading: read}) != "" {
		return one, false
	}
	return candidate{span: span{start, start + len(read.text)}, line: s.line(start), version: read.version.least}, true
}

// repeats is true of a version that stands again in the same word, as in a URL's folder and file name.
func (s *scan) repeats(first, again candidate) bool {
	return first.line == again.line && first.version.Equal(again.version) && again.start-first.end < maxContextBytes &&
		!bytes.ContainsAny(s.data[first.end:again.start], wordEnds)
}
