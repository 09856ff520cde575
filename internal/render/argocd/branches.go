package argocd

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// usualBranches are taken for one, so that spelling out HEAD is no change.
var usualBranches = []string{"", "HEAD", "main", "master"}

// withBranches makes an app depend on the branches that the working tree stands for, so that a turn to another is unseen.
func withBranches(ctx context.Context, checkout *fleet.Checkout, app fleet.App) (fleet.App, error) {
	spec := manifest.Get(app.Owner.Tree, "spec")
	var branches []string
	for _, source := range slices.Concat(sourcesOf(spec), gitGenerators(manifest.List(spec, "generators"))) {
		revision := cmp.Or(manifest.Text(source, "targetRevision"), manifest.Text(source, "revision"))
		branch := strings.TrimPrefix(revision, "refs/heads/")
		if slices.Contains(usualBranches, branch) || manifest.Text(source, "chart") != "" || strings.Contains(revision, checkout.Tree().Version) && checkout.Tree().StandIn {
			continue
		}
		from, err := repository(ctx, checkout, manifest.Text(source, "repoURL"), revision)
		if err != nil {
			return app, err
		} else if from.files == checkout.Files() {
			branches = append(branches, branch)
		}
	}
	app.Gaps = append(slices.Clip(app.Gaps), fleet.Gap{
		Why: "the branch that it follows is taken to be the working tree", Assumes: "branch", Depends: fleet.DigestOf(branches),
	})
	return app, nil
}
