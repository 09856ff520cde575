package kustomize

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
)

// disk is the file system as one build sees it: with the tree's overlay, and a record of what was read.
type disk struct {
	filesys.FileSystem
	tree        source.Tree // with links resolved, as they are in the paths that Kustomize asks for
	outside     error       // a link or a path that left the repository
	read        []file
	requested   []string  // names as the kustomizations give them, before links are resolved, whether or not they exist
	refused     diag.List // why a file could not be read, which Kustomize would bury
	setsOpenAPI bool
	namesRemote bool
	reads       reads
}

type file struct {
	name string
	data []byte
}

func newDisk(tree *source.Tree) (*disk, error) {
	d := &disk{FileSystem: filesys.MakeFsOnDisk(), tree: *tree.WithoutLinks()}
	d.tree.Overlay = make(map[string][]byte, len(tree.Overlay))
	for name, data := range tree.Overlay {
		resolved, err := filepath.EvalSymlinks(tree.DiskPath(name))
		if err != nil {
			return nil, err
		}
		d.tree.Overlay[d.tree.Name(resolved)] = data
	}
	return d, nil
}

// CleanedAbs is what Kustomize calls on each file and folder before it reads there.
func (d *disk) CleanedAbs(diskPath string) (filesys.ConfirmedDir, string, error) {
	if name := d.tree.Name(diskPath); d.IsDir(diskPath) {
		d.requested = append(d.requested, kustomizationsIn(name)...)
	} else {
		d.requested = append(d.requested, name)
	}
	folder, name := d.folderFor(diskPath)
	if _, err := folder.Resolve(name); err != nil {
		d.outside = err
		return "", "", err
	}
	return d.FileSystem.CleanedAbs(diskPath)
}

// folderFor returns the boundary that a path is read through, and its name there. A remote base is a repository of
// its own, which Kustomize clones among the temporary files.
func (d *disk) folderFor(diskPath string) (boundary.Folder, string) {
	folder, name := d.tree.Folder(), d.tree.Name(diskPath)
	if folder.Leaves(name) {
		temporary := boundary.Around(os.TempDir()).WithoutLinks().Dir()
		rest, _ := filepath.Rel(temporary, diskPath) // "" if it is on another drive
		if clone, inClone, _ := strings.Cut(filepath.ToSlash(rest), "/"); strings.HasPrefix(clone, "kustomize-") {
			return boundary.Around(filepath.Join(temporary, clone)), inClone
		}
	}
	return folder, name
}

func (d *disk) readThrough(diskPath string) ([]byte, error) {
	if data, ok := d.tree.Overlay[d.tree.Name(diskPath)]; ok {
		return data, nil
	}
	folder, name := d.folderFor(diskPath)
	return folder.ReadFile(name)
}

func (d *disk) ReadFile(diskPath string) ([]byte, error) {
	name := d.tree.Name(diskPath)
	if !d.IsDir(diskPath) {
		d.requested = append(d.requested, name)
	}
	data, err := d.readThrough(diskPath)
	if err == nil {
		err = cmp.Or(d.reads.count(name, data), pastLimit(name, data))
	}
	if refusal, ok := errors.AsType[diag.List](err); ok && !d.IsDir(diskPath) {
		d.refused = refusal
	}
	if err != nil {
		return nil, err
	}
	data = d.tree.Content(data)
	d.read = append(d.read, file{name, data})
	if isKustomization(name) {
		fields := kustomization(data)
		for key := range fields {
			d.setsOpenAPI = d.setsOpenAPI || strings.EqualFold(key, "openapi")
		}
		// What a kustomization builds on is either on disk, or fetched.
		for _, entry := range slices.Concat(manifest.List(fields, "resources"), manifest.List(fields, "bases"), manifest.List(fields, "components")) {
			d.namesRemote = d.namesRemote || !d.Exists(filepath.Join(filepath.Dir(diskPath), manifest.Text(entry)))
		}
	}
	return data, nil
}

// pastLimit holds a file and its inline patches to goldpin's limits, since Kustomize would expand any number of aliases.
func pastLimit(name string, data []byte) error {
	documents, err := manifest.ParseDocuments(name, data)
	if problems, ok := errors.AsType[diag.List](err); ok && problems[0].Code == "limit" {
		return err
	}
	if !isKustomization(name) || len(documents) == 0 {
		return nil
	}
	for _, field := range []string{"patches", "patchesStrategicMerge", "transformers", "generators"} {
		for _, item := range manifest.List(documents[0].Tree, field) {
			inline := cmp.Or(manifest.Text(item, "patch"), manifest.Text(item))
			if problems, ok := errors.AsType[diag.List](pastLimit("", []byte(inline))); ok {
				problems[0].Position = diag.Position{File: name}
				return problems
			}
		}
	}
	return nil
}

// localNames lists the files that were read. Those of remote bases are gone once the build is over.
func (d *disk) localNames() []string {
	var names []string
	for _, read := range d.read {
		if _, err := os.Stat(d.tree.DiskPath(read.name)); err == nil {
			names = append(names, read.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// kustomization returns a kustomization's fields, or nil if Kustomize will refuse it.
func kustomization(data []byte) map[string]any {
	documents, _ := manifest.ParseDocuments("", data)
	if len(documents) == 0 {
		return nil
	}
	return documents[0].Map()
}
