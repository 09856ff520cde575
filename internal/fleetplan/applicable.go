package fleetplan

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/internal/sources"
)

// thoseThatMayBeApplied keeps the files that look like manifests, and those that a manifest names, also by way of a link.
// What is hidden at the top is mostly the settings of tools, so it counts only if it is named, or its folder.
func thoseThatMayBeApplied(checkout *fleet.Checkout, files []string) []string {
	named := sync.OnceValue(func() map[string]bool { return namedInManifests(checkout) })
	links := sync.OnceValue(func() sources.Links { return sources.FindLinks(topOnDisk(checkout)) })
	mayBeApplied := func(name string) bool {
		if !looksLikeManifest(checkout.Files(), name) {
			return named()[name] || mayLeadToFiles(checkout.Files(), name, named())
		}
		return !strings.HasPrefix(name, ".") || sources.WithinAny(named(), name)
	}
	generated := glob.Literals(checkout.Tree().Generated...)
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		name := checkout.FromTop(file)
		return glob.Covers(generated, file) || !mayBeApplied(name) && !links().MayHaveAlias(name, mayBeApplied)
	})
}

func topOnDisk(checkout *fleet.Checkout) string {
	return checkout.Tree().DiskPath(checkout.Files().Place(".").Shown)
}

// mayLeadToFiles reports whether what git lists as edited is a link to a folder or a submodule, or may have been one.
// Git lists no other folder.
func mayLeadToFiles(files fleet.Files, name string, named map[string]bool) bool {
	if kind := files.Kind(name); kind != fleet.Missing {
		return kind == fleet.Folder
	}
	for other := range named {
		if sources.Within(name, other) {
			return true
		}
	}
	return false
}

// looksLikeManifest holds for YAML and JSON, and for any file of a kustomization or a chart below the top.
func looksLikeManifest(files fleet.Files, name string) bool {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if _, found := fleet.KustomizationIn(files, folder); found || files.Kind(path.Join(folder, "Chart.yaml")) == fleet.File {
			return true
		}
	}
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name))
}

// namedInManifests returns what the paths in the repository's kustomizations and objects lead to, from the file's folder or
// from the top. It goes by their text, since a chart's templates do not parse.
func namedInManifests(checkout *fleet.Checkout) map[string]bool {
	tree, top, named := checkout.Tree(), checkout.Files().Place(".").Shown, map[string]bool{}
	for _, name := range glob.Files(tree.DiskPath(top), []string{"**/{*.yaml,*.yml,Kustomization}", "!**/node_modules"}) {
		data, _ := tree.ReadFile(path.Join(top, name)) // no app builds on one that cannot be read
		text := manifest.Decode(data)
		if kustomization, _ := fleet.KustomizationIn(checkout.Files(), path.Dir(name)); name != kustomization && !bytes.Contains(text, []byte("apiVersion")) {
			continue
		}
		for _, written := range pathsIn(string(text)) {
			named[fleet.Within(path.Dir(name), written)], named[fleet.Within(".", written)] = true, true
		}
	}
	delete(named, ".")
	return named
}

// pathsIn returns the words with a dot or a slash that are in no comment.
func pathsIn(text string) (paths []string) {
	isBreak := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"',=[]{}`, r) }
	for line := range strings.Lines(text) {
		for word := range strings.FieldsFuncSeq(line, isBreak) {
			if strings.HasPrefix(word, "#") {
				break
			}
			if _, afterRef, found := strings.Cut(word, "/"); found && word[0] == '$' { // Argo CD's $values/
				paths = append(paths, afterRef)
			} else if strings.ContainsAny(word, "./") {
				paths = append(paths, word)
			}
		}
	}
	return paths
}
