package baseline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// baseObjects is the earlier side of a comparison, and what there is to say about it.
type baseObjects struct {
	unit     *schema.Config
	targets  map[string]baseTarget
	unseen   []impact.Unseen
	warnings diag.List
}

type baseTarget struct {
	source.Output
	fromGoldens bool
}

// renderBase renders each target of a snapshot. One that fails, or that has a gap and differs from the commit's goldens,
// is taken from those goldens, as far as they tell.
func renderBase(ctx context.Context, base *Snapshot, now Rendered) (baseObjects, error) {
	old := baseObjects{unit: base.Unit, targets: map[string]baseTarget{}}
	if base.Unit == nil {
		return old.withConfigFault(base, false), nil
	}
	rendered, faults, err := renderWith(ctx, withoutFleets(base.Unit), render.Options{StandIn: pin.StandIn, Modelled: true, Past: true})
	if err != nil {
		return old, err
	}
	goldens, goldensErr := base.readGoldens() // damaged ones matter only to a target that does not render
	var problems diag.List
	for _, name := range withoutFleets(base.Unit).TargetNames() {
		output, didRender := rendered[name]
		old.targets[name] = baseTarget{Output: output}
		doubt, stored := base.doubtAbout(name, output, now.outputs[name].Sources), goldens[name]
		at := cmp.Or(now.unit.Targets[name].At(""), now.unit.At(""))
		if didRender {
			old = old.checkAgainstGoldens(ctx, base, name, doubt, stored, now.outputs[name].Objects, at)
			continue
		}
		if doubt.level != known {
			doubt = base.faultDoubt(faults[0])
		}
		switch {
		case goldensErr != nil:
			return old, goldensErr
		case stored.objects != nil:
			old = old.withGoldens(base, name, stored.objects, at, doubt)
		case stored.digests != nil:
			if old, err = old.withDigests(ctx, base, name, stored.digests, now, at, doubt); err != nil {
				return old, err
			}
		case !base.checkIsNew(ctx, name):
			problems.Add(at, "base", fmt.Sprintf("%s, and has no goldens there", base.notAsItWas(name, doubt)),
				"compare with a commit at which it renders, with --base; or keep goldens, so that there is something to fall back on")
		}
	}
	if base.configFault == nil {
		return old, problems.Err()
	}
	// The goldens tell of the targets that the config's fault hides.
	for _, name := range slices.Sorted(maps.Keys(goldens)) {
		if _, listed := base.Unit.Targets[name]; listed {
			continue
		}
		if stored := goldens[name]; stored.objects != nil {
			old = old.withGoldens(base, name, stored.objects, now.unit.At(""), base.configDoubt())
		} else if old, err = old.withDigests(ctx, base, name, stored.digests, now, now.unit.At(""), base.configDoubt()); err != nil {
			return old, err
		}
	}
	return old.withConfigFault(base, len(goldens) > 0), problems.Err()
}

// checkAgainstGoldens decides whether the render of a target, or else its stored goldens, tell what the base was.
func (o baseObjects) checkAgainstGoldens(ctx context.Context, base *Snapshot, name string, doubt doubt, stored targetGoldens, today []manifest.Object, at diag.Position) baseObjects {
	output := o.targets[name].Output
	switch {
	case stored.isEmpty() && doubt.level == known:
		o.warnings.Add(at, "base-inexact", base.notAsItWas(name, doubt)+" as it was, and has no goldens there, so the plan may miss changes or make some up",
			"keep goldens, so that there is something to fall back on")
		return o.withUnseen(doubt.file, fmt.Sprintf("target %q is not rendered as it was at %s", base.Unit.Label(name), base.name))
	case stored.isEmpty():
		return o
	case doubt.level != none && !base.rendersAs(ctx, name, output, stored):
		if stored.objects != nil {
			return o.withGoldens(base, name, stored.objects, at, doubt)
		}
		o.warnings.Add(at, "base-inexact", base.notAsItWas(name, doubt)+" as its digests say it was, so the plan may miss changes or make some up", fullGoldens)
		return o.withUnseen(cmp.Or(doubt.file, at.File), fmt.Sprintf("target %q is not rendered as it was at %s", base.Unit.Label(name), base.name))
	}
	// It came from a file that git never held and that is gone since, or else the goldens were out of date.
	if object, found := stored.onlyObject(output.Objects, today); found && !base.rendersAs(ctx, name, output, stored) {
		why := fmt.Sprintf("the goldens of target %q at %s hold %s, which that commit's files do not render", base.Unit.Label(name), base.name, object)
		o.warnings.Add(at, "base-inexact", why+", so the plan may miss its deletion", "none is needed if those goldens were out of date")
		return o.withUnseen(at.File, why)
	}
	return o
}

// checkIsNew reports whether a target comes from today's config, and the commit has none of its sources.
func (s *Snapshot) checkIsNew(ctx context.Context, name string) bool {
	if !s.BeforeGoldpin && s.configFault == nil {
		return false
	}
	alone := schema.Config{Dir: s.Unit.Dir, Targets: map[string]schema.Target{name: s.Unit.Targets[name]}}
	patterns := render.ReadSources(ctx, &alone)[name]
	return len(glob.Files(s.Unit.Dir, patterns))+len(glob.Folders(s.Unit.Dir, patterns)) == 0
}

func (s *Snapshot) notAsItWas(target string, why doubt) string {
	return fmt.Sprintf("target %q cannot be rendered at %s (%s)", s.Unit.Label(target), s.name, why.text)
}

func (o baseObjects) withGoldens(base *Snapshot, target string, stored []manifest.Object, at diag.Position, why doubt) baseObjects {
	o.targets = maps.Clone(o.targets)
	o.targets[target] = baseTarget{Output: source.Output{Objects: stored}, fromGoldens: true}
	o.warnings.Add(at, "base-goldens", base.notAsItWas(target, why)+", so the plan compares its goldens, which lack ignored fields",
		"none is needed; once the base renders, so will the plan")
	return o.withUnseen(cmp.Or(why.file, at.File), fmt.Sprintf("target %q at %s is known by its goldens alone", base.Unit.Label(target), base.name))
}

// withConfigFault says that the base's config was not read whole. Without goldens, nothing shows what that hides.
func (o baseObjects) withConfigFault(base *Snapshot, hasGoldens bool) baseObjects {
	if base.configFault == nil {
		return o
	}
	why := base.configDoubt()
	o.warnings.Add(diag.Position{File: why.file}, "base-config", fmt.Sprintf("the config at %s cannot be read whole (%s)", base.name, why.text),
		"none is needed if that is mended by now; if it was written for a later goldpin, use that")
	if hasGoldens {
		return o
	}
	return o.withUnseen(why.file, "its targets at "+base.name+" are not known for sure")
}

func (o baseObjects) withUnseen(file, why string) baseObjects {
	o.unseen = append(slices.Clip(o.unseen), impact.Unseen{File: file, Why: why})
	return o
}
