package gitea

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

var errTryLater = fmt.Errorf("%w yet", forge.ErrNotMergeable)

// mergeRequest leaves out force_merge, which bypasses rules, and merge_when_checks_succeed, which merges with no checks.
type mergeRequest struct {
	Method forge.MergeMethod `json:"Do"`
	Head   string            `json:"head_commit_id"`
}

// Merge implements forge.Merging. It waits for Gitea's search for conflicts only while neither branch moves.
func (c *Client) Merge(ctx context.Context, repo forge.Repo, number int, head string, method forge.MergeMethod) (forge.Pull, error) {
	op, err := c.conn.Merging(repo, number, head, method, needsRepository)
	if err != nil {
		return forge.Pull{}, err
	}
	var base string
	for try := 1; ; try++ {
		got, err := c.pull(ctx, repo, number)
		pull := toPull(got)
		switch {
		case err != nil:
			return forge.Pull{}, err
		case pull.State != forge.Open:
			return forge.Pull{}, failure(forge.ErrNotMergeable, repo, "", "cannot %s: it is %s", op.What, pull.State)
		case pull.Head != head:
			return forge.Pull{}, moved(repo, pull.Branch)
		case try > 1 && got.Base.Sha != base:
			return forge.Pull{}, moved(repo, pull.Base)
		}
		base = got.Base.Sha
		if merged, err := c.sendMerge(ctx, op, pull, method); !errors.Is(err, errTryLater) || try == conflictTries {
			return merged, err
		}
		if err := awaitConflictSearch(ctx); err != nil {
			return forge.Pull{}, err
		}
	}
}

func (c *Client) sendMerge(ctx context.Context, op rest.Operation, pull forge.Pull, method forge.MergeMethod) (forge.Pull, error) {
	look := func() (forge.Pull, error) {
		got, err := c.pull(ctx, op.Repo, pull.Number)
		return toPull(got), err
	}
	post := direct[nothing](c, http.MethodPost, op.Repo, fmt.Sprintf("pulls/%d/merge", pull.Number), mergeRequest{Method: method, Head: pull.Head})
	merged, err := rest.MergeOnce(pull.Head, look, func(landed rest.ReadBack[forge.Pull]) (forge.Pull, error) {
		return rest.Send(ctx, c.conn, op, func(ctx context.Context) (forge.Pull, error) {
			_, err := post(ctx)
			return forge.Pull{}, err
		}, landed)
	})
	if err != nil {
		return forge.Pull{}, err
	}
	if merged.State != forge.Merged { // the reply is empty
		merged, err = look()
	}
	if err == nil && merged.State != forge.Merged {
		err = failure(nil, op.Repo, rerunRemedy, "Gitea took the merge of pull request #%d, and still shows it as %s", pull.Number, merged.State)
	}
	merged.Head = pull.Head
	return merged, err
}

func explainMerge(r rest.Refusal, op rest.Operation) (remedy string, kind error) {
	switch {
	case r.Status == http.StatusConflict && r.Says("out of date"):
		return rerunRemedy, forge.ErrNotFastForward
	case r.Status == http.StatusMethodNotAllowed && r.Says("try again later"):
		return "", errTryLater
	case r.Status == http.StatusMethodNotAllowed && r.Says("user not allowed"):
		return "let the token's account write to the repository and, under Settings > Branches, merge into the base branch", forge.ErrPermission
	case r.Status == http.StatusMethodNotAllowed || r.Status == http.StatusConflict || r.Status == http.StatusUnprocessableEntity:
		return "", forge.ErrNotMergeable
	}
	op.Merges = false
	return explain(r, op)
}
