package release

import (
	"context"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/goldencommit"
)

// GoldenCommit asks for an update of the goldens to be added to a pull request's branch.
type GoldenCommit struct {
	Audience
	Checkout *git.Repo
	Branch   string
	// Head is the branch's commit that the goldens were rendered from.
	Head   string
	Update golden.Update
	DryRun bool
}

// Commit returns the commit that it made. If it made none and the goldens are not there yet, why says so.
func (g GoldenCommit) Commit(ctx context.Context) (commit forge.Commit, why string, err error) {
	return goldencommit.Request{
		Forge: g.Home, Repo: g.Producer, Settings: g.Config.Release, Signer: g.Signer,
		Checkout: g.Checkout, Branch: g.Branch, Head: g.Head, Update: g.Update, DryRun: g.DryRun,
	}.Commit(ctx)
}
