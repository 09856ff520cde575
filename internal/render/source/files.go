package source

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/schema"
)

// TreeOf returns a unit's files as they are on disk, with leave to read those outside the repository that its config names.
func TreeOf(unit *schema.Config) *Tree {
	folder := boundary.Around(unit.Dir)
	for _, pattern := range NamedPaths(unit) {
		switch root, wildcards := glob.Split(pattern); {
		case wildcards == "":
			folder = folder.Naming(root)
		case folder.Leaves(root):
			folder = folder.Naming(append(glob.Files(unit.Dir, []string{pattern}), glob.Folders(unit.Dir, []string{pattern})...)...)
		}
	}
	return &Tree{Root: unit.Dir, folder: folder}
}

// NamedPaths returns, as globs from the config's folder, all that a unit's config names to be read or written.
func NamedPaths(unit *schema.Config) []string {
	patterns := slices.Concat(glob.Literals(unit.Folder, unit.Golden.Dir, unit.Release.Changelog), unit.Components, unit.Release.Paths)
	patterns = append(patterns, slices.Concat(unit.ValuesGlobs()...)...)
	for _, rule := range unit.Version {
		patterns = append(patterns, rule.Files...)
	}
	for _, target := range unit.Targets {
		named := slices.Concat([]string{target.Workload, target.Helm, target.Kustomize, target.Flux, target.Nomad}, target.Values, target.VarFiles)
		patterns = append(patterns, slices.Concat(glob.Literals(named...), target.Files, target.ArgoCD)...)
	}
	patterns = slices.DeleteFunc(patterns, func(pattern string) bool { return pattern == "" || strings.HasPrefix(pattern, "!") })
	for i, pattern := range patterns {
		patterns[i] = path.Clean(pattern)
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

// Folder returns the boundary that the tree reads through. It knows nothing of the overlay.
func (t *Tree) Folder() boundary.Folder {
	if t.folder.Dir() == t.Root {
		return t.folder
	}
	return boundary.Around(t.Root)
}

// StartingAt returns the tree for reading a chart or a kustomization, and all that it builds on.
func (t *Tree) StartingAt(name string) *Tree {
	folder := t.Folder()
	if !folder.Leaves(name) {
		return t
	}
	started := *t
	started.folder = folder.StartingAt(name)
	return &started
}

// WithoutLinks returns the tree with no link in its Root.
func (t *Tree) WithoutLinks() *Tree {
	resolved := *t
	resolved.folder = t.Folder().WithoutLinks()
	resolved.Root = resolved.folder.Dir()
	return &resolved
}

// Stat describes what a name leads to.
func (t *Tree) Stat(name string) (fs.FileInfo, error) { return t.Folder().Stat(name) }

// ReadDir lists a folder, in order of name.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) { return t.Folder().ReadDir(name) }

// ReadFile returns a file's content, from the overlay if it is there. A missing file is fs.ErrNotExist.
// As with Stat and ReadDir, a link or a path that leaves the repository is a diag.List.
func (t *Tree) ReadFile(name string) ([]byte, error) {
	name = path.Clean(name)
	if data, ok := t.Overlay[name]; ok {
		return data, nil
	}
	return t.Folder().ReadFile(name)
}

// ReadNamed is ReadFile, but blames a missing file on the place that names it.
func (t *Tree) ReadNamed(name string, namedAt diag.Position) ([]byte, error) {
	data, err := t.ReadFile(name)
	var unreachable *fs.PathError
	if errors.As(err, &unreachable) && unreachable.Op != "read" {
		return nil, diag.New(namedAt, "missing-file", fmt.Sprintf("%s cannot be opened: %v", name, unreachable.Err), "mend the path, which starts from the config's folder")
	}
	return data, err
}
