package main

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/github"
)

func addMaxWait(command *cobra.Command, maxWait *time.Duration) {
	command.Flags().DurationVar(maxWait, "max-wait", github.DefaultMaxWait, "stop, and say what is left, if a rate limit lasts longer than `DURATION`")
}

// downstreamToken is the one for consumers.
func (a *app) downstreamToken() string { return cmp.Or(a.getenv(downstreamTokenVariable), a.token()) }

// forges connects to the producer and to its consumers, and sends no request. With one token they are one
// client, so that all requests share its pacing.
func (a *app) forges(maxWait time.Duration) (home, downstream forge.Forge, err error) {
	homeToken := cmp.Or(a.token(), a.downstreamToken())
	if home, err = a.connect(forge.StaticToken(homeToken), maxWait); err != nil || homeToken == a.downstreamToken() {
		return home, home, err
	}
	downstream, err = a.connect(forge.StaticToken(a.downstreamToken()), maxWait)
	return home, downstream, err
}

func (a *app) connect(tokens forge.Tokens, maxWait time.Duration) (forge.Forge, error) {
	client, err := github.New(github.Options{
		URL: cmp.Or(a.getenv("GITHUB_API_URL"), github.DefaultURL), Tokens: tokens,
		MaxWait: cmp.Or(maxWait, -1), // to the client, zero means its default
		Waiting: func(length time.Duration) { a.out.Note("waiting " + length.String() + " for the rate limit") },
	})
	if err != nil {
		return nil, usageError(err.Error(), "mend GITHUB_API_URL")
	}
	return client, nil
}

// requireDownstreamToken fails before any request, where every write would.
func (a *app) requireDownstreamToken() error {
	if a.downstreamToken() != "" {
		return nil
	}
	return usageError("there is no token to open pull requests with",
		"set "+downstreamTokenVariable+", GITHUB_TOKEN or GH_TOKEN, or pass --dry-run or --local DIR")
}
