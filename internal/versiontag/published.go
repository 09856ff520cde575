package versiontag

import (
	"context"
	"errors"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/schema"
)

// Published returns the tags of the releases that consumers may get. One with a stable version that is marked as a
// prerelease has not been promoted yet.
func Published(releases []forge.Release, units ...*schema.Config) []string {
	var tags []string
	for _, release := range releases {
		heldBack := release.Prerelease && slices.ContainsFunc(units, func(unit *schema.Config) bool {
			version := unit.Release.VersionOf(release.Tag)
			return version != nil && IsStable(version)
		})
		if !heldBack {
			tags = append(tags, release.Tag)
		}
	}
	return tags
}

// mostLookups bounds the requests for a unit that has many tags without a release.
const mostLookups = 20

// ReadPublished is Published for all of a repository's releases. Where there are too many to list, a unit's tags stand for
// the older ones, up to the highest that is known to be published.
func ReadPublished(ctx context.Context, list *forge.ReleaseList, readTags func() ([]string, error), units ...*schema.Config) ([]string, error) {
	releases, err := list.Published(ctx)
	tags := Published(releases, units...)
	if err != nil || list.Complete() {
		return tags, err
	}
	names, err := readTags()
	if err != nil {
		return nil, err
	}
	listed := map[string]bool{}
	for _, release := range releases {
		listed[release.Tag] = true
	}
	for _, unit := range units {
		candidates := slices.DeleteFunc(Named(unit, names, nil).Names(), func(name string) bool { return len(Offered(unit, []string{name})) == 0 })
		highest, err := findHighestPublished(candidates, func(name string) (bool, error) {
			if listed[name] {
				return slices.Contains(tags, name), nil
			}
			release, err := list.FindPublished(ctx, name)
			if errors.Is(err, forge.ErrNotFound) {
				return false, nil
			}
			return len(Published([]forge.Release{release}, unit)) > 0, err
		})
		if err != nil {
			return nil, err
		}
		tags = append(tags, slices.DeleteFunc(candidates[highest:], func(name string) bool { return listed[name] })...)
	}
	return tags, nil
}

// findHighestPublished returns the index of the first name that is published, or the number of names.
func findHighestPublished(names []string, isPublished func(string) (bool, error)) (int, error) {
	for i, name := range names[:min(len(names), mostLookups)] {
		if published, err := isPublished(name); err != nil || published {
			return i, err
		}
	}
	return len(names), nil
}

// Versions picks a unit's versions from the tags of its releases, lowest first. Prereleases count only if the unit makes them.
func Versions(unit *schema.Config, tags []string) []*semver.Version {
	var versions []*semver.Version
	for _, tag := range tags {
		if version := unit.Release.VersionOf(tag); version != nil && (IsStable(version) || unit.Release.Prerelease != "") {
			versions = append(versions, version)
		}
	}
	slices.SortFunc(versions, (*semver.Version).Compare)
	return versions
}

// Offered is Versions without the retracted ones.
func Offered(unit *schema.Config, tags []string) []*semver.Version {
	return slices.DeleteFunc(Versions(unit, tags), RetractionsOf(unit).Has)
}
