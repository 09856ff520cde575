package exec

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/goldpin/goldpin/internal/atomicfile"
	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/render/source"
)

// copier copies a work tree. Its paths are absolute, with links resolved.
type copier struct {
	from, to  string
	folder    boundary.Folder
	cut       diag.List       // the links that leave the repository
	ignored   map[string]bool // by git. Such folders are large and hold what was installed, so they are linked
	generated map[string]bool
	overlay   map[string][]byte // what is still to be written
}

// copyTree copies the git work tree around the tree's root, or else the root, to the new folder to.
// It returns the root's place in the copy, and the links that lead nowhere there because they left the repository.
func copyTree(ctx context.Context, tree *source.Tree, to string) (string, diag.List, error) {
	folder := tree.Folder().WithoutLinks()
	root := folder.Dir()
	c := copier{to: to, folder: folder, generated: map[string]bool{}, overlay: map[string][]byte{}}
	c.from, c.ignored = workTree(ctx, root)
	for _, name := range tree.Generated {
		c.generated[filepath.Join(root, name)] = true
	}
	for name, data := range tree.Overlay {
		file, err := filepath.EvalSymlinks(tree.DiskPath(name))
		if err != nil {
			return "", nil, err
		}
		c.overlay[file] = data
	}
	err := filepath.WalkDir(c.from, func(file string, entry fs.DirEntry, err error) error {
		return c.copyEntry(file, entry, cmp.Or(ctx.Err(), err))
	})
	if err != nil {
		return "", nil, err
	}
	for file := range c.overlay {
		return "", nil, fmt.Errorf("%s holds the version but lies outside %s", file, c.from)
	}
	copied, _ := c.inCopy(root)
	return copied, c.cut, nil
}

// workTree returns the top of the git work tree around dir, and what it ignores. Where git knows nothing
// of dir, that is dir itself.
func workTree(ctx context.Context, dir string) (top string, ignored map[string]bool) {
	environment := append(withoutCredentials(os.Environ()), git.TrustIn(os.Environ())...)
	git := func(in string, args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Dir, cmd.Env = in, environment
		out, err := cmd.Output()
		return string(out), err
	}
	up, err := git(dir, "rev-parse", "--show-cdup")
	if err != nil {
		return dir, nil
	}
	top = filepath.Join(dir, strings.TrimSpace(up))
	listed, err := git(top, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return dir, nil
	}
	ignored = map[string]bool{}
	for name := range strings.SplitSeq(listed, "\x00") {
		if name == "" {
			continue
		}
		file := filepath.Join(top, name)
		if _, inside := boundary.Below(file, dir); inside {
			return dir, nil
		}
		ignored[file] = true
	}
	return top, ignored
}

func (c *copier) inCopy(file string) (string, bool) {
	relative, ok := boundary.Below(c.from, filepath.Clean(file))
	return filepath.Join(c.to, relative), ok
}

func (c *copier) copyEntry(file string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	to, _ := c.inCopy(file)
	switch {
	case !entry.IsDir() && (entry.Name() == ".git" || atomicfile.IsLeftover(entry.Name())):
		return nil
	case entry.Type().IsRegular():
		return c.copyFile(file, to, entry)
	case entry.Type() == fs.ModeSymlink:
		return c.copyLink(file, to)
	case !entry.IsDir():
		return nil
	// The checkout's credentials are in .git. The copy itself is here if temporary files go inside the tree.
	case entry.Name() == ".git" || c.generated[file] || isSameFile(file, c.to):
		return fs.SkipDir
	case c.ignored[file] && !c.holdsOverlay(file):
		if err := os.Symlink(file, to); err != nil {
			return err
		}
		return fs.SkipDir
	}
	return os.Mkdir(to, 0o777)
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (c *copier) holdsOverlay(dir string) bool {
	for file := range c.overlay {
		if _, inside := boundary.Below(dir, file); inside {
			return true
		}
	}
	return false
}

func (c *copier) copyFile(file, to string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	data, edited := c.overlay[file]
	delete(c.overlay, file)
	var content io.Reader = bytes.NewReader(data)
	if !edited {
		original, err := os.Open(file) //nolint:forbidigo // the walk follows no link, and the file may be of any size
		if err != nil {
			return err
		}
		defer func() { _ = original.Close() }() // it was only read
		content = original
	}
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o200) //nolint:forbidigo // a new temporary file
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, content)
	return errors.Join(err, copied.Close())
}
