package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/local"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/schema"
)

// repository is what a run knows of the producer before it looks at any unit. No step changes it.
type repository struct {
	checkout *git.Repo
	history  *git.History
	// offline is set for a dry run that goes by the checkout alone. The forge's part below is then empty.
	offline bool

	forge forge.Forge
	// name is the one that it has now, and branch the one to release from.
	name                  forge.Repo
	branch, defaultBranch string
	// private tells that not everyone can read its pull requests.
	private bool
	// head is the branch's commit on the forge, and upToDate tells whether the checkout is exactly that.
	head     forge.Commit
	upToDate bool

	listed *listings

	// Each of these reads when it is first called, and once for all units.
	readLocalTags func() (map[string]string, error)
	readEmptyBase func() (*proposal.Base, error)
}

// readRepository refuses a checkout that holds anything which the forge does not, unless the run is a dry one.
func readRepository(ctx context.Context, request Request) (repository, error) {
	if !slices.ContainsFunc(request.Units, func(unit *schema.Config) bool { return !isIdle(request, unit) }) {
		return repository{}, nil
	}
	checkout := git.Remembering(request.Checkout)
	clean, err := checkCommitted(ctx, checkout, request.DryRun)
	if err != nil {
		return repository{}, err
	}
	if err := checkout.Complete(ctx); err != nil {
		return repository{}, err
	}
	repo := repository{
		checkout: checkout, history: git.OpenHistory(ctx, checkout), offline: request.Offline,
		readLocalTags: sync.OnceValues(func() (map[string]string, error) { return checkout.Tags(ctx) }),
	}
	if repo.offline {
		return repo, nil
	}
	if repo, err = withForge(ctx, request, repo); err != nil {
		return repo, err
	}
	if repo.upToDate = clean && repo.head.SHA == repo.history.Head; repo.upToDate || request.DryRun {
		return repo, nil
	}
	if _, err = request.Home.Commit(ctx, repo.name, repo.history.Head); errors.Is(err, forge.ErrNotFound) {
		return repo, diag.New(diag.Position{}, "unpushed", fmt.Sprintf("%s does not have the commit that is checked out", repo.name), "push it first, or pass --dry-run")
	}
	return repo, err
}

func checkCommitted(ctx context.Context, checkout *git.Repo, dryRun bool) (clean bool, err error) {
	if checkout.Resolve(ctx, "HEAD") == "" {
		return false, diag.New(diag.Position{}, "no-base", "the repository has no commit to release", "commit first")
	}
	modified, err := checkout.Modified(ctx, "HEAD")
	if len(modified) > 0 && !dryRun {
		return false, diag.New(diag.Position{File: checkout.FromFolder(modified[0])}, "dirty", "this file has changes that are not committed, and a release is made of commits",
			"commit or undo them, or pass --dry-run")
	}
	return len(modified) == 0, err
}

// withForge adds the repository's name and the branch to release from, as the forge has them.
func withForge(ctx context.Context, request Request, repo repository) (repository, error) {
	found, err := request.Home.Repository(ctx, request.Producer)
	if err != nil {
		return repo, err
	}
	repo.forge, repo.name, repo.private = local.WithCheckout(request.Home, found.Repo, repo.checkout), found.Repo, found.Private
	repo.branch, repo.defaultBranch = cmp.Or(request.Branch, found.DefaultBranch), found.DefaultBranch
	if settings := request.Config.Release; repo.branch != repo.defaultBranch && !glob.Covers(settings.Branches, repo.branch) {
		if !request.DryRun {
			return repo, diag.New(settings.At("branches"), "branch", fmt.Sprintf("releases are made from %s, and this is %s", repo.defaultBranch, repo.branch),
				"list the branch under release.branches if it is for backports, or pass --dry-run")
		}
		repo.branch = repo.defaultBranch
	}
	repo.head, err = repo.forge.Branch(ctx, repo.name, repo.branch)
	repo.listed = newListings(ctx, request, repo)
	repo.readEmptyBase = sync.OnceValues(func() (*proposal.Base, error) { return repo.readBase(ctx, nil) })
	return repo, err
}

// readBase reads the branch with the files at these paths, for a pull request to start from.
func (r repository) readBase(ctx context.Context, paths []string) (*proposal.Base, error) {
	return proposal.ReadBaseAt(ctx, r.forge, r.name, r.branch, r.head, func(path string) bool { return slices.Contains(paths, path) })
}

// readVersionAt returns the version that a unit's files state at a commit on the forge, or nil.
func (r repository) readVersionAt(ctx context.Context, unit *schema.Config, commit string) (*semver.Version, error) {
	places, err := render.ReadPlaces(unit)
	if err != nil || places.First().Version == nil {
		return nil, err
	}
	name := places.First().File
	content, err := r.forge.File(ctx, r.name, commit, r.checkout.FromTop(name))
	if errors.Is(err, forge.ErrNotFound) {
		return nil, nil
	}
	return places.With(pin.Files{name: content}).First().Version, err
}
