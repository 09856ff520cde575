package gitea

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// How a deletion is waited for.
const (
	feedInterval = 250 * time.Millisecond
	feedTries    = 40
)

// DeleteBranch implements forge.History. Gitea has no conditional delete, so it looks just before.
func (c *Client) DeleteBranch(ctx context.Context, repo forge.Repo, name, head string) error {
	earlier, feedErr := c.lastDeletion(ctx, repo, name)
	gone := func() (nothing, bool, error) {
		present, exists, err := rest.Found(c.head(ctx, repo, name))
		if exists && present != head {
			err = failure(forge.ErrNotFastForward, repo, "", "branch %s has new commits, so it stays", name)
		}
		return nothing{}, !exists, err
	}
	if _, isGone, err := gone(); isGone || err != nil {
		return err
	}
	op := rest.Operation{Repo: repo, What: "delete branch " + name, Needs: needsRepository}
	_, err := rest.Send(ctx, c.conn, op, direct[nothing](c, http.MethodDelete, repo, "branches/"+rest.EscapePath(name), nil), gone)
	if errors.Is(err, forge.ErrNotFastForward) { // also how Gitea says that someone else was quicker
		_, _, err = gone()
	}
	if err != nil || feedErr != nil {
		return err
	}
	return c.awaitDeletion(ctx, repo, name, earlier)
}

// awaitDeletion waits for Gitea to act on a deletion. It does so in the background, and then closes the pull requests from
// any branch of that name, even one that was made since. The only sign of it is an entry in the repository's feed.
func (c *Client) awaitDeletion(ctx context.Context, repo forge.Repo, branch string, earlier int64) error {
	for range feedTries {
		last, feedErr := c.lastDeletion(ctx, repo, branch)
		// The entry comes just before the closing, so this pause is also for after it is seen.
		if err := (forge.SystemClock{}).SleepUntil(ctx, time.Now().Add(feedInterval)); err != nil || feedErr != nil || last > earlier {
			return err
		}
	}
	return nil // see forge.Pull.ClosedByForge
}

// activity is an entry of a repository's feed.
type activity struct {
	ID   int64  `json:"id"`
	Type string `json:"op_type"`
	Ref  string `json:"ref_name"`
}

// lastDeletion returns the id of the feed's newest entry for the deletion of a branch, or 0.
func (c *Client) lastDeletion(ctx context.Context, repo forge.Repo, branch string) (int64, error) {
	feed, err := rest.Send(ctx, c.conn, rest.Reading(repo, "the activity"), direct[[]activity](c, http.MethodGet, repo, "activities/feeds", nil), nil)
	if i := slices.IndexFunc(feed, func(entry activity) bool {
		return entry.Type == "delete_branch" && (entry.Ref == "refs/heads/"+branch || entry.Ref == branch)
	}); i >= 0 {
		return feed[i].ID, nil
	}
	return 0, err
}
