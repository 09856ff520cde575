package plan

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/schema"
)

// releaseSubject matches the commit of a release PR, whoever opened it and however it was merged.
// Only remarks in brackets, such as (#12) and [skip ci], may follow the version.
var releaseSubject = lazyregexp.New(`^chore(?:\([^)]*\))?: release (?:(\S+) )?v?(\d+\.\d+\.\d+\S*)(?: +(?:\([^)]*\)|\[[^\]]*\]))*$`)

// ReleasedBy returns what the commit of a release pull request releases. For any other commit the version is nil,
// also for one that has the same subject and asks for a release.
func ReleasedBy(entry *git.Commit) (component string, version *semver.Version) {
	if !strings.Contains(entry.Message, ": release ") { // much quicker than parsing
		return "", nil
	}
	commit := parse(entry)
	found := releaseSubject.FindStringSubmatch(commit.Subject)
	// A squashed release pull request may list people's commits, footers and all.
	isBreaking := commit.Breaking && !strings.Contains(entry.Message, "Goldpin-Proposal: ")
	if found == nil || isBreaking || commit.ReleaseAs != "" || commit.Scope == "deps" && found[1] != "deps" {
		return "", nil
	}
	version, _ = semver.StrictNewVersion(found[2]) // nil if it is none
	return found[1], version
}

// onlyReleases reports whether a commit releases something of this repository. Other releasers name the package, and write its changelog.
func (f Files) onlyReleases(entry *git.Commit) bool {
	name, version := ReleasedBy(entry)
	return version != nil && (name == "" ||
		slices.ContainsFunc(f.units, func(unit *schema.Config) bool { return name == unit.Name || name == unit.Chart }) ||
		slices.Contains(entry.Files, f.checkout.FromTop(f.unit.Release.Changelog)))
}
