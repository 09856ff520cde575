package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
)

const (
	maxTries        = 3 // after server errors and timeouts
	maxLimitedTries = 5
	pageSize        = 100
)

// operation describes a request, for pacing and for error messages.
type operation struct {
	repo      forge.Repo
	what      string // completes "cannot ... in OWNER/NAME"
	needs     string // the permission that a write needs; empty for a read
	workflows bool   // it changes .github/workflows
	tags      bool   // it may create a tag
}

func reading(repo forge.Repo, what string) operation {
	return operation{repo: repo, what: "read " + what}
}

// request is one call to go-github.
type request[T any] func(context.Context) (T, *gh.Response, error)

// readBack looks whether a failed write took effect after all, and if so returns its result.
type readBack[T any] func() (result T, landed bool, err error)

// call sends a request that is harmless to repeat: a read, or the creation of a git object.
func call[T any](ctx context.Context, c *Client, op operation, send request[T]) (T, error) {
	return write(ctx, c, op, send, nil)
}

// write sends a request until it gets a definite answer. After an indefinite one it reads back
// before it tries again.
func write[T any](ctx context.Context, c *Client, op operation, send request[T], check readBack[T]) (T, error) {
	var zero T
	for try := 0; ; try++ {
		result, err := sendWithinLimits(ctx, c, op, send)
		var doubt indefinite
		if !errors.As(err, &doubt) {
			return result, err
		}
		if err := c.pacer.backOff(ctx, try); err != nil {
			return zero, err
		}
		if check != nil {
			if result, landed, err := check(); err != nil || landed {
				return result, err
			}
		}
		if try+1 == maxTries {
			return zero, doubt.error
		}
	}
}

// indefinite is a failure that leaves open whether the request took effect.
type indefinite struct{ error }

func sendWithinLimits[T any](ctx context.Context, c *Client, op operation, send request[T]) (T, error) {
	var zero T
	for try := 0; ; try++ {
		token, err := c.tokens(ctx, op.repo.Owner)
		if err != nil {
			return zero, fmt.Errorf("cannot get a token for %s: %w", op.repo.Owner, err)
		}
		current := &exchange{token: token}
		var result T
		var sendErr error
		err = c.pacer.do(ctx, current, op.needs != "", func() {
			ctx, cancel := context.WithTimeout(context.WithValue(ctx, exchangeKey{}, current), c.timeout)
			defer cancel()
			result, _, sendErr = send(ctx)
		})
		if err != nil || sendErr == nil {
			return result, err
		}
		refusal := refusalOf(sendErr, current)
		if !refusal.limited() {
			return zero, refusal.explain(op)
		}
		if try == maxLimitedTries {
			return zero, refusal.outOfBudget(op)
		}
		c.pacer.hold(current, try)
	}
}

// list follows the Link header through every page.
func list[T any](ctx context.Context, c *Client, op operation, page func(context.Context, gh.ListOptions) ([]T, *gh.Response, error)) ([]T, error) {
	var all []T
	for options := (gh.ListOptions{PerPage: pageSize}); ; {
		next := 0
		items, err := call(ctx, c, op, func(ctx context.Context) ([]T, *gh.Response, error) {
			items, response, err := page(ctx, options)
			if err == nil {
				next = response.NextPage
			}
			return items, response, err
		})
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if next <= options.Page {
			return all, nil
		}
		options.Page = next
	}
}

// get reads a path below a repository, for the few calls that go-github handles badly.
func get[T any](ctx context.Context, c *Client, op operation, path string) (T, error) {
	return call(ctx, c, op, func(ctx context.Context) (T, *gh.Response, error) {
		var result T
		request, err := c.api.NewRequest(http.MethodGet, "repos/"+op.repo.String()+"/"+path, nil)
		if err != nil {
			return result, nil, err
		}
		response, err := c.api.Do(ctx, request, &result)
		return result, response, err
	})
}

// found turns the result of a lookup into that of a readBack.
func found[T any](result T, err error) (T, bool, error) {
	if errors.Is(err, forge.ErrNotFound) {
		return result, false, nil
	}
	return result, err == nil, err
}

func convert[From, To any](items []From, one func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, one(item))
	}
	return converted
}
