package flux

import (
	"context"
	"slices"

	"github.com/goldpin/goldpin/internal/render/fleet"
)

// withAppsOfCharts renders the releases that may make Kustomizations or HelmReleases, and walks again with their objects.
func withAppsOfCharts(ctx context.Context, checkout *fleet.Checkout, apps []fleet.App, findWith func(releases []fleet.App) ([]fleet.App, error)) ([]fleet.App, error) {
	var releases []fleet.App
	searched := map[string]bool{}
	for range mostPasses {
		known := len(releases)
		for _, app := range apps {
			if searched[app.Key()] || !slices.ContainsFunc(app.Charts, func(chart fleet.Chart) bool { return mayDefineApps(ctx, checkout, chart) }) {
				searched[app.Key()] = true
				continue
			}
			rendered, err := checkout.Render(ctx, app)
			if err != nil {
				return nil, err
			}
			releases, searched[app.Key()] = append(releases, rendered.App), true
		}
		if len(releases) == known {
			break
		}
		var err error
		if apps, err = findWith(releases); err != nil {
			return nil, err
		}
	}
	return apps, nil
}

func mayDefineApps(ctx context.Context, checkout *fleet.Checkout, chart fleet.Chart) bool {
	const groups = ".toolkit.fluxcd.io"
	if fleet.HasText(chart.Values, groups) || fleet.HasText(chart.Defaults, groups) {
		return checkout.Has(ctx, chart)
	}
	return checkout.Mentions(ctx, chart, [][]string{{groups}})
}

// stepsOfReleases files the objects of the rendered releases, and returns their Kustomizations.
func (w *walk) stepsOfReleases() (steps []step) {
	for _, release := range w.releases {
		w.found.add(release.Cluster, release.Objects)
		for _, object := range release.Objects {
			if !isKustomization(object) {
				continue
			}
			if app := childOf(release, object); !w.listed[app.Key()] {
				w.listed[app.Key()], steps = true, append(steps, step{app: app})
			}
		}
	}
	return steps
}
