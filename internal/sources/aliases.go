package sources

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
)

// Links holds where each link of a checkout leads. Both are slash paths from its top.
type Links map[string]string

// FindLinks looks at all of a checkout but .git and node_modules.
func FindLinks(top string) Links {
	d, links := newDisk(top), Links{}
	for names := d.list("."); len(names) > 0; names = names[1:] {
		name := names[0]
		if target, isLink := d.readLink(name); isLink {
			links[name] = target
		} else if d.typeOf(name).IsDir() && isSearchedForLinks(name) {
			names = append(names, d.list(name)...)
		}
	}
	return links
}

// mostAliases bounds the search, since links that lead to each other's folders give ever more paths.
const mostAliases = 1000

// MayHaveAlias reports whether another path that leads to a file fits, or there are too many paths to tell.
// No path takes a link twice, so that a circle ends.
func (l Links) MayHaveAlias(file string, fits func(name string) bool) bool {
	type alias struct {
		name    string
		through []string
	}
	links, found := slices.Sorted(maps.Keys(l)), []alias{{name: file}}
	for i := 0; i < len(found); i++ {
		for _, link := range links {
			if !Within(l[link], found[i].name) || slices.Contains(found[i].through, link) {
				continue
			}
			rest, _ := filepath.Rel(l[link], found[i].name) // it lies within
			name := path.Join(link, filepath.ToSlash(rest))
			if fits(name) || len(found) > mostAliases {
				return true
			}
			found = append(found, alias{name, append(slices.Clip(found[i].through), link)})
		}
	}
	return false
}
