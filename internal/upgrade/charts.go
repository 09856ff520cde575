package upgrade

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/deployed"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/installation"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/schema"
)

var errNoChart = errors.New("the chart is not among the producer's targets at both versions")

// chartTargets gives one target for each of a unit's charts.
func chartTargets(unit *schema.Config) []schema.Target {
	var targets []schema.Target
	add := func(target schema.Target) {
		if target.Helm != "" && !slices.ContainsFunc(targets, func(other schema.Target) bool { return other.Helm == target.Helm }) {
			targets = append(targets, target)
		}
	}
	for _, name := range unit.TargetNames() {
		add(unit.Targets[name])
	}
	if unit.Chart != "" {
		add(schema.Target{Helm: unit.Folder})
	}
	return targets
}

// findChart finds the chart that a consumer asks for by its name or by its folder in the repository. Only the config's
// charts count, so a consumer cannot have any other folder read.
func (d *Describer) findChart(ctx context.Context, unit *schema.Config, use deployed.Use, version *semver.Version, unreleased bool) (installation.Chart, error) {
	targets, wanted := chartTargets(unit), use.Takes
	for _, target := range targets {
		file := chartfile.Read(filepath.Join(unit.Dir, target.Helm))
		name, stated := file.Name, file.Version
		fromGit := wanted != name && path.Clean(wanted) == d.history.checkout.FromTop(target.Helm)
		// An OCI source is the chart itself, with no name or folder.
		if wanted != name && !fromGit && (path.Clean(wanted) != "." || len(targets) > 1) || !use.IsChart && path.Clean(wanted) != d.history.checkout.FromTop(target.Helm) {
			continue
		}
		chart := installation.Chart{
			Root: unit.Dir, Folder: target.Helm, Version: version.String(), Generated: render.Generated(unit),
			KubeVersion: target.KubeVersion, APIVersions: target.APIVersions,
		}
		if unreleased {
			places, err := render.ReadPlaces(unit)
			if err == nil {
				chart.Overlay, err = places.Set(version)
			}
			if err != nil {
				return chart, errors.New("the version cannot be written into the producer's files")
			}
		} else if fromGit { // nothing packages it, so it has the version in its file, whatever the tag
			chart.Version = cmp.Or(stated, chart.Version)
		}
		return d.charts.get(fingerprint(chart), func() (installation.Chart, error) { return d.withDependencies(ctx, unit, chart) })
	}
	return installation.Chart{}, errNoChart
}

// withDependencies keeps a failure's cause for the producer's log: a consumer has no business with its repositories.
func (d *Describer) withDependencies(ctx context.Context, unit *schema.Config, chart installation.Chart) (installation.Chart, error) {
	charts, err := render.ChartsFor(unit, chart.Folder)
	if err == nil {
		chart, err = chart.WithDependencies(ctx, charts)
	}
	if err != nil {
		problem, remedy := forge.SplitRemedy(err.Error())
		d.warn("consumers' values are not tried on "+chart.Version+": "+problem, remedy)
		return chart, errors.New("the chart's dependencies cannot be fetched at one of the two versions")
	}
	return chart, nil
}
