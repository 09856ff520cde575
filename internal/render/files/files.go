// Package files renders plain YAML and JSON files.
package files

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Renderer renders `files` targets.
type Renderer struct {
	source.Stateless
	source.Unversioned
}

// Sources is the target's own list.
func (Renderer) Sources(_ context.Context, _ *source.Tree, target schema.Target) []string {
	return target.Files
}

// Render reads the files that the globs match, and the manifests in the folders that they match.
func (Renderer) Render(_ context.Context, tree *source.Tree, target schema.Target) (source.Output, error) {
	var problems diag.List
	exclusions := append(glob.Exclusions(target.Files), glob.Excluding(tree.Generated...)...)
	var output source.Output
	denied := func(folder string) { _ = problems.Collect(manifest.Denied(folder)) } // it is a diagnostic
	for i, pattern := range target.Files {
		if strings.HasPrefix(pattern, "!") {
			continue
		}
		names := glob.AllFiles(tree.Root, append([]string{pattern}, exclusions...), denied)
		if len(names) == 0 {
			names = glob.AllFiles(tree.Root, append([]string{path.Join(pattern, "**/*.{yaml,yml,json}")}, exclusions...), denied)
		}
		if len(names) == 0 {
			problems.Add(target.AtItem("files", i), "no-match", fmt.Sprintf("target %q renders nothing from %s: no file matches", target.Name, pattern),
				noMatchRemedy(tree, pattern))
		}
		output.Sources = append(output.Sources, names...)
	}
	slices.Sort(output.Sources)
	output.Sources = slices.Compact(output.Sources)
	if err := checkObjectCount(tree, output.Sources); err != nil {
		return output, err
	}
	for _, name := range output.Sources {
		objects, err := readObjects(tree, name, target.At("files"))
		noteKustomizations(objects, &output.Warnings, &problems)
		if err := problems.Collect(err); err != nil {
			return output, err
		}
		if output.Objects = append(output.Objects, objects...); len(output.Objects) > manifest.MaxObjects {
			return output, manifest.TooManyObjects(diag.Position{File: name})
		}
	}
	if len(problems) > 0 {
		problems = append(problems, manifest.Duplicates(output.Objects)...)
	}
	return output, problems.Err()
}

func noMatchRemedy(tree *source.Tree, pattern string) string {
	if _, err := os.Stat(tree.DiskPath(pattern)); err == nil && glob.Escape(pattern) != pattern {
		return "this path holds characters that have a meaning in a glob: write it as '" + glob.Escape(pattern) + "'"
	}
	return "mend the glob, which starts from the config's folder, or remove it"
}

// checkObjectCount refuses files that are past the limit only together, before any is parsed.
func checkObjectCount(tree *source.Tree, names []string) error {
	kinds := 0
	for _, name := range names {
		data, _ := tree.ReadFile(name) // readObjects reports a file that cannot be read
		if kinds += manifest.CountKinds(data); kinds > manifest.MaxObjects {
			return manifest.TooManyObjects(diag.Position{File: name})
		}
	}
	return nil
}

// noteKustomizations warns of a kustomization that is read as data, and refuses one that would put a Secret's values in a golden.
func noteKustomizations(objects []manifest.Object, warnings, problems *diag.List) {
	for _, object := range objects {
		remedy := "make its folder a `kustomize` target, or leave it out with '!" + glob.Escape(object.Source.File) + "'"
		hasLiterals := func(generator any) bool { return len(manifest.List(generator, "literals")) > 0 }
		if slices.ContainsFunc(manifest.List(object.Tree, "secretGenerator"), hasLiterals) {
			problems.Add(object.Source, "unbuilt-kustomization", "a files target would show the literals of this secretGenerator", remedy)
		} else if strings.HasPrefix(path.Base(object.Source.File), "kustomization.") && !object.Named() {
			warnings.Add(object.Source, "unbuilt-kustomization", "a files target reads this kustomization as data, and does not build it", remedy)
		}
	}
}

func readObjects(tree *source.Tree, name string, namedAt diag.Position) ([]manifest.Object, error) {
	data, err := tree.ReadNamed(name, namedAt)
	if err != nil {
		return nil, err
	}
	return manifest.Parse(name, data)
}
