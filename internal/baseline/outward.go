package baseline

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// OutwardPath is a path or a glob that leaves the repository, and the config that names it. Both start from the root config's folder.
type OutwardPath struct{ Config, Path string }

// OutwardPaths lists those of a config and its components. A component that itself lies outside is no part of a pull request.
func OutwardPaths(root *schema.Config) []OutwardPath {
	folder := boundary.Around(root.Dir)
	var outward []OutwardPath
	for _, unit := range append([]*schema.Config{root}, root.Units()...) {
		if folder.Leaves(unit.Folder) {
			continue
		}
		file, inherited := root.At("").File, []string(nil)
		if unit.Folder != "" {
			file, inherited = path.Join(unit.Folder, schema.ConfigFile), append(consumerFolders(root),
				glob.Literals(path.Join(root.Golden.Dir, unit.Name), path.Join(unit.Folder, root.Release.Changelog))...)
		}
		for _, pattern := range pathsOf(unit) {
			start, _ := glob.Split(pattern)
			if found := (OutwardPath{file, pattern}); folder.Leaves(start) && !slices.Contains(inherited, pattern) && !slices.Contains(outward, found) {
				outward = append(outward, found)
			}
		}
	}
	return outward
}

// NewSince returns the paths that the same configs did not have at a commit.
func NewSince(ctx context.Context, checkout *git.Repo, commit string, root *schema.Config, outward []OutwardPath) ([]OutwardPath, error) {
	files := []string{checkout.FromTop(root.At("").File)}
	for _, found := range outward {
		files = append(files, checkout.FromTop(found.Config))
	}
	texts, err := checkout.Files(ctx, commit, files...)
	if err != nil {
		return nil, err
	}
	var known []string
	for file, text := range texts {
		// Each is read in today's folder, so that its globs match what they match today. Faults hide no path that is there.
		name := checkout.FromFolder(file)
		if past, _ := schema.Parse(filepath.Join(root.Dir, name), text); past != nil {
			for _, pattern := range pathsOf(past) {
				known = append(known, path.Join(glob.Escape(path.Dir(name)), pattern))
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(outward), func(found OutwardPath) bool { return slices.Contains(known, found.Path) }), nil
}

func pathsOf(unit *schema.Config) []string {
	return append(source.NamedPaths(unit), consumerFolders(unit)...)
}

func consumerFolders(unit *schema.Config) (patterns []string) {
	for _, consumer := range unit.Downstream {
		name := consumer.Dir
		if filepath.IsAbs(name) {
			name = (&source.Tree{Root: unit.Dir}).Name(name)
		}
		if name != "" {
			patterns = append(patterns, glob.Escape(path.Clean(filepath.ToSlash(name))))
		}
	}
	return patterns
}
