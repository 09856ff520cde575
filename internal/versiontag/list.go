// Package versiontag reads a unit's versions from the tags of its repository.
package versiontag

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/schema"
)

// Tag is a tag that fits a unit's pattern.
type Tag struct {
	Name    string
	Version *semver.Version
	Commit  string
}

// List is a unit's version tags. Its Find methods may ask the forge for a tag's commit, and ask once for each.
type List struct {
	tags []entry // highest first
}

type entry struct {
	name    string
	version *semver.Version
	commit  func() (string, error)
}

func newList(unit *schema.Config, names iter.Seq[string], commitOf func(name string) (string, error)) List {
	var tags []entry
	for name := range names {
		if version := unit.Release.VersionOf(name); version != nil {
			tags = append(tags, entry{name, version, sync.OnceValues(func() (string, error) { return commitOf(name) })})
		}
	}
	return sorted(tags)
}

func sorted(tags []entry) List {
	slices.SortStableFunc(tags, func(a, b entry) int { return cmp.Or(b.version.Compare(a.version), cmp.Compare(a.name, b.name)) })
	return List{tags}
}

// Local picks a unit's tags from those of a checkout, which are given with their commits.
func Local(unit *schema.Config, commits map[string]string) List {
	return newList(unit, maps.Keys(commits), func(name string) (string, error) { return commits[name], nil })
}

// Named picks a unit's tags from names. commitOf is asked only when a tag's commit is needed.
func Named(unit *schema.Config, names []string, commitOf func(name string) (string, error)) List {
	return newList(unit, slices.Values(names), commitOf)
}

// With returns the list with one more tag.
func (l List) With(tag Tag) List {
	return sorted(append(slices.Clone(l.tags), entry{tag.Name, tag.Version, func() (string, error) { return tag.Commit, nil }}))
}

// Names returns the tags' names, highest version first.
func (l List) Names() []string {
	names := make([]string, len(l.tags))
	for i, tag := range l.tags {
		names[i] = tag.name
	}
	return names
}

// HasStableAbove reports whether a stable version higher than this one is tagged, among those that fit.
func (l List) HasStableAbove(version *semver.Version, fits func(*semver.Version) bool) bool {
	return slices.ContainsFunc(l.tags, func(tag entry) bool {
		return IsStable(tag.version) && tag.version.GreaterThan(version) && fits(tag.version)
	})
}

// Find returns the tag of a version, or nil.
func (l List) Find(version *semver.Version) (*Tag, error) {
	return l.findHighest(version.Equal, func(Tag) bool { return true })
}

// FindLast returns the highest tag that fits and lies in the history of head, or nil. The tag of the version that the
// files state counts wherever it lies, as some releasers tag a commit that never reaches the branch.
func (l List) FindLast(ctx context.Context, history *git.History, head string, stated *semver.Version, fits func(*semver.Version) bool) (*Tag, error) {
	return l.findHighest(fits, func(tag Tag) bool {
		return history.Contains(ctx, head, tag.Commit) || stated != nil && stated.Equal(tag.Version) && history.Related(ctx, head, tag.Commit)
	})
}

// FindBefore returns the highest tag in a commit's history, without those at the commit itself; or nil.
func (l List) FindBefore(ctx context.Context, history *git.History, commit string) (*Tag, error) {
	return l.findHighest(AnyVersion, func(tag Tag) bool { return tag.Commit != commit && history.Contains(ctx, commit, tag.Commit) })
}

func (l List) findHighest(fits func(*semver.Version) bool, passes func(Tag) bool) (*Tag, error) {
	for _, candidate := range l.tags {
		if !fits(candidate.version) {
			continue
		}
		commit, err := candidate.commit()
		if err != nil {
			return nil, err
		}
		if tag := (Tag{candidate.name, candidate.version, commit}); passes(tag) {
			return &tag, nil
		}
	}
	return nil, nil
}

// AnyVersion is the filter that every version fits.
func AnyVersion(*semver.Version) bool { return true }

// IsStable reports whether a version is no prerelease.
func IsStable(version *semver.Version) bool { return version.Prerelease() == "" }
