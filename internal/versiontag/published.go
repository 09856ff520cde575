package versiontag

import (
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
