package gitea

import (
	"context"
	"fmt"
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/gobwas/glob"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// How Gitea's search for conflicts is waited for. It runs in the background after each push, and meanwhile looks like a conflict.
const (
	conflictInterval = 500 * time.Millisecond
	conflictTries    = 7
)

func awaitConflictSearch(ctx context.Context) error {
	return forge.SystemClock{}.SleepUntil(ctx, time.Now().Add(conflictInterval))
}

// Readiness implements forge.Merging. The rules that it does not read are left to Merge: Gitea holds even an admin to them.
func (c *Client) Readiness(ctx context.Context, repo forge.Repo, number int) (forge.Readiness, error) {
	got, err := c.decidedPull(ctx, repo, number)
	if err != nil {
		return forge.Readiness{}, err
	}
	pull := toPull(got)
	if pull.State != forge.Open {
		return rest.NotOpen(pull), nil
	}
	reviews, err := c.decidingReviews(ctx, repo, number)
	if err != nil {
		return forge.Readiness{}, err
	}
	ready := forge.Readiness{Pull: pull}
	ready.ChangesRequested = slices.ContainsFunc(reviews, func(review sdk.PullReview) bool { return review.State == sdk.ReviewStateRequestChanges })
	if settings := got.Base.Repository; settings != nil {
		ready.Methods = rest.Methods(settings.AllowSquash, settings.AllowMerge, settings.AllowRebase)
	}
	switch {
	case pull.Draft:
		ready.Obstacle = rest.IsDraft
	case !got.Mergeable:
		ready.Obstacle = "the branch conflicts with its base, or Gitea is still looking for conflicts"
	case len(ready.Methods) == 0:
		ready.Obstacle = rest.NoMethod
	default:
		if ready.Obstacle, err = c.unmetRule(ctx, repo, pull, got.MergeBase, reviews); err != nil {
			return forge.Readiness{}, err
		}
	}
	return ready, nil
}

func (c *Client) pull(ctx context.Context, repo forge.Repo, number int) (*sdk.PullRequest, error) {
	return read(ctx, c, rest.Reading(repo, "a pull request"), func(api *sdk.Client) (*sdk.PullRequest, *sdk.Response, error) {
		return api.GetPullRequest(repo.Owner, repo.Name, int64(number))
	})
}

func (c *Client) decidedPull(ctx context.Context, repo forge.Repo, number int) (*sdk.PullRequest, error) {
	for try := 1; ; try++ {
		got, err := c.pull(ctx, repo, number)
		if err != nil || got.State != sdk.StateOpen || got.Draft || got.Mergeable || try == conflictTries {
			return got, err
		}
		if err := awaitConflictSearch(ctx); err != nil {
			return nil, err
		}
	}
}

// decidingReviews lists each reviewer's last approval or request for changes, unless it was dismissed.
func (c *Client) decidingReviews(ctx context.Context, repo forge.Repo, number int) ([]sdk.PullReview, error) {
	all, err := listUnlinked[sdk.PullReview](ctx, c, rest.Reading(repo, "the reviews"), fmt.Sprintf("pulls/%d/reviews", number))
	all = slices.DeleteFunc(all, func(review sdk.PullReview) bool {
		return review.State != sdk.ReviewStateApproved && review.State != sdk.ReviewStateRequestChanges
	})
	latest := rest.Latest(all, func(review sdk.PullReview) (reviewer, id int64) {
		if review.Reviewer == nil || review.Reviewer.ID <= 0 { // all deleted accounts look alike
			return -review.ID, review.ID
		}
		return review.Reviewer.ID, review.ID
	})
	return slices.DeleteFunc(latest, func(review sdk.PullReview) bool { return review.Dismissed }), err
}

// unmetRule holds a pull request against its base's protection, which Gitea's own "mergeable" leaves out.
func (c *Client) unmetRule(ctx context.Context, repo forge.Repo, pull forge.Pull, mergeBase string, reviews []sdk.PullReview) (string, error) {
	base, err := read(ctx, c, rest.Reading(repo, "branch "+pull.Base), func(api *sdk.Client) (*sdk.Branch, *sdk.Response, error) {
		return api.GetRepoBranch(repo.Owner, repo.Name, pull.Base)
	})
	if err != nil || !base.Protected {
		return "", err
	}
	approvals := slices.DeleteFunc(slices.Clone(reviews), func(review sdk.PullReview) bool { return !review.Official || review.State != sdk.ReviewStateApproved })
	switch {
	case !base.UserCanMerge:
		return "a rule of the base branch does not let the token's account merge", nil
	case int64(len(approvals)) < base.RequiredApprovals:
		return fmt.Sprintf("a rule of the base branch is not met: it has %d of %d approvals", len(approvals), base.RequiredApprovals), nil
	}
	if obstacle, err := c.outdated(ctx, repo, base, mergeBase); obstacle != "" || err != nil {
		return obstacle, err
	}
	return c.unmetCheck(ctx, repo, base, pull.Head)
}

// outdated applies the rule against outdated branches, whose name only an admin is told.
// Gitea applies it too, but not in the moment after a push to the base.
func (c *Client) outdated(ctx context.Context, repo forge.Repo, base *sdk.Branch, mergeBase string) (string, error) {
	if base.EffectiveBranchProtectionName == "" || base.Commit == nil || base.Commit.ID == mergeBase {
		return "", nil
	}
	rule, err := read(ctx, c, rest.Reading(repo, "the rules of branch "+base.Name), func(api *sdk.Client) (*sdk.BranchProtection, *sdk.Response, error) {
		return api.GetBranchProtection(repo.Owner, repo.Name, base.EffectiveBranchProtectionName)
	})
	if err != nil || !rule.BlockOnOutdatedBranch {
		return "", err
	}
	return rest.IsBehind, nil
}

func (c *Client) unmetCheck(ctx context.Context, repo forge.Repo, base *sdk.Branch, head string) (string, error) {
	if !base.EnableStatusCheck {
		return "", nil
	}
	statuses, err := c.statuses(ctx, repo, head)
	if err != nil {
		return "", err
	}
	required := base.StatusCheckContexts
	if len(required) == 0 {
		required = []string{"*"}
	}
	if slices.ContainsFunc(required, func(pattern string) bool { return !satisfied(pattern, statuses) }) {
		return "a rule of the base branch is not met: a required check has not passed", nil
	}
	return "", nil
}

// satisfied reports whether a required check's pattern matches a status, and none that fails or is pending.
func satisfied(pattern string, statuses []rest.Check) bool {
	matcher, err := glob.Compile(pattern)
	if err != nil {
		return false
	}
	matched := slices.DeleteFunc(slices.Clone(statuses), func(status rest.Check) bool { return !matcher.Match(status.Name) })
	summary := rest.Summarize(matched, "")
	return len(matched) > 0 && len(summary.Failing)+len(summary.Pending) == 0
}
