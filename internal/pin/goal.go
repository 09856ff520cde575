package pin

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// The versions that Set writes for goldens and plans.
const (
	StandIn       = "999.999.999"
	SecondStandIn = "888.888.888"
)

// Reason says why a pin stays. It reads on from "left alone: ".
type Reason string

// The reasons that depend on the goal.
const (
	Current        Reason = "it is already at this version"
	Newer          Reason = "it is newer, and goldpin never downgrades"
	Stable         Reason = "it is on a stable version, and this is a prerelease"
	Admitted       Reason = "its range already admits this version"
	HeldByLock     Reason = "its range admits this version, but a lock holds it back"
	StaleLock      Reason = "it admits this version, but its lock is out of step"
	NoShortRef     Reason = "the producer has no short tag for this version"
	NoCommit       Reason = "it pins a commit, and the release's commit was not given"
	VagueComment   Reason = "its comment is too short to tell whether the commit is older"
	NotAnOption    Reason = "the new version is not among the input's options"
	UnknownSuffix  Reason = "its suffix may name a variant, not a prerelease"
	WorkflowDenied Reason = "the token may not edit workflows"
	WouldBeNumber  Reason = "YAML would read the new version as another number"
)

// The reasons that hold for every goal.
const (
	Ignored           Reason = "its line is marked goldpin: ignore"
	Expression        Reason = "it is an expression or a template"
	NotAVersion       Reason = "it is not a version"
	NoVersion         Reason = "it names no version"
	OtherRange        Reason = "only ^ and ~ ranges move"
	NotATag           Reason = "it is a branch, or no release tag of the producer"
	BareCommit        Reason = "it pins a commit and names no version"
	BesideDigest      Reason = "a digest beside it decides what is pulled"
	Overridden        Reason = "another field beside it decides what is fetched"
	Renamed           Reason = "the tag belongs to the image that replaces this one"
	InComment         Reason = "it is in a comment"
	UnknownRepository Reason = "the chart's repository is not declared in these files"
	FluxRange         Reason = "Flux chooses the tag from this range"
	BesideChecksum    Reason = "a checksum beside it belongs to the old file"
	SharedPatch       Reason = "its patch also changes objects that are not the producer's"
	UnknownBase       Reason = "the release that it patches is not among these files"
	Uneditable        Reason = "it cannot be edited safely"
)

// Goal is the release that pins move to.
type Goal struct {
	Version *semver.Version
	// SHA is the release's commit. Without it, commit pins stay.
	SHA string
	// Tag is the producer's tag pattern with {name} filled in, such as app-{version}. Empty means v{version}.
	Tag string
	// HasTag tells whether the producer has a short tag; it is asked only about ShortTags.
	// When it is nil, short refs move with a warning.
	HasTag func(tag string) bool
	// KeepWorkflowImages leaves the images in GitHub's workflows alone, for a token that may not edit those.
	KeepWorkflowImages bool
	// Covers, if set, picks the files whose pins count. The others are still read for what those refer to.
	Covers func(file string) bool
	// RaisesRanges also moves a range that admits the version, to show what its consumer is about to get.
	RaisesRanges bool
	// Retracted, if set, tells the versions from which a pin also moves down.
	Retracted func(*semver.Version) bool
}

// ShortTags lists the tags that a short git ref could move to: v2, v2.1, 2 and 2.1 for 2.1.0.
func (g Goal) ShortTags() []string {
	var tags []string
	pattern := newTagPattern(g.Tag)
	for _, v := range []string{"v", ""} {
		for parts := 1; parts < fullParts; parts++ {
			tags = append(tags, pattern.before+spelling{v: v, parts: parts}.spell(g.Version, "+")+pattern.after)
		}
	}
	return tags
}

// verdict is what happens to one site: it takes text, or it stays for reason.
type verdict struct {
	text      string
	reason    Reason
	version   *semver.Version // the goal, in full
	commit    string
	quote     bool
	unchecked bool
}

func (g Goal) judge(s *site) verdict {
	if s.reason != "" {
		return verdict{reason: s.reason}
	}
	if reason := g.versionStays(s); reason != "" {
		return verdict{reason: reason, version: g.Version}
	}
	move := moveTo(s, g.Version)
	ref := strings.ReplaceAll(s.before, "%2F", "/") + move.text + s.after
	shortRef := s.kind.git && s.commit == nil && s.version.operator == "" && s.version.parts < fullParts
	switch {
	case s.commit != nil && g.SHA == "":
		return verdict{reason: NoCommit}
	case s.options != nil && !slices.Contains(s.options, ref):
		return verdict{reason: NotAnOption}
	case shortRef && g.HasTag != nil && !g.HasTag(ref):
		return verdict{reason: NoShortRef}
	case s.unquotable && losesDigits(move.text):
		return verdict{reason: WouldBeNumber}
	case s.workflowImage && g.KeepWorkflowImages:
		return verdict{reason: WorkflowDenied}
	}
	move.commit, move.unchecked = g.SHA, shortRef && g.HasTag == nil
	return move
}

func (g Goal) versionStays(s *site) Reason {
	old := s.version
	order := old.cut(g.Version).Compare(old.least)
	switch {
	case g.Version.Prerelease() != "" && old.least.Prerelease() == "":
		return Stable
	case old.admits(g.Version) && !g.RaisesRanges:
		return Admitted
	case order < 0 && (old.floats() || g.Retracted == nil || !g.Retracted(old.least)):
		return Newer
	case order == 0 && s.commit != nil && old.parts < fullParts:
		return VagueComment
	case order == 0:
		return Current
	case s.kind.variants && !old.plainlyVersion(g.Version):
		return UnknownSuffix
	}
	return ""
}

// overwrite is Set's verdict. Whether a site stays never depends on the version, or a release could change a golden.
func overwrite(s *site, version *semver.Version) verdict {
	switch {
	case s.reason != "":
		return verdict{reason: s.reason}
	case s.commit != nil:
		return verdict{reason: NoCommit}
	case s.options != nil:
		return verdict{reason: NotAnOption}
	}
	move := moveTo(s, version)
	// A plain 1.9 turns into a string at 1.10, so its stand-in is a string from the start.
	if standIn := version.String(); standIn == StandIn || standIn == SecondStandIn {
		move.quote = s.plain && decimal.MatchString(move.text)
	}
	if move.text == s.text {
		return verdict{reason: Current}
	}
	if s.unquotable && losesDigits(move.text) {
		return verdict{reason: WouldBeNumber}
	}
	return move
}

func moveTo(s *site, version *semver.Version) verdict {
	text := s.version.spell(version, s.kind.plus)
	return verdict{text: text, version: version, quote: s.plain && losesDigits(text)}
}
