// Package github implements forge.Forge on the REST API of GitHub and GitHub Enterprise.
package github

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
)

// Defaults for Options.
const (
	DefaultURL     = "https://api.github.com"
	DefaultMaxWait = 10 * time.Minute
	defaultTimeout = time.Minute
)

// Options configures a Client.
type Options struct {
	// URL is the root of the API, taken as it is: for Enterprise Server it ends in /api/v3.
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

// Client is a connection to one GitHub. Requests through one Client share its pacing.
type Client struct {
	api     *gh.Client
	tokens  forge.Tokens
	pacer   *pacer
	timeout time.Duration
}

var _ forge.Forge = (*Client)(nil)

// New makes a client. It sends no request.
func New(options Options) (*Client, error) {
	root, err := url.Parse(strings.TrimRight(strings.TrimSpace(options.URL), "/") + "/")
	if err != nil || root.Host == "" || root.User != nil || (root.Scheme != "https" && root.Scheme != "http") {
		return nil, fmt.Errorf("the API address must look like %s or https://HOST/api/v3, with no user or password", DefaultURL)
	}
	if options.Tokens == nil {
		options.Tokens = forge.StaticToken("")
	}
	if options.Transport == nil {
		network := http.DefaultTransport.(*http.Transport).Clone()
		network.MaxIdleConnsPerHost = maxInFlight
		options.Transport = network
	}
	api := gh.NewClient(&http.Client{
		Transport:     transport{root: root, next: options.Transport},
		CheckRedirect: checkRedirect,
	})
	api.BaseURL = root
	api.UserAgent = "goldpin"
	return &Client{
		api:     api,
		tokens:  options.Tokens,
		pacer:   newPacer(options, options.Clock != nil || !isLoopback(root.Hostname())),
		timeout: cmp.Or(options.Timeout, defaultTimeout),
	}, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
