package git

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"sync"
)

// sharedCommit answers the questions of many units about one commit, with one git process for each kind of question.
type sharedCommit struct {
	commit  string
	entries func() ([]Entry, error) // in order of path
	blobs   *blobReader
}

type sharedKey struct{}

// Share says that many units will ask about a commit, until done is called. Remember must have been called.
func Share(ctx context.Context, r *Repo, commit string) (done func(), err error) {
	shared := &sharedCommit{commit: commit, entries: sync.OnceValues(func() ([]Entry, error) {
		entries, err := r.List(ctx, commit)
		slices.SortFunc(entries, byPath)
		return entries, err
	})}
	if shared.blobs, err = r.openBlobs(ctx); err != nil {
		return nil, err
	}
	r.answers.Store(sharedKey{}, shared)
	return func() {
		r.answers.Delete(sharedKey{})
		shared.blobs.close()
	}, nil
}

func byPath(a, b Entry) int { return cmp.Compare(a.Path, b.Path) }

func (r *Repo) shared() *sharedCommit {
	if r.answers == nil {
		return nil
	}
	stored, _ := r.answers.Load(sharedKey{})
	shared, _ := stored.(*sharedCommit)
	return shared
}

// entriesAt picks from a sorted listing the entries at or under the paths.
func entriesAt(all []Entry, paths []string) (entries []Entry) {
	for _, name := range paths {
		if name = path.Clean(name); name == "." {
			return slices.Clone(all)
		}
		at, isFile := slices.BinarySearchFunc(all, Entry{Path: name}, byPath)
		if isFile {
			entries = append(entries, all[at])
		}
		folder := name + "/"
		for at, _ = slices.BinarySearchFunc(all, Entry{Path: folder}, byPath); at < len(all) && strings.HasPrefix(all[at].Path, folder); at++ {
			entries = append(entries, all[at])
		}
	}
	slices.SortFunc(entries, byPath)
	return slices.Compact(entries)
}
