// Package local reads from disk what a forge would give: a folder's files, with no token, network or git repository, and a checkout's commits.
package local

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/atomicfile"
	"github.com/goldpin/goldpin/internal/forge"
)

// Folder is a path on disk. It has one state and no history, so repositories, commits and branches
// passed to its methods are ignored.
type Folder string

var _ forge.Contents = Folder("")

// Tree lists the regular files that a commit of the folder would hold. It follows no symlink.
func (f Folder) Tree(ctx context.Context, _ forge.Repo, _ forge.Commit) (forge.Tree, error) {
	ignored := f.gitIgnored(ctx)
	var tree forge.Tree
	err := fs.WalkDir(os.DirFS(string(f)), ".", func(path string, item fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case item.IsDir() && path != "." && (ignored[path+"/"] || f.isSomeoneElses(path)):
			return fs.SkipDir
		case !item.Type().IsRegular() || ignored[path] || item.Name() == ".git" || atomicfile.IsLeftover(item.Name()):
			return nil
		}
		info, err := item.Info()
		if err != nil {
			return err
		}
		entry := forge.Entry{Path: path, Mode: forge.Regular, Size: info.Size()}
		if info.Mode()&0o100 != 0 {
			entry.Mode = forge.Executable
		}
		tree.Entries = append(tree.Entries, entry)
		return nil
	})
	if err != nil {
		return forge.Tree{}, fmt.Errorf("read %s: %w", f, err)
	}
	slices.SortFunc(tree.Entries, func(a, b forge.Entry) int { return strings.Compare(a.Path, b.Path) })
	return tree, nil
}

// isSomeoneElses is true of git's own folder, of installed packages, and of a submodule or nested checkout.
func (f Folder) isSomeoneElses(folder string) bool {
	_, noCheckout := os.Lstat(filepath.Join(string(f), folder, ".git"))
	name := filepath.Base(folder)
	return name == ".git" || name == "node_modules" || noCheckout == nil
}

// gitIgnored asks git for the untracked files it ignores; folders end in a slash. Outside a
// repository nothing is ignored, and so it is in a folder that is itself ignored.
func (f Folder) gitIgnored(ctx context.Context) map[string]bool {
	// A repository's own config must not make git run a program.
	out, err := exec.CommandContext(ctx, "git", "-C", string(f), "-c", "core.fsmonitor=false",
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").Output()
	ignored := map[string]bool{}
	for path := range strings.SplitSeq(string(out), "\x00") {
		ignored[path] = true
	}
	if err != nil || ignored["./"] {
		return nil
	}
	return ignored
}

// Blob reads a file.
func (f Folder) Blob(_ context.Context, _ forge.Repo, entry forge.Entry) ([]byte, error) {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return nil, err
	}
	content, err := root.ReadFile(entry.Path)
	if err := errors.Join(err, root.Close()); err != nil {
		return nil, fmt.Errorf("read %s: %w", f, err)
	}
	return content, nil
}

// ReadEach shows files of Tree to visit, one at a time. A content is valid only during its call, so a large folder needs little memory.
func (f Folder) ReadEach(ctx context.Context, entries []forge.Entry, visit func(entry forge.Entry, content []byte, err error) error) error {
	var content bytes.Buffer
	for _, entry := range entries {
		content.Reset()
		// Tree has passed over symlinks, and an os.Root would open each folder of each path again.
		file, err := os.Open(filepath.Join(string(f), entry.Path)) //nolint:forbidigo // see above
		if err == nil {
			_, err = content.ReadFrom(file)
			err = errors.Join(err, file.Close())
		}
		if err := cmp.Or(ctx.Err(), visit(entry, content.Bytes(), err)); err != nil {
			return err
		}
	}
	return nil
}

// CommitFiles writes the files in place, each atomically and with its mode kept. It makes no git commit.
func (f Folder) CommitFiles(_ context.Context, _ forge.Repo, change forge.Change) (forge.Commit, error) {
	contents := make(map[string][]byte, len(change.Files))
	for _, file := range change.Files {
		if file.Delete || file.Blob != "" {
			return forge.Commit{}, fmt.Errorf("%s in %s: a folder can only be given new content: %w", file.Path, f, errors.ErrUnsupported)
		}
		contents[file.Path] = file.Content
	}
	return forge.Commit{}, atomicfile.WriteAll(string(f), contents)
}
