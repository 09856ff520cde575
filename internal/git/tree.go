package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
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
	made := "."
	return errors.Join(err, r.read(ctx, blobs, func(entry Entry, content []byte) error {
		if folder := path.Dir(entry.Path); folder != made {
			if err := root.MkdirAll(folder, 0o777); err != nil {
				return err
			}
			made = folder
		}
		switch {
		case entry.IsLink():
			return unlessExists(root.Symlink(string(content), entry.Path))
		case entry.mode == "100755":
			return root.WriteFile(entry.Path, content, 0o777)
		}
		return root.WriteFile(entry.Path, content, 0o666)
	}), root.Close())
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

// read streams the content of blobs through one git process.
func (r *Repo) read(ctx context.Context, entries []Entry, use func(Entry, []byte) error) error {
	if len(entries) == 0 {
		return nil
	}
	if shared := r.shared(); shared != nil {
		return shared.read(entries, use)
	}
	var wanted strings.Builder
	for _, entry := range entries {
		wanted.WriteString(entry.blob + "\n")
	}
	ctx, stop := context.WithCancel(ctx)
	command := r.command(ctx, "cat-file", "--batch", "--buffer")
	command.Stdin = strings.NewReader(wanted.String())
	pipe, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	defer func() {
		stop()
		_ = command.Wait() // a git that failed shows as a short read
	}()
	for stream := bufio.NewReader(pipe); err == nil && len(entries) > 0; entries = entries[1:] {
		var content []byte
		if content, err = nextBlob(stream, entries[0]); err == nil {
			err = use(entries[0], content)
		}
	}
	return err
}

// nextBlob reads one answer of `git cat-file --batch`.
func nextBlob(stream *bufio.Reader, entry Entry) ([]byte, error) {
	header, _ := stream.ReadString('\n') // a git that failed shows as a short one
	size, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(header, entry.blob+" blob ")))
	if err != nil {
		return nil, fmt.Errorf("the repository lacks the content of %s", entry.Path)
	}
	content := make([]byte, size+len("\n"))
	_, err = io.ReadFull(stream, content)
	return content[:size], err
}
