// Package sources tells which files of a checkout something is made from, and which of them have changed.
package sources

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/glob"
)

// Folder is a config's folder in a checkout, or in a copy of one.
type Folder struct {
	// Top is the checkout's folder on disk, and Prefix the slash path from there.
	Top, Prefix string
}

// FolderOf returns the folder that a repository was opened in.
func FolderOf(repo *git.Repo) Folder { return Folder{Top: repo.Top, Prefix: repo.Prefix} }

// fromTop moves globs that start at the folder to start at the top.
func (f Folder) fromTop(patterns []string) []string {
	moved := make([]string, len(patterns))
	for i, pattern := range patterns {
		rest, negated := strings.CutPrefix(pattern, "!")
		if moved[i] = path.Join(glob.Escape(f.Prefix), rest); negated {
			moved[i] = "!" + moved[i]
		}
	}
	return moved
}

// Set is a set of files, by their slash paths from the top of the checkout. They need not exist.
type Set struct {
	// lists holds lists of globs, by the path at or under which all their matches lie.
	lists map[string][][]string
	// above holds the folders on the way to the files. Where git lists one as changed, it is a link or a submodule.
	above    map[string]bool
	excluded []string
	// unpackaged tells, by a chart's folder, the files that this root leaves out. Another root may still take them in.
	unpackaged map[string]func(name string) bool
	// Outside holds the places on disk that the globs or links lead to, and that are not in the checkout.
	Outside []string
}

// Matching returns the files that any of the lists of globs chooses, in which a folder stands for all that it holds.
func Matching(in Folder, lists ...[]string) Set {
	s := Set{lists: map[string][][]string{}, above: map[string]bool{}}
	for _, list := range lists {
		list = in.fromTop(list)
		exclusions := glob.Exclusions(list)
		for _, pattern := range list {
			if !strings.HasPrefix(pattern, "!") {
				s.add(in.Top, pattern, exclusions)
			}
		}
	}
	return s
}

// add reports whether the set did not have the pattern yet, and it lies in the checkout.
func (s *Set) add(top, pattern string, exclusions []string) bool {
	root, _ := glob.Split(pattern)
	if !filepath.IsLocal(root) {
		s.Outside = append(s.Outside, filepath.Join(top, root))
		return false
	}
	list := append([]string{pattern}, exclusions...)
	if slices.ContainsFunc(s.lists[root], func(other []string) bool { return slices.Equal(other, list) }) {
		return false
	}
	s.lists[root] = append(s.lists[root], list)
	s.markAbove(root)
	return true
}

func (s *Set) markAbove(name string) {
	for folder := parent(name); folder != "." && !s.above[folder]; folder = parent(folder) {
		s.above[folder] = true
	}
}

// parent is path.Dir for a clean path, and much quicker: it runs for each file of each commit, for each component.
func parent(name string) string {
	if slash := strings.LastIndexByte(name, '/'); slash >= 0 {
		return name[:slash]
	}
	return "."
}

// Covers reports whether a change to the file is a change to the set.
func (s Set) Covers(name string) bool {
	covered := s.above[name]
	for root := name; !covered; root = parent(root) {
		for _, list := range s.lists[root] {
			covered = covered || glob.Covers(list, name) && (s.unpackaged[root] == nil || !s.unpackaged[root](name))
		}
		if root == "." {
			break
		}
	}
	return covered && !glob.Excluded(s.excluded, name)
}

// Touches reports whether a file or folder is in the set, or may hold part of it.
func (s Set) Touches(name string) bool {
	return s.Covers(name) || slices.ContainsFunc(s.wildcardRoots(), func(root string) bool { return Within(root, name) })
}

func (s Set) wildcardRoots() []string {
	var roots []string
	for root, lists := range s.lists {
		if slices.ContainsFunc(lists, func(list []string) bool { return list[0] != glob.Escape(root) }) {
			roots = append(roots, root)
		}
	}
	return roots
}

// Roots returns, in order, the fewest files and folders at or under which the set lies.
func (s Set) Roots() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.lists)), func(root string) bool {
		for root != "." {
			root = parent(root)
			if _, isRoot := s.lists[root]; isRoot {
				return true
			}
		}
		return false
	})
}

// Within reports whether a slash path is a folder, or lies under it.
func Within(folder, name string) bool {
	return folder == "." || name == folder || strings.HasPrefix(name, folder+"/")
}

// WithinAny is Within for several folders.
func WithinAny(folders map[string]bool, name string) bool {
	for name != "." && !folders[name] {
		name = parent(name)
	}
	return folders[name]
}
