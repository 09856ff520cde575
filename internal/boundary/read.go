package boundary

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/goldpin/goldpin/internal/diag"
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
	return read(found, name, f.open)
}

// ReadNamed is ReadFile for a path from the command line.
func ReadNamed(name string) ([]byte, error) {
	if err := CheckNamed(name); err != nil {
		return nil, err
	}
	info, err := os.Stat(name)
	return read(entry{path: name, info: info, err: err}, name, os.Open)
}

// open goes through os.Root, so that a link which is made after the check cannot lead out either.
func (f Folder) open(place string) (*os.File, error) {
	for _, top := range []string{f.repository.top, f.repository.origin} {
		if rest, ok := below(top, place); ok {
			return os.OpenInRoot(top, rest)
		}
	}
	return os.Open(place)
}

func read(file entry, name string, open func(string) (*os.File, error)) ([]byte, error) {
	switch {
	case errors.Is(file.err, syscall.ELOOP):
		return nil, diag.New(diag.Position{File: name}, "unreadable", "symbolic links lead in a circle here", "mend or remove the link")
	case errors.Is(file.err, fs.ErrPermission):
		return nil, manifest.Denied(name)
	case errors.Is(file.err, syscall.ENOTDIR), errors.Is(file.err, syscall.ENAMETOOLONG):
		return nil, &fs.PathError{Op: "stat", Path: file.path, Err: fs.ErrNotExist}
	case file.err != nil:
		return nil, file.err
	case !file.info.Mode().IsRegular():
		return nil, diag.New(diag.Position{File: name}, "not-a-file", "this is a folder or a device, not a file", "name a regular file")
	case file.info.Size() > manifest.MaxFileBytes:
		return nil, manifest.TooLarge(name)
	}
	opened, err := open(file.path)
	if errors.Is(err, fs.ErrPermission) {
		return nil, manifest.Denied(name)
	} else if err != nil {
		return nil, err
	}
	content := bytes.NewBuffer(make([]byte, 0, file.info.Size()+bytes.MinRead))
	_, err = content.ReadFrom(opened)
	return content.Bytes(), errors.Join(err, opened.Close())
}
