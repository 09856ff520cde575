package baseline

import (
	"context"
	"path"
	"slices"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/platforms"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/schema"
)

// Comparison is what the way from a base to a later revision does to a cluster.
type Comparison struct {
	Impact   impact.Plan
	Warnings diag.List
	// OnlyIgnored is set if the two differ in nothing but fields that goldens ignore, which may differ on every render.
	OnlyIgnored bool
	// Incomplete tells of the apps of a fleet that no longer render. Impact has all the others.
	Incomplete error
}

// Compare renders the base and judges the difference. With a nil base every object is new.
// Where the base cannot be rendered as it was, the impact has an entry under Unseen, or else that is an error.
func Compare(ctx context.Context, base *Snapshot, now Rendered) (Comparison, error) {
	comparison, err := compareTargets(ctx, base, now)
	if err != nil {
		return comparison, err
	}
	probed, err := probeCharts(ctx, base, now.unit, comparison.Impact)
	comparison.Impact = impact.Join(comparison.Impact, probed).Accepting(now.unit.Impact.Accept)
	return comparison, err
}

// compareTargets is the part of Compare that the targets themselves show.
func compareTargets(ctx context.Context, base *Snapshot, now Rendered) (Comparison, error) {
	var old baseObjects
	var refused []impact.Finding
	if base != nil {
		var err error
		if old, err = renderBase(ctx, base, now); err != nil {
			return Comparison{}, err
		}
		if now, refused, err = withOldTestValues(ctx, base, now); err != nil {
			return Comparison{}, err
		}
		for _, finding := range refused {
			delete(old.targets, path.Base(finding.Target))
		}
	}
	inputs, found, err := pair(ctx, old, now)
	if err != nil {
		return Comparison{}, err
	}
	fleets, inputs, err := compareFleets(ctx, base, now, inputs)
	if err != nil {
		return Comparison{}, err
	}
	plan := impact.Join(fleets.Plan, platforms.Compare(inputs, now.unit.Impact.Rules), found, impact.Plan{Findings: refused, Unseen: old.unseen})
	for i, change := range plan.Changes {
		plan.Changes[i].TestOnly = now.unit.Targets[path.Base(change.Target)].TestValues() != ""
	}
	return Comparison{
		Impact: plan, Warnings: slices.Concat(old.warnings, fleets.Warnings), Incomplete: fleet.Err(fleets.Faults),
		OnlyIgnored: !fleets.Plan.Due() && differOnlyInIgnored(old, now),
	}, nil
}

func differOnlyInIgnored(old baseObjects, now Rendered) bool {
	if len(now.unit.Golden.Ignore) == 0 {
		return false
	}
	var before, after []manifest.Object
	for name, target := range old.targets {
		if target.fromGoldens {
			return false
		}
		before = append(before, asGoldens(now.unit, name, target.Objects)...)
	}
	for name, output := range now.outputs {
		after = append(after, asGoldens(now.unit, name, output.Objects)...)
	}
	return sameObjects(before, after)
}

// asGoldens returns objects in the form that hashes and digests cover.
func asGoldens(unit *schema.Config, target string, objects []manifest.Object) []manifest.Object {
	var stored []manifest.Object
	for _, object := range objects {
		stored = append(stored, golden.AsHashed(unit, target, object))
	}
	return stored
}

// sameObjects takes no account of their order.
func sameObjects(a, b []manifest.Object) bool {
	texts := func(objects []manifest.Object) []string {
		all := make([]string, len(objects))
		for i, object := range objects {
			all[i] = string(manifest.AppendYAML(nil, object.Tree))
		}
		slices.Sort(all)
		return all
	}
	return slices.Equal(texts(a), texts(b))
}
