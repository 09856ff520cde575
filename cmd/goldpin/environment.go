package main

import (
	"cmp"
	"context"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/schema"
)

const (
	downstreamTokenVariable = "GOLDPIN_DOWNSTREAM_TOKEN"
	appIDVariable           = "GOLDPIN_APP_ID"
	appKeyVariable          = "GOLDPIN_APP_PRIVATE_KEY"
)

func secretsIn(getenv func(string) string) []string {
	return []string{getenv("GITHUB_TOKEN"), getenv("GH_TOKEN"), getenv(downstreamTokenVariable), getenv(appKeyVariable)}
}

// token is the one for the producer's repository.
func (a *app) token() string { return cmp.Or(a.getenv("GITHUB_TOKEN"), a.getenv("GH_TOKEN")) }

// producer names the repository being released, or returns the zero Repo if nothing does.
func (a *app) producer(ctx context.Context, config *schema.Config) (forge.Repo, error) {
	name := a.getenv("GITHUB_REPOSITORY")
	if name == "" {
		if repo, err := a.checkout(ctx, config); err == nil {
			name = repo.RemoteName(ctx)
		}
	}
	if name == "" {
		return forge.Repo{}, nil
	}
	repo, err := forge.ParseRepo(name)
	if err != nil {
		return repo, usageError(err.Error(), "set GITHUB_REPOSITORY to this repository's OWNER/NAME")
	}
	return repo, nil
}

// checkout opens the git repository that holds the config, once for each command.
func (a *app) checkout(ctx context.Context, config *schema.Config) (*git.Repo, error) {
	if a.repo != nil {
		return a.repo, nil
	}
	repo, err := git.Open(ctx, config.Dir)
	if err != nil {
		return nil, err
	}
	repo.Remember()
	a.repo = repo
	repo.Credential = git.Credential{Server: a.getenv("GITHUB_SERVER_URL"), Token: a.token()}
	return repo, nil
}

// pullRequestBase returns the revision that the pull request being run is based on, or "" outside one.
func (a *app) pullRequestBase(ctx context.Context, checkout *git.Repo) string {
	event, err := a.out.Runner.Event()
	if err != nil || event.PullRequest == nil {
		return a.getenv("GITHUB_BASE_REF")
	}
	// The event's base can be older than the one in the merge that is checked out, and others' changes would then count.
	if parents := checkout.Parents(ctx, "HEAD"); len(parents) == 2 && parents[1] == event.PullRequest.Head.SHA {
		return parents[0]
	}
	return cmp.Or(event.PullRequest.Base.SHA, a.getenv("GITHUB_BASE_REF"))
}
