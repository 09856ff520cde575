package upgrade

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/installation"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/schema"
)

// These bound the time that one consumer can take.
const (
	maxInstallations = 20
	maxTimeouts      = 3
)

var errNoChart = errors.New("the chart is not among the producer's targets at both versions")

// installed is a Helm release whose pin moves, and the files that say the very same.
type installed struct {
	pin     pin.Pin
	release *pin.Release
	key     string
	files   []string
}

func installedBy(pins []pin.Pin) []*installed {
	var all []*installed
	byKey := map[string]*installed{}
	for _, p := range pins {
		if !p.Moved() || p.Version == nil {
			continue
		}
		for _, release := range p.Releases {
			key := fingerprint(p.Old, p.Version, release)
			if byKey[key] == nil {
				byKey[key] = &installed{pin: p, release: release, key: key}
				all = append(all, byKey[key])
			}
			if file := release.File; !slices.Contains(byKey[key].files, file) {
				byKey[key].files = append(byKey[key].files, file)
			}
		}
	}
	return all
}

// ValuesDigest changes when any values do that a consumer's notes depend on.
func (d *Describer) ValuesDigest(_ context.Context, consumer Consumer) (digest string) {
	for _, one := range installedBy(consumer.Pins) {
		digest += one.key
	}
	return digest
}

func fingerprint(parts ...any) string {
	encoded, _ := json.Marshal(parts) // plain data always encodes
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

func (d *Describer) valuesSection(ctx context.Context, to Release, pins []pin.Pin) section {
	all := installedBy(pins)
	if len(all) == 0 || !to.Online && !d.history.checkForTags(ctx, to.Unit) {
		return section{}
	}
	var s section
	var told []notes.Installation
	tried, timeouts := 0, 0
	for ; tried < min(len(all), maxInstallations) && timeouts < maxTimeouts; tried++ {
		one := all[tried]
		u, release := d.upgradeFor(ctx, to, one.pin), one.release
		text := notes.Installation{
			Kind: release.Kind, Namespace: release.Namespace, Name: release.Name, Files: one.files, From: u.from.String(), To: u.to.Version.String(),
			HasValues: len(release.Values)+len(release.Parameters) > 0, Unreadable: release.Unreadable,
		}
		var err error
		text.Result, err = d.tryValues(ctx, u, *release)
		if errors.Is(err, errNoChart) && !text.HasValues {
			continue
		} else if err != nil {
			text.Failure = notes.Text(err.Error())
			s.gaps++
		}
		if errors.Is(err, installation.ErrTime) {
			timeouts++
		}
		told = append(told, text)
	}
	s.gaps += min(len(all), maxInstallations) - tried
	if len(told) > 0 {
		s.markdown = notes.Installations(told, len(all)-tried)
	}
	return s
}

// tryValues compares the charts at both ends of an upgrade. Its errors are safe to show.
func (d *Describer) tryValues(ctx context.Context, u upgrade, release pin.Release) (installation.Result, error) {
	if len(chartTargets(u.to.Unit)) == 0 {
		return installation.Result{}, errNoChart
	}
	old, now, err := d.history.exportBoth(ctx, u)
	if err != nil {
		return installation.Result{}, err
	}
	request := installation.Request{Release: release, Rules: now.Impact.Rules}
	if request.Old, err = d.findChart(ctx, old.Unit, release.Chart, &u.from, false); err != nil {
		return installation.Result{}, err
	}
	if request.New, err = d.findChart(ctx, now, release.Chart, u.to.Version, now == u.to.Unit); err != nil {
		return installation.Result{}, err
	}
	// The key covers all that the child is given, so a result is shared only by those who would get the same.
	result, err := d.installations.get(fingerprint(request), func() (installation.Result, error) { return installation.Compare(ctx, request) })
	if file := old.DoubtfulInput(request.Old.Folder); file != "" {
		result.Plan = impact.Join(result.Plan, impact.Plan{Unseen: []impact.Unseen{{File: file, Why: "may not be as it was at " + u.fromTag()}}})
	}
	return result, err
}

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
func (d *Describer) findChart(ctx context.Context, unit *schema.Config, wanted string, version *semver.Version, unreleased bool) (installation.Chart, error) {
	targets := chartTargets(unit)
	for _, target := range targets {
		file := chartfile.Read(filepath.Join(unit.Dir, target.Helm))
		name, stated := file.Name, file.Version
		fromGit := wanted != name && path.Clean(wanted) == d.history.checkout.FromTop(target.Helm)
		// An OCI source is the chart itself, with no name or folder.
		if wanted != name && !fromGit && (path.Clean(wanted) != "." || len(targets) > 1) {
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
