package gitea

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// Branch implements forge.History.
func (c *Client) Branch(ctx context.Context, repo forge.Repo, name string) (forge.Commit, error) {
	sha, err := c.head(ctx, repo, name)
	if err != nil {
		return forge.Commit{}, err
	}
	return c.Commit(ctx, repo, sha)
}

func (c *Client) head(ctx context.Context, repo forge.Repo, branch string) (string, error) {
	got, err := read(ctx, c, rest.Reading(repo, "branch "+branch), func(api *sdk.Client) (*sdk.Branch, *sdk.Response, error) {
		return api.GetRepoBranch(repo.Owner, repo.Name, branch)
	})
	switch {
	case err != nil:
		return "", err
	case got.Name != branch || got.Commit == nil:
		return "", failure(forge.ErrNotFound, repo, "", "branch %s was renamed to %s", branch, got.Name)
	}
	return got.Commit.ID, nil
}

// expect fails with forge.ErrNotFastForward unless the branch is at that commit.
func (c *Client) expect(ctx context.Context, repo forge.Repo, branch, sha string) error {
	head, _, err := rest.Found(c.head(ctx, repo, branch))
	if err == nil && head != sha {
		return moved(repo, branch)
	}
	return err
}

// Commit implements forge.History.
func (c *Client) Commit(ctx context.Context, repo forge.Repo, sha string) (forge.Commit, error) {
	path := "git/commits/" + url.PathEscape(sha) + "?stat=false&files=false&verification=false"
	got, err := rest.Send(ctx, c.conn, rest.Reading(repo, "commit "+sha), direct[*sdk.Commit](c, http.MethodGet, repo, path, nil), nil)
	return toCommit(got), err
}

// Compare implements forge.History. Gitea's own comparison names no merge base, and finds nothing
// ahead on a branch with no shared history.
func (c *Client) Compare(ctx context.Context, repo forge.Repo, base, head string) (forge.Comparison, error) {
	ahead, err := c.ahead(ctx, repo, base, head)
	if err != nil {
		return forge.Comparison{}, err
	}
	shared := []string{head}
	for _, commit := range ahead {
		shared = append(shared, commit.Parents...)
	}
	shared = slices.DeleteFunc(shared, func(sha string) bool {
		return slices.ContainsFunc(ahead, func(commit forge.Commit) bool { return commit.SHA == sha })
	})
	if len(shared) == 0 {
		return forge.Comparison{}, failure(forge.ErrNotFound, repo, "", "commits %s and %s share no history", base, head)
	}
	newest := shared[0]
	for _, sha := range shared[1:] {
		beyond, err := c.ahead(ctx, repo, newest, sha)
		if err != nil {
			return forge.Comparison{}, err
		}
		if len(beyond) > 0 {
			newest = sha
		}
	}
	mergeBase, err := c.Commit(ctx, repo, newest)
	return forge.Comparison{MergeBase: mergeBase, Ahead: ahead}, err
}

// ahead lists the commits that head has and base lacks.
func (c *Client) ahead(ctx context.Context, repo forge.Repo, base, head string) ([]forge.Commit, error) {
	if base == head {
		return nil, nil
	}
	all, err := list(ctx, c, rest.Reading(repo, "the commits of "+head), func(api *sdk.Client, page sdk.ListOptions) ([]*sdk.Commit, *sdk.Response, error) {
		return api.ListRepoCommits(repo.Owner, repo.Name, sdk.ListCommitOptions{ListOptions: page, SHA: head, Not: base})
	})
	return rest.Convert(all, toCommit), err
}

// File implements forge.History.
func (c *Client) File(ctx context.Context, repo forge.Repo, sha, path string) ([]byte, error) {
	return read(ctx, c, rest.Reading(repo, path), func(api *sdk.Client) ([]byte, *sdk.Response, error) {
		return api.GetFile(repo.Owner, repo.Name, sha, path)
	})
}

// FileHistory implements forge.History.
func (c *Client) FileHistory(ctx context.Context, repo forge.Repo, sha, path string) ([]forge.Commit, error) {
	got, err := read(ctx, c, rest.Reading(repo, "the history of "+path), func(api *sdk.Client) ([]*sdk.Commit, *sdk.Response, error) {
		return api.ListRepoCommits(repo.Owner, repo.Name, sdk.ListCommitOptions{ListOptions: sdk.ListOptions{Page: 1, PageSize: forge.MaxFileHistory}, SHA: sha, Path: path})
	})
	if errors.Is(err, forge.ErrNotFound) { // also Gitea's answer for a path that no commit has
		_, err = c.Commit(ctx, repo, sha)
	}
	return rest.Convert(got, toCommit), err
}

func toCommit(got *sdk.Commit) forge.Commit {
	if got == nil || got.CommitMeta == nil || got.RepoCommit == nil {
		return forge.Commit{}
	}
	return forge.Commit{SHA: got.SHA, Message: got.RepoCommit.Message, Parents: rest.Convert(got.Parents, shaOf), Time: dateOf(got.RepoCommit.Committer)}
}

// dateOf is zero if Gitea gives none.
func dateOf(committer *sdk.CommitUser) time.Time {
	if committer == nil {
		return time.Time{}
	}
	date, _ := time.Parse(time.RFC3339, committer.Date)
	return date.UTC()
}

func shaOf(commit *sdk.CommitMeta) string { return commit.SHA }
