package main

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/gitea"
	"github.com/goldpin/goldpin/internal/forge/github"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

const giteaForge = "gitea"

func addMaxWait(command *cobra.Command, maxWait *time.Duration) {
	command.Flags().DurationVar(maxWait, "max-wait", github.DefaultMaxWait, "stop, and say what is left, if a rate limit lasts longer than `DURATION`")
}

// downstreamToken is the one for consumers.
func (a *app) downstreamToken() string { return cmp.Or(a.getenv(downstreamTokenVariable), a.token()) }

// forges connects to the producer and to its consumers, and sends no request. With one credential they are
// one client, so that all requests share its pacing.
func (a *app) forges(producer forge.Repo, maxWait time.Duration) (home, downstream forge.Forge, err error) {
	options := rest.Options{
		URL:     a.getenv("GITHUB_API_URL"),
		MaxWait: cmp.Or(maxWait, -1), // to the client, zero means its default
		Waiting: func(length time.Duration) { a.out.Note("waiting " + length.String() + " for the rate limit") },
	}
	if a.common.forge != giteaForge { // whose token must never go to GitHub
		options.URL = cmp.Or(options.URL, github.DefaultURL)
	}
	if a.common.forge != giteaForge && strings.HasSuffix(strings.TrimRight(options.URL, "/ "), "/api/v1") {
		a.out.Warn(diag.Diagnostic{Code: "forge", Problem: "GITHUB_API_URL ends in /api/v1, as that of Gitea or Forgejo does", Remedy: "pass --forge gitea"})
	}
	forHome, forConsumers, err := a.credentials(options, producer)
	if err != nil {
		return nil, nil, err
	}
	if home, err = a.connect(options, forHome); err != nil || forConsumers == nil {
		return home, home, err
	}
	downstream, err = a.connect(options, forConsumers)
	return home, downstream, err
}

// credentials gives no tokens for consumers if they are the producer's.
func (a *app) credentials(options rest.Options, producer forge.Repo) (home, consumers forge.Tokens, err error) {
	token, downstreamToken := a.token(), a.getenv(downstreamTokenVariable)
	home = forge.StaticToken(cmp.Or(token, downstreamToken))
	if a.hasApp() {
		githubApp, err := a.githubApp(options)
		switch {
		case err != nil:
			return nil, nil, err
		case token == "" && downstreamToken == "":
			return githubApp.Token, nil, nil
		}
		// The action always has a token, so the App comes first wherever it is installed.
		home, consumers = githubApp.Or(producer, home), githubApp.Token
	}
	if downstreamToken != "" && (a.hasApp() || token != "" && token != downstreamToken) {
		consumers = forge.StaticToken(downstreamToken)
	}
	return home, consumers, nil
}

func (a *app) hasApp() bool { return a.getenv(appIDVariable) != "" || a.getenv(appKeyVariable) != "" }

func (a *app) githubApp(options rest.Options) (*github.App, error) {
	credentials := github.AppCredentials{ID: a.getenv(appIDVariable), PrivateKey: a.getenv(appKeyVariable), Minted: a.out.Hide}
	both := appIDVariable + " and " + appKeyVariable
	switch {
	case a.common.forge == giteaForge:
		return nil, usageError("Gitea and Forgejo have no Apps", "unset "+both+", and set GITHUB_TOKEN to an access token")
	case credentials.ID == "" || credentials.PrivateKey == "":
		return nil, usageError("a GitHub App needs both its ID and its private key", "set "+both+" (in the action, app-id and app-private-key)")
	}
	githubApp, err := github.NewApp(options, credentials)
	if errors.Is(err, github.ErrAppKey) {
		return nil, usageError(err.Error(), "set "+appKeyVariable+" to the whole text of the .pem file from the App's settings, not to its path")
	}
	return githubApp, badAddress(err)
}

func (a *app) connect(options rest.Options, tokens forge.Tokens) (client forge.Forge, err error) {
	if options.Tokens = tokens; a.common.forge == giteaForge {
		client, err = gitea.New(options)
	} else {
		client, err = github.New(options)
	}
	return client, badAddress(err)
}

func badAddress(err error) error {
	if err == nil {
		return nil
	}
	return usageError(err.Error(), "mend GITHUB_API_URL")
}

// requireDownstreamToken fails before any request, where every write would.
func (a *app) requireDownstreamToken() error {
	if a.downstreamToken() != "" || a.hasApp() {
		return nil
	}
	return usageError("there is no token to open pull requests with",
		"set "+downstreamTokenVariable+", GITHUB_TOKEN or GH_TOKEN, or pass --dry-run or --local DIR")
}
