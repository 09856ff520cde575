package github

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// Release implements forge.Releases. Drafts show only in the list.
func (c *Client) Release(ctx context.Context, repo forge.Repo, tag string) (forge.Release, error) {
	return forge.NewReleaseList(c, repo).FindAnywhere(ctx, tag)
}

// PublishedRelease implements forge.Releases.
func (c *Client) PublishedRelease(ctx context.Context, repo forge.Repo, tag string) (forge.Release, error) {
	got, err := get[*gh.RepositoryRelease](ctx, c, rest.Reading(repo, "the release of "+tag), "releases/tags/"+rest.EscapePath(tag))
	return toRelease(got), err
}

// Releases implements forge.Releases.
func (c *Client) Releases(ctx context.Context, repo forge.Repo) ([]forge.Release, error) {
	return forge.NewReleaseList(c, repo).Published(ctx)
}

// ReleasePage implements forge.Releases.
func (c *Client) ReleasePage(ctx context.Context, repo forge.Repo, number int) (_ []forge.Release, more bool, _ error) {
	got, err := call(ctx, c, rest.Reading(repo, "the releases"), func(ctx context.Context) ([]*gh.RepositoryRelease, *gh.Response, error) {
		got, response, err := c.api.Repositories.ListReleases(ctx, repo.Owner, repo.Name, &gh.ListOptions{Page: number, PerPage: pageSize})
		more = err == nil && response.NextPage > number
		return got, response, err
	})
	if errors.Is(err, forge.ErrInvalid) && number > 1 {
		err = &forge.Error{Kind: forge.ErrTruncated, Problem: err.Error()}
	}
	return rest.Convert(got, toRelease), more, err
}

// CreateRelease implements forge.Releases.
func (c *Client) CreateRelease(ctx context.Context, repo forge.Repo, release forge.NewRelease) (forge.Release, error) {
	create := &gh.RepositoryRelease{TagName: &release.Tag, Name: &release.Name, Body: &release.Body, Draft: &release.Draft, Prerelease: &release.Prerelease}
	if release.Commit != "" {
		create.TargetCommitish = &release.Commit
	}
	// GitHub's default is true, for backports too. Drafts and prereleases cannot be latest.
	create.MakeLatest = new(strconv.FormatBool(release.Latest && !release.Draft && !release.Prerelease))
	op := rest.Operation{Repo: repo, What: "create the release of " + release.Tag, Needs: needsContents, Tags: true, Once: release.Draft}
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

// EditRelease implements forge.Releases.
func (c *Client) EditRelease(ctx context.Context, repo forge.Repo, id int64, body string) (forge.Release, error) {
	return c.setOnRelease(ctx, rest.Operation{Repo: repo, What: "edit a release", Needs: needsContents}, id, &gh.RepositoryRelease{Body: &body})
}

// MarkLatest implements forge.Releases.
func (c *Client) MarkLatest(ctx context.Context, repo forge.Repo, id int64) error {
	op := rest.Operation{Repo: repo, What: "mark a release as the latest", Needs: needsContents}
	_, err := c.setOnRelease(ctx, op, id, &gh.RepositoryRelease{MakeLatest: new("true")})
	return err
}

// setOnRelease sets fields of a release, which is harmless to repeat.
func (c *Client) setOnRelease(ctx context.Context, op rest.Operation, id int64, fields *gh.RepositoryRelease) (forge.Release, error) {
	got, err := call(ctx, c, op, func(ctx context.Context) (*gh.RepositoryRelease, *gh.Response, error) {
		return c.api.Repositories.EditRelease(ctx, op.Repo.Owner, op.Repo.Name, id, fields)
	})
	return toRelease(got), err
}

// LatestRelease implements forge.Releases.
func (c *Client) LatestRelease(ctx context.Context, repo forge.Repo) (forge.Release, error) {
	got, err := get[*gh.RepositoryRelease](ctx, c, rest.Reading(repo, "the latest release"), "releases/latest")
	return toRelease(got), err
}

func toRelease(got *gh.RepositoryRelease) forge.Release {
	return forge.Release{
		ID: got.GetID(), URL: got.GetHTMLURL(), Tag: got.GetTagName(), Name: got.GetName(), Body: got.GetBody(),
		Draft: got.GetDraft(), Prerelease: got.GetPrerelease(),
	}
}
