package gitea

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// Tree implements forge.Contents.
func (c *Client) Tree(ctx context.Context, repo forge.Repo, commit forge.Commit) (forge.Tree, error) {
	var entries []sdk.GitEntry
	// The count decides, as some versions call the last page truncated too.
	for page, total := 1, 1; len(entries) < total; page++ {
		got, err := c.treePage(ctx, repo, commit.SHA, page)
		if err != nil {
			return forge.Tree{}, err
		}
		if entries, total = append(entries, got.Entries...), got.TotalCount; len(got.Entries) == 0 && len(entries) < total {
			return forge.Tree{}, failure(forge.ErrTruncated, repo, localRemedy, "the server lists only %d of %d files", len(entries), total)
		}
	}
	return toTree(entries), nil
}

// BranchTree implements forge.History.
func (c *Client) BranchTree(ctx context.Context, repo forge.Repo, branch string) (forge.Tree, error) {
	// A bare name would mean a tag of that name, if there is one.
	got, err := c.treePage(ctx, repo, "refs/heads/"+branch, 1)
	switch {
	case err != nil:
		return forge.Tree{}, err
	case len(got.Entries) < got.TotalCount:
		return forge.Tree{}, failure(forge.ErrTruncated, repo, "", "branch %s has too many files for one request", branch)
	}
	return toTree(got.Entries), nil
}

func (c *Client) treePage(ctx context.Context, repo forge.Repo, ref string, page int) (*sdk.GitTreeResponse, error) {
	return read(ctx, c, rest.Reading(repo, "the list of files"), func(api *sdk.Client) (*sdk.GitTreeResponse, *sdk.Response, error) {
		return api.GetTrees(repo.Owner, repo.Name, sdk.ListTreeOptions{ListOptions: sdk.ListOptions{Page: page}, Ref: ref, Recursive: true})
	})
}

func toTree(entries []sdk.GitEntry) forge.Tree {
	var tree forge.Tree
	for _, entry := range entries {
		if entry.Type != "tree" {
			tree.Entries = append(tree.Entries, forge.Entry{Path: entry.Path, Mode: forge.Mode(entry.Mode), Blob: entry.SHA, Size: entry.Size})
		}
	}
	slices.SortFunc(tree.Entries, func(a, b forge.Entry) int { return strings.Compare(a.Path, b.Path) })
	return tree
}

// Blob implements forge.Contents.
func (c *Client) Blob(ctx context.Context, repo forge.Repo, entry forge.Entry) ([]byte, error) {
	got, err := read(ctx, c, rest.Reading(repo, entry.Path), func(api *sdk.Client) (*sdk.GitBlobResponse, *sdk.Response, error) {
		return api.GetBlob(repo.Owner, repo.Name, entry.Blob)
	})
	if err != nil {
		return nil, err
	}
	if got.Content == "" && got.Size > 0 {
		return nil, failure(nil, repo, "raise DEFAULT_MAX_BLOB_SIZE under [api] on the server, or "+localRemedy,
			"cannot read %s: the server does not hand out %d bytes", entry.Path, got.Size)
	}
	return base64.StdEncoding.DecodeString(got.Content)
}

// listing is a commit's files by path.
type listing map[string]forge.Entry

func (c *Client) listing(ctx context.Context, repo forge.Repo, commit forge.Commit) (listing, error) {
	tree, err := c.Tree(ctx, repo, commit)
	files := make(listing, len(tree.Entries))
	for _, entry := range tree.Entries {
		files[entry.Path] = entry
	}
	return files, err
}
