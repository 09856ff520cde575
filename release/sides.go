package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// side is what a unit renders, by the name of each target that did.
type side map[string]source.Output

// renderSide returns what did render even if the error says that some target did not.
func renderSide(ctx context.Context, unit *schema.Config, standIn string) (side, error) {
	jobs, err := render.Jobs([]*schema.Config{unit})
	if err != nil {
		return nil, err
	}
	outputs, err := render.Each(ctx, jobs, render.Options{StandIn: standIn},
		func(_ render.Job, output source.Output) (source.Output, error) { return output, nil })
	rendered := side{}
	for i, output := range outputs {
		if output.Objects != nil {
			rendered[jobs[i].Target.Name] = output
		}
	}
	return rendered, err
}

func (s side) warnings() diag.List {
	var warnings diag.List
	for _, output := range s {
		warnings = append(warnings, output.Warnings...)
	}
	return warnings.Sorted()
}

// comparison is the objects of a unit at the base and in the working tree.
type comparison struct {
	unit            *schema.Config
	old, now, other side
	// stored names the targets whose old objects come from goldens.
	stored   map[string]bool
	warnings diag.List
}

func newComparison(ctx context.Context, unit *schema.Config) (*comparison, error) {
	c := &comparison{unit: unit, old: side{}, stored: map[string]bool{}}
	var err error
	if c.now, err = renderSide(ctx, unit, pin.StandIn); err != nil {
		return nil, err
	}
	c.warnings = c.now.warnings()
	c.other, err = renderSide(ctx, unit, pin.SecondStandIn)
	return c, err
}

// renderBase fills in the old side. It returns why some of it could not be rendered, if so.
func (c *comparison) renderBase(ctx context.Context, base *past) (diag.List, error) {
	if base.unit == nil {
		return nil, nil
	}
	var failures diag.List
	var err error
	c.old, err = renderSide(ctx, base.unit, pin.StandIn)
	if err := failures.Collect(err); err != nil {
		return nil, err
	}
	// Subcharts lent by the working tree may not be the ones that the base asks for.
	for name, output := range c.old {
		for _, warning := range output.Warnings {
			if base.lent && warning.Code == "dependency-version" && !slices.ContainsFunc(c.warnings, func(w diag.Diagnostic) bool { return w.Problem == warning.Problem }) {
				failures = append(failures, warning)
				delete(c.old, name)
			}
		}
	}
	return failures, nil
}

// fallBack takes from the base's goldens each target that it could not render.
func (c *comparison) fallBack(ctx context.Context, base *past, label string, failures diag.List) error {
	stored, err := golden.Stored(base.unit)
	cause := base.scrub(failures[0].Problem)
	if failures[0].File != "" {
		cause = failures[0].File + ": " + cause
	}
	var problems diag.List
	for _, name := range base.unit.TargetNames() {
		target, at := base.unit.Targets[name], cmp.Or(c.unit.Targets[name].At(""), c.unit.At(""))
		switch _, rendered := c.old[name]; {
		case rendered, stored[name] == nil && base.borrowed && base.lacks(ctx, target):
		case stored[name] == nil:
			problems.Add(at, "base", fmt.Sprintf("target %q cannot be rendered at %s (%s), and has no goldens there", c.unit.Label(name), label, cause),
				"compare with a commit at which it renders, with --base; or keep goldens, so that there is something to fall back on")
		default:
			c.old[name], c.stored[name] = source.Output{Objects: stored[name]}, true
			c.warnings.Add(at, "base-goldens",
				fmt.Sprintf("target %q cannot be rendered at %s (%s), so the plan compares its goldens, which lack ignored fields", c.unit.Label(name), label, cause),
				"none is needed; once the base renders, so will the plan")
		}
	}
	return errors.Join(err, problems.Err())
}

func (c *comparison) plan() impact.Plan {
	names := maps.Clone(c.old)
	maps.Copy(names, c.now)
	var inputs []impact.Input
	for _, name := range slices.Sorted(maps.Keys(names)) {
		input := impact.Input{Target: c.unit.Label(name), Old: c.old[name].Objects, New: c.now[name].Objects, NewAtOtherVersion: c.other[name].Objects}
		if c.stored[name] {
			input.New, input.NewAtOtherVersion = c.asStored(name, input.New), c.asStored(name, input.NewAtOtherVersion)
		}
		inputs = append(inputs, input)
	}
	return impact.Compare(inputs, c.unit.Impact.Rules)
}

func (c *comparison) asStored(target string, objects []manifest.Object) []manifest.Object {
	var stored []manifest.Object
	for _, object := range objects {
		stored = append(stored, golden.AsStored(c.unit, target, object))
	}
	return stored
}

// differsBeyondIgnored tells a real change from a field that differs on every render, which must not make every push a release.
func (c *comparison) differsBeyondIgnored() bool {
	if len(c.unit.Golden.Ignore) == 0 || len(c.stored) > 0 {
		return true
	}
	bodies := func(s side) []string {
		var all []string
		for name, output := range s {
			for _, object := range c.asStored(name, output.Objects) {
				all = append(all, string(manifest.AppendYAML(nil, object.Tree)))
			}
		}
		slices.Sort(all)
		return all
	}
	return !slices.Equal(bodies(c.old), bodies(c.now))
}
