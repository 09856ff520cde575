package gitea

import (
	"context"
	"fmt"
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// longestBacklog is how long after a branch's deletion Gitea is taken to act on it at the latest.
const longestBacklog = 5 * time.Minute

// asTheyEnded converts pull requests, and mends what the list gets wrong about those that are not open.
func (c *Client) asTheyEnded(ctx context.Context, repo forge.Repo, listed []*sdk.PullRequest) ([]forge.Pull, error) {
	pulls := rest.Convert(listed, toPull)
	if !slices.ContainsFunc(pulls, func(pull forge.Pull) bool { return pull.State != forge.Open }) {
		return pulls, nil
	}
	// Forgejo lists the present tip of the branch as the head, later commits included.
	refs, err := c.Refs(ctx, repo, "pull/")
	if err != nil {
		return nil, err
	}
	heads := map[string]string{}
	for _, ref := range refs {
		heads[ref.Name] = ref.Object
	}
	for i := range pulls {
		pull := &pulls[i]
		if head := heads[fmt.Sprintf("pull/%d/head", pull.Number)]; pull.State != forge.Open && head != "" {
			pull.Head = head
		}
		if got := listed[i]; pull.State == forge.Closed && got.Created != nil && got.Closed != nil && got.Closed.Sub(*got.Created) < longestBacklog {
			if pull.ClosedByForge, err = c.closedForEarlierBranch(ctx, repo, *pull); err != nil {
				return nil, err
			}
		}
	}
	return pulls, nil
}

// closedForEarlierBranch reports whether a pull request was last closed for the deletion of its branch, which is still there.
func (c *Client) closedForEarlierBranch(ctx context.Context, repo forge.Repo, pull forge.Pull) (bool, error) {
	if head, _, err := rest.Found(c.head(ctx, repo, pull.Branch)); err != nil || head != pull.Head {
		return false, err
	}
	events, err := c.timeline(ctx, repo, pull.Number)
	if forge.IsRefusal(err) { // without the scope for issues, the close has to count as a person's
		return false, nil
	}
	for _, event := range slices.Backward(events) {
		if event.Type == "close" || event.Type == "delete_branch" {
			return event.Type == "delete_branch", nil
		}
	}
	return false, err
}
