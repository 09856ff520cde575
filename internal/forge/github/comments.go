package github

import (
	"context"
	"fmt"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// Comments implements forge.Comments.
func (c *Client) Comments(ctx context.Context, repo forge.Repo, number int) ([]forge.Comment, error) {
	all, err := list(ctx, c, rest.Reading(repo, "the comments"), func(ctx context.Context, page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return c.api.Issues.ListComments(ctx, repo.Owner, repo.Name, number, &gh.IssueListCommentsOptions{ListOptions: page})
	})
	return rest.Convert(all, toComment), err
}

// CreateComment implements forge.Comments.
func (c *Client) CreateComment(ctx context.Context, repo forge.Repo, number int, body string) (forge.Comment, error) {
	op := rest.Operation{Repo: repo, What: fmt.Sprintf("comment on #%d", number), Needs: needsPulls}
	return write(ctx, c, op, func(ctx context.Context) (forge.Comment, *gh.Response, error) {
		got, response, err := c.api.Issues.CreateComment(ctx, repo.Owner, repo.Name, number, &gh.IssueComment{Body: &body})
		return toComment(got), response, err
	}, rest.CommentCreated(ctx, c, repo, number, body))
}

// EditComment implements forge.Comments.
func (c *Client) EditComment(ctx context.Context, repo forge.Repo, id int64, body string) (forge.Comment, error) {
	op := rest.Operation{Repo: repo, What: "edit a comment", Needs: needsPulls}
	got, err := write(ctx, c, op, func(ctx context.Context) (*gh.IssueComment, *gh.Response, error) {
		return c.api.Issues.EditComment(ctx, repo.Owner, repo.Name, id, &gh.IssueComment{Body: &body})
	}, func() (*gh.IssueComment, bool, error) {
		got, err := get[*gh.IssueComment](ctx, c, rest.Reading(repo, "a comment"), fmt.Sprintf("issues/comments/%d", id))
		return got, got.GetBody() == body, err
	})
	return toComment(got), err
}

func toComment(got *gh.IssueComment) forge.Comment {
	return forge.Comment{ID: got.GetID(), URL: got.GetHTMLURL(), Body: got.GetBody()}
}
