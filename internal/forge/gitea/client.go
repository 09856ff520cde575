// Package gitea implements forge.Forge on the API of Gitea and Forgejo.
package gitea

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

const (
	apiPath   = "/api/v1/"
	example   = "https://HOST/api/v1"
	userAgent = "goldpin"
	pageSize  = 50 // the most that a server gives by default
)

// Client is a connection to one Gitea.
type Client struct {
	conn *rest.Conn
	site string // the address without apiPath
}

var _ forge.Forge = (*Client)(nil)

// New makes a client. It sends no request.
func New(options rest.Options) (*Client, error) {
	conn, err := rest.New(options, rest.Dialect{Example: example, Explain: explain})
	if err != nil {
		return nil, err
	}
	site, isAPI := strings.CutSuffix(conn.Root.String(), apiPath)
	if !isAPI {
		return nil, fmt.Errorf("the API address of Gitea or Forgejo must look like %s", example)
	}
	return &Client{conn: conn, site: site}, nil
}

// request is one call to the SDK.
type request[T any] func(*sdk.Client) (T, *sdk.Response, error)

// send makes an SDK client for each request, as a client has only one context.
func (r request[T]) send(ctx context.Context, c *Client) (result T, next int, err error) {
	api, err := sdk.NewClient(c.site, sdk.SetHTTPClient(c.conn.HTTP), sdk.SetContext(ctx), sdk.SetUserAgent(userAgent), sdk.SetGiteaVersion(""))
	if err != nil {
		return result, 0, err
	}
	result, response, err := r(api)
	switch {
	case err == nil:
		return result, response.NextPage, nil
	case response != nil && response.StatusCode >= http.StatusMultipleChoices:
		return result, 0, reply(response.StatusCode, err.Error())
	}
	return result, 0, err
}

func read[T any](ctx context.Context, c *Client, op rest.Operation, r request[T]) (T, error) {
	return write(ctx, c, op, r, nil)
}

// write sends a request that is read back before any retry.
func write[T any](ctx context.Context, c *Client, op rest.Operation, r request[T], check rest.ReadBack[T]) (T, error) {
	return rest.Send(ctx, c.conn, op, func(ctx context.Context) (T, error) {
		result, _, err := r.send(ctx, c)
		return result, err
	}, check)
}

// list follows the Link header through every page.
func list[T any](ctx context.Context, c *Client, op rest.Operation, page func(*sdk.Client, sdk.ListOptions) ([]T, *sdk.Response, error)) ([]T, error) {
	return rest.List(ctx, c.conn, op, func(ctx context.Context, number int) ([]T, int, error) {
		return request[[]T](func(api *sdk.Client) ([]T, *sdk.Response, error) {
			return page(api, sdk.ListOptions{Page: number, PageSize: pageSize})
		}).send(ctx, c)
	})
}

// listUnlinked reads a path below a repository whose pages have no Link header, up to the first empty one.
func listUnlinked[T any](ctx context.Context, c *Client, op rest.Operation, path string) ([]T, error) {
	path, query, _ := strings.Cut(path, "?")
	return rest.List(ctx, c.conn, op, func(ctx context.Context, number int) ([]T, int, error) {
		items, err := direct[[]T](c, http.MethodGet, op.Repo, strings.TrimSuffix(fmt.Sprintf("%s?page=%d&limit=%d&%s", path, number+1, pageSize, query), "&"), nil)(ctx)
		return items, number + min(len(items), 1), err
	})
}

// nothing is the result of a request whose reply has no body.
type nothing struct{}

// direct is a request to a path below a repository, for the calls that the SDK lacks or handles badly.
func direct[T any](c *Client, method string, repo forge.Repo, path string, body any) rest.Request[T] {
	return func(ctx context.Context) (result T, err error) {
		var payload bytes.Buffer
		if body != nil {
			if err := json.NewEncoder(&payload).Encode(body); err != nil {
				return result, err
			}
		}
		request, err := http.NewRequestWithContext(ctx, method, c.site+apiPath+"repos/"+repo.String()+"/"+path, &payload)
		if err != nil {
			return result, err
		}
		request.Header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {userAgent}}
		response, err := c.conn.HTTP.Do(request)
		if err != nil {
			return result, err
		}
		defer response.Body.Close()
		data, err := io.ReadAll(response.Body)
		if response.StatusCode >= http.StatusMultipleChoices {
			var refusal struct{ Message string }
			_ = json.Unmarshal(data, &refusal) // a proxy answers in HTML, and then the status says enough
			return result, reply(response.StatusCode, refusal.Message)
		}
		if _, empty := any(result).(nothing); empty || err != nil {
			return result, err
		}
		err = json.Unmarshal(data, &result)
		return result, err
	}
}
