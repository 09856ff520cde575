package release

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
)

const goldensTrailer = "Goldpin-Goldens: v1"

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

// Commit returns the commit that it made. If it made none and the goldens are not there yet, why says so.
func (g GoldenCommit) Commit(ctx context.Context) (commit forge.Commit, why string, err error) {
	head, err := g.Home.Branch(ctx, g.Producer, g.Branch)
	if err != nil {
		return commit, "", err
	}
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
	files, err := g.missingFrom(ctx, head)
	switch {
	case err != nil || len(files) == 0:
		return commit, "", err
	case head.SHA != g.Head:
		return commit, fmt.Sprintf("%s is not at the commit that was rendered", g.Branch), nil
	case strings.Contains(head.Message, "\n"+goldensTrailer): // no commit of goldens follows another, so none can loop
		return commit, "the last commit updated these goldens already, so a target renders differently each time", nil
	case g.DryRun:
		return commit, "", nil
	}
	message := "chore: update goldens\n\n" + goldensTrailer
	commit, err = g.Home.CommitFiles(ctx, g.Producer, forge.Change{Branch: g.Branch, Head: head.SHA, Parent: head, Message: g.signed(g.Config, message), Files: files})
	return commit, "", err
}

// missingFrom returns the part of the update that a commit lacks.
func (g GoldenCommit) missingFrom(ctx context.Context, head forge.Commit) ([]forge.File, error) {
	tree, err := g.Home.Tree(ctx, g.Producer, head)
	blobs := make(map[string]string, len(tree.Entries))
	for _, entry := range tree.Entries {
		blobs[entry.Path] = entry.Blob
	}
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
	return files, err
}
