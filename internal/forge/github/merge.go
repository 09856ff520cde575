package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// Merge implements forge.Merging. No refusal is tried again: those that pass come of a push, after which the caller has to judge anew.
func (c *Client) Merge(ctx context.Context, repo forge.Repo, number int, head string, method forge.MergeMethod) (forge.Pull, error) {
	op, err := c.conn.Merging(repo, number, head, method, needsContents)
	if err != nil {
		return forge.Pull{}, err
	}
	look := func() (forge.Pull, error) {
		got, err := c.pull(ctx, repo, number)
		return toPull(got), err
	}
	var reply *gh.PullRequestMergeResult
	pull, err := rest.MergeOnce(head, look, func(landed rest.ReadBack[forge.Pull]) (forge.Pull, error) {
		return write(ctx, c, op, func(ctx context.Context) (_ forge.Pull, response *gh.Response, err error) {
			reply, response, err = c.api.PullRequests.Merge(ctx, repo.Owner, repo.Name, number, "", &gh.PullRequestOptions{SHA: head, MergeMethod: string(method)})
			return forge.Pull{}, response, err
		}, landed)
	})
	switch {
	case err != nil:
		return forge.Pull{}, err
	case pull.State == forge.Merged: // as read back
		return pull, nil
	case !reply.GetMerged():
		return forge.Pull{}, &forge.Error{Kind: forge.ErrNotMergeable, Problem: fmt.Sprintf("%s: cannot %s: %s", repo, op.What, reply.GetMessage())}
	}
	// The reply is the proof. This read only adds detail, and for a moment may still show the pull request as open.
	pull, _ = look()
	pull.Number, pull.State, pull.Head, pull.MergeCommit = number, forge.Merged, head, reply.GetSHA()
	pull.MergedAt = cmp.Or(pull.MergedAt, c.conn.Now())
	return pull, nil
}

func explainMerge(r rest.Refusal, op rest.Operation) (remedy string, kind error) {
	switch {
	case r.Status == http.StatusConflict && r.Says("head branch"), r.Says("base branch was modified"):
		return "run again", forge.ErrNotFastForward
	case r.Says("refusing to allow") && r.Says("workflow"):
		op.Workflows = true
		return permissionRemedy(r, op), forge.ErrWorkflowPermission
	case r.Status == http.StatusMethodNotAllowed || r.Status == http.StatusConflict || r.Status == http.StatusUnprocessableEntity:
		return "", forge.ErrNotMergeable
	}
	op.Merges = false
	if remedy, kind = explain(r, op); errors.Is(kind, forge.ErrPermission) && !errors.Is(kind, forge.ErrRule) && r.TokenRemedy() == "" {
		remedy += ". To merge a change to a workflow, it also needs Workflows"
	}
	return remedy, kind
}
