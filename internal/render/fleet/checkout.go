package fleet

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/shutdown"
	"github.com/goldpin/goldpin/schema"
)

// Checkout is the repository as one target sees it, for one run. Only Render is safe for concurrent use. Close it.
type Checkout struct {
	target  schema.Target
	working *repositoryFiles
	// repo is nil outside git.
	repo      func() *git.Repo
	remote    func() string
	pinned    map[string]*repositoryFiles // by revision; nil if there is none such
	isTag     map[string]bool
	isBranch  map[string]bool
	charts    helm.Renderer
	chartSums sync.Map // Place → func() (chartFiles, error)
	store     buildStore
	// given and isOwn are set by OpenFiles.
	given Files
	isOwn func(address string) bool

	find  Finder
	found []App // with the charts that are not followed
	// searchesCharts is set during AppsWithThoseOfCharts.
	searchesCharts bool
}

// Open reads nothing yet.
func Open(ctx context.Context, tree *source.Tree, target schema.Target) *Checkout {
	top, checkout := tree.Folder().Repository()
	c := &Checkout{target: target, working: newRepositoryFiles(tree, top, ""), pinned: map[string]*repositoryFiles{}, isTag: map[string]bool{}, isBranch: map[string]bool{}}
	if dir := chartfetch.CacheDir(os.Getenv); dir != "" && tree.Charts != nil {
		c.store = buildStore(filepath.Join(dir, "builds"))
	}
	c.repo = sync.OnceValue(func() *git.Repo {
		repo, _ := git.Open(ctx, checkout) // without one, no URL is its own and nothing is pinned
		return repo
	})
	c.remote = sync.OnceValue(func() string {
		if c.repo() == nil {
			return ""
		}
		return git.RemoteURL(ctx, c.repo())
	})
	return c
}

// Close lets go of the charts, and of the commits that were taken out of git.
func (c *Checkout) Close() {
	c.charts.Close()
	for _, files := range c.pinned {
		if files != nil && files != c.working {
			shutdown.RemoveTempDir(files.tree.Root)
		}
	}
}

// Tree returns the tree that the checkout was opened on.
func (c *Checkout) Tree() *source.Tree { return c.working.tree }

// Files returns the working tree, from the top of the repository.
func (c *Checkout) Files() Files {
	if c.given != nil {
		return c.given
	}
	return c.working
}

// FromTop turns a path from the config's folder, as a target has it, into a name in Files.
func (c *Checkout) FromTop(name string) string {
	if c.given != nil {
		return name
	}
	return c.working.fromTop(name)
}

// IsOwn reports whether a URL is that of the git remote, or is listed under `self`.
func (c *Checkout) IsOwn(address string) bool {
	if c.given != nil {
		return c.isOwn(address)
	}
	same := func(other string) bool { return SameRepository(address, other) }
	return slices.ContainsFunc(c.target.Self, same) || address != "" && same(c.remote())
}

// Lists reports whether `self` has a source's NAMESPACE/NAME.
func (c *Checkout) Lists(name string) bool { return slices.Contains(c.target.Self, name) }

// SameRepository compares two git URLs by host and path, so that those for SSH and HTTPS are the same.
func SameRepository(a, b string) bool { return a != "" && HostAndPath(a) == HostAndPath(b) }

// HostAndPath is what stays of a git URL whatever its protocol.
func HostAndPath(address string) string {
	if !strings.Contains(address, "://") {
		address = "ssh://" + strings.Replace(address, ":", "/", 1)
	}
	if parsed, err := url.Parse(address); err == nil {
		address = path.Join(parsed.Hostname(), parsed.Path)
	}
	return strings.TrimSuffix(strings.ToLower(address), ".git")
}

// WithoutCredentials returns a URL that may be shown.
func WithoutCredentials(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address[strings.LastIndex(address, "@")+1:]
	}
	parsed.User, parsed.RawQuery = nil, ""
	return parsed.String()
}

// ErrNotInHistory is the answer for a tag or a commit that neither the checkout nor its remote has.
var ErrNotInHistory = errors.New("it is not in this repository's history")

// FilesAt returns the repository at a tag, as refs/tags/NAME, or at a commit.
// The tag of the version that a release writes is the working tree.
func (c *Checkout) FilesAt(ctx context.Context, revision string) (Files, error) {
	if tree := c.Tree(); tree.StandIn && strings.Contains(revision, tree.Version) {
		return c.working, nil
	}
	if _, asked := c.pinned[revision]; !asked {
		files, err := c.export(ctx, revision)
		if err != nil {
			return nil, err
		}
		c.pinned[revision] = files
	}
	if c.pinned[revision] == nil {
		return nil, ErrNotInHistory
	}
	return c.pinned[revision], nil
}

func (c *Checkout) export(ctx context.Context, revision string) (*repositoryFiles, error) {
	if c.repo() == nil {
		return nil, nil
	}
	commit := c.repo().Find(ctx, revision)
	if commit == "" {
		return nil, ctx.Err()
	}
	dir, err := shutdown.TempDir("goldpin-pinned-")
	if err != nil {
		return nil, err
	}
	if err = boundary.MarkExport(dir, c.repo().Top); err == nil {
		_, err = git.Export(ctx, c.repo(), commit, []string{"."}, dir, false) // what a missing submodule holds is reported as missing
	}
	if err != nil {
		shutdown.RemoveTempDir(dir)
		return nil, err
	}
	now := c.Tree()
	files := newRepositoryFiles(&source.Tree{Root: dir, Version: now.Version, StandIn: now.StandIn, Modelled: now.Modelled, Charts: now.Charts}, ".", commit)
	files.shownTop = c.working.top
	return files, nil
}

// IsTag reports whether the checkout has a tag. It does not ask the remote.
func (c *Checkout) IsTag(ctx context.Context, name string) bool {
	known, asked := c.isTag[name]
	if !asked {
		known = c.repo() != nil && c.repo().Resolve(ctx, "refs/tags/"+name) != ""
		c.isTag[name] = known
	}
	return known
}

// IsBranch reports whether the checkout or its remote has a revision that is known to be no tag.
func (c *Checkout) IsBranch(ctx context.Context, name string) bool {
	known, asked := c.isBranch[name]
	if !asked {
		known = c.repo() != nil && c.repo().Find(ctx, name) != ""
		c.isBranch[name] = known
	}
	return known
}

// NewestTag returns the highest tag in a range of versions, as refs/tags/NAME, or "".
func (c *Checkout) NewestTag(ctx context.Context, versions string) string {
	wanted, err := semver.NewConstraint(versions)
	if err != nil || c.repo() == nil {
		return ""
	}
	tags, _ := c.repo().Tags(ctx) // none, then
	var newest *semver.Version
	for _, tag := range slices.Sorted(maps.Keys(tags)) {
		if version, err := semver.NewVersion(tag); err == nil && wanted.Check(version) && (newest == nil || version.GreaterThan(newest)) {
			newest = version
		}
	}
	if newest == nil {
		return ""
	}
	return "refs/tags/" + newest.Original()
}

// sources returns globs of all that was read or looked for in the working tree, with the charts of the apps.
func (c *Checkout) sources(apps []App) []string {
	names := maps.Clone(c.working.asked)
	for _, app := range apps {
		for _, chart := range app.Charts {
			if chart.Folder.tree == c.Tree() {
				for _, folder := range helm.ChartFolders(c.Tree(), chart.Folder.name) {
					names[folder] = true
				}
			}
		}
	}
	maps.DeleteFunc(names, func(name string, _ bool) bool {
		for folder := path.Dir(name); folder != name && path.Base(name) != ".."; name, folder = folder, path.Dir(folder) {
			if names[folder] {
				return true
			}
		}
		return false
	})
	return glob.Literals(slices.Sorted(maps.Keys(names))...)
}
