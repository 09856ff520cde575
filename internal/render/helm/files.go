package helm

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/goldpin/goldpin/internal/atomicfile"
	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
)

// maxChartBytes is Helm's own limit on all the files of a chart.
const maxChartBytes = 100 << 20

// folderReader reads a chart's folder as Helm does, but through the tree's overlay.
type folderReader struct {
	tree  *source.Tree
	disk  boundary.Folder
	top   string
	rules *ignore.Rules
	files []*archive.BufferedFile
	bytes int64
}

func readFolder(tree *source.Tree, top string) ([]*archive.BufferedFile, error) {
	if _, err := tree.Folder().Resolve(top); err != nil { // so that it is the folder that is named
		return nil, err
	}
	rules, err := ignoreRules(tree, top)
	if err != nil {
		return nil, err
	}
	r := folderReader{tree: tree, disk: tree.Folder(), top: top, rules: rules}
	err = r.walk("", nil)
	return r.files, err
}

func ignoreRules(tree *source.Tree, top string) (*ignore.Rules, error) {
	name := path.Join(top, ignore.HelmIgnore)
	text, err := tree.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	rules, err := ignore.Parse(bytes.NewReader(text))
	if err != nil {
		return nil, diag.New(diag.Position{File: name}, "chart", "Helm refuses a pattern: "+err.Error(), "correct the pattern")
	}
	rules.AddDefaults()
	return rules, nil
}

// WouldPackage reports whether `helm package` of the chart in top would take in a folder, which need not exist.
func WouldPackage(tree *source.Tree, top, folder string) bool {
	inChart, err := filepath.Rel(tree.DiskPath(top), tree.DiskPath(folder))
	if err != nil || !filepath.IsLocal(inChart) {
		return false
	}
	rules, err := ignoreRules(tree, top)
	someFolder, statErr := os.Stat(tree.Root)
	if err != nil || statErr != nil {
		return true
	}
	// A pattern such as golden/* leaves out all that the folder holds.
	for name := path.Join(filepath.ToSlash(inChart), "target"); name != "."; name = path.Dir(name) {
		if rules.Ignore(name, someFolder) {
			return false
		}
	}
	return true
}

// Unpackaged returns a test for the files, by their paths in the chart, that its .helmignore keeps out of the package.
// They need not exist. It returns nil if top is no chart's folder, or if its rules cannot be read.
func Unpackaged(tree *source.Tree, top string) func(inChart string) bool {
	rules, err := ignoreRules(tree, top)
	someFolder, folderErr := os.Stat(tree.DiskPath(top))
	someFile, fileErr := os.Stat(tree.DiskPath(path.Join(top, "Chart.yaml")))
	if errors.Join(err, folderErr, fileErr) != nil {
		return nil
	}
	return func(inChart string) bool {
		if inChart == ignore.HelmIgnore { // it decides what the package holds
			return false
		}
		for name, info := inChart, someFile; name != "."; name, info = path.Dir(name), someFolder {
			if rules.Ignore(name, info) {
				return true
			}
		}
		return false
	}
}

func (r *folderReader) walk(dir string, parents []fs.FileInfo) error {
	entries, err := r.tree.ReadDir(path.Join(r.top, dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		inChart := path.Join(dir, entry.Name())
		name := path.Join(r.top, inChart)
		if entry.Name() == ".git" || atomicfile.IsLeftover(entry.Name()) || slices.Contains(r.tree.Generated, name) {
			continue
		}
		info, err := os.Stat(r.tree.DiskPath(name))
		switch {
		case err != nil:
			return diag.New(diag.Position{File: name}, "chart", "this link leads nowhere", "mend or remove it")
		case r.rules.Ignore(inChart, info):
		case !info.IsDir():
			err = r.read(inChart, info.Size())
		case slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
			return diag.New(diag.Position{File: name}, "chart", "this link leads to a folder that holds it", "remove it, or list it in .helmignore")
		default:
			err = r.walk(inChart, append(parents, info))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *folderReader) read(inChart string, size int64) (err error) {
	name := path.Join(r.top, inChart)
	if r.bytes += size; r.bytes > maxChartBytes {
		return diag.New(diag.Position{File: name}, "limit",
			fmt.Sprintf("this file takes the chart past Helm's limit of %d MiB", maxChartBytes>>20),
			"list what the chart does not need in .helmignore")
	}
	data, isOverlaid := r.tree.Overlay[name]
	if !isOverlaid {
		if data, err = r.disk.ReadFile(name); err != nil {
			return err
		}
	}
	data = r.tree.Content(bytes.TrimPrefix(data, []byte("\ufeff")))
	r.files = append(r.files, &archive.BufferedFile{Name: inChart, Data: data})
	return nil
}

// explainYAML gives a positioned reason why Helm could not read a file that should hold mappings, if there is one.
func explainYAML(name string, data []byte) error {
	documents, err := manifest.ParseDocuments(name, data)
	for _, document := range documents {
		if document.Map() == nil {
			return diag.New(document.Source, "syntax", "the document is not a mapping", "write it as `key: value` lines")
		}
	}
	return err
}
