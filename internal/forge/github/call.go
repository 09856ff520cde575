package github

import (
	"context"
	"net/http"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

const pageSize = 100

// request is one call to go-github.
type request[T any] func(context.Context) (T, *gh.Response, error)

// call sends a request that is harmless to repeat: a read, the creation of a git object, or the setting of a field.
func call[T any](ctx context.Context, c *Client, op rest.Operation, send request[T]) (T, error) {
	return write(ctx, c, op, send, nil)
}

// write sends a request that is read back before any retry.
func write[T any](ctx context.Context, c *Client, op rest.Operation, send request[T], check rest.ReadBack[T]) (T, error) {
	return rest.Send(ctx, c.conn, op, func(ctx context.Context) (T, error) {
		result, _, err := send(ctx)
		return result, replyOf(err)
	}, check)
}

// list follows the Link header through every page.
func list[T any](ctx context.Context, c *Client, op rest.Operation, page func(context.Context, gh.ListOptions) ([]T, *gh.Response, error)) ([]T, error) {
	return rest.List(ctx, c.conn, op, func(ctx context.Context, number int) ([]T, int, error) {
		items, response, err := page(ctx, gh.ListOptions{Page: number, PerPage: pageSize})
		if err != nil {
			return nil, 0, replyOf(err)
		}
		return items, response.NextPage, nil
	})
}

// get reads a path below a repository, for the few calls that go-github handles badly.
func get[T any](ctx context.Context, c *Client, op rest.Operation, path string) (T, error) {
	return call(ctx, c, op, func(ctx context.Context) (T, *gh.Response, error) { return fetch[T](ctx, c, op.Repo, path) })
}

func fetch[T any](ctx context.Context, c *Client, repo forge.Repo, path string) (T, *gh.Response, error) {
	var result T
	request, err := c.api.NewRequest(http.MethodGet, "repos/"+repo.String()+"/"+path, nil)
	if err != nil {
		return result, nil, err
	}
	response, err := c.api.Do(ctx, request, &result)
	return result, response, err
}
