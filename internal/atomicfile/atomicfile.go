// Package atomicfile replaces files so that a crash or a full disk leaves each one old or new, never cut short.
package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/shutdown"
)

// Write puts data at the slash path name inside dir, creating folders as needed. An existing file keeps its mode.
// Nothing outside dir is written, whatever name or the symlinks on the way to it say.
func Write(dir, name string, data []byte) error {
	return WriteAll(dir, map[string][]byte{name: data})
}

// WriteAll is Write for several files. All are staged before any is replaced, so a full disk or an interrupt changes none.
// Those named in last are replaced after the others. Several runs may write to one folder at once.
func WriteAll(dir string, files map[string][]byte, last ...string) error {
	if len(files) == 0 {
		return nil
	}
	defer shutdown.Delay()()
	names := slices.Sorted(maps.Keys(files))
	slices.SortStableFunc(names, func(a, b string) int { return slices.Index(last, a) - slices.Index(last, b) })
	root, folders, err := open(dir, names)
	if err != nil {
		return err
	}
	sweep(root, folders)
	defer claim(root.Name())()
	staged := make(map[string]string, len(files))
	defer func() {
		for _, temporary := range staged {
			_ = root.Remove(temporary) // the error that left it behind is the one to report
		}
		_ = root.Close()
	}()
	for _, name := range names {
		staged[name] = temporaryName(name)
		if err := cmp.Or(shutdown.Err(), stage(root, name, staged[name], files[name])); err != nil {
			return fmt.Errorf("write %s in %s: %w", name, dir, err)
		}
	}
	for _, name := range names {
		if err := replace(root, name, staged[name], files[name]); err != nil {
			return fmt.Errorf("write %s in %s: %w", name, dir, err)
		}
		delete(staged, name)
	}
	return nil
}

// open makes dir and returns it, with the folders that the names lie in. os.Root alone would follow a link into .git.
func open(dir string, names []string) (root *os.Root, folders []string, err error) {
	for _, name := range names {
		folders = append(folders, path.Dir(name))
	}
	slices.Sort(folders)
	folders = slices.Compact(folders)
	within := boundary.Around(dir).WithoutLinks()
	for _, folder := range folders {
		if _, err := within.Resolve(folder); err != nil {
			return nil, nil, err
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, nil, err
	}
	root, err = os.OpenRoot(within.Dir())
	return root, folders, err
}

// replace stages the file again if another run has swept it away, as one may where a folder cannot be claimed.
func replace(root *os.Root, name, temporary string, data []byte) error {
	const attempts = 10
	err := root.Rename(temporary, name)
	for i := 1; i < attempts && errors.Is(err, fs.ErrNotExist); i++ {
		if err = stage(root, name, temporary, data); err == nil {
			err = root.Rename(temporary, name)
		}
	}
	return err
}

func stage(root *os.Root, name, temporary string, data []byte) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(keepMode(root, name, file), fill(file, data), file.Close())
}

func keepMode(root *os.Root, name string, file *os.File) error {
	old, err := root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !old.Mode().IsRegular():
		return errors.New("it exists and is not a regular file")
	}
	return file.Chmod(old.Mode().Perm())
}

func fill(file *os.File, data []byte) error {
	_, err := file.Write(data)
	return err
}
