package release

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/render"
)

// mergedRelease is a release pull request that was merged.
type mergedRelease struct {
	// version is the one in its files, and proposed the one in its title if that differs.
	version, proposed *semver.Version
	commit, body      string
}

func (u *unitPass) lastMergedPull() *forge.Pull {
	for _, pull := range u.pulls {
		if pull.State == forge.Merged && pull.Base == u.Branch && u.id.InPull(pull) != nil {
			return &pull
		}
	}
	return nil
}

func (u *unitPass) lastMerged(ctx context.Context) (*mergedRelease, error) {
	if u.Offline {
		return u.mergedInHistory(ctx)
	}
	pull := u.lastMergedPull()
	if pull == nil {
		return nil, nil
	}
	merged := &mergedRelease{version: u.id.InPull(*pull), commit: pull.MergeCommit, body: proposal.Unmarked(pull.Body)}
	if tag, err := u.tags.of(ctx, merged.version); err != nil || tag != nil && tag.commit == merged.commit {
		return merged, err
	}
	// The tag must name what the files say, which a person's commit or a run cut short can make differ from the title.
	written, err := u.statedAt(ctx, merged.commit)
	if err != nil || written == nil || written.Equal(merged.version) {
		return merged, err
	}
	merged.version, merged.proposed = written, merged.version
	// Files that were put back to a version released before make no release, and the next one is proposed afresh.
	if before, err := u.tagBefore(ctx, merged.commit); err != nil || before != nil && !written.GreaterThan(before.version) {
		return nil, err
	}
	return merged, nil
}

// tagBefore returns the highest tag in a commit's history, without those at the commit itself.
func (u *unitPass) tagBefore(ctx context.Context, commit string) (*versionTag, error) {
	return u.tags.first(ctx, anyVersion, func(tag versionTag) bool { return tag.commit != commit && u.Checkout.Contains(ctx, commit, tag.commit) })
}

func (u *unitPass) statedAt(ctx context.Context, commit string) (*semver.Version, error) {
	places, err := render.ReadPlaces(u.unit)
	if err != nil || stated(places) == nil {
		return nil, err
	}
	name := stated(places).File
	content, err := u.Home.File(ctx, u.repository.Repo, commit, u.Checkout.FromTop(name))
	if errors.Is(err, forge.ErrNotFound) {
		return nil, nil
	}
	return versionAt(stated(places.With(pin.Files{name: content}))), err
}

// mergedInHistory finds, with no forge, a release commit that has no tag yet.
func (u *unitPass) mergedInHistory(ctx context.Context) (*mergedRelease, error) {
	last, err := u.tags.last(ctx, u.Checkout, "HEAD", nil, anyVersion)
	if err != nil {
		return nil, err
	}
	if last == nil {
		last = &versionTag{}
	}
	log, err := u.Checkout.Log(ctx, last.commit, "HEAD")
	for _, entry := range log {
		commit := parsed(entry)
		found := releaseSubject.FindStringSubmatch(commit.Subject)
		inFolder := slices.ContainsFunc(entry.Files, func(file string) bool { return !strings.HasPrefix(u.Checkout.FromFolder(file), "../") })
		if !onlyReleases(commit) || found[2] != u.unit.Name || !inFolder {
			continue
		}
		if version, err := semver.StrictNewVersion(found[3]); err == nil && (last.version == nil || version.GreaterThan(last.version)) {
			return &mergedRelease{version: version, commit: commit.SHA}, nil
		}
	}
	return nil, err
}

// lateCommits returns the commits that a release holds and its texts do not list, as its pull request was merged while out of date.
func (u *unitPass) lateCommits(ctx context.Context, merged *mergedRelease, texts string) ([]conventional.Commit, error) {
	parents := u.Checkout.Parents(ctx, merged.commit)
	if len(parents) == 0 || proposal.WasCut(merged.body) {
		return nil, nil
	}
	before, err := u.tagBefore(ctx, merged.commit)
	if err != nil || before == nil {
		return nil, err
	}
	base := parents[0]
	log, err := u.Checkout.Log(ctx, before.commit, base)
	if err != nil {
		return nil, err
	}
	// A rebase puts all the pull request's commits on the base, and the first of them is ours.
	for _, entry := range log {
		if len(parents) == 1 && isProposal(u.id, entry, before.version) {
			base = entry.SHA
		}
	}
	watcher, err := newWatcher(ctx, u.Checkout, u.Config, u.unit)
	if err != nil {
		return nil, err
	}
	commits, err := watcher.commits(ctx, before.commit, base)
	return slices.DeleteFunc(commits, func(commit conventional.Commit) bool { return strings.Contains(texts, "("+commit.Short()+")") }), err
}

func isProposal(id proposal.ID, commit git.Commit, above *semver.Version) bool {
	version := id.InCommit(commit.Message)
	return version != nil && version.GreaterThan(above)
}
