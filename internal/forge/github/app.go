package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

const (
	// GitHub refuses a JWT from its future, or one that lasts over ten minutes.
	clockSkew   = time.Minute
	jwtLifetime = 9 * time.Minute
	// renewBefore leaves a token time for its last request.
	renewBefore = 5 * time.Minute
)

// ErrAppKey is the error for a private key that cannot be read. It quotes nothing of the key.
var ErrAppKey = errors.New("the App's private key is not an RSA private key in PEM form")

// AppCredentials are those of a GitHub App.
type AppCredentials struct {
	ID         string // the App ID or the client ID
	PrivateKey string
	// Minted, if set, is told of each token before it is used.
	Minted func(token string)
}

// App gets installation tokens for a GitHub App.
type App struct {
	credentials AppCredentials
	client      *Client // speaks as the App itself
	clock       forge.Clock

	mu     sync.Mutex // held while minting, so that parallel requests share one token
	owners map[string]*installation
}

type installation struct {
	id      int64
	token   string
	renewAt time.Time
	refused error // a refusal that asking again would not change
}

// NewApp reads the key and sends no request. It does not use options.Tokens.
func NewApp(options Options, credentials AppCredentials) (*App, error) {
	// Stores for one-line secrets spell the line breaks out.
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(strings.TrimSpace(strings.ReplaceAll(credentials.PrivateKey, `\n`, "\n"))))
	if err != nil {
		return nil, ErrAppKey
	}
	credentials.ID = strings.TrimSpace(credentials.ID)
	a := &App{credentials: credentials, clock: cmp.Or[forge.Clock](options.Clock, forge.SystemClock{}), owners: map[string]*installation{}}
	options.Tokens = func(context.Context, string) (string, error) {
		now := a.clock.Now().Truncate(time.Second)
		return jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
			Issuer: credentials.ID, IssuedAt: jwt.NewNumericDate(now.Add(-clockSkew)), ExpiresAt: jwt.NewNumericDate(now.Add(jwtLifetime)),
		}).SignedString(key)
	}
	a.client, err = newClient(options, explainToApp)
	return a, err
}

func explainToApp(r rest.Refusal, _ rest.Operation) (remedy string, kind error) {
	switch {
	case r.Status == http.StatusUnauthorized && r.Says("'exp'", "'iat'"):
		return "set this machine's clock right", forge.ErrPermission
	case r.Status == http.StatusUnauthorized || r.Says("integration not found"):
		return "check that GOLDPIN_APP_ID is the App's ID or client ID on this server, and that GOLDPIN_APP_PRIVATE_KEY is one of its present keys", forge.ErrPermission
	case r.Status == http.StatusForbidden:
		return "check in the owner's settings that the App's installation is not suspended", forge.ErrPermission
	case r.Status == http.StatusNotFound:
		return "", forge.ErrNotFound
	}
	return "", nil
}

// Token is a forge.Tokens: it gives the token of the App's installation for an owner, and renews it before it expires.
func (a *App) Token(ctx context.Context, owner string) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	name := strings.ToLower(owner)
	if a.owners[name] == nil {
		a.owners[name] = &installation{}
	}
	in := a.owners[name]
	if in.refused != nil || a.clock.Now().Before(in.renewAt) {
		return in.token, in.refused
	}
	err := a.mint(ctx, owner, in)
	if errors.Is(err, forge.ErrNotFound) { // which callers would take to be said of what they asked for
		err = &forge.Error{
			Kind:    forge.ErrPermission,
			Problem: fmt.Sprintf("the GitHub App %s is not installed for %s", a.credentials.ID, owner),
			Remedy:  "install it there from the App's page, with write access to Contents, Pull requests and Workflows",
		}
	}
	if errors.Is(err, forge.ErrPermission) {
		in.refused = err
	}
	return in.token, err
}

func (a *App) mint(ctx context.Context, owner string, in *installation) error {
	apps, op := a.client.api.Apps, rest.Operation{Repo: forge.Repo{Owner: owner}, What: "sign in as the GitHub App " + a.credentials.ID}
	if in.id == 0 {
		found, err := call(ctx, a.client, op, func(ctx context.Context) (*gh.Installation, *gh.Response, error) {
			return apps.FindOrganizationInstallation(ctx, owner)
		})
		if errors.Is(err, forge.ErrNotFound) {
			found, err = call(ctx, a.client, op, func(ctx context.Context) (*gh.Installation, *gh.Response, error) {
				return apps.FindUserInstallation(ctx, owner)
			})
		}
		if err != nil {
			return err
		}
		in.id = found.GetID()
	}
	minted, err := call(ctx, a.client, op, func(ctx context.Context) (*gh.InstallationToken, *gh.Response, error) {
		return apps.CreateInstallationToken(ctx, in.id, &gh.InstallationTokenOptions{})
	})
	if err != nil {
		return err
	}
	in.token, in.renewAt = minted.GetToken(), minted.GetExpiresAt().Add(-renewBefore)
	if a.credentials.Minted != nil {
		a.credentials.Minted(in.token)
	}
	return nil
}

// Or gives the App's tokens if it is installed on the repository, and the other ones if it is not.
func (a *App) Or(repo forge.Repo, other forge.Tokens) forge.Tokens {
	if repo == (forge.Repo{}) {
		return other
	}
	var mu sync.Mutex
	var chosen forge.Tokens
	choose := func(ctx context.Context) (forge.Tokens, error) {
		mu.Lock()
		defer mu.Unlock()
		if chosen != nil {
			return chosen, nil
		}
		op := rest.Operation{Repo: repo, What: "sign in as the GitHub App " + a.credentials.ID}
		_, installed, err := rest.Found(call(ctx, a.client, op, func(ctx context.Context) (*gh.Installation, *gh.Response, error) {
			return a.client.api.Apps.FindRepositoryInstallation(ctx, repo.Owner, repo.Name)
		}))
		if installed {
			chosen = a.Token
		} else if err == nil {
			chosen = other
		}
		return chosen, err
	}
	return func(ctx context.Context, owner string) (string, error) {
		tokens, err := choose(ctx)
		if err != nil {
			return "", err
		}
		return tokens(ctx, owner)
	}
}
