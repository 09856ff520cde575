package release

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/goldpin/goldpin/internal/artifacthub"
	"github.com/goldpin/goldpin/internal/baseline"
	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/plan"
	"github.com/goldpin/goldpin/schema"
)

// nextRelease is a unit's plan, with the rewrites of artifacthub.io/changes that it calls for.
type nextRelease struct {
	plan.Result
	changeLists map[string]artifacthub.Rewrite
}

// planChangeLists returns, by Chart.yaml, the rewrite of each list for Artifact Hub that still describes the last release.
// One that cannot be rewritten gives a warning.
func planChangeLists(ctx context.Context, root *schema.Config, repo repository, next plan.Result) (rewrites map[string]artifacthub.Rewrite, warnings diag.List, err error) {
	rewrites = map[string]artifacthub.Rewrite{}
	for _, name := range slices.Sorted(maps.Keys(next.Places.Files)) {
		today := next.Places.Files[name]
		if path.Base(name) != chartfile.Name || next.Last.Commit == "" || !artifacthub.HasChanges(today) {
			continue
		}
		released, err := repo.checkout.Files(ctx, next.Last.Commit, repo.checkout.FromTop(name))
		if err != nil {
			return nil, nil, err
		}
		rewrite := artifacthub.NewRewrite(released[repo.checkout.FromTop(name)], next.Plan.Commits, next.Plan.Reasons[0].Why)
		if !rewrite.IsDue(today) {
			continue
		}
		obstacle := "goldpin cannot replace it in this layout"
		if edited, ok := rewrite.Apply(today); ok {
			target, err := baseline.FindMovedByChartFile(ctx, root, name, edited)
			if err != nil {
				return nil, nil, err
			}
			if obstacle = "to rewrite it would change the hash of " + target; target == "" {
				rewrites[name] = rewrite
				continue
			}
		}
		warnings.Add(diag.Position{File: name}, "artifacthub-changes", artifacthub.Key+" still describes "+next.Last.Name+", and "+obstacle,
			"rewrite it yourself before the release, and run `goldpin update`")
	}
	return rewrites, warnings, nil
}
