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

// Aliases returns the other paths that lead to a file. It takes each link once, so that a circle ends.
func (l Links) Aliases(file string) []string {
	names, unused := []string{file}, slices.Sorted(maps.Keys(l))
	for i := 0; i < len(names); i++ {
		unused = slices.DeleteFunc(unused, func(link string) bool {
			if !Within(l[link], names[i]) {
				return false
			}
			rest, _ := filepath.Rel(l[link], names[i]) // it lies within
			names = append(names, path.Join(link, filepath.ToSlash(rest)))
			return true
		})
	}
	return names[1:]
}
