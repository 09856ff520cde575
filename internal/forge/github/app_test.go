package github

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
)

func newApp(server *githubtest.Server, minted func(string)) *App {
	return got(NewApp(Options{URL: server.URL}, AppCredentials{ID: githubtest.AppID, PrivateKey: githubtest.AppKey(), Minted: minted}))
}

func TestAnAppHasOneTokenForEachOwner(t *testing.T) {
	server := githubtest.New(t, githubtest.Options{Prefix: "/api/v3"})
	server.InstallApp(githubtest.Installation{Scope: "acme"})
	server.InstallApp(githubtest.Installation{Scope: "octo", User: true})
	var minted []string
	c := got(New(Options{URL: server.URL, Tokens: newApp(server, func(token string) { minted = append(minted, token) }).Token}))
	var group sync.WaitGroup
	for _, name := range []string{"acme/a", "ACME/b", "acme/c", "octo/a", "octo/b"} {
		repo := server.AddRepo(name, nil).Private().Name()
		group.Go(func() { equal(t, failureOf(c.Repository(t.Context(), repo)), nil) })
	}
	group.Wait()
	equal(t, len(minted), 2)
}

func TestAnAppsTokenIsRenewedDuringALongRun(t *testing.T) {
	clock := &githubtest.Clock{}
	server, _, _ := setUp(t, githubtest.Options{Clock: clock})
	server.InstallApp(githubtest.Installation{Scope: "acme"})
	var minted []string
	options := Options{URL: server.URL, Clock: clock, MaxWait: 3 * time.Hour}
	options.Tokens = got(NewApp(options, AppCredentials{
		ID: githubtest.AppID, PrivateKey: githubtest.AppKey(), Minted: func(token string) { minted = append(minted, token) },
	})).Token
	c := got(New(options))
	for range 12 {
		got(c.Repository(t.Context(), app))
		equal(t, clock.SleepUntil(t.Context(), clock.Now().Add(10*time.Minute)), nil)
	}
	equal(t, len(minted), 2)
	stale := got(New(Options{URL: server.URL, Tokens: forge.StaticToken(minted[0])}))
	wantError(t, failureOf(stale.Repository(t.Context(), app)), forge.ErrPermission, "401")

	// A wait for a rate limit outlasts the token that the request began with.
	got(c.Repository(t.Context(), app))
	server.ResetLog()
	failFirst(server, githubtest.Fault{Status: 429, Header: http.Header{"Retry-After": {"7200"}}})
	got(c.Repository(t.Context(), app))
	equal(t, len(minted), 4)
}

func TestAnAppSaysWhatIsWrong(t *testing.T) {
	otherKey := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: got(x509.MarshalPKCS8PrivateKey(got(rsa.GenerateKey(rand.Reader, 2048))))}))
	for name, test := range map[string]struct {
		id, key      string
		installation githubtest.Installation
		clock        forge.Clock
		want         string
	}{
		"not installed": {installation: githubtest.Installation{Scope: "other"}, want: "is not installed for acme"},
		"suspended":     {installation: githubtest.Installation{Scope: "acme", Suspended: true}, want: "not suspended"},
		"wrong id":      {id: "7", want: "GOLDPIN_APP_ID"},
		"wrong key":     {key: otherKey, want: "GOLDPIN_APP_PRIVATE_KEY"},
		"wrong clock":   {clock: &githubtest.Clock{}, want: "clock"},
	} {
		t.Run(name, func(t *testing.T) {
			server, _, _ := setUp(t, githubtest.Options{})
			server.InstallApp(test.installation)
			credentials := AppCredentials{ID: cmp.Or(test.id, githubtest.AppID), PrivateKey: cmp.Or(test.key, githubtest.AppKey())}
			c := got(New(Options{URL: server.URL, Tokens: got(NewApp(Options{URL: server.URL, Clock: test.clock}, credentials)).Token}))
			wantError(t, failureOf(c.Discover(t.Context(), "acme", "")), forge.ErrPermission, test.want)
			server.ResetLog()
			wantError(t, failureOf(c.Repository(t.Context(), app)), forge.ErrPermission, test.want)
			equal(t, len(server.Requests()), 0)
		})
	}
}

func TestAnAppsKeyAsPeopleStoreIt(t *testing.T) {
	server, _, _ := setUp(t, githubtest.Options{})
	server.InstallApp(githubtest.Installation{Scope: "acme"})
	key := githubtest.AppKey()
	for _, stored := range []string{strings.ReplaceAll(key, "\n", "\r\n"), strings.ReplaceAll(key, "\n", `\n`), " " + strings.TrimSpace(key)} {
		a := got(NewApp(Options{URL: server.URL}, AppCredentials{ID: githubtest.AppID + "\n", PrivateKey: stored}))
		equal(t, strings.HasPrefix(got(a.Token(t.Context(), "acme")), string(githubtest.App)), true)
	}
	for _, stored := range []string{"", "app.pem", key[:len(key)/2], strings.ReplaceAll(key, "\n", " ")} {
		wantError(t, failureOf(NewApp(Options{URL: server.URL}, AppCredentials{ID: githubtest.AppID, PrivateKey: stored})), ErrAppKey)
	}
}

func TestAnAppGivesWayWhereItIsNotInstalled(t *testing.T) {
	server, _, _ := setUp(t, githubtest.Options{})
	server.InstallApp(githubtest.Installation{Scope: "acme/app"})
	a, other := newApp(server, nil), forge.StaticToken("other")
	equal(t, got(a.Or(app, other)(t.Context(), "acme")), got(a.Token(t.Context(), "acme")))
	equal(t, got(a.Or(server.AddRepo("acme/platform", nil).Name(), other)(t.Context(), "acme")), "other")
}
