package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// Release implements forge.Releases.
func (c *Client) Release(ctx context.Context, repo forge.Repo, tag string) (forge.Release, error) {
	got, err := get[*gh.RepositoryRelease](ctx, c, rest.Reading(repo, "the release of "+tag), "releases/tags/"+rest.EscapePath(tag))
	if !errors.Is(err, forge.ErrNotFound) {
		return toRelease(got), err
	}
	// Drafts show only in the list. Of several, every run must pick the same: the oldest.
	all, listErr := c.allReleases(ctx, repo)
	if listErr != nil {
		return forge.Release{}, listErr
	}
	for _, release := range slices.Backward(all) {
		if release.Tag == tag {
			return release, nil
		}
	}
	return forge.Release{}, err
}

// Releases implements forge.Releases.
func (c *Client) Releases(ctx context.Context, repo forge.Repo) ([]forge.Release, error) {
	all, err := c.allReleases(ctx, repo)
	return slices.DeleteFunc(all, func(release forge.Release) bool { return release.Draft }), err
}

// CreateRelease implements forge.Releases.
func (c *Client) CreateRelease(ctx context.Context, repo forge.Repo, release forge.NewRelease) (forge.Release, error) {
	create := &gh.RepositoryRelease{TagName: &release.Tag, Name: &release.Name, Body: &release.Body, Draft: &release.Draft, Prerelease: &release.Prerelease}
	if release.Commit != "" {
		create.TargetCommitish = &release.Commit
	}
	// GitHub's default is true, for backports too. Drafts and prereleases cannot be latest.
	create.MakeLatest = new(strconv.FormatBool(release.Latest && !release.Draft && !release.Prerelease))
	op := rest.Operation{Repo: repo, What: "create the release of " + release.Tag, Needs: needsContents, Tags: true}
	return write(ctx, c, op, func(ctx context.Context) (forge.Release, *gh.Response, error) {
		got, response, err := c.api.Repositories.CreateRelease(ctx, repo.Owner, repo.Name, create)
		return toRelease(got), response, err
	}, rest.ReleaseCreated(ctx, c, repo, release))
}

// PublishRelease implements forge.Releases.
func (c *Client) PublishRelease(ctx context.Context, repo forge.Repo, id int64, latest bool) (forge.Release, error) {
	op := rest.Operation{Repo: repo, What: "publish a release", Needs: needsContents, Tags: true}
	got, err := write(ctx, c, op, func(ctx context.Context) (*gh.RepositoryRelease, *gh.Response, error) {
		return c.api.Repositories.EditRelease(ctx, repo.Owner, repo.Name, id, &gh.RepositoryRelease{Draft: new(false), MakeLatest: new(strconv.FormatBool(latest))})
	}, func() (*gh.RepositoryRelease, bool, error) {
		got, err := get[*gh.RepositoryRelease](ctx, c, rest.Reading(repo, "a release"), fmt.Sprintf("releases/%d", id))
		return got, err == nil && !got.GetDraft(), err
	})
	return toRelease(got), err
}

func (c *Client) allReleases(ctx context.Context, repo forge.Repo) ([]forge.Release, error) {
	return list(ctx, c, rest.Reading(repo, "the releases"), func(ctx context.Context, page gh.ListOptions) ([]forge.Release, *gh.Response, error) {
		got, response, err := c.api.Repositories.ListReleases(ctx, repo.Owner, repo.Name, &page)
		return rest.Convert(got, toRelease), response, err
	})
}

func toRelease(got *gh.RepositoryRelease) forge.Release {
	return forge.Release{
		ID: got.GetID(), URL: got.GetHTMLURL(), Tag: got.GetTagName(), Name: got.GetName(), Body: got.GetBody(),
		Draft: got.GetDraft(), Prerelease: got.GetPrerelease(),
	}
}
