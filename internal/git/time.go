package git

import (
	"context"
	"time"
)

// CommittedAt returns the time of a commit, in UTC.
func CommittedAt(ctx context.Context, r *Repo, commit string) (time.Time, error) {
	text, err := r.text(ctx, "show", "--no-patch", "--no-show-signature", "--format=%cI", "--end-of-options", commit)
	if err != nil {
		return time.Time{}, err
	}
	at, err := time.Parse(time.RFC3339, text)
	return at.UTC(), err
}
