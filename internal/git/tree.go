package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Entry is one file of a commit.
type Entry struct {
	Path       string // from the top of the checkout
	mode, blob string
}

// IsLink reports whether the entry is a symbolic link.
func (e Entry) IsLink() bool { return e.mode == "120000" }

func (e Entry) isSubmodule() bool { return e.mode == "160000" }

// List returns the files of a commit at or under the paths; with no paths, all of them.
func (r *Repo) List(ctx context.Context, commit string, paths ...string) ([]Entry, error) {
	if shared := r.shared(); shared != nil && shared.commit == commit && len(paths) > 0 {
		entries, err := shared.entries()
		return entriesAt(entries, paths), err
	}
	return r.listTree(ctx, append([]string{"-r", commit, "--"}, paths...)...)
}

func (r *Repo) listTree(ctx context.Context, args ...string) ([]Entry, error) {
	records, err := r.records(ctx, append([]string{"ls-tree", "-z"}, args...)...)
	entries := make([]Entry, 0, len(records))
	for _, record := range records {
		details, name, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(details); len(fields) == 3 {
			entries = append(entries, Entry{Path: name, mode: fields[0], blob: fields[2]})
		}
	}
	return entries, err
}

// Extract writes entries into dir as they were committed, with no filter or attribute applied.
// A submodule becomes a link to the one that is checked out.
func (r *Repo) Extract(ctx context.Context, entries []Entry, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	var blobs []Entry
	for _, entry := range entries {
		if entry.isSubmodule() {
			err = errors.Join(err, r.Link(entry.Path, dir))
		} else {
			blobs = append(blobs, entry)
		}
	}
	var writers errgroup.Group
	writers.SetLimit(runtime.GOMAXPROCS(0))
	var waiting []file
	flush := func() {
		if files := waiting; files != nil {
			writers.Go(func() error { return writeFolder(root, files) })
		}
		waiting = nil
	}
	write := func(entry Entry, content []byte) error {
		const mostWaiting = 16 // bounds memory
		if len(waiting) == mostWaiting || waiting != nil && path.Dir(waiting[0].Path) != path.Dir(entry.Path) {
			flush()
		}
		if entry.IsLink() {
			content = []byte(r.withinExport(entry.Path, string(content)))
		}
		if waiting = append(waiting, file{entry, content}); len(waiting) > 1 {
			return nil
		}
		return root.MkdirAll(path.Dir(entry.Path), 0o777)
	}
	changed, readErr := r.readUnchanged(blobs, write)
	if readErr == nil {
		readErr = r.read(ctx, changed, write)
	}
	flush()
	return errors.Join(err, readErr, writers.Wait(), root.Close())
}

// FromAbsolute returns what follows the top of a checkout in an absolute path, which may come to that through a link.
func FromAbsolute(top, absolute string) (fromTop string, isInside bool) {
	if !filepath.IsAbs(absolute) {
		return "", false
	}
	wanted, _ := os.Stat(top) // if it is gone, no folder is the same
	parts := strings.Split(filepath.ToSlash(absolute), "/")
	for i := len(parts); i > 0; i-- {
		if folder, err := os.Stat(strings.Join(parts[:i], "/") + "/"); err == nil && os.SameFile(folder, wanted) {
			fromTop = cmp.Or(strings.Join(parts[i:], "/"), ".")
			return fromTop, filepath.IsLocal(fromTop)
		}
	}
	return "", false
}

// withinExport makes a link's target relative if it is an absolute path into the checkout, which would lead to today's file.
func (r *Repo) withinExport(link, target string) string {
	if fromTop, isInside := FromAbsolute(r.Top, target); isInside {
		return filepath.FromSlash(strings.Repeat("../", strings.Count(link, "/")) + fromTop)
	}
	return target
}

type file struct {
	Entry
	content []byte
}

// writeFolder writes files that lie in one folder.
func writeFolder(root *os.Root, files []file) error {
	folder, err := root.OpenRoot(path.Dir(files[0].Path))
	if err != nil {
		return err
	}
	for _, f := range files {
		switch name := path.Base(f.Path); {
		case err != nil:
		case f.IsLink():
			err = unlessExists(folder.Symlink(string(f.content), name))
		case f.mode == "100755":
			err = folder.WriteFile(name, f.content, 0o777)
		default:
			err = folder.WriteFile(name, f.content, 0o666)
		}
	}
	return errors.Join(err, folder.Close())
}

// Link makes a path in dir a link to the same path in the working tree, unless dir has something there.
func (r *Repo) Link(name, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	// It may have something there by way of a link that was made for a folder above.
	if _, absent := os.Lstat(filepath.Join(dir, name)); absent != nil {
		if err = root.MkdirAll(path.Dir(name), 0o777); err == nil {
			err = root.Symlink(filepath.Join(r.Top, name), name)
		}
	}
	return errors.Join(err, root.Close())
}

func unlessExists(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Files returns the content that the named files have in a commit. Absent ones are left out.
func (r *Repo) Files(ctx context.Context, commit string, names ...string) (map[string][]byte, error) {
	files := map[string][]byte{}
	if len(names) == 0 {
		return files, nil
	}
	entries, err := r.List(ctx, commit, names...)
	if err != nil {
		return nil, err
	}
	return files, r.read(ctx, entries, func(entry Entry, content []byte) error {
		files[entry.Path] = content
		return nil
	})
}
