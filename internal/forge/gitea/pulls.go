package gitea

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// Gitea knows a draft by the start of its title.
const draftPrefix = "WIP: "

var draftPrefixes = lazyregexp.New(`(?i)^(WIP:|\[WIP\])\s*`)

// Pulls implements forge.Pulls. Gitea cannot filter by branch, so it goes through them all.
func (c *Client) Pulls(ctx context.Context, repo forge.Repo, branch string) ([]forge.Pull, error) {
	all, err := list(ctx, c, rest.Reading(repo, "the pull requests"), func(api *sdk.Client, page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		// Oldest first, so that one which is opened meanwhile shifts no page.
		got, response, err := api.ListRepoPullRequests(repo.Owner, repo.Name, sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateAll, Sort: "oldest"})
		return slices.DeleteFunc(got, func(pull *sdk.PullRequest) bool { return fromFork(pull) || pull.Head.Name != branch }), response, err
	})
	if err != nil {
		return nil, withPullsRemedy(err)
	}
	slices.SortFunc(all, func(a, b *sdk.PullRequest) int { return int(b.Index - a.Index) })
	return c.asTheyEnded(ctx, repo, all)
}

func withPullsRemedy(err error) error {
	if errors.Is(err, forge.ErrNotFound) {
		return &forge.Error{Kind: forge.ErrNotFound, Problem: err.Error(), Remedy: "turn on pull requests in the repository's settings; a mirror has none"}
	}
	return err
}

func fromFork(pull *sdk.PullRequest) bool {
	return pull == nil || pull.Head == nil || pull.Base == nil || pull.Head.RepoID != pull.Base.RepoID
}

// RecentPulls implements forge.Pulls.
func (c *Client) RecentPulls(ctx context.Context, repo forge.Repo) ([]forge.Pull, error) {
	page, err := read(ctx, c, rest.Reading(repo, "the pull requests"), func(api *sdk.Client) ([]*sdk.PullRequest, *sdk.Response, error) {
		return api.ListRepoPullRequests(repo.Owner, repo.Name, sdk.ListPullRequestsOptions{ListOptions: sdk.ListOptions{PageSize: pageSize}, State: sdk.StateAll, Sort: "recentupdate"})
	})
	if err != nil {
		return nil, withPullsRemedy(err)
	}
	return c.asTheyEnded(ctx, repo, slices.DeleteFunc(page, fromFork))
}

// OpenPulls implements forge.Pulls.
func (c *Client) OpenPulls(ctx context.Context, repo forge.Repo) ([]forge.Pull, error) {
	return list(ctx, c, rest.Reading(repo, "the pull requests"), func(api *sdk.Client, page sdk.ListOptions) ([]forge.Pull, *sdk.Response, error) {
		got, response, err := api.ListRepoPullRequests(repo.Owner, repo.Name, sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateOpen, Sort: "oldest"})
		return rest.Convert(slices.DeleteFunc(got, fromFork), toPull), response, err
	})
}

// CreatePull implements forge.Pulls.
func (c *Client) CreatePull(ctx context.Context, repo forge.Repo, pull forge.NewPull) (forge.Pull, error) {
	if pull.Draft {
		pull.Title = draftPrefix + pull.Title
	}
	op := rest.Operation{Repo: repo, What: "open a pull request", Needs: needsRepository}
	return write(ctx, c, op, func(api *sdk.Client) (forge.Pull, *sdk.Response, error) {
		got, response, err := api.CreatePullRequest(repo.Owner, repo.Name, sdk.CreatePullRequestOption{Head: pull.Branch, Base: pull.Base, Title: pull.Title, Body: pull.Body})
		return toPull(got), response, err
	}, rest.PullCreated(ctx, c, repo, pull))
}

// EditPull implements forge.Pulls. A draft stays one.
func (c *Client) EditPull(ctx context.Context, repo forge.Repo, number int, edit forge.PullEdit) (forge.Pull, error) {
	before, err := c.pull(ctx, repo, number)
	if err != nil {
		return forge.Pull{}, err
	}
	update := sdk.EditPullRequestOption{Title: draftPrefixes.FindString(before.Title) + draftPrefixes.ReplaceAllString(edit.Title, ""), Body: &edit.Body}
	if edit.Close {
		update.State = new(sdk.StateClosed)
	} else if edit.Reopen {
		update.State = new(sdk.StateOpen)
	}
	op := rest.Operation{Repo: repo, What: fmt.Sprintf("update pull request #%d", number), Needs: needsRepository}
	got, err := write(ctx, c, op, func(api *sdk.Client) (*sdk.PullRequest, *sdk.Response, error) {
		return api.EditPullRequest(repo.Owner, repo.Name, int64(number), update)
	}, func() (*sdk.PullRequest, bool, error) {
		got, err := c.pull(ctx, repo, number)
		return got, err == nil && got.Title == update.Title && got.Body == edit.Body && (update.State == nil || got.State == *update.State), err
	})
	return toPull(got), err
}

func toPull(got *sdk.PullRequest) forge.Pull {
	if got == nil || got.Head == nil || got.Base == nil {
		return forge.Pull{}
	}
	pull := forge.Pull{
		Number: int(got.Index), URL: got.HTMLURL, State: forge.PullState(got.State), Draft: got.Draft,
		Title: draftPrefixes.ReplaceAllString(got.Title, ""), Body: got.Body, CreatedAt: timeOf(got.Created),
		Branch: got.Head.Name, Base: got.Base.Name, Head: got.Head.Sha, // Ref no longer names a branch that was deleted
		Triage: forge.Triage{Labels: rest.Convert(got.Labels, labelName)},
	}
	for _, user := range got.RequestedReviewers {
		if user != nil {
			pull.Triage.Reviewers = append(pull.Triage.Reviewers, user.UserName)
		}
	}
	for _, team := range got.RequestedReviewersTeams {
		if team != nil && got.Base.Repository != nil {
			pull.Triage.Reviewers = append(pull.Triage.Reviewers, toRepository(got.Base.Repository, forge.Repo{}).Repo.Owner+"/"+team.Name)
		}
	}
	if got.HasMerged {
		pull.State, pull.MergedAt = forge.Merged, timeOf(got.Merged)
	}
	if got.HasMerged && got.MergedCommitID != nil {
		pull.MergeCommit = *got.MergedCommitID
	}
	return pull
}

func timeOf(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.UTC()
}
