package baseline

import (
	"context"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/goldpin/goldpin/internal/helmupgrade"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// pairing holds the two sides of a comparison, and what renders their charts as upgrades.
type pairing struct {
	old baseObjects
	now Rendered

	oldCharts, newCharts, newChartsAtOtherVersion *render.Upgrader
}

// pair lines up both sides of each target. found is what only the rendering of the upgrades shows.
func pair(ctx context.Context, old baseObjects, now Rendered) (inputs []impact.Input, found impact.Plan, err error) {
	p := pairing{old, now, render.NewUpgrader(old.unit, pin.StandIn), render.NewUpgrader(now.unit, pin.StandIn), render.NewUpgrader(now.unit, pin.SecondStandIn)}
	defer p.oldCharts.Close()
	defer p.newCharts.Close()
	defer p.newChartsAtOtherVersion.Close()
	names := slices.AppendSeq(slices.Collect(maps.Keys(old.targets)), maps.Keys(now.outputs))
	slices.Sort(names)
	names = slices.Compact(names)
	atOtherVersion, err := p.oldAtOtherVersion(ctx)
	if err != nil {
		return nil, found, err
	}
	inputs, plans := make([]impact.Input, len(names)), make([]impact.Plan, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		group.Go(func() error {
			result, err := p.target(ctx, name)
			result.Input.OldAtOtherVersion = atOtherVersion[name].Objects
			result.Input.KubeVersion, result.Input.APIVersions = now.outputs[name].KubeVersion, now.unit.Targets[name].APIVersions
			inputs[i], plans[i] = result.Input, result.Found
			return err
		})
	}
	err = group.Wait()
	return inputs, impact.Join(plans...), err
}

func (p pairing) target(ctx context.Context, name string) (result helmupgrade.Result, err error) {
	old, now, atOtherVersion := p.old.targets[name], p.now.outputs[name], p.now.atOtherVersion[name]
	input := impact.Input{Target: p.now.unit.Label(name), Old: old.Objects, New: now.Objects, NewAtOtherVersion: atOtherVersion.Objects}
	if old.fromGoldens {
		// Goldens can be compared only with objects in their own form.
		input.NewAsRendered = now.Objects
		if input.New, err = renderForGoldens(ctx, p.now.unit, name, pin.StandIn, input.New); err == nil {
			input.NewAtOtherVersion, err = renderForGoldens(ctx, p.now.unit, name, pin.SecondStandIn, input.NewAtOtherVersion)
		}
		input.New, input.NewAtOtherVersion = asStored(input.New), asStored(input.NewAtOtherVersion)
		return helmupgrade.Result{Input: input}, err
	}
	if old.Objects == nil || now.Objects == nil || !sameRelease(p.old.unit.Targets[name], p.now.unit.Targets[name]) {
		return helmupgrade.Result{Input: input}, nil
	}
	chart := func(charts *render.Upgrader, unit *schema.Config, installed source.Output) helmupgrade.Chart {
		return helmupgrade.Chart{Installed: installed, Upgrade: func(cluster source.Cluster) (source.Output, error) {
			return charts.Upgrade(ctx, unit.Targets[name], cluster)
		}}
	}
	release, namespace := helm.ReleaseOf(p.now.unit.Targets[name])
	return helmupgrade.Model(helmupgrade.Request{
		Target: input.Target, Name: release, Namespace: namespace, Rules: p.now.unit.Impact.Rules,
		Old: chart(p.oldCharts, p.old.unit, old.Output), New: chart(p.newCharts, p.now.unit, now),
		NewAtOtherVersion: chart(p.newChartsAtOtherVersion, p.now.unit, atOtherVersion),
	})
}

func sameRelease(a, b schema.Target) bool {
	nameA, namespaceA := helm.ReleaseOf(a)
	nameB, namespaceB := helm.ReleaseOf(b)
	return a.Helm != "" && b.Helm != "" && nameA == nameB && namespaceA == namespaceB
}

// oldAtOtherVersion renders the old targets with the second stand-in, where the version may reach further than it did.
func (p pairing) oldAtOtherVersion(ctx context.Context) (outputs, error) {
	var targets []schema.Target
	for name, old := range p.old.targets {
		if !old.fromGoldens && changesWhereVersionIs(old.Objects, p.now.outputs[name].Objects, p.now.atOtherVersion[name].Objects) {
			targets = append(targets, p.old.unit.Targets[name])
		}
	}
	if targets == nil {
		return nil, nil
	}
	rendered, _, err := renderTargets(ctx, withTargets(p.old.unit, targets...), pin.SecondStandIn) // one that fails gives no finding
	return rendered, err
}

// changesWhereVersionIs reports whether any value that follows the version was another in the old object.
// An object's own metadata does not count, as it restarts and replaces nothing.
func changesWhereVersionIs(old, now, atOtherVersion []manifest.Object) bool {
	byID := func(objects []manifest.Object) map[manifest.ID]map[string]any {
		trees := make(map[manifest.ID]map[string]any, len(objects))
		for _, object := range objects {
			trees[object.ID()] = object.Map()
		}
		return trees
	}
	was, other := byID(old), byID(atOtherVersion)
	for id, tree := range byID(now) {
		for key, value := range tree {
			if was[id] != nil && other[id] != nil && key != "metadata" && differsFromBoth(value, was[id][key], other[id][key]) {
				return true
			}
		}
	}
	return false
}

func differsFromBoth(tree, a, b any) bool {
	if manifest.Equal(tree, a) || manifest.Equal(tree, b) {
		return false
	}
	fields := manifest.Map(tree)
	for key, value := range fields {
		if differsFromBoth(value, manifest.Get(a, key), manifest.Get(b, key)) {
			return true
		}
	}
	return fields == nil
}
