package release

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
)

const (
	goldensTrailer = "Goldpin-Goldens: v1"
	// mayRebase lets Dependabot go on rebasing its branch, and drop this commit in doing so.
	mayRebase = "[dependabot skip]"
)

// GoldenCommit asks for an update of the goldens to be added to a pull request's branch.
type GoldenCommit struct {
	Audience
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
func (g GoldenCommit) Commit(ctx context.Context) (commit forge.Commit, why string, err error) {
	pulls, err := g.Home.Pulls(ctx, g.Producer, g.Branch)
	if err != nil {
		return commit, "", err
	}
	repository, err := g.Home.Repository(ctx, g.Producer)
	if err != nil {
		return commit, "", err
	}
	if g.Branch == repository.DefaultBranch || !slices.ContainsFunc(pulls, func(pull forge.Pull) bool { return pull.State == forge.Open }) {
		return commit, fmt.Sprintf("%s is the default branch or has no open pull request", g.Branch), nil
	}
	for range mostRaces {
		if commit, why, err = g.attempt(ctx); !errors.Is(err, forge.ErrNotFastForward) {
			break
		}
	}
	return commit, why, err
}

func (g GoldenCommit) attempt(ctx context.Context) (commit forge.Commit, why string, err error) {
	head, err := g.Home.Branch(ctx, g.Producer, g.Branch)
	if err != nil {
		return commit, "", err
	}
	blobs, err := g.blobs(ctx, head)
	files := g.missingFrom(blobs, head)
	if err != nil || len(files) == 0 {
		return commit, "", err
	}
	if why, err = g.objection(ctx, head, blobs, files); why != "" || err != nil || g.DryRun {
		return commit, why, err
	}
	message := "chore: update goldens\n\n" + mayRebase + "\n\n" + goldensTrailer
	if g.Config.Release.Signoff { // trailers are one paragraph
		message += "\nSigned-off-by: " + g.Signer
	}
	commit, err = g.Home.CommitFiles(ctx, g.Producer, forge.Change{Branch: g.Branch, Head: head.SHA, Parent: head, Message: message, Files: files})
	return commit, "", err
}

// objection lets commits of goldens follow each other, for shards and further steps, as long as each is for other
// targets. So a target gets at most one after each commit by someone else, and no run can loop.
func (g GoldenCommit) objection(ctx context.Context, head forge.Commit, blobs map[string]string, files []forge.File) (why string, err error) {
	origin, rendered := head, head.SHA == g.Head
	for strings.Contains(origin.Message, "\n"+goldensTrailer) && len(origin.Parents) == 1 {
		if origin, err = g.Home.Commit(ctx, g.Producer, origin.Parents[0]); err != nil {
			return "", err
		}
		rendered = rendered || origin.SHA == g.Head
	}
	if !rendered {
		return g.Branch + " is not at the commit that was rendered", nil
	}
	if origin.SHA == head.SHA {
		return "", nil
	}
	before, err := g.blobs(ctx, origin)
	updated := map[string]bool{}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(blobs)) {
		updated[path.Dir(name)] = updated[path.Dir(name)] || before[name] != blobs[name]
	}
	if at := slices.IndexFunc(files, func(file forge.File) bool { return updated[path.Dir(file.Path)] }); at >= 0 && err == nil {
		return path.Dir(files[at].Path) + " was updated already since the branch's last change, so its target renders differently each time or the base has changed it", nil
	}
	return "", err
}

func (g GoldenCommit) blobs(ctx context.Context, commit forge.Commit) (map[string]string, error) {
	tree, err := g.Home.Tree(ctx, g.Producer, commit)
	blobs := make(map[string]string, len(tree.Entries))
	for _, entry := range tree.Entries {
		if entry.Mode.IsFile() {
			blobs[entry.Path] = entry.Blob
		}
	}
	return blobs, err
}

// missingFrom returns the part of the update that a commit lacks.
func (g GoldenCommit) missingFrom(blobs map[string]string, head forge.Commit) []forge.File {
	var files []forge.File
	for _, name := range slices.Sorted(maps.Keys(g.Update.Writes)) {
		if path, content := g.Checkout.FromTop(name), g.Update.Writes[name]; blobs[path] != forge.BlobID(content, head.SHA) {
			files = append(files, forge.File{Path: path, Content: content})
		}
	}
	for _, name := range g.Update.Removals {
		if path := g.Checkout.FromTop(name); blobs[path] != "" {
			files = append(files, forge.File{Path: path, Delete: true})
		}
	}
	return files
}
