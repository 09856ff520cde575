// Package goldencommit adds an update of the goldens to a pull request's branch.
package goldencommit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/schema"
)

const (
	goldensTrailer = "Goldpin-Goldens: v1"
	// mayRebase lets Dependabot go on rebasing its branch, and drop this commit in doing so.
	mayRebase = "[dependabot skip]"
)

// Request is an update and the branch that it is for.
type Request struct {
	Forge forge.Forge
	Repo  forge.Repo
	// Settings and Signer decide the commit's sign-off.
	Settings schema.Release
	Signer   string
	Checkout *git.Repo
	Branch   string
	// Head is the branch's commit that the goldens were rendered from.
	Head   string
	Update golden.Update
	DryRun bool
}

// mostRaces bounds how often a commit is tried again because another shard's came first.
const mostRaces = 10

// Commit returns the commit that it made. If it made none and the goldens are not there yet, why says so.
func (r Request) Commit(ctx context.Context) (commit forge.Commit, why string, err error) {
	pulls, err := r.Forge.Pulls(ctx, r.Repo, r.Branch)
	if err != nil {
		return commit, "", err
	}
	repository, err := r.Forge.Repository(ctx, r.Repo)
	if err != nil {
		return commit, "", err
	}
	if r.Branch == repository.DefaultBranch || !slices.ContainsFunc(pulls, func(pull forge.Pull) bool { return pull.State == forge.Open }) {
		return commit, fmt.Sprintf("%s is the default branch or has no open pull request", r.Branch), nil
	}
	for range mostRaces {
		if commit, why, err = r.attempt(ctx); !errors.Is(err, forge.ErrNotFastForward) {
			break
		}
	}
	return commit, why, err
}

func (r Request) attempt(ctx context.Context) (commit forge.Commit, why string, err error) {
	head, err := r.Forge.Branch(ctx, r.Repo, r.Branch)
	if err != nil {
		return commit, "", err
	}
	blobs, err := r.readBlobs(ctx, head)
	files := r.missingFrom(blobs, head)
	if err != nil || len(files) == 0 {
		return commit, "", err
	}
	if why, err = r.checkOrder(ctx, head, blobs, files); why != "" || err != nil || r.DryRun {
		return commit, why, err
	}
	message := conventional.SignedOff(conventional.WithTrailer("chore: update goldens\n\n"+mayRebase, goldensTrailer), r.Settings, r.Signer)
	commit, err = r.Forge.CommitFiles(ctx, r.Repo, forge.Change{Branch: r.Branch, Head: head.SHA, Parent: head, Message: message, Files: files})
	return commit, "", err
}

// checkOrder says why the files may not be committed, if so. It lets commits of goldens follow each other, for shards and further steps, as long as each is for other
// targets. So a target gets at most one after each commit by someone else, and no run can loop.
func (r Request) checkOrder(ctx context.Context, head forge.Commit, blobs map[string]string, files []forge.File) (why string, err error) {
	origin, rendered := head, head.SHA == r.Head
	for strings.Contains(origin.Message, "\n"+goldensTrailer) && len(origin.Parents) == 1 {
		if origin, err = r.Forge.Commit(ctx, r.Repo, origin.Parents[0]); err != nil {
			return "", err
		}
		rendered = rendered || origin.SHA == r.Head
	}
	if !rendered {
		return r.Branch + " is not at the commit that was rendered", nil
	}
	if origin.SHA == head.SHA {
		return "", nil
	}
	before, err := r.readBlobs(ctx, origin)
	updated := map[string]bool{}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(blobs)) {
		updated[path.Dir(name)] = updated[path.Dir(name)] || before[name] != blobs[name]
	}
	if at := slices.IndexFunc(files, func(file forge.File) bool { return updated[path.Dir(file.Path)] }); at >= 0 && err == nil {
		return path.Dir(files[at].Path) + " was updated already since the branch's last change, so its target renders differently each time or the base has changed it", nil
	}
	return "", err
}

func (r Request) readBlobs(ctx context.Context, commit forge.Commit) (map[string]string, error) {
	tree, err := r.Forge.Tree(ctx, r.Repo, commit)
	blobs := make(map[string]string, len(tree.Entries))
	for _, entry := range tree.Entries {
		if entry.Mode.IsFile() {
			blobs[entry.Path] = entry.Blob
		}
	}
	return blobs, err
}

// missingFrom returns the part of the update that a commit lacks.
func (r Request) missingFrom(blobs map[string]string, head forge.Commit) []forge.File {
	var files []forge.File
	for _, name := range slices.Sorted(maps.Keys(r.Update.Writes)) {
		if path, content := r.Checkout.FromTop(name), r.Update.Writes[name]; blobs[path] != forge.BlobID(content, head.SHA) {
			files = append(files, forge.File{Path: path, Content: content})
		}
	}
	for _, name := range r.Update.Removals {
		if path := r.Checkout.FromTop(name); blobs[path] != "" {
			files = append(files, forge.File{Path: path, Delete: true})
		}
	}
	return files
}
