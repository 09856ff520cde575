// Package github implements forge.Forge on the REST API of GitHub and GitHub Enterprise.
package github

import (
	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

// Defaults for Options.
const (
	DefaultURL     = "https://api.github.com"
	DefaultMaxWait = rest.DefaultMaxWait
)

// Options configures a Client.
type Options = rest.Options

// Client is a connection to one GitHub. Requests through one Client share its pacing.
type Client struct {
	api  *gh.Client
	conn *rest.Conn
}

var _ forge.Forge = (*Client)(nil)

// New makes a client. It sends no request.
func New(options Options) (*Client, error) { return newClient(options, explain) }

func newClient(options Options, explain func(rest.Refusal, rest.Operation) (string, error)) (*Client, error) {
	conn, err := rest.New(options, rest.Dialect{Example: DefaultURL + " or https://HOST/api/v3", Limited: true, Explain: explain})
	if err != nil {
		return nil, err
	}
	api := gh.NewClient(conn.HTTP)
	api.BaseURL = conn.Root
	api.UserAgent = "goldpin"
	return &Client{api: api, conn: conn}, nil
}
