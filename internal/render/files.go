package render

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/render/workload"
	"github.com/goldpin/goldpin/schema"
)

func renderWorkload(tree *source.Tree, target schema.Target) (source.Output, error) {
	output := source.Output{Sources: []string{target.Workload}}
	data, err := readNamed(tree, target.Workload, target.At("workload"))
	if err != nil {
		return output, err
	}
	standIn := ""
	if tree.StandIn {
		standIn = tree.Version
	}
	output.Objects, err = workload.Render(target.Workload, data, standIn)
	return output, err
}

func renderFiles(tree *source.Tree, target schema.Target) (source.Output, error) {
	var problems diag.List
	exclusions := exclusionsIn(target.Files)
	for _, generated := range tree.Generated {
		exclusions = append(exclusions, "!"+glob.Escape(generated))
	}
	var output source.Output
	for i, pattern := range target.Files {
		if strings.HasPrefix(pattern, "!") {
			continue
		}
		names := glob.Files(tree.Root, append([]string{pattern}, exclusions...))
		if len(names) == 0 {
			names = glob.Files(tree.Root, append([]string{path.Join(pattern, "**/*.{yaml,yml,json}")}, exclusions...))
		}
		if len(names) == 0 {
			problems.Add(target.AtItem("files", i), "no-match", fmt.Sprintf("target %q renders nothing from %s: no file matches", target.Name, pattern),
				"mend the glob, which starts from the config's folder, or remove it")
		}
		output.Sources = append(output.Sources, names...)
	}
	slices.Sort(output.Sources)
	output.Sources = slices.Compact(output.Sources)
	for _, name := range output.Sources {
		objects, err := readObjects(tree, name, target.At("files"))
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

func readObjects(tree *source.Tree, name string, namedAt diag.Position) ([]manifest.Object, error) {
	data, err := readNamed(tree, name, namedAt)
	if err != nil {
		return nil, err
	}
	return manifest.Parse(name, data)
}

// readNamed blames a missing file on the place that names it.
func readNamed(tree *source.Tree, name string, namedAt diag.Position) ([]byte, error) {
	data, err := tree.ReadFile(name)
	var unreachable *fs.PathError
	if errors.As(err, &unreachable) && unreachable.Op != "read" {
		return nil, diag.New(namedAt, "missing-file", fmt.Sprintf("%s cannot be opened: %v", name, unreachable.Err), "mend the path, which starts from the config's folder")
	}
	return data, err
}

func exclusionsIn(patterns []string) []string {
	return slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool { return !strings.HasPrefix(pattern, "!") })
}
