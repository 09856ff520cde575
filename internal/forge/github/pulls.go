package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// Pulls implements forge.Pulls.
func (c *Client) Pulls(ctx context.Context, repo forge.Repo, branch string) ([]forge.Pull, error) {
	all, err := list(ctx, c, rest.Reading(repo, "the pull requests"), func(ctx context.Context, page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		return c.api.PullRequests.List(ctx, repo.Owner, repo.Name, &gh.PullRequestListOptions{State: "all", Head: repo.Owner + ":" + branch, ListOptions: page})
	})
	// GitHub ignores a filter that it does not understand, and an owner can also own a fork.
	all = slices.DeleteFunc(all, func(pull *gh.PullRequest) bool { return pull.GetHead().GetRef() != branch || fromFork(pull, repo) })
	slices.SortFunc(all, func(a, b *gh.PullRequest) int { return b.GetNumber() - a.GetNumber() })
	return rest.Convert(all, toPull), err
}

func fromFork(pull *gh.PullRequest, repo forge.Repo) bool {
	from := pull.GetHead().GetRepo()
	// GitHub gives no repository for a fork that was deleted, but still its owner.
	if owner, _, labelled := strings.Cut(pull.GetHead().GetLabel(), ":"); from.GetFullName() == "" {
		return labelled && !strings.EqualFold(owner, repo.Owner)
	}
	return !strings.EqualFold(from.GetFullName(), repo.String())
}

// RecentPulls implements forge.Pulls.
func (c *Client) RecentPulls(ctx context.Context, repo forge.Repo) ([]forge.Pull, error) {
	page, err := call(ctx, c, rest.Reading(repo, "the pull requests"), func(ctx context.Context) ([]*gh.PullRequest, *gh.Response, error) {
		return c.api.PullRequests.List(ctx, repo.Owner, repo.Name,
			&gh.PullRequestListOptions{State: "all", Sort: "updated", Direction: "desc", ListOptions: gh.ListOptions{PerPage: pageSize}})
	})
	return rest.Convert(slices.DeleteFunc(page, func(pull *gh.PullRequest) bool { return fromFork(pull, repo) }), toPull), err
}

// OpenPulls implements forge.Pulls.
func (c *Client) OpenPulls(ctx context.Context, repo forge.Repo) ([]forge.Pull, error) {
	all, err := list(ctx, c, rest.Reading(repo, "the pull requests"), func(ctx context.Context, page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		return c.api.PullRequests.List(ctx, repo.Owner, repo.Name, &gh.PullRequestListOptions{State: "open", ListOptions: page})
	})
	return rest.Convert(slices.DeleteFunc(all, func(pull *gh.PullRequest) bool { return fromFork(pull, repo) }), toPull), err
}

// CreatePull implements forge.Pulls.
func (c *Client) CreatePull(ctx context.Context, repo forge.Repo, pull forge.NewPull) (forge.Pull, error) {
	op := rest.Operation{Repo: repo, What: "open a pull request", Needs: needsPulls}
	return write(ctx, c, op, func(ctx context.Context) (forge.Pull, *gh.Response, error) {
		got, response, err := c.api.PullRequests.Create(ctx, repo.Owner, repo.Name,
			&gh.NewPullRequest{Title: &pull.Title, Body: &pull.Body, Head: &pull.Branch, Base: &pull.Base, Draft: &pull.Draft})
		return toPull(got), response, err
	}, rest.PullCreated(ctx, c, repo, pull))
}

// EditPull implements forge.Pulls.
func (c *Client) EditPull(ctx context.Context, repo forge.Repo, number int, edit forge.PullEdit) (forge.Pull, error) {
	op := rest.Operation{Repo: repo, What: fmt.Sprintf("update pull request #%d", number), Needs: needsPulls}
	update := &gh.PullRequest{Title: &edit.Title, Body: &edit.Body}
	if edit.Close {
		update.State = new("closed")
	} else if edit.Reopen {
		update.State = new("open")
	}
	got, err := write(ctx, c, op, func(ctx context.Context) (*gh.PullRequest, *gh.Response, error) {
		return c.api.PullRequests.Edit(ctx, repo.Owner, repo.Name, number, update)
	}, func() (*gh.PullRequest, bool, error) {
		got, err := c.pull(ctx, repo, number)
		return got, got.GetTitle() == edit.Title && got.GetBody() == edit.Body && (update.State == nil || got.GetState() == *update.State), err
	})
	return toPull(got), err
}

// Triage implements forge.Pulls.
func (c *Client) Triage(ctx context.Context, repo forge.Repo, number int, triage forge.Triage) error {
	landed := func(wanted forge.Triage) rest.ReadBack[struct{}] {
		return func() (struct{}, bool, error) {
			past, err := c.PastTriage(ctx, repo, number)
			return struct{}{}, wanted.Without(past).Empty(), err
		}
	}
	if len(triage.Labels) > 0 {
		op := rest.Operation{Repo: repo, What: fmt.Sprintf("label pull request #%d with %s", number, strings.Join(triage.Labels, ", ")), Needs: needsPulls, Remedy: labelRemedy}
		if _, err := write(ctx, c, op, func(ctx context.Context) (struct{}, *gh.Response, error) {
			// go-github sends a bare list, which GitHub's description does not allow.
			request, err := c.api.NewRequest(http.MethodPost, fmt.Sprintf("repos/%s/issues/%d/labels", repo, number), map[string][]string{"labels": triage.Labels})
			if err != nil {
				return struct{}{}, nil, err
			}
			response, err := c.api.Do(ctx, request, nil)
			return struct{}{}, response, err
		}, landed(forge.Triage{Labels: triage.Labels})); err != nil {
			return err
		}
	}
	if len(triage.Reviewers) == 0 {
		return nil
	}
	var reviewers gh.ReviewersRequest
	for _, reviewer := range triage.Reviewers {
		if _, team, isTeam := strings.Cut(reviewer, "/"); isTeam {
			reviewers.TeamReviewers = append(reviewers.TeamReviewers, team)
		} else {
			reviewers.Reviewers = append(reviewers.Reviewers, reviewer)
		}
	}
	op := rest.Operation{Repo: repo, What: fmt.Sprintf("ask %s to review pull request #%d", strings.Join(triage.Reviewers, ", "), number), Needs: needsPulls, Remedy: reviewerRemedy}
	if len(reviewers.TeamReviewers) > 0 {
		op.Remedy = teamRemedy
	}
	_, err := write(ctx, c, op, func(ctx context.Context) (struct{}, *gh.Response, error) {
		_, response, err := c.api.PullRequests.RequestReviewers(ctx, repo.Owner, repo.Name, number, reviewers)
		return struct{}{}, response, err
	}, landed(forge.Triage{Reviewers: triage.Reviewers}))
	return err
}

// PastTriage implements forge.Pulls.
func (c *Client) PastTriage(ctx context.Context, repo forge.Repo, number int) (forge.Triage, error) {
	events, err := list(ctx, c, rest.Reading(repo, "a pull request's events"), func(ctx context.Context, page gh.ListOptions) ([]*gh.IssueEvent, *gh.Response, error) {
		return c.api.Issues.ListIssueEvents(ctx, repo.Owner, repo.Name, number, &page)
	})
	var past forge.Triage
	for _, event := range events {
		switch {
		case event.Label != nil:
			past.Labels = append(past.Labels, event.Label.GetName())
		case event.RequestedReviewer != nil:
			past.Reviewers = append(past.Reviewers, event.RequestedReviewer.GetLogin())
		case event.RequestedTeam != nil:
			past.Reviewers = append(past.Reviewers, repo.Owner+"/"+event.RequestedTeam.GetSlug())
		}
	}
	return past, err
}

func toPull(got *gh.PullRequest) forge.Pull {
	if got == nil {
		return forge.Pull{}
	}
	pull := forge.Pull{
		Number: got.GetNumber(), URL: got.GetHTMLURL(), State: forge.PullState(got.GetState()), Draft: got.GetDraft(),
		Title: got.GetTitle(), Body: got.GetBody(), CreatedAt: got.GetCreatedAt().UTC(),
		Branch: got.GetHead().GetRef(), Base: got.GetBase().GetRef(), Head: got.GetHead().GetSHA(),
		Triage: forge.Triage{Labels: rest.Convert(got.Labels, (*gh.Label).GetName), Reviewers: rest.Convert(got.RequestedReviewers, (*gh.User).GetLogin)},
	}
	owner, _, _ := strings.Cut(got.GetBase().GetRepo().GetFullName(), "/")
	for _, team := range got.RequestedTeams {
		pull.Triage.Reviewers = append(pull.Triage.Reviewers, owner+"/"+team.GetSlug())
	}
	if got.MergedAt != nil { // until then, merge_commit_sha is a trial merge
		pull.State, pull.MergeCommit, pull.MergedAt = forge.Merged, got.GetMergeCommitSHA(), got.MergedAt.UTC()
	}
	return pull
}
