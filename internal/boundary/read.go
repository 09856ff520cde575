package boundary

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/goldpin/goldpin/internal/manifest"
)

// Stat describes what a name leads to.
func (f Folder) Stat(name string) (fs.FileInfo, error) {
	found, err := f.find(name)
	if err != nil {
		return nil, err
	}
	return found.info, found.err
}

// ReadDir lists a folder, in order of name. It describes a link as a link, wherever that leads.
func (f Folder) ReadDir(name string) ([]fs.DirEntry, error) {
	found, err := f.find(name)
	switch {
	case err != nil:
		return nil, err
	case found.err != nil:
		return nil, found.err
	case !found.info.IsDir(): // opening a pipe would wait for ever
		return nil, &fs.PathError{Op: "open", Path: found.path, Err: syscall.ENOTDIR}
	}
	folder, err := f.open(found.path)
	if err != nil {
		return nil, err
	}
	entries, err := folder.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, errors.Join(err, folder.Close())
}

// ReadFile reads a regular file of no more than the limit. A missing one is fs.ErrNotExist,
// because only the caller knows who asked for it.
func (f Folder) ReadFile(name string) ([]byte, error) {
	found, err := f.find(name)
	if err != nil {
		return nil, err
	}
	return manifest.ReadFound(name, found.info, found.err, func() (*os.File, error) { return f.open(found.path) })
}

// ReadNamed is ReadFile for a path on disk that is not in question itself, such as one from the command line.
func ReadNamed(name string) ([]byte, error) {
	if err := CheckNamed(name); err != nil {
		return nil, err
	}
	return manifest.ReadFile(name, name)
}

// open goes through os.Root, so that a link which is made after the check cannot lead out either.
func (f Folder) open(place string) (*os.File, error) {
	if file := openDirectly(place); file != nil {
		return file, nil
	}
	for _, top := range []string{f.repository.top, f.repository.origin} {
		if rest, ok := Below(top, place); ok {
			return os.OpenInRoot(top, rest)
		}
	}
	return os.Open(place)
}
