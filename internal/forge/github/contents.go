package github

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

var errNoTree = errors.New("the commit did not come from GitHub with its tree")

// Tree implements forge.Contents.
func (c *Client) Tree(ctx context.Context, repo forge.Repo, commit forge.Commit) (forge.Tree, error) {
	var tree forge.Tree
	if commit.Tree == "" {
		return tree, errNoTree
	}
	if err := c.listFolder(ctx, repo, commit.Tree, "", true, &tree); err != nil {
		return forge.Tree{}, err
	}
	slices.SortFunc(tree.Entries, byPath)
	return tree, nil
}

// BranchTree implements forge.History.
func (c *Client) BranchTree(ctx context.Context, repo forge.Repo, branch string) (forge.Tree, error) {
	// A bare name would mean a tag of that name, if there is one.
	got, err := get[gh.Tree](ctx, c, rest.Reading(repo, "the files of "+branch), "git/trees/heads/"+rest.EscapePath(branch)+"?recursive=1")
	if err != nil {
		return forge.Tree{}, err
	}
	if got.GetTruncated() {
		return forge.Tree{}, &forge.Error{Kind: forge.ErrTruncated, Problem: fmt.Sprintf("%s: branch %s has too many files for one request", repo, branch)}
	}
	var tree forge.Tree
	for _, entry := range got.Entries {
		if entry.GetType() != "tree" {
			tree.Entries = append(tree.Entries, toEntry(entry.GetPath(), entry))
		}
	}
	slices.SortFunc(tree.Entries, byPath)
	return tree, nil
}

func toEntry(path string, got *gh.TreeEntry) forge.Entry {
	return forge.Entry{Path: path, Mode: forge.Mode(got.GetMode()), Blob: got.GetSHA(), Size: int64(got.GetSize())}
}

func byPath(a, b forge.Entry) int { return strings.Compare(a.Path, b.Path) }

// listFolder adds a folder's files to the tree: in one request if GitHub will, else subfolder by subfolder.
func (c *Client) listFolder(ctx context.Context, repo forge.Repo, sha, prefix string, recursive bool, tree *forge.Tree) error {
	got, err := call(ctx, c, rest.Reading(repo, "the list of files"), func(ctx context.Context) (*gh.Tree, *gh.Response, error) {
		return c.api.Git.GetTree(ctx, repo.Owner, repo.Name, sha, recursive)
	})
	switch {
	case err != nil:
		return err
	case got.GetTruncated() && recursive:
		tree.Walked = true
		return c.listFolder(ctx, repo, sha, prefix, false, tree)
	case got.GetTruncated():
		return &forge.Error{
			Kind:    forge.ErrTruncated,
			Problem: fmt.Sprintf("%s: GitHub will not list all the files of the folder /%s", repo, prefix),
			Remedy:  "check the repository out and run goldpin bump --local on it",
		}
	}
	for _, entry := range got.Entries {
		path := prefix + entry.GetPath()
		if entry.GetType() != "tree" {
			tree.Entries = append(tree.Entries, toEntry(path, entry))
		} else if !recursive {
			if err := c.listFolder(ctx, repo, entry.GetSHA(), path+"/", true, tree); err != nil {
				return err
			}
		}
	}
	return nil
}

// Blob implements forge.Contents.
func (c *Client) Blob(ctx context.Context, repo forge.Repo, entry forge.Entry) ([]byte, error) {
	got, err := call(ctx, c, rest.Reading(repo, entry.Path), func(ctx context.Context) (*gh.Blob, *gh.Response, error) {
		return c.api.Git.GetBlob(ctx, repo.Owner, repo.Name, entry.Blob)
	})
	if err != nil {
		return nil, err
	}
	if got.GetEncoding() != "base64" {
		return []byte(got.GetContent()), nil
	}
	return base64.StdEncoding.DecodeString(got.GetContent())
}

// CommitFiles implements forge.Contents in three writes: tree, commit and ref. The ref moves once,
// at the end, so a run that stops earlier leaves nothing to be seen.
func (c *Client) CommitFiles(ctx context.Context, repo forge.Repo, change forge.Change) (forge.Commit, error) {
	op := rest.Operation{Repo: repo, What: "commit to " + change.Branch, Needs: needsContents}
	op.Workflows = slices.ContainsFunc(change.Files, func(f forge.File) bool { return strings.HasPrefix(f.Path, ".github/workflows/") })
	start, parents := change.Parent, []*gh.Commit{{SHA: &change.Parent.SHA}}
	if change.Merge != nil {
		start, parents = *change.Merge, append(parents, &gh.Commit{SHA: &change.Merge.SHA})
	}
	tree, err := c.createTree(ctx, op, start.Tree, change.Files)
	if err != nil {
		return forge.Commit{}, err
	}
	// With no author or committer, GitHub signs the commit for an App.
	commit := &gh.Commit{Message: &change.Message, Tree: &gh.Tree{SHA: &tree}, Parents: parents}
	got, err := call(ctx, c, op, func(ctx context.Context) (*gh.Commit, *gh.Response, error) {
		return c.api.Git.CreateCommit(ctx, repo.Owner, repo.Name, commit, nil)
	})
	if err != nil {
		return forge.Commit{}, err
	}
	how := advanceRef
	if change.Head == "" {
		how = createRef
	}
	if err := c.writeRef(ctx, op, how, "heads/"+change.Branch, got.GetSHA()); err != nil {
		return forge.Commit{}, err
	}
	commit.Committer = got.Committer
	return toCommit(got.GetSHA(), commit, parents), nil
}

func (c *Client) createTree(ctx context.Context, op rest.Operation, base string, files []forge.File) (string, error) {
	if base == "" { // a tree made without one would delete every other file
		return "", errNoTree
	}
	if len(files) == 0 {
		return base, nil
	}
	entries := make([]*gh.TreeEntry, len(files))
	for i, file := range files {
		var err error
		if entries[i], err = c.treeEntry(ctx, op, file); err != nil {
			return "", err
		}
	}
	got, err := call(ctx, c, op, func(ctx context.Context) (*gh.Tree, *gh.Response, error) {
		return c.api.Git.CreateTree(ctx, op.Repo.Owner, op.Repo.Name, base, entries)
	})
	return got.GetSHA(), err
}

func (c *Client) treeEntry(ctx context.Context, op rest.Operation, file forge.File) (*gh.TreeEntry, error) {
	entry := &gh.TreeEntry{Path: &file.Path, Mode: new(string(cmp.Or(file.Mode, forge.Regular))), Type: new("blob")}
	if file.Mode == forge.Submodule {
		entry.Type = new("commit")
	}
	switch {
	case file.Delete: // neither content nor SHA
	case file.Blob != "":
		entry.SHA = &file.Blob
	case utf8.Valid(file.Content) && bytes.IndexByte(file.Content, 0) < 0:
		entry.Content = new(string(file.Content))
	default: // JSON would mangle these bytes
		blob := &gh.Blob{Encoding: new("base64"), Content: new(base64.StdEncoding.EncodeToString(file.Content))}
		got, err := call(ctx, c, op, func(ctx context.Context) (*gh.Blob, *gh.Response, error) {
			return c.api.Git.CreateBlob(ctx, op.Repo.Owner, op.Repo.Name, blob)
		})
		if err != nil {
			return nil, err
		}
		entry.SHA = new(got.GetSHA())
	}
	return entry, nil
}
