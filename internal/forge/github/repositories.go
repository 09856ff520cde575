package github

import (
	"context"
	"errors"
	"slices"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// Repository implements forge.Repositories.
func (c *Client) Repository(ctx context.Context, repo forge.Repo) (forge.Repository, error) {
	got, err := c.repository(ctx, repo)
	if errors.Is(err, forge.ErrNotFound) {
		err = &forge.Error{Kind: forge.ErrNotFound, Problem: err.Error(), Remedy: reachRemedy(repo)}
	}
	if err != nil {
		return forge.Repository{}, err
	}
	return toRepository(got, repo), nil
}

func (c *Client) repository(ctx context.Context, repo forge.Repo) (*gh.Repository, error) {
	return call(ctx, c, rest.Reading(repo, "the repository"), func(ctx context.Context) (*gh.Repository, *gh.Response, error) {
		return c.api.Repositories.Get(ctx, repo.Owner, repo.Name)
	})
}

// Discover implements forge.Repositories. It lists and filters, as search results lag and are capped.
func (c *Client) Discover(ctx context.Context, owner, topic string) ([]forge.Repository, error) {
	op := rest.Operation{Repo: forge.Repo{Owner: owner}, What: "list the repositories"}
	all, err := list(ctx, c, op, func(ctx context.Context, page gh.ListOptions) ([]*gh.Repository, *gh.Response, error) {
		return c.api.Repositories.ListByOrg(ctx, owner, &gh.RepositoryListByOrgOptions{Sort: "full_name", ListOptions: page})
	})
	if errors.Is(err, forge.ErrNotFound) {
		all, err = list(ctx, c, op, func(ctx context.Context, page gh.ListOptions) ([]*gh.Repository, *gh.Response, error) {
			return c.api.Repositories.ListByUser(ctx, owner, &gh.RepositoryListByUserOptions{ListOptions: page})
		})
	}
	var matches []forge.Repository
	for _, repo := range all {
		if topic == "" || slices.Contains(repo.Topics, strings.ToLower(topic)) {
			matches = append(matches, toRepository(repo, forge.Repo{Owner: owner, Name: repo.GetName()}))
		}
	}
	return matches, err
}

func toRepository(got *gh.Repository, name forge.Repo) forge.Repository {
	if present, err := forge.ParseRepo(got.GetFullName()); err == nil {
		name = present
	}
	return forge.Repository{
		Repo: name, DefaultBranch: got.GetDefaultBranch(), URL: got.GetHTMLURL(), Archived: got.GetArchived(),
		Private:   got.Private == nil || *got.Private || got.Visibility != nil && *got.Visibility != "public",
		Automerge: slices.Contains(got.Topics, forge.AutomergeTopic),
	}
}
