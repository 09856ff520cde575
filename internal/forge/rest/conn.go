// Package rest is what the clients of all forges share: pacing, retries, paging, and a token that
// goes to one server only.
package rest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/goldpin/goldpin/internal/forge"
)

// Defaults for Options.
const (
	DefaultMaxWait = 10 * time.Minute
	defaultTimeout = time.Minute
)

// Options configures a client.
type Options struct {
	// URL is the root of the API, taken as it is: for Enterprise Server it ends in /api/v3, for Gitea in /api/v1.
	URL    string
	Tokens forge.Tokens // nil reads anonymously
	// MaxWait is the longest single wait for a rate limit; a longer one fails with forge.ErrBudget.
	// Zero means DefaultMaxWait, and a negative value never to wait.
	MaxWait time.Duration
	Timeout time.Duration // for one request
	// Clock replaces the real time. It also turns on pacing for a loopback URL, which otherwise has none.
	Clock forge.Clock
	// Waiting, if set, is told of each wait that is long enough for a person to notice.
	Waiting func(time.Duration)
	// Transport replaces the network layer beneath the client.
	Transport http.RoundTripper
}

// Dialect is what sets one kind of server apart.
type Dialect struct {
	Example string // what its address looks like
	Limited bool   // it has GitHub's secondary limits, which no header announces
	// Explain gives a definite refusal its remedy and its kind, one of forge's Err values. Either may be empty.
	Explain func(Refusal, Operation) (remedy string, kind error)
}

// Conn is a connection to one server. Requests through it share its pacing.
type Conn struct {
	Root *url.URL     // ends in a slash
	HTTP *http.Client // works only with the context that a Request is given

	dialect Dialect
	tokens  forge.Tokens
	pacer   *pacer
	timeout time.Duration
}

// New makes a connection. It sends no request.
func New(options Options, dialect Dialect) (*Conn, error) {
	root, err := url.Parse(strings.TrimRight(strings.TrimSpace(options.URL), "/") + "/")
	if err != nil || root.Host == "" || root.User != nil || (root.Scheme != "https" && root.Scheme != "http") {
		return nil, fmt.Errorf("the API address must look like %s, with no user or password", dialect.Example)
	}
	if options.Tokens == nil {
		options.Tokens = forge.StaticToken("")
	}
	if options.Transport == nil {
		network := http.DefaultTransport.(*http.Transport).Clone()
		network.MaxIdleConnsPerHost = maxInFlight
		options.Transport = network
	}
	return &Conn{
		Root:    root,
		HTTP:    &http.Client{Transport: transport{root: root, next: options.Transport}, CheckRedirect: checkRedirect},
		dialect: dialect,
		tokens:  options.Tokens,
		pacer:   newPacer(options, options.Clock != nil || !isLoopback(root.Hostname()), dialect.Limited),
		timeout: cmp.Or(options.Timeout, defaultTimeout),
	}, nil
}

// Now is the time by which requests are paced.
func (c *Conn) Now() time.Time { return c.pacer.clock.Now() }

// Pause waits before a question is asked again, longer after each try. They count from 0.
func (c *Conn) Pause(ctx context.Context, try int) error { return c.pacer.backOff(ctx, try) }

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
