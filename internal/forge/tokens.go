package forge

import (
	"context"
	"strings"
)

// Tokens gives the token for an owner's repositories, or "" for none. It is asked before every
// request, so it can renew a token during a long run.
type Tokens func(ctx context.Context, owner string) (string, error)

// StaticToken uses one token for every owner.
func StaticToken(token string) Tokens {
	token = strings.TrimSpace(token)
	return func(context.Context, string) (string, error) { return token, nil }
}
