package github

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
)

func setUpPaced(t *testing.T, limits githubtest.Limits, maxWait time.Duration) (*githubtest.Server, *githubtest.Clock, *Client) {
	clock := &githubtest.Clock{}
	server, repo, _ := setUp(t, githubtest.Options{Clock: clock, Limits: limits})
	repo.Commit("topic", "Edit", githubtest.Files{"x": "1"})
	repo.OpenPull("topic", "T", "")
	return server, clock, got(New(Options{URL: server.URL, Tokens: forge.StaticToken(githubtest.Token), Clock: clock, MaxWait: maxWait}))
}

func failFirst(server *githubtest.Server, fault githubtest.Fault) {
	server.Intercept(func(r githubtest.Request) *githubtest.Fault {
		if r.N > 1 {
			return nil
		}
		return &fault
	})
}

func TestPacingStaysWithinTheDocumentedLimits(t *testing.T) {
	server, clock, c := setUpPaced(t, githubtest.DocumentedLimits, 0)
	for range 1000 {
		got(c.Repository(t.Context(), app))
	}
	equal(t, clock.Elapsed(), time.Minute)
	for range 500 {
		got(c.CreateComment(t.Context(), app, 1, "x"))
	}
	equal(t, clock.Elapsed(), time.Minute+499*time.Second)
	wantError(t, failureOf(c.CreateComment(t.Context(), app, 1, "x")), forge.ErrBudget, "01:01 UTC", "--max-wait")
	equal(t, server.Limited(), 0)
}

func TestThePrimaryLimitIsWaitedForNotTripped(t *testing.T) {
	server, clock, c := setUpPaced(t, githubtest.Limits{RequestsPerHour: 3}, 2*time.Hour)
	for range 7 {
		got(c.Repository(t.Context(), app))
	}
	equal(t, clock.Elapsed().Round(time.Hour), 2*time.Hour)
	equal(t, server.Limited(), 0)
}

func TestRefusalsAreWaitedOut(t *testing.T) {
	for name, test := range map[string]struct {
		fault githubtest.Fault
		wait  time.Duration
	}{
		"403 with Retry-After": {githubtest.Fault{Status: 403, Header: http.Header{"Retry-After": {"7"}}}, 7 * time.Second},
		"429 with Retry-After": {githubtest.Fault{Status: 429, Header: http.Header{"Retry-After": {"90"}}}, 90 * time.Second},
		"429 with a date":      {githubtest.Fault{Status: 429, Header: http.Header{"Retry-After": {"Wed, 01 Jan 2025 00:02:00 GMT"}}}, 2 * time.Minute},
		"bare 429":             {githubtest.Fault{Status: 429}, time.Minute},
		"bare secondary 403":   {githubtest.Fault{Status: 403, Message: "You have exceeded a secondary rate limit"}, time.Minute},
		"primary 403": {githubtest.Fault{Status: 403, Header: http.Header{
			"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"1735689900"},
		}}, 301 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			server, clock, c := setUpPaced(t, githubtest.Limits{}, 0)
			failFirst(server, test.fault)
			got(c.CreateComment(t.Context(), app, 1, "x"))
			equal(t, clock.Elapsed(), test.wait)
			equal(t, len(server.Requests()), 2)
		})
	}
}

func TestAnEndlessRefusalRunsOutOfBudget(t *testing.T) {
	server, _, c := setUpPaced(t, githubtest.Limits{}, 0)
	server.Intercept(func(githubtest.Request) *githubtest.Fault {
		return &githubtest.Fault{Status: 429, Header: http.Header{"Retry-After": {"1"}}}
	})
	wantError(t, failureOf(c.Repository(t.Context(), app)), forge.ErrBudget)
}

func TestAWriteThatTimesOutIsReadBack(t *testing.T) {
	server, clock, _ := setUpPaced(t, githubtest.Limits{}, 0)
	c := got(New(Options{URL: server.URL, Tokens: forge.StaticToken(githubtest.Token), Clock: clock, Timeout: 500 * time.Millisecond}))
	failFirst(server, githubtest.Fault{When: githubtest.After, Hang: true})
	equal(t, got(c.CreateComment(t.Context(), app, 1, "x")).Body, "x")
	equal(t, len(server.Writes()), 1)
}

func TestRedirectsThatAreRefused(t *testing.T) {
	server, _, c := setUpPaced(t, githubtest.Limits{}, 0)
	other := githubtest.New(t, githubtest.Options{})
	failFirst(server, githubtest.Fault{Status: 301, Header: http.Header{"Location": {other.URL + "/repos/acme/app"}}})
	wantError(t, failureOf(c.Repository(t.Context(), app)), nil, "another server")
	equal(t, len(other.Requests()), 0)

	server.ResetLog()
	failFirst(server, githubtest.Fault{Status: 301, Header: http.Header{"Location": {server.URL + "/repos/acme/app"}}})
	wantError(t, failureOf(c.CreateComment(t.Context(), app, 1, "x")), nil, "a write into a read")
}

func TestTokensAreAskedForByOwnerAndNeverShown(t *testing.T) {
	server, _, _ := setUp(t, githubtest.Options{})
	token := server.NewToken(githubtest.Grant{Kind: githubtest.App, Scope: "acme"})
	c := got(New(Options{URL: server.URL, Tokens: func(_ context.Context, owner string) (string, error) {
		return map[string]string{"acme": token}[owner], nil
	}}))
	failFirst(server, githubtest.Fault{Status: 400, Message: "echo " + token})
	err := failureOf(c.Repository(t.Context(), app))
	equal(t, strings.HasSuffix(err.Error(), "400 echo ***"), true)
	equal(t, server.Requests()[0].Token, token)
}

func TestBadAddresses(t *testing.T) {
	for _, address := range []string{"", "ghe.test", "ftp://ghe.test", "https://me:secret@ghe.test"} {
		if _, err := New(Options{URL: address}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", address, err)
		}
	}
}
