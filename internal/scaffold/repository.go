package scaffold

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// repository is the folder that init runs in. It need not be under git.
type repository struct {
	*source.Tree
	top   string   // the name of the work tree's top folder
	files []string // what a fresh checkout would hold, once all is committed
	fetch bool     // charts may be fetched
}

func openRepository(ctx context.Context, dir string) (*repository, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	if err := git.CheckReadable(ctx, dir); err != nil {
		return nil, err
	}
	repo := &repository{Tree: source.TreeOf(&schema.Config{Dir: dir}), top: "."}
	if listed := repo.git(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard"); listed != "" {
		repo.top = path.Clean(repo.git(ctx, "rev-parse", "--show-cdup"))
		repo.files = strings.Split(strings.TrimSuffix(listed, "\x00"), "\x00")
	} else {
		err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				repo.files = append(repo.files, name)
			}
			return err
		})
	}
	slices.Sort(repo.files)
	repo.files = slices.DeleteFunc(slices.Compact(repo.files), func(name string) bool { return !repo.exists(name) })
	return repo, err
}

// git returns what a command prints, or nothing if it fails: init then does without that knowledge.
func (r *repository) git(ctx context.Context, args ...string) string {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.Root
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(string(out), "\n")
}

func (r *repository) exists(name string) bool {
	_, err := os.Lstat(r.DiskPath(name))
	return err == nil
}

func (r *repository) isLink(name string) bool {
	_, err := os.Readlink(r.DiskPath(name))
	return err == nil
}

// objects returns the documents of a file, or none if it cannot be read.
func (r *repository) objects(name string) []manifest.Object {
	data, _ := r.ReadFile(name)
	objects, _ := manifest.Parse(name, data)
	return objects
}

// first returns a file's first document, or nil.
func (r *repository) first(name string) any {
	if objects := r.objects(name); len(objects) > 0 {
		return objects[0].Tree
	}
	return nil
}

// tags lists the tags, newest first.
func (r *repository) tags(ctx context.Context) []string {
	return strings.Fields(r.git(ctx, "for-each-ref", "--sort=-creatordate", "--format=%(refname:strip=2)", "refs/tags"))
}

func (r *repository) defaultBranch(ctx context.Context) string {
	if branch, ok := strings.CutPrefix(r.git(ctx, "symbolic-ref", "refs/remotes/origin/HEAD"), "refs/remotes/origin/"); ok {
		return branch
	}
	for _, usual := range []string{"main", "master"} {
		if r.git(ctx, "for-each-ref", "refs/heads/"+usual, "refs/remotes/origin/"+usual) != "" {
			return usual
		}
	}
	return cmp.Or(r.git(ctx, "branch", "--show-current"), "main")
}

func within(dir, name string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}
