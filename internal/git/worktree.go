package git

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Changed returns the paths, from the top of the checkout, in which the working tree differs from a commit.
//
// Deprecated: it stays for programs that reach it through the release package. Use ModifiedAt and Untracked.
func (r *Repo) Changed(ctx context.Context, commit string) ([]string, error) {
	tracked, err := r.Modified(ctx, commit)
	if err != nil {
		return nil, err
	}
	untracked, err := Untracked(ctx, r)
	return slices.Concat(tracked, untracked), err
}

// Modified is Changed without the files that git does not track.
func (r *Repo) Modified(ctx context.Context, commit string) ([]string, error) {
	return r.remembered(ctx, "diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", commit, "--")
}

// ModifiedAt is Modified for the files at or under the paths, and may return others too. Given none, it returns all.
// It lists a submodule that differs even if git is configured to leave that out.
func ModifiedAt(ctx context.Context, r *Repo, commit string, paths ...string) ([]string, error) {
	args := []string{"diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules=untracked", commit, "--"}
	if shared := r.shared(); (shared == nil || shared.commit != commit) && len(paths) <= maxPaths {
		args = append(args, paths...)
	}
	return r.remembered(ctx, args...)
}

// Names returns the files at or under the paths, in a commit or, given "", those of the working tree that git does not ignore.
// A file that is deleted may be among the latter.
func Names(ctx context.Context, r *Repo, commit string, paths ...string) ([]string, error) {
	if commit == "" {
		return r.remembered(ctx, append([]string{"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"}, paths...)...)
	}
	return r.remembered(ctx, append([]string{"ls-tree", "-z", "-r", "--name-only", commit, "--"}, paths...)...)
}

// Untracked returns the files that git neither tracks nor ignores, from the top of the checkout.
func Untracked(ctx context.Context, r *Repo) ([]string, error) {
	return r.remembered(ctx, "ls-files", "-z", "--others", "--exclude-standard")
}

// Ignored returns the files and folders that git ignores, from the top of the checkout; given paths, only at those.
func (r *Repo) Ignored(ctx context.Context, paths ...string) ([]string, error) {
	names, err := r.remembered(ctx, append([]string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--"}, paths...)...)
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, "/")
	}
	return names, err
}

// IgnoredAtAnyDepth is Ignored for the checkout and each submodule that is checked out.
func IgnoredAtAnyDepth(ctx context.Context, r *Repo) ([]string, error) {
	names, err := r.Ignored(ctx)
	if _, absent := os.Lstat(filepath.Join(r.Top, ".gitmodules")); err != nil || absent != nil {
		return names, err
	}
	for _, submodule := range r.submodules(ctx, "--file", ".gitmodules") {
		if top := filepath.Join(r.Top, submodule.path); IsCheckout(top) {
			inside, err := IgnoredAtAnyDepth(ctx, &Repo{Top: top, Prefix: ".", submodule: true})
			if err != nil {
				return nil, err
			}
			for _, name := range inside {
				names = append(names, path.Join(submodule.path, name))
			}
		}
	}
	return names, nil
}

// Remember has the questions about the working tree asked of git once, for a command that leaves it as it is.
func (r *Repo) Remember() { r.answers = new(sync.Map) }

// Remembering returns the repository if Remember was called on it, or else a copy on which it was.
func Remembering(r *Repo) *Repo {
	if r.answers != nil {
		return r
	}
	copied := *r
	copied.Remember()
	return &copied
}

// remembered is records for a question whose answer may be kept.
func (r *Repo) remembered(ctx context.Context, args ...string) ([]string, error) {
	ask := func() ([]string, error) { return r.records(ctx, args...) }
	if r.answers == nil {
		return ask()
	}
	answer, _ := r.answers.LoadOrStore(strings.Join(args, "\x00"), sync.OnceValues(ask))
	records, err := answer.(func() ([]string, error))()
	return slices.Clone(records), err
}
