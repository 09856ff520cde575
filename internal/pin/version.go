package pin

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

const (
	versionHolder = "{version}"
	fullParts     = 3
	identifiers   = `[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*`
)

var (
	versionText = lazyregexp.New(`^((?:[~^=] *)?)([vV]?)(\d+(?:\.\d+){0,2})(?:-(` + identifiers + `))?(?:\+(` + identifiers + `))?$`)
	decimal     = lazyregexp.New(`^\d+\.\d+$`)
	commitText  = lazyregexp.New(`^[0-9a-fA-F]{7,64}$`)

	// variant is where a version ends in 1.4.2-alpine or 1.4.2-rc.1.tgz, although semver would read on.
	variant = lazyregexp.New(`-(?:alpine|slim|distroless|debian|ubuntu|ubi|bookworm|bullseye|trixie|jammy|noble|busybox|scratch|` +
		`fips|rootless|nonroot|debug|linux|darwin|macos|windows|amd|arm|aarch|x86)(?:v?\d|\b)` +
		`|\.(?:tar|tgz|zip|gz|jar|deb|rpm|exe|ya?ml|json)\b`)
	prereleaseWord = lazyregexp.New(`(?i)^(?:\d|(?:alpha|beta|rc|pre|preview|dev|next|canary|nightly|snapshot)(?:\d|\b))`)
)

// spelling is a version as a pin writes it.
type spelling struct {
	operator string // ^, ~ or =, with any spaces after it
	v        string
	parts    int
	least    *semver.Version
	inBadge  bool // it writes each dash twice
}

// parseSpelling returns nil unless all of text is a version. plus is how the text writes a +.
func parseSpelling(text, plus string) *spelling {
	found := versionText.FindStringSubmatch(strings.Replace(text, plus, "+", 1))
	if found == nil {
		return nil
	}
	parts := strings.Split(found[3], ".")
	if len(parts) < fullParts && found[4]+found[5] != "" {
		return nil
	}
	// A long or padded number alone is a date, a build or a commit.
	if len(parts) == 1 && (len(parts[0]) > 5 || len(parts[0]) > 1 && parts[0][0] == '0') {
		return nil
	}
	var numbers [fullParts]uint64
	for i, part := range parts {
		var err error
		if numbers[i], err = strconv.ParseUint(part, 10, 64); err != nil {
			return nil
		}
	}
	return &spelling{operator: found[1], v: found[2], parts: len(parts), least: semver.New(numbers[0], numbers[1], numbers[2], found[4], found[5])}
}

// cut returns a version at this pin's precision.
func (s spelling) cut(version *semver.Version) *semver.Version {
	switch s.parts {
	case 1:
		return semver.New(version.Major(), 0, 0, "", "")
	case 2:
		return semver.New(version.Major(), version.Minor(), 0, "", "")
	}
	return version
}

// spell writes a version as this pin would.
func (s spelling) spell(version *semver.Version, plus string) string {
	text := version.String()
	if s.parts < fullParts {
		text = strings.Join(strings.Split(text, ".")[:s.parts], ".")
	}
	if s.inBadge {
		text = strings.ReplaceAll(text, "-", "--")
	}
	return s.operator + s.v + strings.Replace(text, "+", plus, 1)
}

func (s spelling) isExact() bool { return strings.HasPrefix(s.operator, "=") }

func (s spelling) isRange() bool { return s.operator != "" && !s.isExact() }

func (s spelling) floats() bool { return s.isRange() || s.parts < fullParts }

func (s spelling) admits(version *semver.Version) bool {
	return s.isRange() && satisfies(version, s.spell(s.least, "+"))
}

func satisfies(version *semver.Version, constraint string) bool {
	parsed, err := semver.NewConstraint(constraint)
	return err == nil && parsed.Check(version)
}

// plainlyVersion reports whether what follows the numbers, if anything, is recognisably a prerelease.
func (s spelling) plainlyVersion(goal *semver.Version) bool {
	label, count, _ := strings.Cut(s.least.Prerelease(), ".")
	_, uncounted := strconv.Atoi(count)
	goalLabel, _, _ := strings.Cut(goal.Prerelease(), ".")
	return label == "" || label == goalLabel || prereleaseWord.MatchString(label) ||
		uncounted == nil && !strings.ContainsAny(label, "0123456789")
}

// losesDigits reports whether text changes when it is read as a number, as 1.10 and 2.0 do.
func losesDigits(text string) bool { return decimal.MatchString(text) && strings.HasSuffix(text, "0") }

// tagPattern is what stands around a version in the producer's tags. A v is the version's own, and optional.
type tagPattern struct{ before, after string }

func newTagPattern(tag string) tagPattern {
	before, after, _ := strings.Cut(cmp.Or(tag, versionHolder), versionHolder)
	if rest, ok := strings.CutSuffix(before, "v"); ok && (rest == "" || !isWordByte(rest[len(rest)-1])) {
		before = rest
	}
	return tagPattern{before, after}
}

// kind is the sort of text that holds a version.
type kind struct {
	plus     string // how it writes the + before build metadata
	git      bool   // it is a git ref, so it must fit the tag pattern and exist
	ranges   bool
	variants bool
}

var (
	plainValue    = kind{plus: "+", ranges: true}
	freeText      = kind{plus: "+", ranges: true, variants: true}
	gitRef        = kind{plus: "+", git: true}
	gitRefInURL   = kind{plus: "%2B", git: true}
	argoRevision  = kind{plus: "+", git: true, ranges: true}
	artifactTag   = kind{plus: "_"}
	artifactRange = kind{plus: "_", ranges: true}
	imageTag      = kind{plus: "_", variants: true}
)

// reading is a pin's text, split around its version. Without a version, reason says what it is instead.
type reading struct {
	before, text, after string
	version             *spelling
	reason              Reason
}

func (k kind) read(whole string, tag tagPattern) reading {
	wrappers := []tagPattern{tag, {strings.ReplaceAll(tag.before, "/", "%2F"), tag.after}}
	if !k.git {
		wrappers = append(wrappers, tagPattern{})
	}
	for _, wrapper := range wrappers {
		text, hasBefore := strings.CutPrefix(whole, wrapper.before)
		text, hasAfter := strings.CutSuffix(text, wrapper.after)
		if !hasBefore || !hasAfter {
			continue
		}
		if k.variants {
			text = withoutVariant(text)
		}
		if version := parseSpelling(text, k.plus); version != nil && (k.ranges || version.operator == "") {
			return reading{before: wrapper.before, text: text, after: whole[len(wrapper.before)+len(text):], version: version}
		}
	}
	return reading{text: whole, reason: k.whyNoVersion(whole)}
}

func withoutVariant(text string) string {
	if at := variant.FindStringIndex(text); at != nil {
		return text[:at[0]]
	}
	return text
}

func (k kind) whyNoVersion(text string) Reason {
	_, notRange := semver.NewConstraint(text)
	switch {
	case text == "":
		return NoVersion
	case strings.Contains(text, "{{") || strings.Contains(text, "$"):
		return Expression
	case strings.Contains(text, "sha256:"):
		return BesideDigest
	case k.git && commitText.MatchString(text):
		return BareCommit
	case k.ranges && notRange == nil && strings.ContainsAny(text, "<>=*xX|~^, "):
		return OtherRange
	case k.git:
		return NotATag
	}
	return NotAVersion
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func isWordByte(b byte) bool {
	return isDigit(b) || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z'
}
