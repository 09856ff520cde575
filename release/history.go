package release

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// This file finds, in the checkout's history, the signs that a release pull request was merged.

// readSinceLastTag returns the highest tag in the checkout's history, or nil, and the commits since.
func readSinceLastTag(ctx context.Context, repo repository, tags versiontag.List) (*versiontag.Tag, []*git.Commit, error) {
	last, err := tags.FindLast(ctx, repo.history, repo.history.Head, nil, versiontag.AnyVersion)
	if err != nil {
		return nil, nil, err
	}
	base := ""
	if last != nil {
		base = last.Commit
	}
	since, err := repo.history.Log(ctx, base, repo.history.Head)
	return last, since, err
}

// mergesRelease reports whether a tag's commit says that it merges one of the unit's release pull requests.
func mergesRelease(ctx context.Context, repo repository, unit unitState, tag versiontag.Tag) bool {
	commit := git.ReadCommit(ctx, repo.checkout, tag.Commit)
	if commit == nil || len(commit.Parents) == 0 {
		return false
	}
	brought, _ := repo.history.Log(ctx, commit.Parents[0], commit.SHA) // without them there is no sign
	return slices.ContainsFunc(brought, unit.isReleasedBy)
}

// isReleasedBy reports whether a commit has the marker or the title of one of the unit's release pull requests.
func (u unitState) isReleasedBy(commit *git.Commit) bool {
	return u.id.InCommit(commit.Message) != nil || strings.HasPrefix(commit.Message, titlePrefix(u.config))
}

// changelogOf returns the path of a unit's changelog from the top of the checkout, or "".
func (r repository) changelogOf(unit *schema.Config) string {
	if unit.Release.Changelog == "" {
		return ""
	}
	return r.checkout.FromTop(unit.Release.Changelog)
}

// generatedFor names, from the top of the checkout, the files that a release adds to or makes.
func (r repository) generatedFor(unit *schema.Config) []string {
	return releaseEdit{checkout: r.checkout, unit: unit}.generated()
}

func changesAny(commit *git.Commit, files []string) bool {
	return slices.ContainsFunc(commit.Files, func(file string) bool { return slices.Contains(files, file) })
}

// mayHaveMerged reports whether one of the unit's release pull requests can have been merged since its last tag. Every one
// raises the version in the files, or writes the changelog or the version file.
func mayHaveMerged(repo repository, unit unitState, last *versiontag.Tag, since []*git.Commit) (bool, error) {
	places, err := render.ReadPlaces(unit.config)
	if err != nil {
		return false, err
	}
	stated, isOpen := places.First().Version, unit.openPull() != nil
	if stated != nil && last != nil && stated.GreaterThan(last.Version) || last == nil && !isOpen {
		return true, nil
	}
	return slices.ContainsFunc(since, func(commit *git.Commit) bool {
		// A pull request is opened only once the last one has its tag, so beside an open one these files are people's work.
		return unit.isReleasedBy(commit) || !isOpen && changesAny(commit, repo.generatedFor(unit.config))
	}), nil
}

func ignoreNotFound(err error) error {
	if errors.Is(err, forge.ErrNotFound) {
		return nil
	}
	return err
}
