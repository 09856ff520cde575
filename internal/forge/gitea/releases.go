package gitea

import (
	"cmp"
	"context"
	"errors"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// Release implements forge.Releases.
func (c *Client) Release(ctx context.Context, repo forge.Repo, tag string) (forge.Release, error) {
	got, err := read(ctx, c, rest.Reading(repo, "the release of "+tag), func(api *sdk.Client) (*sdk.Release, *sdk.Response, error) {
		return api.GetReleaseByTag(repo.Owner, repo.Name, tag)
	})
	return toRelease(got), err
}

// PublishedRelease implements forge.Releases.
func (c *Client) PublishedRelease(ctx context.Context, repo forge.Repo, tag string) (forge.Release, error) {
	release, err := c.Release(ctx, repo, tag)
	if release.Draft {
		return forge.Release{}, failure(forge.ErrNotFound, repo, "", "the release of %s is a draft", tag)
	}
	return release, err
}

// Releases implements forge.Releases.
func (c *Client) Releases(ctx context.Context, repo forge.Repo) ([]forge.Release, error) {
	return forge.NewReleaseList(c, repo).Published(ctx)
}

// ReleasePage implements forge.Releases.
func (c *Client) ReleasePage(ctx context.Context, repo forge.Repo, number int) (_ []forge.Release, more bool, _ error) {
	got, err := read(ctx, c, rest.Reading(repo, "the releases"), func(api *sdk.Client) ([]*sdk.Release, *sdk.Response, error) {
		got, response, err := api.ListReleases(repo.Owner, repo.Name, sdk.ListReleasesOptions{ListOptions: sdk.ListOptions{Page: number, PageSize: pageSize}})
		more = err == nil && response.NextPage > number
		return got, response, err
	})
	return rest.Convert(got, toRelease), more, err
}

// CreateRelease implements forge.Releases. Gitea decides by itself which release is the latest.
func (c *Client) CreateRelease(ctx context.Context, repo forge.Repo, release forge.NewRelease) (forge.Release, error) {
	op := rest.Operation{Repo: repo, What: "create the release of " + release.Tag, Needs: needsRepository}
	return write(ctx, c, op, func(api *sdk.Client) (forge.Release, *sdk.Response, error) {
		got, response, err := api.CreateRelease(repo.Owner, repo.Name, sdk.CreateReleaseOption{
			TagName: release.Tag, Target: release.Commit, Title: cmp.Or(release.Name, release.Tag), Note: release.Body,
			IsDraft: release.Draft, IsPrerelease: release.Prerelease,
		})
		return toRelease(got), response, err
	}, rest.ReleaseCreated(ctx, c, repo, release))
}

// PublishRelease implements forge.Releases.
func (c *Client) PublishRelease(ctx context.Context, repo forge.Repo, id int64, _ bool) (forge.Release, error) {
	op := rest.Operation{Repo: repo, What: "publish a release", Needs: needsRepository}
	got, err := write(ctx, c, op, func(api *sdk.Client) (*sdk.Release, *sdk.Response, error) {
		return api.EditRelease(repo.Owner, repo.Name, id, sdk.EditReleaseOption{IsDraft: new(false)})
	}, func() (*sdk.Release, bool, error) {
		got, err := read(ctx, c, rest.Reading(repo, "a release"), func(api *sdk.Client) (*sdk.Release, *sdk.Response, error) {
			return api.GetRelease(repo.Owner, repo.Name, id)
		})
		return got, err == nil && !got.IsDraft, err
	})
	return toRelease(got), err
}

// EditRelease implements forge.Releases. Gitea keeps each field that is sent empty, and the edit is harmless to repeat.
func (c *Client) EditRelease(ctx context.Context, repo forge.Repo, id int64, body string) (forge.Release, error) {
	op := rest.Operation{Repo: repo, What: "edit a release", Needs: needsRepository}
	got, err := write(ctx, c, op, func(api *sdk.Client) (*sdk.Release, *sdk.Response, error) {
		return api.EditRelease(repo.Owner, repo.Name, id, sdk.EditReleaseOption{Note: body})
	}, nil)
	return toRelease(got), err
}

// LatestRelease implements forge.Releases.
func (c *Client) LatestRelease(ctx context.Context, repo forge.Repo) (forge.Release, error) {
	got, err := read(ctx, c, rest.Reading(repo, "the latest release"), func(api *sdk.Client) (*sdk.Release, *sdk.Response, error) {
		return api.GetLatestRelease(repo.Owner, repo.Name)
	})
	return toRelease(got), err
}

// MarkLatest implements forge.Releases. Gitea goes by the releases' dates.
func (*Client) MarkLatest(context.Context, forge.Repo, int64) error { return errors.ErrUnsupported }

func toRelease(got *sdk.Release) forge.Release {
	if got == nil {
		return forge.Release{}
	}
	return forge.Release{ID: got.ID, URL: got.HTMLURL, Tag: got.TagName, Name: got.Title, Body: got.Note, Draft: got.IsDraft, Prerelease: got.IsPrerelease}
}
