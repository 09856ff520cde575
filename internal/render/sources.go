package render

import (
	"context"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Sources holds, for each target's name, the globs of what it reads, from the config's folder.
type Sources map[string][]string

// ReadSources works out the sources of a unit's targets. Of a program it knows only the files that its arguments name.
func ReadSources(ctx context.Context, unit *schema.Config) Sources {
	tree, renderers := source.TreeOf(unit), newRenderers()
	tree.Generated = Generated(unit)
	defer renderers.close()
	if unit.Fetch {
		tree.Charts = chartfetch.New(nil) // nothing is fetched here, but the cache is in use
	}
	sources := Sources{}
	for name, target := range unit.Targets {
		var isKept bool
		if sources[name], isKept = walksOf(ctx).sources(ctx, unit, target); !isKept {
			sources[name] = renderers.of(target).Sources(ctx, tree, target)
		}
	}
	return sources
}

// OwnChartSources returns the globs of a component's own chart and its file:// dependencies, whether or not a target renders it.
func OwnChartSources(unit *schema.Config) []string {
	if unit.Chart == "" {
		return nil
	}
	return glob.Literals(helm.ChartFolders(source.TreeOf(unit), unit.Folder)...)
}
