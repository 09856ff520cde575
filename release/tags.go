package release

import (
	"context"
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/schema"
)

// versionTag is a tag that fits a unit's pattern.
type versionTag struct {
	name    string
	version *semver.Version
	commit  string // empty until it is needed
}

// tagList is a unit's version tags, highest first.
type tagList struct {
	tags    []versionTag
	resolve func(ctx context.Context, name string) (string, error)
}

func newTagList(unit *schema.Config, names []string, resolve func(context.Context, string) (string, error)) *tagList {
	list := &tagList{resolve: resolve}
	for _, name := range names {
		if version := unit.Release.VersionOf(name); version != nil {
			list.tags = append(list.tags, versionTag{name: name, version: version})
		}
	}
	list.sort()
	return list
}

func localTags(unit *schema.Config, local map[string]string) *tagList {
	return newTagList(unit, slices.Sorted(maps.Keys(local)), func(_ context.Context, name string) (string, error) { return local[name], nil })
}

// forgeTags asks the forge, which knows tags that the checkout lacks.
func forgeTags(ctx context.Context, f forge.Tags, repo forge.Repo, unit *schema.Config) (*tagList, error) {
	names, err := f.TagNames(ctx, repo, unit.Release.TagPrefix())
	return newTagList(unit, names, func(ctx context.Context, name string) (string, error) {
		tag, err := f.Tag(ctx, repo, name)
		return tag.Commit, err
	}), err
}

func (l *tagList) sort() {
	slices.SortStableFunc(l.tags, func(a, b versionTag) int { return b.version.Compare(a.version) })
}

func (l *tagList) add(tag versionTag) {
	l.tags = append(l.tags, tag)
	l.sort()
}

// first returns the highest tag that fits and whose commit passes, or nil.
func (l *tagList) first(ctx context.Context, fits func(*semver.Version) bool, passes func(versionTag) bool) (*versionTag, error) {
	for i := range l.tags {
		tag := &l.tags[i]
		if !fits(tag.version) {
			continue
		}
		if tag.commit == "" {
			var err error
			if tag.commit, err = l.resolve(ctx, tag.name); err != nil {
				return nil, err
			}
		}
		if found := *tag; passes(found) {
			return &found, nil
		}
	}
	return nil, nil
}

// of returns the tag of a version, or nil.
func (l *tagList) of(ctx context.Context, version *semver.Version) (*versionTag, error) {
	return l.first(ctx, version.Equal, func(versionTag) bool { return true })
}

// last returns the highest tag that fits and lies in the history of head. The tag of the version that the files state
// counts wherever it lies, as some releasers tag a commit that never reaches the branch.
func (l *tagList) last(ctx context.Context, repo *git.Repo, head string, stated *semver.Version, fits func(*semver.Version) bool) (*versionTag, error) {
	return l.first(ctx, fits, func(tag versionTag) bool {
		return repo.Contains(ctx, head, tag.commit) || stated != nil && stated.Equal(tag.version) && repo.MergeBase(ctx, head, tag.commit) != ""
	})
}

// above reports whether a stable version higher than this one is tagged, among those that fit.
func (l *tagList) above(version *semver.Version, fits func(*semver.Version) bool) bool {
	return slices.ContainsFunc(l.tags, func(tag versionTag) bool {
		return isStable(tag.version) && tag.version.GreaterThan(version) && fits(tag.version)
	})
}

func anyVersion(*semver.Version) bool { return true }

func isStable(version *semver.Version) bool { return version.Prerelease() == "" }
