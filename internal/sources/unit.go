package sources

import (
	"maps"
	"slices"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/schema"
)

// Find works out what a unit is made from: its targets' sources, a component's whole folder, and release.paths.
func Find(in Folder, unit *schema.Config, targets render.Sources) Set {
	return find(in, unit, targets, unit.ValuesGlobs())
}

func find(in Folder, unit *schema.Config, targets render.Sources, valuesGlobs [][]string) Set {
	lists := slices.Concat(slices.Collect(maps.Values(targets)), valuesGlobs, [][]string{unit.Release.Paths, render.OwnChartSources(unit)})
	if unit.Folder != "" {
		lists = append(lists, glob.Literals(unit.Folder))
	}
	return newDisk(in.Top).followExcept(in, lists, glob.Exclusions(unit.Release.Paths))
}

// Goldens returns a unit's golden files.
func Goldens(in Folder, unit *schema.Config) Set {
	return Matching(in, []string{glob.Escape(unit.Golden.Dir) + "/*/*.yaml"})
}
