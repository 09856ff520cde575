package github

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// Branch implements forge.History. One request gives the head with its tree and message.
func (c *Client) Branch(ctx context.Context, repo forge.Repo, name string) (forge.Commit, error) {
	got, err := get[gh.Branch](ctx, c, rest.Reading(repo, "branch "+name), "branches/"+rest.EscapePath(name))
	if err != nil {
		return forge.Commit{}, err
	}
	if got.GetName() != name {
		return forge.Commit{}, &forge.Error{Kind: forge.ErrNotFound, Problem: fmt.Sprintf("%s: branch %s was renamed to %s", repo, name, got.GetName())}
	}
	return fromListed(got.Commit), nil
}

// Commit implements forge.History.
func (c *Client) Commit(ctx context.Context, repo forge.Repo, sha string) (forge.Commit, error) {
	got, err := call(ctx, c, rest.Reading(repo, "commit "+sha), func(ctx context.Context) (*gh.Commit, *gh.Response, error) {
		return c.api.Git.GetCommit(ctx, repo.Owner, repo.Name, url.PathEscape(sha))
	})
	if err != nil {
		return forge.Commit{}, err
	}
	return toCommit(got.GetSHA(), got, got.Parents), nil
}

// Compare implements forge.History.
func (c *Client) Compare(ctx context.Context, repo forge.Repo, base, head string) (forge.Comparison, error) {
	var mergeBase *gh.RepositoryCommit
	ahead, err := list(ctx, c, rest.Reading(repo, "the commits of "+head), func(ctx context.Context, page gh.ListOptions) ([]*gh.RepositoryCommit, *gh.Response, error) {
		got, response, err := c.api.Repositories.CompareCommits(ctx, repo.Owner, repo.Name, base, head, &page)
		if err != nil {
			return nil, response, err
		}
		mergeBase = got.MergeBaseCommit
		return got.Commits, response, nil
	})
	if err != nil {
		return forge.Comparison{}, err
	}
	return forge.Comparison{MergeBase: fromListed(mergeBase), Ahead: rest.Convert(ahead, fromListed)}, nil
}

// File implements forge.History.
func (c *Client) File(ctx context.Context, repo forge.Repo, sha, path string) ([]byte, error) {
	got, err := get[gh.RepositoryContent](ctx, c, rest.Reading(repo, path), "contents/"+rest.EscapePath(path)+"?ref="+url.QueryEscape(sha))
	if err != nil {
		return nil, err
	}
	if got.GetEncoding() == "none" { // over 1 MB
		return c.Blob(ctx, repo, forge.Entry{Path: path, Blob: got.GetSHA()})
	}
	content, err := got.GetContent()
	return []byte(content), err
}

// FileHistory implements forge.History.
func (c *Client) FileHistory(ctx context.Context, repo forge.Repo, sha, path string) ([]forge.Commit, error) {
	got, err := call(ctx, c, rest.Reading(repo, "the history of "+path), func(ctx context.Context) ([]*gh.RepositoryCommit, *gh.Response, error) {
		return c.api.Repositories.ListCommits(ctx, repo.Owner, repo.Name, &gh.CommitsListOptions{SHA: sha, Path: path, ListOptions: gh.ListOptions{PerPage: forge.MaxFileHistory}})
	})
	return rest.Convert(got, fromListed), err
}

// DeleteBranch implements forge.History. GitHub has no conditional delete, so it looks just before.
func (c *Client) DeleteBranch(ctx context.Context, repo forge.Repo, name, head string) error {
	gone := func() (struct{}, bool, error) {
		ref, exists, err := rest.Found(c.ref(ctx, repo, "heads/"+name))
		if exists && ref.GetObject().GetSHA() != head {
			err = &forge.Error{Kind: forge.ErrNotFastForward, Problem: fmt.Sprintf("%s: branch %s has new commits, so it stays", repo, name)}
		}
		return struct{}{}, !exists, err
	}
	if _, isGone, err := gone(); isGone || err != nil {
		return err
	}
	op := rest.Operation{Repo: repo, What: "delete branch " + name, Needs: needsContents}
	_, err := write(ctx, c, op, func(ctx context.Context) (struct{}, *gh.Response, error) {
		response, err := c.api.Git.DeleteRef(ctx, repo.Owner, repo.Name, "heads/"+name)
		return struct{}{}, response, err
	}, gone)
	if errors.Is(err, forge.ErrNotFastForward) { // also how GitHub says that someone else was quicker
		_, _, err = gone()
	}
	return err
}

func (c *Client) ref(ctx context.Context, repo forge.Repo, name string) (*gh.Reference, error) {
	return call(ctx, c, rest.Reading(repo, name), func(ctx context.Context) (*gh.Reference, *gh.Response, error) {
		return c.api.Git.GetRef(ctx, repo.Owner, repo.Name, name)
	})
}

// refWrite is how a ref gets its commit.
type refWrite int

const (
	createRef refWrite = iota
	advanceRef
	forceRef
)

func (c *Client) writeRef(ctx context.Context, op rest.Operation, how refWrite, name, sha string) error {
	ref := &gh.Reference{Ref: new("refs/" + name), Object: &gh.GitObject{SHA: &sha}}
	_, err := write(ctx, c, op, func(ctx context.Context) (*gh.Reference, *gh.Response, error) {
		if how == createRef {
			return c.api.Git.CreateRef(ctx, op.Repo.Owner, op.Repo.Name, ref)
		}
		return c.api.Git.UpdateRef(ctx, op.Repo.Owner, op.Repo.Name, ref, how == forceRef)
	}, func() (*gh.Reference, bool, error) {
		got, exists, err := rest.Found(c.ref(ctx, op.Repo, name))
		return got, exists && got.GetObject().GetSHA() == sha, err
	})
	return err
}

func fromListed(got *gh.RepositoryCommit) forge.Commit {
	if got == nil {
		return forge.Commit{}
	}
	return toCommit(got.GetSHA(), got.Commit, got.Parents)
}

func toCommit(sha string, got *gh.Commit, parents []*gh.Commit) forge.Commit {
	return forge.Commit{
		SHA: sha, Tree: got.GetTree().GetSHA(), Message: got.GetMessage(), Parents: rest.Convert(parents, (*gh.Commit).GetSHA),
		Time: got.GetCommitter().GetDate().UTC(),
	}
}
