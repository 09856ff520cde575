package release

import (
	"context"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/gitea"
	"github.com/goldpin/goldpin/internal/forge/github"
	"github.com/goldpin/goldpin/internal/forge/rest"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/schema"
)

// OpenCheckout finds the git checkout that holds a config, for the Checkout of a request.
func OpenCheckout(ctx context.Context, config *schema.Config) (*git.Repo, error) {
	return git.Open(ctx, config.Dir)
}

// ConnectGitHub returns a client for an Audience's Home or Downstream, and sends no request.
// apiURL is such as https://api.github.com.
func ConnectGitHub(apiURL, token string) (forge.Forge, error) {
	return github.New(rest.Options{URL: apiURL, Tokens: forge.StaticToken(token)})
}

// ConnectGitea is ConnectGitHub for Gitea and Forgejo, whose apiURL ends in /api/v1.
func ConnectGitea(apiURL, token string) (forge.Forge, error) {
	return gitea.New(rest.Options{URL: apiURL, Tokens: forge.StaticToken(token)})
}
