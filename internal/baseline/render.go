package baseline

import (
	"context"
	"errors"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// outputs is what a unit renders, by the name of each target that did.
type outputs map[string]source.Output

// renderTargets returns what did render for the modelled server, and the faults of the targets that did not.
func renderTargets(ctx context.Context, unit *schema.Config, standIn string) (outputs, diag.List, error) {
	return renderWith(ctx, withoutFleets(unit), render.Options{StandIn: standIn, Modelled: true})
}

// renderForGoldens returns a target's objects in the form of its goldens. A chart is rendered again, for the server that their format fixes.
func renderForGoldens(ctx context.Context, unit *schema.Config, name, standIn string, modelled []manifest.Object) ([]manifest.Object, error) {
	if unit.Targets[name].Helm == "" || modelled == nil {
		return asGoldens(unit, name, modelled), nil
	}
	rendered, faults, err := renderWith(ctx, withTargets(unit, unit.Targets[name]), render.Options{StandIn: standIn})
	return asGoldens(unit, name, rendered[name].Objects), errors.Join(err, faults.Err())
}

// withTargets returns a copy of a unit that has only these targets.
func withTargets(unit *schema.Config, targets ...schema.Target) *schema.Config {
	some := *unit
	some.Targets = map[string]schema.Target{}
	for _, target := range targets {
		some.Targets[target.Name] = target
	}
	return &some
}

func renderWith(ctx context.Context, unit *schema.Config, options render.Options) (outputs, diag.List, error) {
	jobs, err := render.Jobs([]*schema.Config{unit})
	if err != nil {
		return nil, nil, err
	}
	all, err := render.Each(ctx, jobs, options,
		func(_ render.Job, output source.Output) (source.Output, error) { return output, nil })
	rendered := outputs{}
	for i, output := range all {
		if output.Objects != nil {
			rendered[jobs[i].Target.Name] = output
		}
	}
	var faults diag.List
	err = faults.Collect(err)
	return rendered, faults, err
}

// Rendered is the later side of a comparison. Nothing changes it, so it can be compared with several bases.
type Rendered struct {
	Warnings diag.List
	// Edited may be set to list the files that differ from the base, from the config's folder. Only a fleet asks.
	Edited func() ([]string, error)

	unit *schema.Config
	// atOtherVersion has a second stand-in, which shows what any release changes.
	outputs, atOtherVersion outputs
}

// Render renders each of a unit's targets.
func Render(ctx context.Context, unit *schema.Config) (Rendered, error) {
	first, faults, err := renderTargets(ctx, unit, pin.StandIn)
	if err != nil || len(faults) > 0 {
		return Rendered{}, errors.Join(err, faults.Err())
	}
	second, faults, err := renderTargets(ctx, unit, pin.SecondStandIn)
	var warnings diag.List
	for _, output := range first {
		warnings = append(warnings, output.Warnings...)
	}
	return Rendered{Warnings: warnings.Sorted(), unit: unit, outputs: first, atOtherVersion: second}, errors.Join(err, faults.Err())
}
