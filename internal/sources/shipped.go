package sources

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Shipped is Find without the files that a .helmignore keeps out of a chart's package. Those stay that reach a release
// in another way: through a link, release.paths, a target that is no chart, or as values that are not just for tests.
func Shipped(in Folder, unit *schema.Config, targets render.Sources) Set {
	var others, testValues []string
	shipped := maps.Clone(targets)
	for name, target := range unit.Targets {
		if render.ReadsAnyFile(target) {
			return Find(in, unit, targets)
		}
		if target.Helm == "" {
			others = append(others, targets[name]...)
		} else if file := target.TestValues(); file != "" {
			testValues = append(testValues, path.Dir(file))
			shipped[name] = slices.DeleteFunc(slices.Clone(targets[name]), func(pattern string) bool { return pattern == glob.Escape(file) })
		}
	}
	valuesGlobs := slices.DeleteFunc(slices.Clone(unit.ValuesGlobs()), func(list []string) bool {
		return !slices.ContainsFunc(list, func(pattern string) bool {
			return !strings.HasPrefix(pattern, "!") && !slices.Contains(glob.Literals(testValues...), path.Dir(pattern))
		})
	})
	set := find(in, unit, shipped, valuesGlobs)
	set.unpackaged = unpackagedByChart(in, unit)
	for root := range Matching(in, others, unit.Release.Paths).lists {
		delete(set.unpackaged, root)
	}
	return set
}

// unpackagedByChart takes in the unit's charts and their dependencies. Paths are from the top of the checkout.
func unpackagedByChart(in Folder, unit *schema.Config) map[string]func(string) bool {
	tree := source.TreeOf(unit)
	own := map[string]bool{unit.Folder: true}
	for _, target := range unit.Targets {
		own[target.Helm] = true
	}
	var folders []string
	for _, chart := range unit.ReleasedCharts() {
		if own[chart] {
			folders = append(folders, helm.ChartFolders(tree, chart)...)
		}
	}
	byChart := map[string]func(string) bool{}
	for _, folder := range folders {
		// Helm reads no .helmignore of a subchart that lies in charts/.
		owner := folder
		for path.Base(path.Dir(owner)) == "charts" && slices.Contains(folders, path.Dir(path.Dir(owner))) {
			owner = path.Dir(path.Dir(owner))
		}
		if leftOut, top := helm.Unpackaged(tree, owner), path.Join(in.Prefix, owner); leftOut != nil {
			byChart[path.Join(in.Prefix, folder)] = func(name string) bool { return name != top && leftOut(strings.TrimPrefix(name, top+"/")) }
		}
	}
	return byChart
}
