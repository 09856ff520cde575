package baseline

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// Comparison is what the way from a base to a later revision does to a cluster.
type Comparison struct {
	Impact   impact.Plan
	Warnings diag.List
	// OnlyIgnored is set if the two differ in nothing but fields that goldens ignore, which may differ on every render.
	OnlyIgnored bool
}

// Compare renders the base and judges the difference. With a nil base every object is new.
// Where the base cannot be rendered as it was, the impact has an entry under Unseen, or else that is an error.
func Compare(ctx context.Context, base *Snapshot, now Rendered) (Comparison, error) {
	comparison, err := compareTargets(ctx, base, now)
	comparison.Impact = comparison.Impact.Accepting(now.unit.Impact.Accept)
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
		if now, refused, err = withOldTestValues(ctx, base.Unit, now); err != nil {
			return Comparison{}, err
		}
		for _, finding := range refused {
			delete(old.targets, path.Base(finding.Target))
		}
	}
	plan := impact.Join(impact.Compare(pair(old, now), now.unit.Impact.Rules), impact.Plan{Findings: refused, Unseen: old.unseen})
	return Comparison{Impact: plan, Warnings: old.warnings, OnlyIgnored: differOnlyInIgnored(old, now)}, nil
}

// pair lines up both sides of each target. Goldens can be compared only with objects in their own form.
func pair(old baseObjects, now Rendered) []impact.Input {
	names := slices.AppendSeq(slices.Collect(maps.Keys(old.targets)), maps.Keys(now.outputs))
	slices.Sort(names)
	var inputs []impact.Input
	for _, name := range slices.Compact(names) {
		input := impact.Input{
			Target: now.unit.Label(name), Old: old.targets[name].objects, New: now.outputs[name].Objects, NewAtOtherVersion: now.atOtherVersion[name].Objects,
		}
		if old.targets[name].fromGoldens {
			input.New, input.NewAtOtherVersion = asGoldens(now.unit, name, input.New), asGoldens(now.unit, name, input.NewAtOtherVersion)
		}
		inputs = append(inputs, input)
	}
	return inputs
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
		before = append(before, asGoldens(now.unit, name, target.objects)...)
	}
	for name, output := range now.outputs {
		after = append(after, asGoldens(now.unit, name, output.Objects)...)
	}
	return sameObjects(before, after)
}

func asGoldens(unit *schema.Config, target string, objects []manifest.Object) []manifest.Object {
	var stored []manifest.Object
	for _, object := range objects {
		stored = append(stored, golden.AsStored(unit, target, object))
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
