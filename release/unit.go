package release

import (
	"context"
	"path"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/proposal"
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
}

func readUnit(ctx context.Context, request Request, repo repository, config *schema.Config) (unit unitState, err error) {
	unit.config = config
	if repo.offline {
		local, err := repo.readLocalTags()
		unit.tags = versiontag.Local(config, local)
		return unit, err
	}
	// Pull requests come first: a tag that another run makes for one of them meanwhile is then seen, never the reverse.
	if config.Release.By != schema.ByExternal {
		if unit.id, unit.pulls, err = readPulls(ctx, repo, path.Join(request.Folder, config.Name)); err != nil {
			return unit, err
		}
	}
	unit.tags, err = versiontag.Read(ctx, repo.forge, repo.name, config)
	return unit, err
}

// readPulls finds a unit's release pull requests, by its config's folder joined with its name.
// Those of a repository that was renamed carry its former name.
func readPulls(ctx context.Context, repo repository, componentPath string) (proposal.ID, []forge.Pull, error) {
	id := proposal.ID{Purpose: proposal.Release, Producer: repo.name.String(), Component: componentPath}
	if repo.branch != repo.defaultBranch {
		id.Base = repo.branch
	}
	pulls, err := repo.forge.Pulls(ctx, repo.name, id.Branch())
	if err != nil || len(pulls) > 0 {
		return id, pulls, err
	}
	recent, err := repo.readRecentPulls()
	if former, found := id.Renamed(recent); found {
		id = former
		pulls, err = repo.forge.Pulls(ctx, repo.name, id.Branch())
	}
	return id, pulls, err
}

// withTagOf adds the tag that a publication has made, or would make.
func (u unitState) withTagOf(published *Publication) unitState {
	if published != nil {
		u.tags = u.tags.With(versiontag.Tag{Name: published.Tag, Version: published.Version, Commit: published.Commit})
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
