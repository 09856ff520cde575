package gitea

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// Repository implements forge.Repositories.
func (c *Client) Repository(ctx context.Context, repo forge.Repo) (forge.Repository, error) {
	got, err := read(ctx, c, rest.Reading(repo, "the repository"), func(api *sdk.Client) (*sdk.Repository, *sdk.Response, error) {
		return api.GetRepo(repo.Owner, repo.Name)
	})
	if errors.Is(err, forge.ErrNotFound) {
		err = &forge.Error{Kind: forge.ErrNotFound, Problem: err.Error(), Remedy: "check the name. If it is private, " + fmt.Sprintf(tokenRemedy, repo)}
	}
	if err != nil {
		return forge.Repository{}, err
	}
	return toRepository(got, repo), nil
}

// Discover implements forge.Repositories.
func (c *Client) Discover(ctx context.Context, owner, topic string) ([]forge.Repository, error) {
	op := rest.Operation{Repo: forge.Repo{Owner: owner}, What: "list the repositories"}
	all, err := list(ctx, c, op, func(api *sdk.Client, page sdk.ListOptions) ([]*sdk.Repository, *sdk.Response, error) {
		return api.ListOrgRepos(owner, sdk.ListOrgReposOptions{ListOptions: page})
	})
	if errors.Is(err, forge.ErrNotFound) {
		all, err = list(ctx, c, op, func(api *sdk.Client, page sdk.ListOptions) ([]*sdk.Repository, *sdk.Response, error) {
			return api.ListUserRepos(owner, sdk.ListReposOptions{ListOptions: page})
		})
	}
	var matches []forge.Repository
	for _, repo := range all {
		if topic == "" || slices.Contains(repo.Topics, strings.ToLower(topic)) {
			matches = append(matches, toRepository(repo, forge.Repo{Owner: owner, Name: repo.Name}))
		}
	}
	slices.SortFunc(matches, func(a, b forge.Repository) int { return strings.Compare(a.Repo.Name, b.Repo.Name) })
	return matches, err
}

func toRepository(got *sdk.Repository, name forge.Repo) forge.Repository {
	if present, err := forge.ParseRepo(got.FullName); err == nil {
		name = present
	}
	return forge.Repository{
		Repo: name, DefaultBranch: got.DefaultBranch, URL: got.HTMLURL, Archived: got.Archived,
		Private:   got.Private || got.Internal || got.Owner == nil || got.Owner.Visibility != sdk.VisibleTypePublic,
		Automerge: slices.Contains(got.Topics, forge.AutomergeTopic),
	}
}
