package github

import (
	"context"
	"slices"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

const (
	statusesHidden = "reading commit statuses needs the permission Commit statuses: read"
	runsHidden     = "reading check runs needs the permission Checks: read, which a GitHub App can have and a fine-grained token cannot"
)

// Checks implements forge.Merging.
func (c *Client) Checks(ctx context.Context, repo forge.Repo, pull forge.Pull) (forge.Checks, error) {
	return c.checksOf(ctx, repo, pull.Head)
}

func (c *Client) checksOf(ctx context.Context, repo forge.Repo, sha string) (forge.Checks, error) {
	var reasons []string
	statuses, err := c.statuses(ctx, repo, sha)
	if rest.IsHidden(err) {
		reasons = append(reasons, statusesHidden)
	} else if err != nil {
		return forge.Checks{}, err
	}
	runs, err := c.checkRuns(ctx, repo, sha)
	if rest.IsHidden(err) {
		reasons = append(reasons, runsHidden)
	} else if err != nil {
		return forge.Checks{}, err
	}
	return rest.Summarize(append(statuses, runs...), strings.Join(reasons, "; ")), nil
}

// statuses reads their whole history, which only grows: one that changes meanwhile cannot slip between two pages.
func (c *Client) statuses(ctx context.Context, repo forge.Repo, sha string) ([]rest.Check, error) {
	all, err := list(ctx, c, rest.Reading(repo, "the statuses of "+sha), func(ctx context.Context, page gh.ListOptions) ([]*gh.RepoStatus, *gh.Response, error) {
		return c.api.Repositories.ListStatuses(ctx, repo.Owner, repo.Name, sha, &page)
	})
	latest := rest.Latest(all, func(status *gh.RepoStatus) (string, int64) {
		return strings.ToLower(status.GetContext()), status.GetID()
	})
	return rest.Convert(latest, func(status *gh.RepoStatus) rest.Check {
		switch status.GetState() {
		case "success":
			return rest.Check{Name: status.GetContext(), State: forge.ChecksPassing}
		case "pending":
			return rest.Check{Name: status.GetContext(), State: forge.ChecksPending}
		}
		return rest.Check{Name: status.GetContext(), State: forge.ChecksFailing}
	}), err
}

// checkRuns reads the last attempt of each run in each suite.
func (c *Client) checkRuns(ctx context.Context, repo forge.Repo, sha string) ([]rest.Check, error) {
	total := 0
	runs, err := list(ctx, c, rest.Reading(repo, "the check runs of "+sha), func(ctx context.Context, page gh.ListOptions) ([]*gh.CheckRun, *gh.Response, error) {
		got, response, err := c.api.Checks.ListCheckRunsForRef(ctx, repo.Owner, repo.Name, sha, &gh.ListCheckRunsOptions{Filter: new("latest"), ListOptions: page})
		if err != nil {
			return nil, response, err
		}
		total = got.GetTotal()
		return got.CheckRuns, response, nil
	})
	if err != nil {
		return nil, err
	}
	runs = rest.Latest(runs, func(run *gh.CheckRun) (int64, int64) { return run.GetID(), 0 }) // pages shift when a run starts
	missed := len(runs) < total
	if runs, err = c.withoutRepeated(ctx, repo, sha, runs); err != nil {
		return nil, err
	}
	checks := rest.Convert(runs, func(run *gh.CheckRun) rest.Check { return rest.Check{Name: run.GetName(), State: stateOf(run)} })
	if missed {
		checks = append(checks, rest.Check{Name: "a check that has just started", State: forge.ChecksPending})
	}
	return checks, nil
}

func stateOf(run *gh.CheckRun) forge.CheckState {
	switch conclusion := run.GetConclusion(); {
	case run.GetStatus() != "completed":
		return forge.ChecksPending
	case conclusion == "success":
		return forge.ChecksPassing
	case conclusion == "neutral" || conclusion == "skipped":
		return forge.ChecksNone
	}
	return forge.ChecksFailing
}

// withoutRepeated drops a failed job that its workflow has since run again for the same event, as one does that a new label
// cancels and starts anew. That run is another suite, and so is another workflow's job of the same name: only Actions can tell them apart.
func (c *Client) withoutRepeated(ctx context.Context, repo forge.Repo, sha string, runs []*gh.CheckRun) ([]*gh.CheckRun, error) {
	repeated := func(sameWorkflow func(before, after int64) bool) func(*gh.CheckRun) bool {
		return func(failed *gh.CheckRun) bool {
			return stateOf(failed) == forge.ChecksFailing && slices.ContainsFunc(runs, func(later *gh.CheckRun) bool {
				before, after := failed.GetCheckSuite().GetID(), later.GetCheckSuite().GetID()
				return after > before && later.GetName() == failed.GetName() && stateOf(later) != forge.ChecksNone && sameWorkflow(before, after)
			})
		}
	}
	if !slices.ContainsFunc(runs, repeated(func(_, _ int64) bool { return true })) {
		return runs, nil
	}
	suites, err := c.triggers(ctx, repo, sha)
	return slices.DeleteFunc(slices.Clone(runs), repeated(func(before, after int64) bool {
		return suites[before].workflow != 0 && suites[before] == suites[after]
	})), err
}

// trigger is what a suite of Actions ran, and why.
type trigger struct {
	workflow      int64
	event, branch string
}

// triggers maps a commit's suites to their triggers. It finds none without the permission Actions: read.
func (c *Client) triggers(ctx context.Context, repo forge.Repo, sha string) (map[int64]trigger, error) {
	runs, err := list(ctx, c, rest.Reading(repo, "the workflow runs of "+sha), func(ctx context.Context, page gh.ListOptions) ([]*gh.WorkflowRun, *gh.Response, error) {
		got, response, err := c.api.Actions.ListRepositoryWorkflowRuns(ctx, repo.Owner, repo.Name, &gh.ListWorkflowRunsOptions{HeadSHA: sha, ListOptions: page})
		if err != nil {
			return nil, response, err
		}
		return got.WorkflowRuns, response, nil
	})
	if err != nil && !rest.IsHidden(err) {
		return nil, err
	}
	suites := map[int64]trigger{}
	for _, run := range runs {
		suites[run.GetCheckSuiteID()] = trigger{run.GetWorkflowID(), run.GetEvent(), run.GetHeadBranch()}
	}
	return suites, nil
}
