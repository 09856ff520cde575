package golden

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/source"
)

// unstableFields runs a program again and warns of each field that differs, with the rule that would leave it out.
func unstableFields(ctx context.Context, job render.Job, first []manifest.Object) (diag.List, error) {
	// A timestamp in whole seconds shows only if the second run falls in another one.
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second + 20*time.Millisecond)))
	again, err := render.Each(ctx, []render.Job{job}, render.Options{StandIn: pin.StandIn},
		func(_ render.Job, output source.Output) ([]manifest.Object, error) { return output.Objects, nil })
	if err != nil {
		return nil, err
	}
	before, after := takeSnapshot(job, first), takeSnapshot(job, again[0])
	if before.hash() == after.hash() {
		return nil, nil
	}
	var warnings diag.List
	if len(before) != len(after) {
		warnings.Add(job.Target.At("exec"), "unstable",
			fmt.Sprintf("target %q printed %d objects and then %d, so check will fail", job.Label(), len(before), len(after)), "make the program repeatable")
		return warnings, nil
	}
	for i, e := range before {
		id := e.object.ID()
		for _, field := range changedFields(e.object, after[i].object) {
			rule := "{target: " + job.Target.Name
			if id.Kind != "" {
				rule += ", kind: " + id.Kind
			}
			warnings.Add(job.Target.At("exec"), "unstable",
				fmt.Sprintf("%s of %s differs between two runs of target %q, so check will fail", field.Path, id, job.Label()),
				fmt.Sprintf("make the program repeatable, or add under golden.ignore: - %s, path: '%s'}", rule, strings.ReplaceAll(field.Path, "'", "''")))
		}
	}
	return warnings, nil
}
