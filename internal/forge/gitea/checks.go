package gitea

import (
	"context"
	"net/url"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// Checks implements forge.Merging. Gitea has statuses only, and its Actions report as such.
func (c *Client) Checks(ctx context.Context, repo forge.Repo, pull forge.Pull) (forge.Checks, error) {
	statuses, err := c.statuses(ctx, repo, pull.Head)
	if rest.IsHidden(err) {
		return rest.Summarize(nil, "reading commit statuses needs the scope read:repository, and an account that may read the code"), nil
	}
	if err != nil {
		return forge.Checks{}, err
	}
	return rest.Summarize(statuses, ""), nil
}

// statuses reads their whole history, which only grows: one that changes meanwhile cannot slip between two pages.
// The default order is by the second, which leaves ties to the database.
func (c *Client) statuses(ctx context.Context, repo forge.Repo, sha string) ([]rest.Check, error) {
	all, err := listUnlinked[sdk.Status](ctx, c, rest.Reading(repo, "the statuses of "+sha), "commits/"+url.PathEscape(sha)+"/statuses?sort=leastindex")
	latest := rest.Latest(all, func(status sdk.Status) (string, int64) { return status.Context, status.ID })
	return rest.Convert(latest, func(status sdk.Status) rest.Check {
		switch status.State {
		case "success":
			return rest.Check{Name: status.Context, State: forge.ChecksPassing}
		case "pending":
			return rest.Check{Name: status.Context, State: forge.ChecksPending}
		case "warning", "skipped":
			return rest.Check{Name: status.Context, State: forge.ChecksNone}
		}
		return rest.Check{Name: status.Context, State: forge.ChecksFailing}
	}), err
}
