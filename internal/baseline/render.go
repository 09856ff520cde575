package baseline

import (
	"context"
	"errors"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// outputs is what a unit renders, by the name of each target that did.
type outputs map[string]source.Output

// renderTargets returns what did render, and the faults of the targets that did not.
func renderTargets(ctx context.Context, unit *schema.Config, standIn string) (outputs, diag.List, error) {
	jobs, err := render.Jobs([]*schema.Config{unit})
	if err != nil {
		return nil, nil, err
	}
	all, err := render.Each(ctx, jobs, render.Options{StandIn: standIn},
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
