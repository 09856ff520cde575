package release

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/plan"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/sources"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// mergedRelease is a release pull request that was merged.
type mergedRelease struct {
	// version is the one in its files, and proposed the one in its title if that differs.
	version, proposed *semver.Version
	commit, body      string
	// pull is nil if the release is known only from the history.
	pull *forge.Pull
}

// findMerged returns the unit's last merged release, or nil.
func findMerged(ctx context.Context, repo repository, unit unitState) (*mergedRelease, error) {
	if repo.offline {
		return findMergedInHistory(ctx, repo, unit)
	}
	if tag := unit.released; tag != nil {
		return &mergedRelease{version: tag.Version, commit: tag.Commit}, nil
	}
	pull := unit.lastMergedPull(repo.branch)
	if pull == nil {
		return nil, nil
	}
	merged := &mergedRelease{version: unit.id.InPull(*pull), commit: pull.MergeCommit, body: proposal.Unmarked(taggedLine.ReplaceAllString(pull.Body, "")), pull: pull}
	if tag, err := unit.tags.Find(merged.version); err != nil || tag != nil && tag.Commit == merged.commit {
		return merged, err
	}
	// The tag must name what the files say, which a person's commit or a run cut short can make differ from the title.
	written, err := repo.readVersionAt(ctx, unit.config, merged.commit)
	if err != nil || written == nil || written.Equal(merged.version) {
		return merged, err
	}
	merged.version, merged.proposed = written, merged.version
	// Files that were put back to a version released before make no release, and the next one is proposed afresh.
	if before, err := unit.tags.FindBefore(ctx, repo.history, merged.commit); err != nil || before != nil && !written.GreaterThan(before.Version) {
		return nil, err
	}
	return merged, nil
}

// findMergedInHistory finds, with no forge, a release commit that has no tag yet.
func findMergedInHistory(ctx context.Context, repo repository, unit unitState) (*mergedRelease, error) {
	last, err := unit.tags.FindLast(ctx, repo.history, repo.history.Head, nil, versiontag.AnyVersion)
	if err != nil {
		return nil, err
	}
	if last == nil {
		last = &versiontag.Tag{}
	}
	inFolder := func(file string) bool { return sources.Within(repo.checkout.Prefix, file) }
	commits, err := repo.history.Log(ctx, last.Commit, repo.history.Head)
	for _, commit := range commits {
		component, version := plan.ReleasedBy(commit)
		if version != nil && component == unit.config.Name && slices.ContainsFunc(commit.Files, inFolder) && (last.Version == nil || version.GreaterThan(last.Version)) {
			return &mergedRelease{version: version, commit: commit.SHA}, nil
		}
	}
	return nil, err
}

// readNotes prefers the changelog as it was merged, since people edit it on the pull request.
func readNotes(ctx context.Context, repo repository, unit unitState, merged mergedRelease) (string, error) {
	if name := unit.config.Release.Changelog; name != "" {
		changelog, err := repo.forge.File(ctx, repo.name, merged.commit, repo.checkout.FromTop(name))
		if err != nil && !errors.Is(err, forge.ErrNotFound) {
			return "", err
		}
		for _, version := range []*semver.Version{merged.version, cmp.Or(merged.proposed, merged.version)} {
			if entry, found := notes.Entry(changelog, version.String()); found {
				return entry, nil
			}
		}
	}
	_, entry, _ := strings.Cut(strings.ReplaceAll(merged.body, "\r\n", "\n"), notesDivider)
	return strings.TrimSpace(overrideMarker.ReplaceAllString(entry, "")), nil
}

// findLateCommits returns the commits that a release holds and its notes do not list, as its pull request was merged while out of date.
func findLateCommits(ctx context.Context, root *schema.Config, repo repository, unit unitState, merged mergedRelease, entry string) ([]conventional.Commit, error) {
	parents := repo.checkout.Parents(ctx, merged.commit)
	if len(parents) == 0 || proposal.WasCut(merged.body) {
		return nil, nil
	}
	before, err := unit.tags.FindBefore(ctx, repo.history, merged.commit)
	if err != nil || before == nil {
		return nil, err
	}
	if spent := unit.taggedPullBefore(repo.branch, merged.pull); spent != nil && repo.history.Contains(ctx, parents[0], spent.MergeCommit) &&
		repo.history.Contains(ctx, spent.MergeCommit, before.Commit) {
		before = &versiontag.Tag{Version: unit.id.InPull(*spent), Commit: spent.MergeCommit} // the notes start there, even if its tag was deleted
	}
	base := parents[0]
	earlier, err := repo.history.Log(ctx, before.Commit, base)
	if err != nil {
		return nil, err
	}
	// A rebase puts all the pull request's commits on the base, and the first of them is ours.
	for _, commit := range earlier {
		if proposed := unit.id.InCommit(commit.Message); len(parents) == 1 && proposed != nil && proposed.GreaterThan(before.Version) {
			base = commit.SHA
		}
	}
	files, err := plan.ReadFiles(ctx, repo.checkout, root, unit.config)
	if err != nil {
		return nil, err
	}
	listed := merged.body + entry
	return files.ReadCommitsBeyond(ctx, repo.history, before.Commit, base, func(commit conventional.Commit) bool { return strings.Contains(listed, "("+commit.Short()+")") })
}
