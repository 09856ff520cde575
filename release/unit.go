package release

import (
	"cmp"
	"context"
	"path"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/publish"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// unitState is a unit with its release pull requests and its tags.
type unitState struct {
	config *schema.Config
	// id is what marks its pull requests and their commits.
	id    proposal.ID
	pulls []forge.Pull
	tags  versiontag.List
	// released is the last tag, if it is at the merge of a pull request that is too old to be among pulls.
	released *versiontag.Tag
	// hasOldBranch tells that its branch has no pull request but such an old one. Earlier runs have tried to remove it.
	hasOldBranch bool
	// marked tells that this run has seen to the marker in the last merged one, which pulls does not show.
	marked bool
}

func readUnit(ctx context.Context, request Request, repo repository, config *schema.Config) (unit unitState, err error) {
	unit.config = config
	if unit.tags, err = repo.readTagsOf(ctx, config); err != nil || repo.offline || config.Release.By == schema.ByExternal {
		return unit, err
	}
	unit.id = releaseID(request, repo, config)
	overview, err := repo.listed.readOverview()
	if err != nil {
		return unit, err
	}
	if overview != nil && repo.branch == repo.defaultBranch { // a backport's history also has the releases of another branch
		return unit.withListedPulls(ctx, repo, overview)
	}
	return unit.withAllPulls(ctx, repo)
}

func releaseID(request Request, repo repository, unit *schema.Config) proposal.ID {
	id := proposal.ID{Purpose: proposal.Release, Producer: repo.name.String(), Component: path.Join(request.Folder, unit.Name)}
	if repo.branch != repo.defaultBranch {
		id.Base = repo.branch
	}
	return id
}

// withAllPulls adds the unit's release pull requests. Those of a repository that was renamed carry its former name.
func (u unitState) withAllPulls(ctx context.Context, repo repository) (_ unitState, err error) {
	if u.pulls, err = repo.forge.Pulls(ctx, repo.name, u.id.Branch()); err != nil || len(u.pulls) > 0 {
		return u, err
	}
	recent, err := repo.forge.RecentPulls(ctx, repo.name)
	if former, found := u.id.Renamed(recent); found {
		u.id = former
		u.pulls, err = repo.forge.Pulls(ctx, repo.name, u.id.Branch())
	}
	return u, err
}

// withListedPulls takes the unit's pull requests from the overview, unless one that it lacks may have work left.
func (u unitState) withListedPulls(ctx context.Context, repo repository, overview *proposal.Overview) (_ unitState, err error) {
	if former, found := overview.Renamed(u.id); found {
		u.id = former
	}
	var branchListed bool
	u.pulls, branchListed = overview.Pulls(u.id)
	// The overview has every open pull request. One that is not at its branch's head was being pushed to.
	current := branchListed || u.openPull() == nil
	last, since, err := readSinceLastTag(ctx, repo, u.tags)
	if err != nil {
		return u, err
	}
	incomplete, err := mayHaveMerged(repo, u, last, since)
	if err != nil {
		return u, err
	}
	if current && !incomplete && last != nil && !isAtOrAfter(ctx, repo, u.lastMergedPull(repo.branch), *last) {
		release, err := listedForge{repo}.Release(ctx, repo.name, last.Name)
		if ignoreNotFound(err) != nil {
			return u, err
		}
		if publish.Owns(release.Body) || mergesRelease(ctx, repo, u, *last) {
			u.released, incomplete = last, err != nil && makesReleases(u.config)
		}
	}
	if incomplete || !current {
		u.released = nil
		u.pulls, err = repo.forge.Pulls(ctx, repo.name, u.id.Branch())
	}
	u.hasOldBranch = u.released != nil && !branchListed
	return u, err
}

// makesReleases reports whether goldpin creates a unit's releases, if only as drafts.
func makesReleases(unit *schema.Config) bool {
	return unit.Release.StopAfter != schema.StopAfterPR && unit.Release.StopAfter != schema.StopAfterTag
}

// isAtOrAfter reports whether there is a merged pull request, and it is no older than a tag.
func isAtOrAfter(ctx context.Context, repo repository, merged *forge.Pull, tag versiontag.Tag) bool {
	return merged != nil && (merged.MergeCommit == tag.Commit || !repo.history.Contains(ctx, tag.Commit, merged.MergeCommit))
}

// hasDealtWith reports whether a pull request was merged before this run looked for a release to publish.
func (u unitState) hasDealtWith(ctx context.Context, repo repository, pull forge.Pull) bool {
	if last := u.lastMergedPull(repo.branch); last != nil && pull.Number <= last.Number {
		return true
	}
	open := u.openPull()
	return (open == nil || pull.Number < open.Number) && repo.history.Contains(ctx, repo.history.Head, pull.MergeCommit)
}

// openPull returns the release pull request that is open, or will be reopened; or nil.
func (u unitState) openPull() *forge.Pull {
	for i, pull := range u.pulls {
		if (pull.State == forge.Open || i == 0 && pull.ClosedByForge) && u.id.InPull(pull) != nil {
			return &pull
		}
	}
	return nil
}

// withTagOf adds the tag that a publication has made or would make, or had until a person deleted it.
func (u unitState) withTagOf(published *Publication) unitState {
	if published != nil {
		u.tags = u.tags.With(versiontag.Tag{Name: published.Tag, Version: published.Version, Commit: cmp.Or(published.Commit, published.deletedAt)})
		u.marked = published.applied && published.Commit != ""
	}
	return u
}

// lastMergedPull returns the last release pull request that was merged into a branch, or nil.
func (u unitState) lastMergedPull(branch string) *forge.Pull {
	for _, pull := range u.pulls {
		if pull.State == forge.Merged && pull.Base == branch && u.id.InPull(pull) != nil {
			return &pull
		}
	}
	return nil
}
