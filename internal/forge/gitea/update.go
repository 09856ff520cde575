package gitea

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// merge takes up to three commits, as Gitea's only merge into a branch is the update of its pull
// request, which must be free of conflicts: Change.Undo, that update, and what is left of the change.
func (c *Client) merge(ctx context.Context, repo forge.Repo, change forge.Change) (forge.Commit, error) {
	if change.Pull == 0 {
		return forge.Commit{}, failure(forge.ErrCannotMerge, repo, mergeRemedy, "%s can be merged into %s only through a pull request", change.Base, change.Branch)
	}
	base, err := c.head(ctx, repo, change.Base)
	if err != nil {
		return forge.Commit{}, err
	}
	if base != change.Merge.SHA {
		return forge.Commit{}, baseMoved(repo, change)
	}
	head := change.Parent
	if undo := change.Undo; len(undo.Files) > 0 {
		if head, err = c.advance(ctx, repo, change.Branch, head, undo.Message, undo.Files); err != nil {
			return forge.Commit{}, err
		}
	}
	if head, err = c.update(ctx, repo, change, head); err != nil {
		return forge.Commit{}, err
	}
	files, err := c.remaining(ctx, repo, change, head)
	if err != nil || len(files) == 0 {
		return head, err
	}
	return c.advance(ctx, repo, change.Branch, head, change.Message, files)
}

func baseMoved(repo forge.Repo, change forge.Change) error {
	return failure(nil, repo, rerunRemedy, "cannot bring %s up to date: %s has moved since it was read", change.Branch, change.Base)
}

// update merges the base into a branch that is at head, and returns the merge.
func (c *Client) update(ctx context.Context, repo forge.Repo, change forge.Change, head forge.Commit) (forge.Commit, error) {
	if err := c.expect(ctx, repo, change.Branch, head.SHA); err != nil {
		return forge.Commit{}, err
	}
	op := rest.Operation{Repo: repo, What: fmt.Sprintf("merge %s into %s", change.Base, change.Branch), Needs: needsRepository}
	update := direct[nothing](c, http.MethodPost, repo, fmt.Sprintf("pulls/%d/update?style=merge", change.Pull), nil)
	if _, err := rest.Send(ctx, c.conn, op, update, func() (nothing, bool, error) {
		present, err := c.head(ctx, repo, change.Branch)
		return nothing{}, present != head.SHA, err
	}); err != nil {
		return forge.Commit{}, err
	}
	merged, err := c.Branch(ctx, repo, change.Branch)
	switch {
	case err != nil:
		return forge.Commit{}, err
	case len(merged.Parents) != 2 || merged.Parents[0] != head.SHA:
		return forge.Commit{}, moved(repo, change.Branch)
	case merged.Parents[1] != change.Merge.SHA: // going on would take back the base's newest commits
		return forge.Commit{}, baseMoved(repo, change)
	}
	return merged, nil
}

// remaining lists the files in which a merge differs from the result that the change asks for.
func (c *Client) remaining(ctx context.Context, repo forge.Repo, change forge.Change, merged forge.Commit) ([]forge.File, error) {
	base, err := c.listing(ctx, repo, *change.Merge)
	if err != nil {
		return nil, err
	}
	present, err := c.listing(ctx, repo, merged)
	if err != nil {
		return nil, err
	}
	wanted := map[string]forge.File{}
	for path := range present {
		wanted[path] = forge.File{Path: path, Delete: true}
	}
	for path, entry := range base {
		wanted[path] = forge.File{Path: path, Mode: entry.Mode, Blob: entry.Blob}
	}
	for _, file := range change.Files {
		wanted[file.Path] = file
	}
	maps.DeleteFunc(wanted, func(path string, file forge.File) bool {
		have, exists := present[path]
		if file.Delete {
			return !exists
		}
		return have.Mode == cmp.Or(file.Mode, forge.Regular) && have.Blob == cmp.Or(file.Blob, forge.BlobID(file.Content, merged.SHA))
	})
	return slices.SortedFunc(maps.Values(wanted), func(a, b forge.File) int { return cmp.Compare(a.Path, b.Path) }), nil
}
