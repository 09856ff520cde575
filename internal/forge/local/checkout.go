package local

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
)

// WithCheckout returns a forge that reads one repository's commits and files from a checkout with its whole history, where
// that has them. An id stands for the same content everywhere, so this only saves requests.
func WithCheckout(f forge.Forge, repo forge.Repo, checkout *git.Repo) forge.Forge {
	return &withCheckout{Forge: f, repo: repo, checkout: checkout}
}

type withCheckout struct {
	forge.Forge
	repo     forge.Repo
	checkout *git.Repo
	commits  sync.Map // an id → *git.Object, if the checkout has it
}

func (w *withCheckout) find(ctx context.Context, repo forge.Repo, sha string) *git.Object {
	if !repo.Is(w.repo) {
		return nil
	}
	if known, ok := w.commits.Load(sha); ok {
		return known.(*git.Object)
	}
	found := git.ReadCommit(ctx, w.checkout, sha)
	if found == nil || found.SHA != sha { // a branch's name, say, which may lead elsewhere on the forge
		return nil
	}
	w.commits.Store(sha, found)
	return found
}

func toCommit(o git.Object) forge.Commit {
	return forge.Commit{SHA: o.SHA, Tree: o.Tree, Message: o.Message, Parents: o.Parents}
}

func (w *withCheckout) Commit(ctx context.Context, repo forge.Repo, sha string) (forge.Commit, error) {
	if found := w.find(ctx, repo, sha); found != nil {
		return toCommit(*found), nil
	}
	return w.Forge.Commit(ctx, repo, sha)
}

func (w *withCheckout) Compare(ctx context.Context, repo forge.Repo, base, head string) (comparison forge.Comparison, err error) {
	var mergeBase *git.Object
	if w.find(ctx, repo, base) != nil && w.find(ctx, repo, head) != nil {
		mergeBase = w.find(ctx, repo, w.checkout.MergeBase(ctx, base, head))
	}
	if mergeBase == nil {
		return w.Forge.Compare(ctx, repo, base, head)
	}
	ahead, err := git.ReadAhead(ctx, w.checkout, base, head)
	for _, commit := range ahead {
		comparison.Ahead = append(comparison.Ahead, toCommit(commit))
	}
	comparison.MergeBase = toCommit(*mergeBase)
	return comparison, err
}

// Tree leaves out the sizes, for which a partial clone would fetch every file.
func (w *withCheckout) Tree(ctx context.Context, repo forge.Repo, commit forge.Commit) (tree forge.Tree, err error) {
	if w.find(ctx, repo, commit.SHA) == nil {
		return w.Forge.Tree(ctx, repo, commit)
	}
	entries, err := w.checkout.List(ctx, commit.SHA)
	for _, entry := range entries {
		tree.Entries = append(tree.Entries, toEntry(entry))
	}
	slices.SortFunc(tree.Entries, func(a, b forge.Entry) int { return strings.Compare(a.Path, b.Path) })
	return tree, err
}

func toEntry(entry git.Entry) forge.Entry {
	mode, blob := git.Stored(entry)
	return forge.Entry{Path: entry.Path, Mode: forge.Mode(mode), Blob: blob}
}

func (w *withCheckout) Blob(ctx context.Context, repo forge.Repo, entry forge.Entry) ([]byte, error) {
	if repo.Is(w.repo) {
		if content, err := git.ReadBlob(ctx, w.checkout, entry.Blob); err == nil {
			return content, nil
		}
	}
	return w.Forge.Blob(ctx, repo, entry)
}

func (w *withCheckout) File(ctx context.Context, repo forge.Repo, sha, path string) ([]byte, error) {
	if w.find(ctx, repo, sha) != nil {
		entries, err := w.checkout.List(ctx, sha, path)
		switch {
		case err != nil:
		case len(entries) == 0:
			return nil, &forge.Error{Kind: forge.ErrNotFound, Problem: repo.String() + ": commit " + sha + " has no file " + path}
		case entries[0].Path == path && toEntry(entries[0]).Mode.IsFile():
			return w.Blob(ctx, repo, toEntry(entries[0]))
		}
	}
	return w.Forge.File(ctx, repo, sha, path)
}
