package sources

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/schema"
)

// Changed returns the files in which the working tree differs from a commit, from the top of the checkout. Given paths,
// it may leave out the files that lie elsewhere. What `helm dependency build` leaves in a chart is no change until it is added to git.
func Changed(ctx context.Context, repo *git.Repo, commit string, paths ...string) ([]string, error) {
	tracked, err := git.ModifiedAt(ctx, repo, commit, paths...)
	if err != nil {
		return nil, err
	}
	untracked, err := git.Untracked(ctx, repo)
	untracked = slices.DeleteFunc(untracked, func(name string) bool {
		elsewhere := len(paths) > 0 && !slices.ContainsFunc(paths, func(folder string) bool { return Within(folder, name) })
		return elsewhere || CheckFetched(repo.Top, name)
	})
	return append(tracked, untracked...), err
}

// CheckFetched reports whether a file is a chart's lock, or the archive of a dependency that the chart declares.
func CheckFetched(top, name string) bool {
	folder, base := path.Dir(name), path.Base(name)
	if slices.Contains(chartfile.LockNames, base) {
		return chartfile.Read(filepath.Join(top, folder)).Exists
	}
	if path.Base(folder) != "charts" || path.Ext(base) != ".tgz" {
		return false
	}
	return slices.ContainsFunc(chartfile.Read(filepath.Join(top, path.Dir(folder))).Dependencies, func(dependency chartfile.Dependency) bool {
		_, named := dependency.VersionIn(base)
		return named && dependency.Repository != ""
	})
}

// ChangedUnits keeps the units whose sources, goldens or config differ from a commit.
func ChangedUnits(ctx context.Context, repo *git.Repo, root *schema.Config, units []*schema.Config, commit string) ([]*schema.Config, error) {
	changed, err := Changed(ctx, repo, commit)
	if err != nil {
		return nil, err
	}
	in := FolderOf(repo)
	if slices.ContainsFunc(changed, Follow(in, glob.Literals(root.At("").File)).Covers) {
		return units, nil
	}
	return slices.DeleteFunc(slices.Clone(units), func(unit *schema.Config) bool {
		return !slices.ContainsFunc(changed, Matching(in, glob.Literals(unit.Golden.Dir)).Covers) &&
			!slices.ContainsFunc(changed, Find(in, unit, render.ReadSources(ctx, unit)).Covers)
	}), nil
}

// Uncommitted names, from the config's folder, a file that goes into the goldens and differs from HEAD; or it returns "".
func Uncommitted(ctx context.Context, repo *git.Repo, root *schema.Config) (string, error) {
	changed, err := Changed(ctx, repo, "HEAD")
	if err != nil {
		return "", err
	}
	in := FolderOf(repo)
	config := Follow(in, glob.Literals(root.At("").File))
	for _, unit := range root.Units() {
		read, goldens := Find(in, unit, render.ReadSources(ctx, unit)), Matching(in, glob.Literals(unit.Golden.Dir))
		for _, file := range changed {
			if (read.Covers(file) || config.Covers(file)) && !goldens.Covers(file) {
				return repo.FromFolder(file), nil
			}
		}
	}
	return "", nil
}
