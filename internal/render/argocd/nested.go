package argocd

import (
	"bytes"
	"context"
	"slices"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// withAppsOfCharts renders at once the charts that may hold Applications. The app keeps them, for a plan to tell what has changed.
func withAppsOfCharts(ctx context.Context, checkout *fleet.Checkout, app fleet.App) (built, error) {
	isUnfetched := func(chart fleet.Chart) bool { return chart.Remote != nil && checkout.Tree().Charts == nil }
	if len(app.Charts) == 0 || slices.ContainsFunc(app.Charts, isUnfetched) {
		app.HidesApps = slices.ContainsFunc(app.Charts, valuesDefineApps)
		return built{app, app.Objects}, nil
	} else if !slices.ContainsFunc(app.Charts, func(chart fleet.Chart) bool { return mayDefineApps(ctx, checkout, app, chart) }) {
		return built{withGapForApps(app), app.Objects}, nil
	}
	rendered, err := checkout.Render(ctx, app)
	if err != nil || !rendered.Known() {
		rendered.HidesApps = true
		return built{App: rendered.App}, err
	}
	return built{app, rendered.Objects}, nil
}

func valuesDefineApps(chart fleet.Chart) bool {
	return fleet.HasText(chart.Values, "repoURL") || fleet.HasText(chart.Values, "kind: "+applicationKind)
}

// mayDefineApps fetches a chart only where there is a sign of that, so that a plan need not fetch those that do not change.
func mayDefineApps(ctx context.Context, checkout *fleet.Checkout, app fleet.App, chart fleet.Chart) bool {
	if valuesDefineApps(chart) {
		return true
	}
	isLocal, files := chart.Remote == nil, checkout.Files()
	if isLocal && chart.Folder.Commit == "" {
		if slices.ContainsFunc(fleet.Walk(files, checkout.FromTop(chart.Folder.Shown)), func(name string) bool {
			data, _ := files.ReadFile(name) // the render reports what cannot be read
			return bytes.Contains(data, []byte("repoURL")) || bytes.Contains(data, []byte("kind: "+applicationKind))
		}) {
			return true
		}
	}
	return (checkout.SearchesCharts() || chart.Namespace == app.Owner.ID().Namespace || chart.Folder.Commit != "") &&
		checkout.Mentions(ctx, chart, [][]string{{group + "/", "kind: " + applicationKind}})
}

// withGapForApps has an app tell of Applications in its charts, of which there was no sign.
func withGapForApps(app fleet.App) fleet.App {
	combine, followed := app.Combine, len(definitionsIn(app.Objects))
	app.Combine = func(ofCharts [][]manifest.Object) ([]manifest.Object, []fleet.Gap) {
		objects, gaps := combine(ofCharts)
		if len(definitionsIn(objects)) > followed {
			gaps = append(gaps, fleet.Gap{Why: "the Applications in its chart are not followed", Fix: "make " + app.Owner.ID().Namespace + " its destination's namespace"})
		}
		return objects, gaps
	}
	return app
}
