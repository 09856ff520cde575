package release

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/notes"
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

// checkStillOpen fails if the checkout holds the merge of the pull request that the forge lists as open, as it can for a moment.
// Nothing but the forge says for sure at which commit the merge ended, so the tag has to wait.
func checkStillOpen(ctx context.Context, repo repository, unit unitState) error {
	pull := unit.openPull()
	if pull == nil || pull.Base != repo.branch || !repo.upToDate {
		return nil
	}
	_, since, err := readSinceLastTag(ctx, repo, unit.tags)
	if err != nil {
		return err
	}
	places, err := render.ReadPlaces(unit.config)
	if err != nil {
		return err
	}
	written := repo.generatedFor(unit.config)
	for name := range places.Files {
		written = append(written, repo.checkout.FromTop(name))
	}
	// The subjects that GitHub and Gitea give a merge or a squash.
	namesPull := regexp.MustCompile(fmt.Sprintf(`^(.*\(#%d\)( from \S+ into \S+)?|Merge pull request #%[1]d from .*)(\n|$)`, pull.Number))
	for _, commit := range since {
		merges := changesAny(commit, written) && namesPull.MatchString(commit.Message)
		if !merges {
			if merges, err = copiesPull(ctx, repo, unit, *pull, commit); err != nil {
				return err
			}
		}
		if merges {
			return &forge.Error{
				Problem: fmt.Sprintf("cannot tag %s yet: %s has the merge of #%d, in commit %.7s, but the forge still lists that pull request as open",
					unit.config.Release.TagFor(unit.id.InPull(*pull).String()), repo.branch, pull.Number, commit.SHA),
				Remedy: "run again in a minute. If its changes were copied and it was never merged, close it and make the tag yourself",
			}
		}
	}
	return nil
}

// copiesPull reports whether a commit has the pull request's marker or its changelog entry,
// as a squash or a rebase leaves them.
func copiesPull(ctx context.Context, repo repository, unit unitState, pull forge.Pull, commit *git.Commit) (bool, error) {
	version, changelog := unit.id.InPull(pull), repo.changelogOf(unit.config)
	marked := unit.id.InCommit(commit.Message)
	copied := marked != nil && marked.Equal(version)
	if !copied && slices.Contains(commit.Files, changelog) {
		var entries []string
		for _, at := range []string{commit.SHA, pull.Head} {
			content, err := repo.forge.File(ctx, repo.name, at, changelog)
			entry, found := notes.Entry(content, version.String())
			if err != nil || !found {
				return false, ignoreNotFound(err)
			}
			entries = append(entries, strings.TrimSpace(entry))
		}
		copied = entries[0] == entries[1]
	}
	if !copied {
		return false, nil
	}
	// An earlier pull request can have been for the same version, if a person took the version out of it.
	if last := unit.lastMergedPull(repo.branch); last != nil && repo.history.Contains(ctx, last.MergeCommit, commit.SHA) {
		return false, nil
	}
	return true, nil
}

func ignoreNotFound(err error) error {
	if errors.Is(err, forge.ErrNotFound) {
		return nil
	}
	return err
}
