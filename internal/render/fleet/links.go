package fleet

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/render/helm"
)

var (
	// readByHelm matches the paths in a chart from which Helm makes objects, whatever the templates ask for.
	readByHelm = lazyregexp.New(`^((templates|crds)(/|$)|charts(/[^/]+)?$|(Chart|values|requirements)\.yaml$|\.helmignore$)`)
	// seldomRead matches documents and test values. One counts only if a template that uses .Files names it.
	seldomRead = lazyregexp.New(`(?i)^ci(/|$)|(\.md|(^|/)(readme|licen[cs]e|notice|owners)(\.txt)?)$`)
)

// LinksOf returns the symbolic links of the working tree that an app is made through, in order and from the top.
func (c *Checkout) LinksOf(ctx context.Context, app App) (links []string) {
	if c.given != nil { // its files are not on disk
		return nil
	}
	for name := range app.Read {
		if link := c.working.firstLink(c.FromTop(name)); link != "" {
			links = append(links, link)
		}
	}
	for _, chart := range app.Charts {
		if chart.Folder.tree != c.Tree() {
			continue
		}
		usesFiles := sync.OnceValue(func() bool { return c.Mentions(ctx, chart, [][]string{{".Files"}}) })
		mayRead := func(name string) bool {
			pattern := path.Join(path.Dir(name), "*"+path.Ext(name))
			return usesFiles() && (!seldomRead.MatchString(name) || c.Mentions(ctx, chart, [][]string{{".Files", strconv.Quote(name)}, {".Files", strconv.Quote(pattern)}}))
		}
		for _, folder := range helm.ChartFolders(c.Tree(), chart.Folder.name) {
			links = append(links, c.linksOfChart(folder, mayRead)...)
		}
	}
	slices.Sort(links)
	return slices.Compact(links)
}

// linksOfChart returns the link that leads to a chart's folder, or else those in it that may change what it renders.
func (c *Checkout) linksOfChart(folder string, mayRead func(name string) bool) (links []string) {
	fromTop := c.FromTop(folder)
	if link := c.working.firstLink(fromTop); link != "" {
		return []string{link}
	}
	inChart := linksIn(c.Tree().DiskPath(folder))
	if inChart == nil {
		return nil
	}
	if isUnpackaged := helm.Unpackaged(c.Tree(), folder); isUnpackaged != nil {
		inChart = slices.DeleteFunc(inChart, isUnpackaged)
	}
	for _, name := range inChart {
		if readByHelm.MatchString(name) || mayRead(name) {
			links = append(links, path.Join(fromTop, name))
		}
	}
	return links
}

func linksIn(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			names = append(names, name)
		}
		return nil // the render reports what cannot be read
	})
	return names
}

// firstLink returns the link that a name starts with or is, or "".
func (r *repositoryFiles) firstLink(name string) string {
	link, known := r.firstLinks[name]
	if known || name == "." || !filepath.IsLocal(name) {
		return link
	}
	if link = r.firstLink(path.Dir(name)); link == "" {
		if info, err := os.Lstat(r.tree.DiskPath(r.inTree(name))); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			link = name
		}
	}
	r.firstLinks[name] = link
	return link
}
