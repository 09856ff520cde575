package release

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// searchedReleases is how many of the newest releases a run of several units reads to find each one's last.
const searchedReleases = 500

// listings is what the forge tells of all units at once, so that one with nothing to do costs no request of its own.
// Each is read when it is first needed.
type listings struct {
	// readOverview gives nil for a single unit, whose own pull requests cost less.
	readOverview func() (*proposal.Overview, error)
	readTags     func() (map[string]forge.Ref, error)
	releases     *forge.ReleaseList
	// readFinished gives the tags that are taken to have a release though it is too old to be searched for.
	readFinished func() (map[string]bool, error)
}

func newListings(ctx context.Context, request Request, repo repository) *listings {
	l := &listings{releases: forge.NewReleaseList(repo.forge, repo.name)}
	l.readOverview = sync.OnceValues(func() (*proposal.Overview, error) {
		if len(request.Units) == 1 {
			return nil, nil
		}
		overview, err := proposal.ReadOverview(ctx, repo.forge, repo.name, proposal.Release)
		if err == nil {
			_ = git.FetchCommits(ctx, repo.checkout, overview.Heads()) // what the checkout lacks is read from the forge
		}
		return overview, err
	})
	l.readTags = sync.OnceValues(func() (map[string]forge.Ref, error) {
		refs, err := repo.forge.Refs(ctx, repo.name, "tags/"+sharedTagPrefix(request.Units))
		tags := map[string]forge.Ref{}
		for _, ref := range refs {
			tags[strings.TrimPrefix(ref.Name, "tags/")] = ref
		}
		return tags, err
	})
	repo.listed = l
	l.readFinished = sync.OnceValues(func() (map[string]bool, error) { return findFinished(ctx, request, repo) })
	return l
}

func sharedTagPrefix(units []*schema.Config) string {
	prefix := units[0].Release.TagPrefix()
	if slices.ContainsFunc(units, func(unit *schema.Config) bool { return unit.Release.TagPrefix() != prefix }) {
		return ""
	}
	return prefix
}

// readTagsOf returns a unit's version tags on the forge, which knows some that the checkout lacks. Offline, they are the checkout's.
func (r repository) readTagsOf(ctx context.Context, unit *schema.Config) (versiontag.List, error) {
	if r.offline {
		local, err := r.readLocalTags()
		return versiontag.Local(unit, local), err
	}
	tags, err := r.listed.readTags()
	var names []string
	for name := range tags {
		if strings.HasPrefix(name, unit.Release.TagPrefix()) {
			names = append(names, name)
		}
	}
	return versiontag.Named(unit, names, func(name string) (string, error) {
		tag, err := listedForge{r}.Tag(ctx, r.name, name)
		return tag.Commit, err
	}), err
}

// listedForge reads tags and releases from the listings, and asks the forge for what they lack.
type listedForge struct{ repo repository }

func (l listedForge) Tag(ctx context.Context, repo forge.Repo, name string) (forge.Tag, error) {
	tags, err := l.repo.listed.readTags()
	ref, isListed := tags[name]
	if err != nil || isListed && !ref.Annotated {
		return forge.Tag{Name: name, Commit: ref.Object}, err
	}
	if isListed {
		if commit := git.ReadCommit(ctx, l.repo.checkout, ref.Object); commit != nil {
			return forge.Tag{Name: name, Commit: commit.SHA}, nil
		}
	}
	return l.repo.forge.Tag(ctx, repo, name)
}

func (l listedForge) Release(ctx context.Context, _ forge.Repo, tag string) (forge.Release, error) {
	listed := l.repo.listed
	overview, err := listed.readOverview()
	if err != nil {
		return forge.Release{}, err
	}
	if overview == nil {
		return listed.releases.FindAnywhere(ctx, tag)
	}
	release, found, err := listed.releases.Find(ctx, tag, searchedReleases)
	switch {
	case err != nil || found:
		return release, err
	case listed.releases.Complete():
		return release, forge.ErrNotFound
	}
	if finished, err := listed.readFinished(); err != nil || finished[tag] {
		return forge.Release{Tag: tag}, err
	}
	return listed.releases.FindAnywhere(ctx, tag)
}

// findFinished asks for the last releases that the search did not reach, newest first, until one is published. That one and
// the older ones have had hundreds of later runs. Consumers and floating tags never move on a guess, so their units are left out.
func findFinished(ctx context.Context, request Request, repo repository) (map[string]bool, error) {
	var unlisted []string
	finished, commitsSince := map[string]bool{}, map[string]int{}
	overview, err := repo.listed.readOverview()
	if err != nil {
		return nil, err
	}
	for _, unit := range request.Units {
		if unit.Release.By == schema.ByExternal || request.HasConsumers([]*schema.Config{unit}) || len(unit.Release.FloatingTags) > 0 {
			continue
		}
		tags, err := repo.readTagsOf(ctx, unit)
		if err != nil {
			return nil, err
		}
		last, since, err := readSinceLastTag(ctx, repo, tags)
		if err != nil {
			return nil, err
		}
		if last == nil {
			continue
		}
		if _, found, err := repo.listed.releases.Find(ctx, last.Name, searchedReleases); err != nil {
			return nil, err
		} else if found {
			continue
		}
		state := unitState{config: unit, id: releaseID(request, repo, unit)}
		state.pulls, _ = overview.Pulls(state.id)
		if isAtOrAfter(ctx, repo, state.lastMergedPull(repo.branch), *last) || mergesRelease(ctx, repo, state, *last) {
			unlisted, commitsSince[last.Name] = append(unlisted, last.Name), len(since)
		} else {
			finished[last.Name] = true // somebody else's tag
		}
	}
	slices.SortStableFunc(unlisted, func(a, b string) int { return commitsSince[a] - commitsSince[b] })
	for i, tag := range unlisted {
		if _, err := repo.forge.PublishedRelease(ctx, repo.name, tag); errors.Is(err, forge.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		for _, older := range unlisted[i:] {
			finished[older] = true
		}
		break
	}
	return finished, nil
}
