package gitea

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// commitRequest adds a commit to whatever head Branch has by then, and makes it the head of Branch or NewBranch.
type commitRequest struct {
	Branch    string      `json:"branch"`
	NewBranch string      `json:"new_branch,omitempty"`
	Message   string      `json:"message"`
	Files     []operation `json:"files"`
}

// operation changes one file. Gitea refuses the whole commit if the file is not the one that SHA names.
type operation struct {
	Operation string `json:"operation"`
	Path      string `json:"path"`
	SHA       string `json:"sha,omitempty"`
	Content   string `json:"content"`
}

// CommitFiles implements forge.Contents. Gitea commits only to the head of a branch, so a new
// branch starts from where Change.Base is by then, provided that the changed files are as in Parent.
func (c *Client) CommitFiles(ctx context.Context, repo forge.Repo, change forge.Change) (forge.Commit, error) {
	if change.Merge != nil {
		return c.merge(ctx, repo, change)
	}
	if change.Head == change.Parent.SHA {
		return c.advance(ctx, repo, change.Branch, change.Parent, change.Message, change.Files)
	}
	operations, err := c.operations(ctx, repo, change.Parent, change.Files)
	if err != nil {
		return forge.Commit{}, err
	}
	if change.Head != "" {
		if err := c.deleteMerged(ctx, repo, change); err != nil {
			return forge.Commit{}, err
		}
	}
	// Branch and commit come in one write, so that no run leaves a branch that nothing marks as ours.
	commit, err := c.commit(ctx, repo, "", commitRequest{Branch: change.Base, NewBranch: change.Branch, Message: change.Message, Files: operations})
	if errors.Is(err, forge.ErrNotFastForward) {
		// It is not the branch that has moved, so reading that again would not help.
		return forge.Commit{}, failure(nil, repo, rerunRemedy, "the files to change have changed on %s since they were read", change.Base)
	}
	return commit, err
}

// deleteMerged makes way for a branch to start again, which is the only way to move it up to its base.
func (c *Client) deleteMerged(ctx context.Context, repo forge.Repo, change forge.Change) error {
	unmerged, err := c.ahead(ctx, repo, change.Parent.SHA, change.Head)
	if err != nil {
		return err
	}
	if len(unmerged) > 0 {
		return moved(repo, change.Branch)
	}
	return c.DeleteBranch(ctx, repo, change.Branch, change.Head)
}

// advance adds a commit to a branch that is at head.
func (c *Client) advance(ctx context.Context, repo forge.Repo, branch string, head forge.Commit, message string, files []forge.File) (forge.Commit, error) {
	operations, err := c.operations(ctx, repo, head, files)
	if err != nil {
		return forge.Commit{}, err
	}
	if err := c.expect(ctx, repo, branch, head.SHA); err != nil {
		return forge.Commit{}, err
	}
	commit, err := c.commit(ctx, repo, head.SHA, commitRequest{Branch: branch, Message: message, Files: operations})
	if err == nil && !slices.Equal(commit.Parents, []string{head.SHA}) {
		// A commit to other files came in after the look. Both stand, and the caller has to see that one.
		return forge.Commit{}, moved(repo, branch)
	}
	return commit, err
}

// commit writes to a branch that was seen at the commit seen, or not at all if that is empty.
func (c *Client) commit(ctx context.Context, repo forge.Repo, seen string, body commitRequest) (forge.Commit, error) {
	branch := cmp.Or(body.NewBranch, body.Branch)
	op := rest.Operation{Repo: repo, What: "commit to " + branch, Needs: needsRepository}
	return rest.Send(ctx, c.conn, op, func(ctx context.Context) (forge.Commit, error) {
		got, err := direct[struct{ Commit sdk.FileCommitResponse }](c, http.MethodPost, repo, "contents", body)(ctx)
		return forge.Commit{SHA: got.Commit.SHA, Message: got.Commit.Message, Parents: rest.Convert(got.Commit.Parents, shaOf), Time: dateOf(got.Commit.Committer)}, err
	}, func() (forge.Commit, bool, error) {
		head, _, err := rest.Found(c.Branch(ctx, repo, branch))
		switch {
		case err != nil || head.SHA == seen:
			return head, false, err
		case strings.TrimSpace(head.Message) == strings.TrimSpace(body.Message):
			return head, true, nil
		case seen == "":
			return head, false, failure(forge.ErrExists, repo, rerunRemedy, "branch %s was created meanwhile", branch)
		}
		return head, false, moved(repo, branch)
	})
}

func (c *Client) operations(ctx context.Context, repo forge.Repo, parent forge.Commit, files []forge.File) ([]operation, error) {
	present, err := c.listing(ctx, repo, parent)
	if err != nil {
		return nil, err
	}
	operations := make([]operation, len(files))
	for i, file := range files {
		if operations[i], err = c.operation(ctx, repo, present[file.Path], file); err != nil {
			return nil, err
		}
	}
	return operations, nil
}

func (c *Client) operation(ctx context.Context, repo forge.Repo, old forge.Entry, file forge.File) (_ operation, err error) {
	if file.Delete {
		return operation{Operation: "delete", Path: file.Path, SHA: old.Blob}, nil
	}
	// Gitea keeps the mode that a file has, and makes every new one regular.
	if mode := cmp.Or(file.Mode, forge.Regular); !mode.IsFile() || mode != cmp.Or(old.Mode, forge.Regular) {
		return operation{}, failure(nil, repo, "make this change with git", "the API cannot give %s the mode %s", file.Path, mode)
	}
	if file.Blob != "" {
		if file.Content, err = c.Blob(ctx, repo, forge.Entry{Path: file.Path, Blob: file.Blob}); err != nil {
			return operation{}, err
		}
	}
	verb := "update"
	if old.Blob == "" {
		verb = "create"
	}
	return operation{Operation: verb, Path: file.Path, SHA: old.Blob, Content: base64.StdEncoding.EncodeToString(file.Content)}, nil
}
