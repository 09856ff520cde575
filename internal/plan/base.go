package plan

import (
	"context"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/baseline"
	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/versiontag"
)

// Revision is a commit, with its name and its version where those are known. The zero value is none.
type Revision = versiontag.Tag

// start is what a plan counts from.
type start struct {
	// base is what the working tree is compared with, and last is the last release. They differ only for a stable version
	// that follows prereleases: its consumers skipped those, so its base is the last stable one.
	base, last Revision
	// commits are those since base. newCommits tells whether any since last asks for a release.
	commits    []conventional.Commit
	newCommits bool
	override   Override
	warnings   diag.List
}

func findStart(ctx context.Context, request UnitRequest, files Files) (s start, err error) {
	if s.last = request.Base; request.Base.Commit == "" {
		if s.last, err = findLastTag(ctx, request, request.History.Head, files.Places.First().Version, versiontag.AnyVersion); err != nil {
			return s, err
		}
	}
	s.base = s.last
	if s.commits, err = files.ReadCommits(ctx, request.History, s.last.Commit, request.History.Head); err != nil {
		return s, err
	}
	s.newCommits = slices.ContainsFunc(s.commits, func(commit conventional.Commit) bool { return commit.Bump() != impact.NoBump })
	s.override, s.warnings = chooseOverride(request, s.commits, s.last.Version)
	nextIsStable := request.Unit.Release.Prerelease == ""
	if s.override.Version != nil {
		nextIsStable = versiontag.IsStable(s.override.Version)
	}
	if s.last.Version == nil || versiontag.IsStable(s.last.Version) || !nextIsStable {
		return s, nil
	}
	stable, err := findLastTag(ctx, request, request.History.Head, nil, versiontag.IsStable)
	if err != nil || stable.Commit == "" {
		return s, err
	}
	s.base = stable
	s.commits, err = files.ReadCommits(ctx, request.History, stable.Commit, request.History.Head)
	return s, err
}

func findLastTag(ctx context.Context, request UnitRequest, head string, stated *semver.Version, fits func(*semver.Version) bool) (Revision, error) {
	tags, err := request.ReadTags()
	if err != nil {
		return Revision{}, err
	}
	last, err := tags.FindLast(ctx, request.History, head, stated, fits)
	if last == nil {
		return Revision{}, err
	}
	return *last, nil
}

// findVersionOfBase is that of the tag that the base was named by, or the one its files state, or that of the last tag before it.
func findVersionOfBase(ctx context.Context, request UnitRequest, base *baseline.Snapshot) (*semver.Version, error) {
	if version := request.Unit.Release.VersionOf(strings.TrimPrefix(request.Base.Name, "refs/tags/")); version != nil {
		return version, nil
	}
	if base.Unit != nil {
		if places, err := render.ReadPlaces(base.Unit); err == nil && places.First().Version != nil {
			return places.First().Version, nil
		}
	}
	last, err := findLastTag(ctx, request, request.Base.Commit, nil, versiontag.AnyVersion)
	return last.Version, err
}
