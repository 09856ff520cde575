package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/goldpin/goldpin/internal/forge"
)

const (
	maxTries        = 3 // after server errors and timeouts
	maxLimitedTries = 5
)

// Operation describes a request, for pacing and for error messages.
type Operation struct {
	Repo      forge.Repo
	What      string // completes "OWNER/NAME: cannot ..."
	Needs     string // the permission that a write needs; empty for a read
	Workflows bool   // it changes .github/workflows
	Tags      bool   // it may create a tag
	// Judged, for a merge, is when the caller last looked at the pull request.
	Judged time.Time
	Merges bool // it merges a pull request
	// Once is for a write that the forge would take twice, and may not show at once: it is read back, and never sent again.
	Once bool
	// Remedy, if set, is for a refusal of a token that the forge knows, in place of the usual one.
	Remedy string
}

// Reading describes a read.
func Reading(repo forge.Repo, what string) Operation {
	return Operation{Repo: repo, What: "read " + what}
}

// Request sends one request through Conn.HTTP. If the server refuses it, the error is a Reply.
type Request[T any] func(context.Context) (T, error)

// Send sends a request until it gets a definite answer. After an indefinite one it reads back before
// it tries again; only a request that is harmless to repeat may go without a check.
func Send[T any](ctx context.Context, c *Conn, op Operation, send Request[T], check ReadBack[T]) (T, error) {
	var zero T
	var doubt indefinite
	for try := 0; ; try++ {
		if try == 0 || !op.Once {
			if result, err := sendWithinLimits(ctx, c, op, send); !errors.As(err, &doubt) {
				return result, err
			}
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

func sendWithinLimits[T any](ctx context.Context, c *Conn, op Operation, send Request[T]) (T, error) {
	var zero T
	for try := 0; ; try++ {
		account, err := c.token(ctx, op)
		if err != nil {
			return zero, err
		}
		current := &exchange{account: account}
		var result T
		var unsent, sendErr error
		err = c.pacer.do(ctx, current, op.Needs != "", func() {
			// The wait may have outlasted the token, or the grounds for a merge.
			if current.token, unsent = c.token(ctx, op); unsent != nil {
				return
			}
			if unsent = c.checkStillJudged(op); unsent != nil {
				return
			}
			ctx, cancel := context.WithTimeout(context.WithValue(ctx, exchangeKey{}, current), c.timeout)
			defer cancel()
			result, sendErr = send(ctx)
		})
		if err = cmp.Or(err, unsent); err != nil || sendErr == nil {
			return result, err
		}
		refusal := refusalOf(sendErr, current)
		if !refusal.limited() {
			return zero, refusal.explain(op, c.dialect)
		}
		if try == maxLimitedTries {
			return zero, refusal.outOfBudget(op)
		}
		c.pacer.hold(current, try)
	}
}

func (c *Conn) token(ctx context.Context, op Operation) (string, error) {
	token, err := c.tokens(ctx, op.Repo.Owner)
	if err != nil {
		return "", fmt.Errorf("cannot get a token for %s: %w", op.Repo.Owner, err)
	}
	return token, nil
}

// List reads every page. The first has the number 0, and one whose next is no higher is the last.
func List[T any](ctx context.Context, c *Conn, op Operation, page func(ctx context.Context, number int) (items []T, next int, err error)) ([]T, error) {
	var all []T
	for number, next := 0, 0; ; number = next {
		items, err := Send(ctx, c, op, func(ctx context.Context) (items []T, err error) {
			items, next, err = page(ctx, number)
			return items, err
		}, nil)
		if err != nil {
			return nil, err
		}
		if all = append(all, items...); next <= number {
			return all, nil
		}
	}
}

// Convert maps a list.
func Convert[From, To any](items []From, one func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, one(item))
	}
	return converted
}

// EscapePath escapes all of a path but its slashes.
func EscapePath(path string) string { return (&url.URL{Path: path}).EscapedPath() }
