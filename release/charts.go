package release

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/goldpin/goldpin/internal/chartpush"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/publish"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// publishWithCharts is publishMerged, with the unit's charts packaged before the tag and pushed before the release.
// A fault after the tag is the publication's chartErr: it holds up that version, and not the next.
func publishWithCharts(ctx context.Context, request Request, repo repository, unit unitState) (*Publication, error) {
	if !chartpush.Publishes(unit.config) {
		return publishMerged(ctx, request, repo, unit)
	}
	dryRun := request
	dryRun.DryRun = true
	due, err := publishMerged(ctx, dryRun, repo, unit)
	if err != nil || due == nil {
		return nil, err
	}
	if !mayLackCharts(ctx, request, repo, unit.config, *due) {
		return publishMerged(ctx, request, repo, unit)
	}
	if repo.checkout.Resolve(ctx, due.Commit) == "" {
		return &Publication{Version: due.Version, Tag: due.Tag, Summary: publish.Summary{Waiting: due.Tag + " is newer than this checkout, and its own run publishes it"}}, nil
	}

	packages, warnings, chartErr := chartpush.Pack(ctx, chartpush.Release{
		Checkout: repo.checkout, Root: request.Config, Unit: unit.config, Version: due.Version, Tag: due.Tag, Commit: due.Commit,
	})
	if chartErr != nil && due.has(publish.CreateTag) {
		return nil, chartErr
	}
	tagged, err := publishMerged(ctx, request, repo, unit.stoppingAfterTag())
	if err != nil || tagged == nil || tagged.Commit == "" {
		return tagged, err
	}
	if tagged.Warnings = append(tagged.Warnings, warnings...); chartErr == nil {
		*tagged, chartErr = pushCharts(ctx, request, unit.config, *tagged, packages)
	}
	if chartErr != nil {
		tagged.Published, tagged.Waiting, tagged.chartErr = false, "", chartErr
		return tagged, nil
	}

	released, err := publishMerged(ctx, request, repo, unit.withTagOf(tagged))
	if released == nil {
		return tagged, err
	}
	// A dry run foresees the tag twice.
	released.Steps = slices.Concat(tagged.Steps, slices.DeleteFunc(released.Steps, func(step publish.Step) bool { return slices.Contains(tagged.Steps, step) }))
	released.Warnings = slices.Concat(tagged.Warnings, slices.DeleteFunc(released.Warnings, func(warning diag.Diagnostic) bool { return slices.Contains(tagged.Warnings, warning) }))
	return released, err
}

// mayLackCharts spares a quiet run a request for each chart: goldpin makes a release only once the charts are pushed.
func mayLackCharts(ctx context.Context, request Request, repo repository, unit *schema.Config, due Publication) bool {
	switch {
	case due.Commit == "" || versiontag.RetractionsOf(unit).Has(due.Version):
		return false
	case due.Commit == repo.history.Head || due.has(publish.CreateTag, publish.CreateDraft, publish.CreateRelease, publish.PublishDraft):
		return true
	case repo.offline:
		return false
	case due.Published && unit.Release.StopAfter != schema.StopAfterTag && !request.HasConsumers([]*schema.Config{unit}):
		return false
	case due.ownRelease && namesRegistry(ctx, request.Config, repo, unit, due.Commit):
		return false
	}
	lacking, err := chartpush.FindLacking(ctx, unit, due.Version)
	return lacking != "" || err != nil // the next step meets that fault again, and reports it
}

// namesRegistry reports whether the config had today's release.publish at a commit.
func namesRegistry(ctx context.Context, root *schema.Config, repo repository, unit *schema.Config, commit string) bool {
	ofRoot, ofUnit := repo.checkout.FromTop(root.At("").File), repo.checkout.FromTop(path.Join(unit.Folder, schema.ConfigFile))
	configs, _ := repo.checkout.Files(ctx, commit, ofRoot, ofUnit) // a commit that is not here names none
	if unit.Folder == "" {
		ofUnit = ofRoot
	}
	return chartpush.RegistryIn(configs[ofRoot], configs[ofUnit]) == unit.Release.Publish
}

// pushCharts adds a step for each package that the registry lacks. With an error come the pushes made before it.
func pushCharts(ctx context.Context, request Request, unit *schema.Config, tagged Publication, packages []chartpush.Package) (Publication, error) {
	var registry chartpush.Registry
	var pending []chartpush.Pending
	var err error
	if !request.Offline {
		if registry, err = chartpush.Connect(ctx, unit); err == nil {
			pending, err = registry.Look(packages)
		}
	}
	// A dry run is often made where there is no account for the registry.
	if request.Offline || request.DryRun && err != nil && !errors.Is(err, chartpush.ErrOtherContent) {
		if err != nil {
			tagged.Warnings.Add(diag.Position{}, "registry", "the dry run takes it that the registry lacks the chart: "+err.Error(), "nothing, if the workflow can reach the registry")
		}
		for _, packed := range packages {
			tagged.Steps = append(tagged.Steps, tagged.pushStep(packed.Address))
		}
		return tagged, nil
	}
	for _, chart := range pending {
		if !request.DryRun {
			if err := registry.Push(chart); err != nil {
				return tagged, err
			}
		}
		tagged.Steps = append(tagged.Steps, tagged.pushStep(chart.Address()))
	}
	return tagged, err
}

// withChartSteps adds the pushes to what previewMerge foresees, whose first step is the tag.
func withChartSteps(unit *schema.Config, preview *Publication) *Publication {
	if chartpush.Publishes(unit) && preview.has(publish.CreateTag) {
		for i, address := range chartpush.Addresses(unit, preview.Version) {
			preview.Steps = slices.Insert(preview.Steps, 1+i, preview.pushStep(address))
		}
	}
	return preview
}

func (p Publication) pushStep(address string) publish.Step {
	return publish.Step{Action: chartpush.Action, Tag: p.Tag, Commit: p.Commit, URL: address}
}

func (p Publication) has(actions ...publish.Action) bool {
	return slices.ContainsFunc(p.Steps, func(step publish.Step) bool { return slices.Contains(actions, step.Action) })
}

func (u unitState) stoppingAfterTag() unitState {
	config := *u.config
	config.Release.StopAfter, config.Release.FloatingTags = schema.StopAfterTag, nil
	u.config = &config
	return u
}
