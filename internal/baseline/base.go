package baseline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/git"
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

// cause is why a target is not rendered as it was.
type cause struct {
	// file is from the config's folder.
	file, text string
}

// renderBase renders each target of a snapshot. One that fails, or that has a gap and differs from the commit's goldens,
// is taken from those goldens.
func renderBase(ctx context.Context, base *Snapshot, now Rendered) (baseObjects, error) {
	old := baseObjects{unit: base.Unit, targets: map[string]baseTarget{}}
	if base.Unit == nil {
		return old.withConfigFault(base, false), nil
	}
	rendered, faults, err := renderTargets(ctx, base.Unit, pin.StandIn)
	if err != nil {
		return old, err
	}
	readGoldens := sync.OnceValues(func() (map[string][]manifest.Object, error) { return golden.Stored(base.Unit) })
	var problems diag.List
	for _, name := range base.Unit.TargetNames() {
		output, didRender := rendered[name]
		why, inDoubt, known := base.doubt(name, now.outputs[name].Sources)
		if old.targets[name] = (baseTarget{Output: output}); didRender && !inDoubt {
			continue
		}
		if !didRender && !known {
			why = cause{file: faults[0].File, text: base.withoutFolder(strings.TrimPrefix(faults[0].File+": "+faults[0].Problem, ": "))}
		}
		goldens, err := readGoldens()
		at := cmp.Or(now.unit.Targets[name].At(""), now.unit.At(""))
		switch stored := goldens[name]; {
		case !didRender && err != nil:
			return old, err
		case didRender && (stored == nil && !known || stored != nil && base.rendersAs(ctx, name, output, stored)):
		case stored != nil:
			old = old.withGoldens(base, name, stored, at, why)
		case didRender:
			old = old.withUnconfirmed(base, name, at, why)
		case !base.isNew(ctx, name):
			problems.Add(at, "base", fmt.Sprintf("%s, and has no goldens there", base.notAsItWas(name, why)),
				"compare with a commit at which it renders, with --base; or keep goldens, so that there is something to fall back on")
		}
	}
	if base.configFault == nil {
		return old, problems.Err()
	}
	// The goldens tell of the targets that the config's fault hides.
	goldens, _ := readGoldens() // damaged ones are as good as none
	for _, name := range slices.Sorted(maps.Keys(goldens)) {
		if _, listed := base.Unit.Targets[name]; !listed {
			old = old.withGoldens(base, name, goldens[name], now.unit.At(""), base.configCause())
		}
	}
	return old.withConfigFault(base, len(goldens) > 0), problems.Err()
}

// rendersAs reports whether a target's render is what the commit's goldens hold.
func (s *Snapshot) rendersAs(ctx context.Context, target string, output source.Output, stored []manifest.Object) bool {
	objects, err := renderForGoldens(ctx, s.Unit, target, pin.StandIn, output.Objects)
	return err == nil && sameObjects(stored, objects)
}

// doubt tells why a target may not render as it did, and whether an input is known to be missing or to differ.
func (s *Snapshot) doubt(target string, readToday []string) (why cause, inDoubt, known bool) {
	worst, found := s.worstGap(target, readToday)
	switch {
	case s.configFault != nil && !worst.known:
		return s.configCause(), true, false
	case !found:
		return cause{}, false, false
	case !filepath.IsAbs(worst.file):
		worst.file = (&git.Repo{Prefix: s.folder.Prefix}).FromFolder(worst.file)
	}
	return cause{file: worst.file, text: worst.file + " " + worst.why}, true, worst.known
}

func (s *Snapshot) configCause() cause {
	return cause{file: s.configFault.File, text: s.configFault.Position.String() + ": " + s.configFault.Problem}
}

// isNew reports whether a target comes from today's config, and the commit has none of its sources.
func (s *Snapshot) isNew(ctx context.Context, name string) bool {
	if !s.BeforeGoldpin && s.configFault == nil {
		return false
	}
	alone := schema.Config{Dir: s.Unit.Dir, Targets: map[string]schema.Target{name: s.Unit.Targets[name]}}
	patterns := render.ReadSources(ctx, &alone)[name]
	return len(glob.Files(s.Unit.Dir, patterns))+len(glob.Folders(s.Unit.Dir, patterns)) == 0
}

func (s *Snapshot) notAsItWas(target string, why cause) string {
	return fmt.Sprintf("target %q cannot be rendered at %s (%s)", s.Unit.Label(target), s.name, why.text)
}

func (o baseObjects) withGoldens(base *Snapshot, target string, stored []manifest.Object, at diag.Position, why cause) baseObjects {
	o.targets = maps.Clone(o.targets)
	o.targets[target] = baseTarget{Output: source.Output{Objects: stored}, fromGoldens: true}
	o.warnings.Add(at, "base-goldens", base.notAsItWas(target, why)+", so the plan compares its goldens, which lack ignored fields",
		"none is needed; once the base renders, so will the plan")
	return o.withUnseen(cmp.Or(why.file, at.File), fmt.Sprintf("target %q at %s is known by its goldens alone", base.Unit.Label(target), base.name))
}

func (o baseObjects) withUnconfirmed(base *Snapshot, target string, at diag.Position, why cause) baseObjects {
	o.warnings.Add(at, "base-inexact", base.notAsItWas(target, why)+" as it was, and has no goldens there, so the plan may miss changes or make some up",
		"keep goldens, so that there is something to fall back on")
	return o.withUnseen(why.file, fmt.Sprintf("target %q is not rendered as it was at %s", base.Unit.Label(target), base.name))
}

// withConfigFault says that the base's config was not read whole. Without goldens, nothing shows what that hides.
func (o baseObjects) withConfigFault(base *Snapshot, hasGoldens bool) baseObjects {
	if base.configFault == nil {
		return o
	}
	why := base.configCause()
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
