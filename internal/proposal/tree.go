package proposal

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/goldpin/goldpin/internal/forge"
)

// file is one state of a path. The zero value is a file that does not exist.
type file struct {
	mode forge.Mode
	blob string
}

// tree is a commit's files by path.
type tree map[string]file

func toTree(listed forge.Tree) tree {
	t := make(tree, len(listed.Entries))
	for _, entry := range listed.Entries {
		t[entry.Path] = file{entry.Mode, entry.Blob}
	}
	return t
}

func (t tree) set(path string, f file) {
	if t[path] = f; f == (file{}) {
		delete(t, path)
	}
}

// with returns a copy of t in which those paths are as in other.
func (t tree) with(other tree, paths []string) tree {
	result := maps.Clone(t)
	for _, path := range paths {
		result.set(path, other[path])
	}
	return result
}

// differing lists, sorted, the paths at which the trees differ.
func (t tree) differing(other tree) []string {
	var paths []string
	for path, f := range t {
		if other[path] != f {
			paths = append(paths, path)
		}
	}
	for path := range other {
		if _, shared := t[path]; !shared {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func (t tree) digestOf(paths []string) string {
	parts := make([]string, 0, 3*len(paths))
	for _, path := range paths {
		parts = append(parts, path, string(t[path].mode), t[path].blob)
	}
	return digest(parts...)
}

func (t tree) digest() string { return t.digestOf(slices.Sorted(maps.Keys(t))) }

// Base is the branch to merge into, as read once. It is not for concurrent use.
type Base struct {
	Repo   forge.Repo
	Branch string
	Commit forge.Commit
	Files  Files // the wanted ones
	Walked bool  // see forge.Tree

	tree  tree
	wants func(path string) bool
	blobs map[string][]byte // all contents read or made, by id
}

// ReadBase reads the files that wants picks from a branch, or from the default branch if that is empty.
// Symlinks are never picked. A repository without its default branch gives forge.ErrEmpty.
func ReadBase(ctx context.Context, f Forge, repo forge.Repository, branch string, wants func(path string) bool) (*Base, error) {
	if branch == "" {
		branch = repo.DefaultBranch
	}
	commit, err := f.Branch(ctx, repo.Repo, branch)
	if isNotFound(err) && branch == repo.DefaultBranch {
		return nil, fmt.Errorf("%s: %w", repo.Repo, forge.ErrEmpty)
	}
	if err != nil {
		return nil, err
	}
	return ReadBaseAt(ctx, f, repo.Repo, branch, commit, wants)
}

// ReadBaseAt is ReadBase for a known commit of the branch.
func ReadBaseAt(ctx context.Context, f Forge, repo forge.Repo, branch string, commit forge.Commit, wants func(path string) bool) (*Base, error) {
	listed, err := f.Tree(ctx, repo, commit)
	if err != nil {
		return nil, err
	}
	b := &Base{Repo: repo, Branch: branch, Commit: commit, Walked: listed.Walked, tree: toTree(listed), wants: wants, blobs: map[string][]byte{}}
	if err := b.load(ctx, f, b.tree, b.wanted(b.tree)); err != nil {
		return nil, err
	}
	b.Files = b.contents(b.tree)
	return b, nil
}

// Paths lists every file of the base, sorted.
func (b *Base) Paths() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.tree)), func(path string) bool { return !b.tree[path].mode.IsFile() })
}

// ReadFile reads one of Paths that may not have been wanted. Each content costs one request at most.
func (b *Base) ReadFile(ctx context.Context, f Forge, path string) ([]byte, error) {
	err := b.load(ctx, f, b.tree, []string{path})
	return b.Cached(path), err
}

// Cached returns a file of the base if it has been read, and otherwise nil.
func (b *Base) Cached(path string) []byte { return b.blobs[b.tree[path].blob] }

func (b *Base) wanted(t tree) []string {
	var paths []string
	for path, f := range t {
		if f.mode.IsFile() && b.wants(path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// load reads the contents at those paths that it does not have yet.
func (b *Base) load(ctx context.Context, f Forge, t tree, paths []string) error {
	var missing []forge.Entry
	asked := map[string]bool{}
	for _, path := range paths {
		if _, known := b.blobs[t[path].blob]; !known && t[path].mode.IsFile() && !asked[t[path].blob] {
			asked[t[path].blob] = true
			missing = append(missing, forge.Entry{Path: path, Mode: t[path].mode, Blob: t[path].blob})
		}
	}
	contents, err := forge.ReadAll(ctx, f, b.Repo, missing)
	if err != nil {
		return err
	}
	for i, entry := range missing {
		b.blobs[entry.Blob] = contents[i]
	}
	return nil
}

func (b *Base) contents(t tree) Files {
	files := Files{}
	for _, path := range b.wanted(t) {
		files[path] = b.blobs[t[path].blob]
	}
	return files
}

func (b *Base) store(mode forge.Mode, content []byte) file {
	id := forge.BlobID(content, b.Commit.SHA)
	b.blobs[id] = content
	return file{mode, id}
}

// edited returns a loaded tree as it is after the edit.
func (b *Base) edited(t tree, edit func(Files) (Files, error)) (tree, error) {
	shown := b.contents(t)
	changes, err := edit(shown)
	if err != nil {
		return nil, err
	}
	result := maps.Clone(t)
	for path, content := range changes {
		old, exists := t[path]
		if _, seen := shown[path]; exists && !seen {
			return nil, fmt.Errorf("%s: cannot write %s: it is a symlink or a submodule, or was not read", b.Repo, path)
		}
		if !exists {
			old.mode = forge.Regular
		}
		result[path] = b.store(old.mode, content)
	}
	return result, nil
}

// changes lists what a commit needs to get from one tree to another.
func (b *Base) changes(from, to tree) []forge.File {
	var files []forge.File
	for _, path := range from.differing(to) {
		content, known := b.blobs[to[path].blob]
		switch {
		case to[path] == file{}:
			files = append(files, forge.File{Path: path, Mode: from[path].mode, Delete: true})
		case known:
			files = append(files, forge.File{Path: path, Mode: to[path].mode, Content: content})
		default:
			files = append(files, forge.File{Path: path, Mode: to[path].mode, Blob: to[path].blob})
		}
	}
	return files
}
