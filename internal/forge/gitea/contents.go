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
	var tree forge.Tree
	// The count decides, as some versions call the last page truncated too.
	for page, listed, total := 1, 0, 1; listed < total; page++ {
		got, err := read(ctx, c, rest.Reading(repo, "the list of files"), func(api *sdk.Client) (*sdk.GitTreeResponse, *sdk.Response, error) {
			return api.GetTrees(repo.Owner, repo.Name, sdk.ListTreeOptions{ListOptions: sdk.ListOptions{Page: page}, Ref: commit.SHA, Recursive: true})
		})
		if err != nil {
			return forge.Tree{}, err
		}
		if listed, total = listed+len(got.Entries), got.TotalCount; len(got.Entries) == 0 && listed < total {
			return forge.Tree{}, failure(forge.ErrTruncated, repo, localRemedy, "the server lists only %d of %d files", listed, total)
		}
		for _, entry := range got.Entries {
			if entry.Type != "tree" {
				tree.Entries = append(tree.Entries, forge.Entry{Path: entry.Path, Mode: forge.Mode(entry.Mode), Blob: entry.SHA, Size: entry.Size})
			}
		}
	}
	slices.SortFunc(tree.Entries, func(a, b forge.Entry) int { return strings.Compare(a.Path, b.Path) })
	return tree, nil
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
