package boundary

import (
	"os"
	"path"
	"path/filepath"

	"github.com/goldpin/goldpin/internal/manifest"
)

// Reader reads as its Folder does, but keeps the last file's folder open, which saves most of the system calls for the next. Close it.
type Reader struct {
	Folder Folder

	dir   string
	place string
	root  *os.Root // nil if dir could not be opened
}

// ReadFile is Folder.ReadFile.
func (r *Reader) ReadFile(name string) ([]byte, error) {
	dir, base := path.Split(path.Clean(name))
	if r.root == nil || dir != r.dir {
		r.enter(dir)
	}
	if r.root != nil && r.Folder.admits(filepath.Join(r.place, base)) {
		if info, err := r.root.Lstat(base); err == nil && info.Mode().IsRegular() {
			return manifest.ReadFound(name, info, nil, func() (*os.File, error) { return r.root.Open(base) })
		}
	}
	return r.Folder.ReadFile(name)
}

func (r *Reader) enter(dir string) {
	r.Close()
	found, err := r.Folder.find(dir)
	if err != nil || found.err != nil || !found.info.IsDir() {
		return
	}
	root, err := os.OpenRoot(found.path)
	if err != nil {
		return
	}
	// A link that is made after the check leads to another folder.
	if r.dir, r.place, r.root = dir, found.path, root; !isFolder(root, found.info) {
		r.Close()
	}
}

func isFolder(root *os.Root, checked os.FileInfo) bool {
	opened, err := root.Stat(".")
	return err == nil && os.SameFile(opened, checked)
}

// Close lets go of the open folder.
func (r *Reader) Close() {
	if r.root != nil {
		_ = r.root.Close() // nothing was written
		r.root = nil
	}
}
