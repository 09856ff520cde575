package helm

import (
	"context"
	"path"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Release is a chart as a deployer installs it.
type Release struct {
	// Target has the chart's name in the tree, and the settings of `helm template`. Its values do not count.
	Target schema.Target
	// Archive, if set, is the chart, and Target.Helm only its name.
	Archive []byte
	Values  map[string]any
	// Defaults, if set, gives the values that take the place of values.yaml. It may read the chart's files.
	Defaults func(chartFile func(name string) []byte) (map[string]any, error)
	// Version, if set, gives the chart's version for the one that it states.
	Version func(stated string) string
}

// RenderRelease is Upgrade for a chart that no target names. Revision 1 is the install. The chart keeps its own version.
func (h *Renderer) RenderRelease(ctx context.Context, tree *source.Tree, release Release, cluster source.Cluster) (source.Output, error) {
	l, err := h.loadRelease(ctx, tree, release)
	if err != nil {
		return source.Output{}, err
	}
	r := h.newRendering(l, release.Target, cluster)
	if release.Version != nil {
		r.chart.Metadata.Version = release.Version(r.chart.Metadata.Version)
	}
	if release.Defaults != nil {
		if r.chart.Values, err = release.Defaults(l.rawFile); err != nil {
			return source.Output{}, err
		}
	}
	return h.run(ctx, r, func() (map[string]any, error) { return release.Values, nil })
}

func (h *Renderer) loadRelease(ctx context.Context, tree *source.Tree, release Release) (*loaded, error) {
	name := release.Target.Helm
	return h.loadOnce(tree, name, func() (_ *loaded, err error) {
		l := &loaded{tree: tree, fetch: fetcherOf(ctx, tree), parts: map[*common.File]*part{}}
		if release.Archive != nil {
			l.root, err = l.unpack(name, release.Archive)
		} else {
			l.root, err = l.open(name, nil)
		}
		if err != nil {
			return nil, err
		}
		return l, l.checkRoot()
	})
}

// AnyFile reports whether a template or another file of a chart or its subcharts passes a test. One that does not load has none.
func (h *Renderer) AnyFile(ctx context.Context, tree *source.Tree, release Release, test func(data []byte) bool) bool {
	l, err := h.loadRelease(ctx, tree, release)
	return err == nil && slices.ContainsFunc(withSubcharts(l.root), func(c *chart.Chart) bool {
		return slices.ContainsFunc(c.Raw, func(file *common.File) bool { return path.Ext(file.Name) != ".md" && test(file.Data) })
	})
}

func (l *loaded) rawFile(name string) []byte {
	for _, file := range l.root.Raw {
		if file.Name == name {
			return file.Data
		}
	}
	return nil
}

// ReadChart returns what Helm would load from a chart's folder.
func ReadChart(tree *source.Tree, folder string) ([]*archive.BufferedFile, error) {
	return readFolder(tree, folder)
}
