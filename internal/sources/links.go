package sources

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/glob"
)

// maxLinks bounds a chain of links, as the system does, so that a circle ends.
const maxLinks = 40

// maxAlternatives bounds the spellings of globs with braces, whose number doubles with each pair.
const maxAlternatives = 10_000

// Follow is Matching, with what the links among those files lead to.
func Follow(in Folder, lists ...[]string) Set { return followExcept(in, lists, nil) }

// followExcept leaves out of the set, and does not follow, what the ! globs in excluded name.
func followExcept(in Folder, lists [][]string, excluded []string) Set {
	f := &follower{top: in.Top, set: Matching(in)}
	f.set.excluded = in.fromTop(excluded)
	for _, list := range lists {
		list = in.fromTop(list)
		for _, pattern := range list {
			if !strings.HasPrefix(pattern, "!") {
				f.follow(pattern, glob.Exclusions(list), 0)
			}
		}
	}
	return f.set
}

// follower builds a set by looking at the disk.
type follower struct {
	top          string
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
		name := path.Join(parts[:i+1]...)
		if target, isLink := f.readLink(name); isLink {
			f.set.add(f.top, glob.Escape(name), nil)
			f.follow(path.Join(glob.Escape(path.Join(target, path.Join(parts[i+1:]...))), wildcards), nil, links+1)
			return
		}
		// Git knows a submodule by its own name alone.
		if _, listed := f.set.lists[name]; !listed && git.IsCheckout(filepath.Join(f.top, name)) {
			f.set.lists[name] = nil
		}
	}
	f.walk(root, append([]string{pattern}, exclusions...), links)
}

// walk looks under root for the links and submodules that a list of globs takes in.
func (f *follower) walk(root string, list []string, links int) {
	// What cannot be listed holds nothing that a render could read.
	_ = fs.WalkDir(os.DirFS(f.top), root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			if name != root && (entry.Name() == ".git" || entry.Name() == "node_modules" || glob.Excluded(list, name)) {
				return fs.SkipDir
			}
		case glob.Covers(list, name) && !glob.Excluded(f.set.excluded, name):
			f.set.markAbove(name)
			if entry.Type() == fs.ModeSymlink {
				target, _ := f.readLink(name)
				f.follow(glob.Escape(target), nil, links+1)
			}
		}
		return nil
	})
}

// readLink returns where a link leads, from the top of the checkout.
func (f *follower) readLink(name string) (target string, isLink bool) {
	target, err := os.Readlink(filepath.Join(f.top, name))
	if err != nil {
		return "", false
	}
	if !filepath.IsAbs(target) {
		return path.Join(parent(name), filepath.ToSlash(target)), true
	}
	fromTop, err := filepath.Rel(f.top, target)
	return filepath.ToSlash(fromTop), err == nil
}
