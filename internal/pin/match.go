package pin

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// versionInText ends in a letter or digit, so that 1.2.3-rc.1-$ARCH keeps its last dash.
const versionInText = `([~^]?[vV]?\d+(?:\.\d+)*(?:[-+][0-9A-Za-z.+-]*[0-9A-Za-z])?)`

func compileMatch(text string) (*regexp.Regexp, error) {
	literals := strings.Split(text, versionHolder)
	if len(literals) == 1 {
		return nil, errors.New("match does not hold " + versionHolder)
	}
	for i, literal := range literals {
		literals[i] = strings.ReplaceAll(regexp.QuoteMeta(literal), "\n", `(?:\r\n?|\n)`)
	}
	return regexp.Compile(strings.Join(literals, versionInText))
}

// matches finds the match rule's pins.
func (s *search) matches() {
	if bytes.IndexByte(s.data, 0) >= 0 {
		return // not a text file
	}
	for _, found := range s.rule.match.FindAllSubmatchIndex(s.data, -1) {
		if s.startsInWord(found[0]) {
			continue
		}
		for i := 2; i < len(found); i += 2 {
			if at := (span{found[i], found[i+1]}); at.end < found[1] || !runsOn(s.data[at.end:]) {
				s.addMatch(at, found[0])
			}
		}
	}
}

// startsInWord reports whether a match at offset is the tail of a longer name, as VERSION is of MIN_VERSION.
func (s *search) startsInWord(offset int) bool {
	if offset == 0 || !isWordByte(s.data[offset]) {
		return false
	}
	before := s.data[offset-1]
	joined := offset > 1 && isWordByte(s.data[offset-2])
	if strings.HasPrefix(strings.TrimPrefix(s.rule.Match, "v"), versionHolder) {
		return isWordByte(before) || before == '.' && joined
	}
	return isWordByte(before) || before == '_' || before == '-' && joined
}

// runsOn reports whether the text after a number makes it something else, such as 1.2.x or 3rd.
func runsOn(rest []byte) bool {
	rest = rest[:min(len(rest), len(".yaml."))]
	if at := variant.FindIndex(rest); at != nil && at[0] == 0 {
		return false
	}
	rest = bytes.TrimPrefix(rest, []byte("."))
	return len(rest) > 0 && (isWordByte(rest[0]) || rest[0] == '*')
}

func (s *search) addMatch(at span, matchStart int) {
	found := &site{rule: s.rule.index, kind: freeText, reading: freeText.read(string(s.data[at.start:at.end]), tagPattern{})}
	// With no text around it, a bare number is too little to go on.
	if s.rule.Match == versionHolder && (found.version == nil || found.version.parts == 1 && found.version.v == "") {
		return
	}
	found.span = span{at.start, at.start + len(found.text)}
	start, end := s.lineAround(at.start)
	before, after := s.data[start:at.start], s.data[min(at.end, end):end]
	if found.version != nil && endsInBadge(before) {
		found.version = found.version.asBadge()
	}
	found.unquotable = isYAML(s.name) && found.after == "" && endsInKey(before) && endOfScalar.Match(after[:min(len(after), 2)])
	switch {
	case s.isMarked(s.text, s.line(at.start)):
		found.reason = Ignored
	case hasPrefix(after, "@sha256:"):
		found.hold(BesideDigest)
	case inExpression(handWritten(before)):
		found.hold(Expression)
	case inComment(handWritten(s.data[start:max(start, matchStart)]), commentMarker(s.name)):
		found.hold(InComment)
	}
	s.sites = append(s.sites, found)
}

var endOfScalar = lazyregexp.New(`^(?:$|[,}\]]|\s(?:$|[\s#,}\]]))`)

func endsInKey(before []byte) bool {
	key := bytes.TrimRight(before, " \t")
	return len(key) < len(before) && bytes.HasSuffix(key, []byte(":"))
}

// handWritten drops a line that is too long to have been written by hand, so that a minified file costs linear time.
func handWritten(line []byte) []byte {
	if len(line) > 1000 {
		return nil
	}
	return line
}

func inExpression(before []byte) bool {
	return bytes.LastIndex(before, []byte("${{")) > bytes.LastIndex(before, []byte("}}"))
}

// commentMarker returns what starts a line comment in a file, or "" if its language is not known.
func commentMarker(name string) string {
	language := strings.ToLower(path.Base(name))
	if extension := path.Ext(language); extension != "" && !strings.HasPrefix(language, "dockerfile") {
		language = extension
	} else {
		language = strings.TrimSuffix(language, extension)
	}
	switch {
	case slices.Contains(strings.Fields(".yaml .yml .toml .sh .bash .py .rb .tf .tfvars .hcl .mk .env .properties .tool-versions "+
		"makefile dockerfile containerfile justfile"), language):
		return "#"
	case slices.Contains(strings.Fields(".go .mod .cue .js .mjs .cjs .ts .jsonnet .libsonnet .rs .java .kt .kts .gradle .cs .c .h"), language):
		return "//"
	}
	return ""
}

// inComment reports whether the start of a line opens a comment outside quotes.
func inComment(before []byte, marker string) bool {
	if marker == "" {
		return false
	}
	var quote byte
	for i, b := range before {
		switch {
		case quote != 0:
			if b == quote {
				quote = 0
			}
		case b == '"' || b == '\'' || b == '`':
			quote = b
		case hasPrefix(before[i:], marker) && (i == 0 || before[i-1] == ' ' || before[i-1] == '\t'):
			return true
		}
	}
	return false
}
