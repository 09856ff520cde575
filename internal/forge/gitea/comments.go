package gitea

import (
	"context"
	"fmt"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// Comments implements forge.Comments.
func (c *Client) Comments(ctx context.Context, repo forge.Repo, number int) ([]forge.Comment, error) {
	all, err := list(ctx, c, rest.Reading(repo, "the comments"), func(api *sdk.Client, page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		return api.ListIssueComments(repo.Owner, repo.Name, int64(number), sdk.ListIssueCommentOptions{ListOptions: page})
	})
	return rest.Convert(all, toComment), err
}

// CreateComment implements forge.Comments.
func (c *Client) CreateComment(ctx context.Context, repo forge.Repo, number int, body string) (forge.Comment, error) {
	op := rest.Operation{Repo: repo, What: fmt.Sprintf("comment on #%d", number), Needs: needsIssues}
	return write(ctx, c, op, func(api *sdk.Client) (forge.Comment, *sdk.Response, error) {
		got, response, err := api.CreateIssueComment(repo.Owner, repo.Name, int64(number), sdk.CreateIssueCommentOption{Body: body})
		return toComment(got), response, err
	}, rest.CommentCreated(ctx, c, repo, number, body))
}

// EditComment implements forge.Comments.
func (c *Client) EditComment(ctx context.Context, repo forge.Repo, id int64, body string) (forge.Comment, error) {
	op := rest.Operation{Repo: repo, What: "edit a comment", Needs: needsIssues}
	got, err := write(ctx, c, op, func(api *sdk.Client) (*sdk.Comment, *sdk.Response, error) {
		return api.EditIssueComment(repo.Owner, repo.Name, id, sdk.EditIssueCommentOption{Body: body})
	}, func() (*sdk.Comment, bool, error) {
		got, err := read(ctx, c, rest.Reading(repo, "a comment"), func(api *sdk.Client) (*sdk.Comment, *sdk.Response, error) {
			return api.GetIssueComment(repo.Owner, repo.Name, id)
		})
		return got, err == nil && got.Body == body, err
	})
	return toComment(got), err
}

func toComment(got *sdk.Comment) forge.Comment {
	if got == nil {
		return forge.Comment{}
	}
	return forge.Comment{ID: got.ID, URL: got.HTMLURL, Body: got.Body}
}
