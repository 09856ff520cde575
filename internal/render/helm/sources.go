package helm

import (
	"context"
	"path"
	"slices"

	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Sources names the target's chart, its file:// dependencies at any depth, and its values files.
func (h *Renderer) Sources(_ context.Context, tree *source.Tree, target schema.Target) []string {
	key := chartKey{tree, path.Clean(target.Helm)}
	folders, known := h.folders.Load(key)
	if !known {
		folders = ChartFolders(tree, key.name)
		h.folders.Store(key, folders)
	}
	return glob.Literals(slices.Concat(folders.([]string), target.Values)...)
}

// VersionPlace is the version in Chart.yaml. No release writes to an archive.
func (*Renderer) VersionPlace(target schema.Target) (file, field string) {
	if path.Ext(target.Helm) == ".tgz" {
		return "", ""
	}
	return path.Join(target.Helm, chartfile.Name), "version"
}

// ChartFolders returns a chart's folder, and that of each file:// dependency and unpacked subchart at any depth.
func ChartFolders(tree *source.Tree, dir string) []string {
	return withChartFolders(nil, tree.StartingAt(dir), dir)
}

func withChartFolders(found []string, tree *source.Tree, dir string) []string {
	if slices.Contains(found, dir) {
		return found
	}
	found = append(found, dir)
	for _, dependency := range chartfile.Read(tree.DiskPath(dir)).Dependencies {
		if folder, _ := localFolder(tree, dir, dependency.Repository); folder != "" { // also one that is gone, which is a change too
			found = withChartFolders(found, tree, folder)
		}
	}
	vendored, _ := tree.ReadDir(path.Join(dir, "charts")) // most charts have none
	for _, entry := range vendored {
		folder := path.Join(dir, "charts", entry.Name())
		if _, err := tree.Stat(path.Join(folder, chartfile.Name)); err == nil {
			found = withChartFolders(found, tree, folder)
		}
	}
	return found
}
