package baseline

import (
	"context"
	"path"
	"slices"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/schema"
)

// FindMovedByChartFile names a target, of any unit, whose hash would move if a Chart.yaml had other content; or it returns "".
// Programs read the disk, so what an exec target would make of it is not seen.
func FindMovedByChartFile(ctx context.Context, root *schema.Config, name string, content []byte) (string, error) {
	for _, unit := range root.Units() {
		var readers []schema.Target
		for target, read := range render.ReadSources(ctx, unit) {
			if slices.Contains(read, glob.Escape(path.Dir(name))) && unit.Targets[target].Helm != "" {
				readers = append(readers, unit.Targets[target])
			}
		}
		if len(readers) == 0 {
			continue
		}
		unit = withTargets(unit, readers...)
		before, _, err := renderWith(ctx, unit, render.Options{StandIn: pin.StandIn}) // a fault is for that unit's own plan to report
		if err != nil {
			return "", err
		}
		after, _, err := renderWith(ctx, unit, render.Options{StandIn: pin.StandIn, Replaced: pin.Files{name: content}})
		if err != nil {
			return "", err
		}
		for _, target := range unit.TargetNames() {
			if !sameObjects(asGoldens(unit, target, before[target].Objects), asGoldens(unit, target, after[target].Objects)) {
				return unit.Label(target), nil
			}
		}
	}
	return "", nil
}
