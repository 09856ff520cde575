package fleet

import (
	"crypto/sha256"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
)

// Files is what a deployer sees of a source. Names are clean slash paths from its top, which is ".". None leads out of it.
type Files interface {
	Kind(name string) Kind
	// List returns what a folder holds, in order of name. A link to a folder is no folder here.
	List(folder string) []Entry
	// ReadFile gives fs.ErrNotExist for a missing file, and a diag.List for one that may not be read.
	ReadFile(name string) ([]byte, error)
	// Place says where a file or folder really is.
	Place(name string) Place
}

// Kind is what a name stands for.
type Kind int

// The kinds.
const (
	Missing Kind = iota
	File
	Folder
)

// Entry is a file or folder in a folder.
type Entry struct {
	Name     string
	IsFolder bool
}

// Place is a file or a folder of the repository, in the working tree or at a commit.
type Place struct {
	// Shown is its path from the config's folder. Commit is empty for the working tree.
	Shown, Commit string

	tree *source.Tree
	name string
}

// Within joins a path that a user wrote to a folder. As for the deployers, it cannot climb above the top.
func Within(folder, written string) string {
	return path.Join(".", path.Join("/", folder, written))
}

// Walk returns the files at any depth under a folder, in order.
func Walk(files Files, folder string) (names []string) {
	for _, entry := range files.List(folder) {
		if name := path.Join(folder, entry.Name); entry.IsFolder {
			names = append(names, Walk(files, name)...)
		} else {
			names = append(names, name)
		}
	}
	return names
}

// ReadObjects parses a manifest, and notes it in read.
func ReadObjects(files Files, name string, read Digests) ([]manifest.Object, error) {
	data, err := read.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	return manifest.Parse(files.Place(name).Shown, data)
}

// ReadFile reads a file, and notes it.
func (d Digests) ReadFile(files Files, name string) ([]byte, error) {
	data, err := files.ReadFile(name)
	if err == nil {
		d.note(files.Place(name), sha256.Sum256(data))
	}
	return data, err
}

// note leaves out a file of another commit, which nobody can edit.
func (d Digests) note(file Place, content Digest) {
	if file.Commit == "" {
		d[file.Shown] = content
	}
}

// NoSuchPath is the fault of an app whose path leads to no folder.
func NoSuchPath(written string) error {
	return diag.New(diag.Position{}, "missing-file", "its source has no folder "+written, "mend the path, which starts from the top of the source")
}

// repositoryFiles is a whole repository, less what goldpin writes. It asks the disk once for each name.
type repositoryFiles struct {
	tree *source.Tree
	// top is the path from the tree's root to the top of the repository, and shownTop that from the config's folder.
	top, shownTop, commit string

	asked      map[string]bool // by their names in the tree
	kinds      map[string]Kind
	contents   map[string][]byte
	firstLinks map[string]string
}

func newRepositoryFiles(tree *source.Tree, top, commit string) *repositoryFiles {
	return &repositoryFiles{
		tree: tree, top: top, shownTop: top, commit: commit,
		asked: map[string]bool{}, kinds: map[string]Kind{}, contents: map[string][]byte{}, firstLinks: map[string]string{},
	}
}

func (r *repositoryFiles) inTree(name string) string {
	if r.top == "." {
		return name
	}
	return r.tree.WithoutLinks().Name(r.tree.WithoutLinks().DiskPath(path.Join(r.top, name)))
}

func (r *repositoryFiles) fromTop(name string) string {
	tree := r.tree.WithoutLinks()
	fromTop, _ := filepath.Rel(tree.DiskPath(r.top), tree.DiskPath(name)) // both are absolute
	return filepath.ToSlash(fromTop)
}

func (r *repositoryFiles) Kind(name string) Kind {
	kind, known := r.kinds[name]
	if known {
		return kind
	}
	switch info, err := r.tree.Stat(r.inTree(name)); {
	case slices.Contains(r.tree.Generated, r.inTree(name)):
	case err == nil && info.IsDir():
		kind = Folder
	case err == nil, boundary.IsRefusal(err): // reading it tells why not
		kind = File
	}
	if r.kinds[name] = kind; kind != Folder {
		r.asked[r.inTree(name)] = true
	}
	return kind
}

func (r *repositoryFiles) List(folder string) (entries []Entry) {
	r.asked[r.inTree(folder)] = true
	listed, _ := r.tree.ReadDir(r.inTree(folder)) // what is no folder holds nothing
	for _, entry := range listed {
		name := path.Join(folder, entry.Name())
		if entry.Name() != ".git" && !slices.Contains(r.tree.Generated, r.inTree(name)) && (entry.Type()&fs.ModeSymlink == 0 || r.Kind(name) == File) {
			entries = append(entries, Entry{entry.Name(), entry.IsDir()})
		}
	}
	return entries
}

func (r *repositoryFiles) ReadFile(name string) ([]byte, error) {
	if data, known := r.contents[name]; known {
		return data, nil
	}
	if r.Kind(name) != File {
		return nil, fs.ErrNotExist
	}
	data, err := r.tree.ReadFile(r.inTree(name))
	if err != nil {
		return nil, err
	}
	r.contents[name] = r.tree.Content(data)
	return r.contents[name], nil
}

func (r *repositoryFiles) Place(name string) Place {
	place := Place{Shown: r.inTree(name), Commit: r.commit, tree: r.tree, name: r.inTree(name)}
	if r.commit != "" {
		place.Shown = path.Join(r.shownTop, name)
	}
	return place
}
