// Package atomicfile replaces files so that a crash or a full disk leaves each one old or new, never cut short.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
)

var leftover = regexp.MustCompile(`^\.goldpin-[A-Z2-7]{12}\.tmp$`)

// Write puts data at the slash path name inside dir, creating folders as needed. An existing file keeps its mode.
// Nothing outside dir is written, whatever name or the symlinks on the way to it say.
func Write(dir, name string, data []byte) error {
	return WriteAll(dir, map[string][]byte{name: data})
}

// WriteAll is Write for several files. All are staged before any is replaced, so a full disk changes none.
func WriteAll(dir string, files map[string][]byte) error {
	if len(files) == 0 {
		return nil
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	staged := make(map[string]string, len(files))
	defer func() {
		for _, temporary := range staged {
			_ = root.Remove(temporary) // the error that left it behind is the one to report
		}
		_ = root.Close()
	}()
	sweep(root, files)
	for name, data := range files {
		staged[name] = path.Join(path.Dir(name), ".goldpin-"+rand.Text()[:12]+".tmp")
		if err := stage(root, name, staged[name], data); err != nil {
			return fmt.Errorf("write %s in %s: %w", name, dir, err)
		}
	}
	for name, temporary := range staged {
		if err := root.Rename(temporary, name); err != nil {
			return fmt.Errorf("write %s in %s: %w", name, dir, err)
		}
		delete(staged, name)
	}
	return nil
}

// IsLeftover reports whether a file's name is one that a killed write leaves behind.
func IsLeftover(base string) bool { return leftover.MatchString(base) }

// sweep removes what a killed write left in the folders that are written now.
func sweep(root *os.Root, files map[string][]byte) {
	swept := map[string]bool{}
	for name := range files {
		folder := path.Dir(name)
		if swept[folder] {
			continue
		}
		swept[folder] = true
		listing, _ := fs.ReadDir(root.FS(), folder) // the write reports a folder that cannot be used
		for _, item := range listing {
			if IsLeftover(item.Name()) {
				_ = root.Remove(path.Join(folder, item.Name()))
			}
		}
	}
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
