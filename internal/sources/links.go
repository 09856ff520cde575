package sources

import (
	"path"
	"strings"

	"github.com/goldpin/goldpin/internal/glob"
)

// maxLinks bounds a chain of links, as the system does, so that a circle ends.
const maxLinks = 40

// maxAlternatives bounds the spellings of globs with braces, whose number doubles with each pair.
const maxAlternatives = 10_000

// Follow is Matching, with what the links among those files lead to.
func Follow(in Folder, lists ...[]string) Set { return newDisk(in.Top).followExcept(in, lists, nil) }

// FollowEach is Follow for each list on its own. It looks once at what they share.
func FollowEach(in Folder, lists map[string][]string) map[string]Set {
	shared, sets := newDisk(in.Top), map[string]Set{}
	for name, list := range lists {
		sets[name] = shared.followExcept(in, [][]string{list}, nil)
	}
	return sets
}

// followExcept leaves out of the set, and does not follow, what the ! globs in excluded name.
func (d *disk) followExcept(in Folder, lists [][]string, excluded []string) Set {
	f := &follower{disk: d, set: Matching(in)}
	f.set.excluded = in.fromTop(excluded)
	for _, list := range lists {
		list = in.fromTop(list)
		exclusions := glob.Exclusions(list)
		for _, pattern := range list {
			if !strings.HasPrefix(pattern, "!") {
				f.follow(pattern, exclusions, 0)
			}
		}
	}
	return f.set
}

// follower builds a set by looking at the disk.
type follower struct {
	*disk
	set          Set
	alternatives int
}

// follow adds a pattern that was reached through some links, and whatever further links lead to from it.
func (f *follower) follow(pattern string, exclusions []string, links int) {
	if links > maxLinks || !f.set.add(f.top, pattern, exclusions) {
		return
	}
	root, wildcards := glob.Split(pattern)
	// A wildcard does not lead through a link, but a name in braces does.
	for _, alternative := range glob.Alternatives(pattern) {
		if f.alternatives++; f.alternatives <= maxAlternatives {
			f.follow(alternative, exclusions, links)
		}
	}
	parts := strings.Split(root, "/")
	for i := range parts {
		name := strings.Join(parts[:i+1], "/")
		if f.typeOf(name) == absent {
			return
		}
		if target, isLink := f.readLink(name); isLink {
			f.set.add(f.top, glob.Escape(name), nil)
			f.follow(path.Join(glob.Escape(path.Join(target, path.Join(parts[i+1:]...))), wildcards), nil, links+1)
			return
		}
		// Git knows a submodule by its own name alone.
		if _, listed := f.set.lists[name]; !listed && f.typeOf(name).IsDir() && f.typeOf(path.Join(name, ".git")) != absent {
			f.set.lists[name] = nil
		}
	}
	f.walk(root, append([]string{pattern}, exclusions...), links)
}

// walk looks at and under a name for the links and submodules that a list of globs takes in.
func (f *follower) walk(name string, list []string, links int) {
	if !f.typeOf(name).IsDir() {
		if glob.Covers(list, name) && !glob.Excluded(f.set.excluded, name) {
			f.set.markAbove(name)
			if target, isLink := f.readLink(name); isLink {
				f.follow(glob.Escape(target), nil, links+1)
			}
		}
		return
	}
	for _, inner := range f.list(name) {
		if !f.typeOf(inner).IsDir() || isSearchedForLinks(inner) && !glob.Excluded(list, inner) {
			f.walk(inner, list, links)
		}
	}
}

func isSearchedForLinks(folder string) bool {
	base := path.Base(folder)
	return base != ".git" && base != "node_modules"
}
