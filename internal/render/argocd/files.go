package argocd

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

const chartFile = "Chart.yaml"

func isManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name))
}

// matching returns the files and folders below a folder that a glob matches, in order. It lists no more folders than it must.
func matching(files fleet.Files, folder, pattern string) (names []string) {
	part, rest, _ := strings.Cut(pattern, "/")
	switch {
	case pattern == "" && files.Kind(folder) == fleet.Missing:
		return nil
	case pattern == "":
		return []string{folder}
	case !strings.ContainsAny(part, `*?[{\`):
		return matching(files, fleet.Within(folder, part), rest)
	case part == "**":
		names = matching(files, folder, rest)
	}
	for _, entry := range files.List(folder) {
		switch name := path.Join(folder, entry.Name); {
		case part == "**" && entry.IsFolder:
			names = append(names, matching(files, name, pattern)...)
		case part != "**" && (entry.IsFolder || rest == "") && doublestar.MatchUnvalidated(part, entry.Name):
			names = append(names, matching(files, name, rest)...)
		}
	}
	return names
}

// noteFolder makes an app depend on all in a folder, where it is not known what of it is read.
func noteFolder(files fleet.Files, folder string, read fleet.Digests) {
	for _, name := range fleet.Walk(files, folder) {
		_, _ = read.ReadFile(files, name) // one that cannot be read has no content to depend on
	}
}

// patched applies a JSON merge patch, in which null removes a key. It changes neither tree.
func patched(tree, patch map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, tree)
	for key, value := range patch {
		switch inner, isMapping := value.(map[string]any); {
		case value == nil:
			delete(merged, key)
		case isMapping:
			merged[key] = patched(manifest.Map(merged[key]), inner)
		default:
			merged[key] = value
		}
	}
	return merged
}
