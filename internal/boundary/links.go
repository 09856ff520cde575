package boundary

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/goldpin/goldpin/internal/diag"
)

// maxLinks ends a circle of links, as the system does.
const maxLinks = 40

// entry is where a path has led. If nothing is there, err says why and path is as far as can be told.
type entry struct {
	path string
	info fs.FileInfo
	err  error
}

// walker follows links one by one. os.Root alone would not do: it names no link, lets one lead into .git,
// and refuses an absolute one that stays inside.
type walker struct {
	home  repository
	links int
}

// refusal is a link that leaves its repository.
type refusal struct{ link, target string }

func (r *refusal) diagnostic(name string) error {
	return diag.New(diag.Position{File: filepath.ToSlash(name)}, Code, "this symbolic link leads "+whereIs(r.target),
		"replace the link with what it stands for, or name that by its own path")
}

func whereIs(place string) string {
	if inGit(place) {
		return "into .git"
	}
	return "out of the repository"
}

// walk follows a relative path from a folder that has no link in its own.
func (w *walker) walk(start, rest string) (entry, *refusal) {
	if !strings.Contains(rest, "..") { // Join would take out the part before it, which may be a link
		if found, ok := findDirectly(filepath.Join(start, rest)); ok {
			return found, nil
		}
	}
	at := entry{path: start}
	for part := range strings.SplitSeq(rest, separator) {
		at.path = filepath.Join(at.path, part)
		if at.err != nil {
			continue
		}
		// Windows tells of a junction as irregular.
		if at.info, at.err = os.Lstat(at.path); at.err == nil && at.info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			var refused *refusal
			if at, refused = w.follow(at); refused != nil {
				return entry{}, refused
			}
		}
	}
	return at, nil
}

func (w *walker) follow(link entry) (entry, *refusal) {
	written, err := os.Readlink(link.path)
	if err != nil {
		return link, nil // irregular in another way
	}
	if w.links++; w.links > maxLinks {
		return entry{path: link.path, err: &fs.PathError{Op: "stat", Path: link.path, Err: syscall.ELOOP}}, nil
	}
	start, rest := rootAndRest(written)
	if start == "" {
		start = filepath.Dir(link.path)
	}
	target, refused := w.walk(start, rest)
	if refused != nil {
		return entry{}, refused
	}
	owner := w.home
	if !owner.has(link.path) {
		owner = repositoryOf(filepath.Dir(link.path))
	}
	if owner.top != "" && !owner.has(target.path) {
		return entry{}, &refusal{link: link.path, target: target.path}
	}
	return target, nil
}

// rootAndRest splits off the root of an absolute path. It does not clean the rest: ".." after a link starts from where that leads.
func rootAndRest(name string) (root, rest string) {
	name = filepath.FromSlash(name)
	volume := filepath.VolumeName(name)
	if rest, isAbsolute := strings.CutPrefix(name[len(volume):], separator); isAbsolute {
		return volume + separator, rest
	}
	return "", name
}
