package github

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// undecidedTries is how often a pull request is read while GitHub works out whether it can merge.
const undecidedTries = 3

// obstacles explains the values of mergeable_state, other than the two that allow a merge.
var obstacles = map[string]string{
	"blocked":  "a rule of the base branch is not met",
	"behind":   rest.IsBehind,
	"dirty":    "the branch conflicts with its base",
	"unstable": "a check has not passed",
	"draft":    rest.IsDraft,
	"unknown":  "GitHub has not yet worked out whether it can merge",
}

// Readiness implements forge.Merging.
func (c *Client) Readiness(ctx context.Context, repo forge.Repo, number int) (forge.Readiness, error) {
	got, err := c.decidedPull(ctx, repo, number)
	if err != nil {
		return forge.Readiness{}, err
	}
	pull := toPull(got)
	if pull.State != forge.Open {
		return rest.NotOpen(pull), nil
	}
	ready := forge.Readiness{Pull: pull}
	if ready.ChangesRequested, err = c.changesRequested(ctx, repo, number); err != nil {
		return forge.Readiness{}, err
	}
	if ready.Methods, ready.Queue, err = c.waysToMerge(ctx, repo, pull.Base); err != nil {
		return forge.Readiness{}, err
	}
	switch state := cmp.Or(got.GetMergeableState(), "unknown"); {
	case pull.Draft:
		ready.Obstacle = rest.IsDraft
	case ready.Queue:
		ready.Obstacle = "the base branch has a merge queue"
	case state != "clean" && state != "has_hooks":
		ready.Obstacle = cmp.Or(obstacles[state], fmt.Sprintf("GitHub gives its state as %q", state))
	case !got.GetMergeable():
		ready.Obstacle = "GitHub does not say that it can merge"
	case len(ready.Methods) == 0:
		ready.Obstacle = rest.NoMethod
	default:
		if ready.Obstacle, err = c.trialObstacle(ctx, repo, got.GetMergeCommitSHA()); err != nil {
			return forge.Readiness{}, err
		}
	}
	return ready, nil
}

func (c *Client) pull(ctx context.Context, repo forge.Repo, number int) (*gh.PullRequest, error) {
	return get[*gh.PullRequest](ctx, c, rest.Reading(repo, "a pull request"), fmt.Sprintf("pulls/%d", number))
}

// decidedPull reads a pull request. The first read may be what sets GitHub to work out whether it can merge.
func (c *Client) decidedPull(ctx context.Context, repo forge.Repo, number int) (*gh.PullRequest, error) {
	for try := 0; ; try++ {
		got, err := c.pull(ctx, repo, number)
		if err != nil || got.GetState() != "open" || got.Mergeable != nil && got.GetMergeableState() != "unknown" || try+1 == undecidedTries {
			return got, err
		}
		if err := c.conn.Pause(ctx, try); err != nil {
			return nil, err
		}
	}
}

// trialObstacle looks at the checks of GitHub's trial merge, on which some CI systems report in place of the head.
// They can only stop a merge, as that commit is made anew with each push to the base.
func (c *Client) trialObstacle(ctx context.Context, repo forge.Repo, sha string) (string, error) {
	if sha == "" {
		return "", nil
	}
	checks, err := c.checksOf(ctx, repo, sha)
	if err != nil || checks.State == forge.ChecksPassing || checks.State == forge.ChecksNone {
		return "", err
	}
	return fmt.Sprint("the checks of GitHub's trial merge are ", checks.State), nil
}

func (c *Client) changesRequested(ctx context.Context, repo forge.Repo, number int) (bool, error) {
	reviews, err := list(ctx, c, rest.Reading(repo, "the reviews"), func(ctx context.Context, page gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
		return c.api.PullRequests.ListReviews(ctx, repo.Owner, repo.Name, number, &page)
	})
	objecting := map[int64]bool{} // by reviewer, or by review if the account is gone; they are listed oldest first
	for _, review := range reviews {
		if state := review.GetState(); state == "APPROVED" || state == "CHANGES_REQUESTED" || state == "DISMISSED" {
			objecting[cmp.Or(review.GetUser().GetID(), -review.GetID())] = state == "CHANGES_REQUESTED"
		}
	}
	return slices.Contains(slices.Collect(maps.Values(objecting)), true), err
}

// branchRule is a rule that a ruleset applies to a branch. go-github fails on a type that it does not know.
type branchRule struct {
	Type       string
	Parameters struct {
		Methods []forge.MergeMethod `json:"allowed_merge_methods"`
	}
}

func (c *Client) waysToMerge(ctx context.Context, repo forge.Repo, base string) (methods []forge.MergeMethod, queue bool, _ error) {
	got, err := c.repository(ctx, repo)
	if err != nil {
		return nil, false, err
	}
	// A token that may not write is not told. Merge then names the permission, and a dry run needs none.
	allowed := func(flag *bool) bool { return flag == nil || *flag }
	methods = rest.Methods(allowed(got.AllowSquashMerge), allowed(got.AllowMergeCommit), allowed(got.AllowRebaseMerge))
	rules, err := list(ctx, c, rest.Reading(repo, "the rules of "+base), func(ctx context.Context, page gh.ListOptions) ([]branchRule, *gh.Response, error) {
		return fetch[[]branchRule](ctx, c, repo, fmt.Sprintf("rules/branches/%s?per_page=%d&page=%d", rest.EscapePath(base), page.PerPage, max(page.Page, 1)))
	})
	if err != nil && !rest.IsHidden(err) { // an older server, or a plan without rulesets
		return nil, false, err
	}
	for _, rule := range rules {
		queue = queue || rule.Type == "merge_queue"
		methods = slices.DeleteFunc(methods, func(method forge.MergeMethod) bool {
			return rule.Type == "required_linear_history" && method == forge.MergeCommit ||
				rule.Type == "pull_request" && rule.Parameters.Methods != nil && !slices.Contains(rule.Parameters.Methods, method)
		})
	}
	if !slices.Contains(methods, forge.MergeCommit) {
		return methods, queue, nil
	}
	// Branch protection may require a linear history too. Only an admin can read that, and only an admin would bypass it.
	protection, err := get[gh.Protection](ctx, c, rest.Reading(repo, "the protection of "+base), "branches/"+url.PathEscape(base)+"/protection")
	if err != nil && !rest.IsHidden(err) {
		return nil, false, err
	}
	if linear := protection.RequireLinearHistory; linear != nil && linear.Enabled {
		methods = slices.DeleteFunc(methods, func(method forge.MergeMethod) bool { return method == forge.MergeCommit })
	}
	return methods, queue, nil
}
