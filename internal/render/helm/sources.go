package helm

import (
	"context"
	"io/fs"
	"os"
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
func ChartFolders(tree *source.Tree, dir string) []string { return withChartFolders(nil, tree, dir) }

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
	vendored, _ := fs.Glob(os.DirFS(tree.DiskPath(dir)), "charts/*/"+chartfile.Name) // the pattern is valid
	for _, name := range vendored {
		found = withChartFolders(found, tree, path.Join(dir, path.Dir(name)))
	}
	return found
}
