package helm

import (
	"context"
	"path"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Loaded is a chart as a Renderer holds it. Until the first render, a caller may change its templates and files.
type Loaded struct {
	Root *chart.Chart
	// PathOf returns the name on disk of a file of the chart or a subchart, or that of the archive that holds it.
	PathOf func(c *chart.Chart, file string) string
}

// Load reads the target's chart, as the first Render would.
func (h *Renderer) Load(ctx context.Context, tree *source.Tree, target schema.Target) (Loaded, error) {
	name := path.Clean(target.Helm)
	l, err := h.loadOnce(tree, name, func() (*loaded, error) { return loadFetching(ctx, tree, name) })
	if err != nil {
		return Loaded{}, err
	}
	return Loaded{Root: l.root, PathOf: func(c *chart.Chart, file string) string { return l.partOf(c).file(file) }}, nil
}

// ReadValues returns what a target sets, without the chart's defaults.
func ReadValues(tree *source.Tree, target schema.Target) (schema.Tree, error) {
	return userValues(tree, target)
}
