package workload

import (
	"context"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Renderer renders `workload` targets.
type Renderer struct{ source.Stateless }

// Render reads the target's file and builds its objects.
func (Renderer) Render(_ context.Context, tree *source.Tree, target schema.Target) (source.Output, error) {
	output := source.Output{Sources: []string{target.Workload}}
	data, err := tree.ReadNamed(target.Workload, target.At("workload"))
	if err != nil {
		return output, err
	}
	standIn := ""
	if tree.StandIn {
		standIn = tree.Version
	}
	if output.Objects, err = Render(target.Workload, data, standIn); err != nil {
		return output, err
	}
	if data, err = tree.Aliased(target.Workload, data); data != nil {
		output.Objects, err = Render(target.Workload, data, standIn)
	}
	return output, err
}

// Sources is the file alone.
func (Renderer) Sources(_ context.Context, _ *source.Tree, target schema.Target) []string {
	return glob.Literals(target.Workload)
}

// VersionPlace is the file's schemaVersion.
func (Renderer) VersionPlace(target schema.Target) (file, field string) {
	return target.Workload, "schemaVersion"
}
