package forge

import (
	"context"

	"golang.org/x/sync/errgroup"
)

const parallelReads = 8

// ReadAll reads the entries in parallel and returns their contents in the same order.
func ReadAll(ctx context.Context, from Contents, repo Repo, entries []Entry) ([][]byte, error) {
	contents := make([][]byte, len(entries))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, entry := range entries {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				contents[i], err = from.Blob(ctx, repo, entry)
			}
			return err
		})
	}
	return contents, group.Wait()
}
