// Package glob matches lists of slash patterns, in which a leading ! leaves names out.
package glob

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/goldpin/goldpin/internal/boundary"
)

var escaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`, "!", `\!`)

// Escape returns the pattern that matches name alone.
func Escape(name string) string { return escaper.Replace(name) }

// Literals returns the patterns that match exactly these files and folders.
func Literals(names ...string) []string {
	patterns := make([]string, len(names))
	for i, name := range names {
		patterns[i] = Escape(name)
	}
	return patterns
}

// Exclusions returns the ! patterns of a list.
func Exclusions(patterns []string) []string {
	return slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool { return !strings.HasPrefix(pattern, "!") })
}

// Split cuts a pattern before its first part with a wildcard. It returns the path up to there, or ".", and the rest.
func Split(pattern string) (root, rest string) {
	var plain []byte
	rootEnd, restStart := 0, 0
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '*', '?', '[', '{':
			return path.Clean(string(plain[:rootEnd])), pattern[restStart:]
		case '/':
			rootEnd, restStart = len(plain), i+1
		case '\\':
			i = min(i+1, len(pattern)-1)
		}
		plain = append(plain, pattern[i])
	}
	return path.Clean(string(plain)), ""
}

// Alternatives returns a pattern once for each choice in its first braces, or nil if it has none.
func Alternatives(pattern string) []string {
	var choices []string
	open, start, depth := 0, 0, 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				open, start = i, i+1
			}
		case c == '}' && depth > 1:
			depth--
		case (c == ',' || c == '}') && depth == 1:
			choices, start = append(choices, pattern[:open]+pattern[start:i]), i+1
			if c == '}' {
				for n := range choices {
					choices[n] += pattern[start:]
				}
				return choices
			}
		}
	}
	return nil
}

// Excluding returns the ! patterns that leave out exactly these files and folders.
func Excluding(names ...string) []string {
	patterns := make([]string, len(names))
	for i, name := range names {
		patterns[i] = "!" + Escape(name)
	}
	return patterns
}

// Files returns the files that the patterns choose, as sorted slash paths from dir.
func Files(dir string, patterns []string) []string {
	return find(dir, patterns, false, func(string) {})
}

// Folders is Files for folders.
func Folders(dir string, patterns []string) []string {
	return find(dir, patterns, true, func(string) {})
}

// AllFiles is Files for a caller to whom a file that is passed over is a file that is gone.
// It reports each folder that may hold a match and cannot be listed.
func AllFiles(dir string, patterns []string, denied func(folder string)) []string {
	return find(dir, patterns, false, denied)
}

// watched is a folder on disk that tells of the listings that it is denied, and of those that a link puts outside the repository.
type watched struct {
	fs.FS
	dir             string
	listed          map[string]bool
	denied, outside func(folder string)
}

func (w watched) Stat(name string) (fs.FileInfo, error) { return fs.Stat(w.FS, name) }

func (w watched) ReadDir(name string) ([]fs.DirEntry, error) {
	// A wildcard enters no link, so only a folder that is named outright needs the look.
	if name != "." && !w.listed[path.Dir(name)] {
		if top := boundary.Around(w.dir); top.InRepository() {
			if _, err := top.Resolve(name); err != nil {
				w.outside(name)
				return nil, err
			}
		}
	}
	w.listed[name] = true
	listing, err := fs.ReadDir(w.FS, name)
	if errors.Is(err, fs.ErrPermission) {
		w.denied(name)
	}
	return listing, err
}

func find(dir string, patterns []string, folders bool, denied func(folder string)) []string {
	var names []string
	for _, pattern := range patterns {
		if strings.HasPrefix(pattern, "!") {
			continue
		}
		// A file system cannot be asked for "..", so that part of the pattern moves into its root.
		pattern, up := path.Clean(pattern), ""
		for strings.HasPrefix(pattern, "../") {
			pattern, up = pattern[len("../"):], up+"../"
		}
		disk := watched{FS: os.DirFS(filepath.Join(dir, up)), dir: filepath.Join(dir, up), listed: map[string]bool{}}
		disk.denied = func(folder string) {
			if !Excluded(patterns, up+folder) {
				denied(up + folder)
			}
		}
		// One name stands for all that such a folder may hold, so that its reader reports the link.
		disk.outside = func(folder string) {
			if !folders {
				folder = path.Join(folder, path.Base(pattern))
			}
			if !Excluded(patterns, up+folder) {
				names = append(names, up+folder)
			}
		}
		found, _ := doublestar.Glob(disk, pattern, doublestar.WithNoFollow()) // patterns are validated on entry
		for _, name := range found {
			name = up + name
			// A dangling link counts as a file, so that its reader can report it.
			info, err := os.Stat(filepath.Join(dir, name))
			if (err == nil && info.IsDir()) == folders && !Excluded(patterns, name) && !strings.Contains("/"+name+"/", "/.git/") {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Excluded reports whether a ! pattern names the file or a folder above it.
func Excluded(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		rest, negated := strings.CutPrefix(pattern, "!")
		return negated && covers(rest, name)
	})
}

// Covers reports whether the patterns choose the file or a folder above it.
func Covers(patterns []string, name string) bool {
	return !Excluded(patterns, name) && slices.ContainsFunc(patterns, func(pattern string) bool {
		return !strings.HasPrefix(pattern, "!") && covers(pattern, name)
	})
}

func covers(pattern, name string) bool {
	pattern = path.Clean(pattern)
	if pattern == "." {
		return !strings.HasPrefix(name, "../")
	}
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}
