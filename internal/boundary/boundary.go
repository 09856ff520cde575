// Package boundary is the one way to read users' files. Anyone may have put a link or a path into a pull request,
// so neither may lead out of the repository or into .git, where the checkout's token is kept.
package boundary

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/goldpin/goldpin/internal/diag"
)

// Code is that of the diagnostic for a link or a path that is refused.
const Code = "outside"

// Folder reads files by their slash paths from one folder, which may start with "../". It holds nothing open.
type Folder struct {
	dir  string // absolute, as it was given
	real string // with links resolved
	// repository is the one around the folder. Where there is none, loose is set and a folder stands in for it.
	repository repository
	loose      bool
	// named are the files and folders that a path may lead to though they lie outside.
	named []string
}

// Around returns the boundary for a folder that the user chose: its repository. With none, links are held to
// the working directory if that holds the folder, or else to the folder, and paths may lead anywhere.
func Around(dir string) Folder {
	dir, _ = filepath.Abs(dir) // it fails only without a working directory, and then so does every read
	f := Folder{dir: dir, real: withoutLinks(dir)}
	if f.repository = repositoryOf(f.real); f.repository.top == "" {
		f.repository.top, f.loose = f.real, true
		if working, err := os.Getwd(); err == nil && holds(withoutLinks(working), f.real) {
			f.repository.top = withoutLinks(working)
		}
	}
	return f
}

// Dir returns the folder's absolute path.
func (f Folder) Dir() string { return f.dir }

// Repository returns the slash path to the top of the folder's repository, and the checkout that has its history.
// With no repository, the folder is its own top.
func (f Folder) Repository() (top, checkout string) {
	if f.loose {
		return ".", f.real
	}
	top, _ = filepath.Rel(f.real, f.repository.top) // both are absolute
	return filepath.ToSlash(top), cmp.Or(f.repository.origin, f.repository.top)
}

// InRepository reports whether a repository is around the folder.
func (f Folder) InRepository() bool { return !f.loose }

// WithoutLinks returns the same folder by a path that has no link in it.
func (f Folder) WithoutLinks() Folder {
	f.dir = f.real
	return f
}

// Naming returns the folder with leave to read at and under paths that the user named. It gives links no leave.
func (f Folder) Naming(names ...string) Folder {
	f.named = slices.Clip(f.named)
	for _, name := range names {
		if f.Leaves(name) {
			f.named = append(f.named, f.place(name))
		}
	}
	return f
}

// StartingAt returns the folder for reading a chart or a kustomization and what it builds on. One that the user
// named outside the repository may build on all of its own repository, or on anything if it has none.
func (f Folder) StartingAt(name string) Folder {
	start := f.place(name)
	if !f.Leaves(name) || !f.admits(start) {
		return f
	}
	top := repositoryOf(withoutLinks(start)).top
	if top == "" {
		top = filepath.VolumeName(start) + string(filepath.Separator)
	}
	f.named = append(slices.Clip(f.named), top)
	return f
}

// Leaves reports whether a path, as it is written, leads out of the repository.
func (f Folder) Leaves(name string) bool { return !f.repository.has(f.place(name)) }

// place returns where a name is on disk, with the links in it not followed.
func (f Folder) place(name string) string {
	start, rest := f.split(name)
	return filepath.Join(start, rest)
}

// split returns the folder that a name's leading ".." parts lead to, with links resolved, and the rest of the name.
func (f Folder) split(name string) (start, rest string) {
	start, rest = f.dir, filepath.Clean(filepath.FromSlash(name))
	for rest == ".." || strings.HasPrefix(rest, ".."+separator) {
		start, rest = filepath.Dir(start), strings.TrimPrefix(rest[len(".."):], separator)
	}
	switch {
	case start == f.dir:
		start = f.real
	case f.real != f.dir:
		start = withoutLinks(start)
	}
	return start, rest
}

// admits reports whether a path may lead to a place. Only a path that names .git itself opens it.
func (f Folder) admits(place string) bool {
	return f.repository.has(place) || f.loose && !inGit(place) ||
		slices.ContainsFunc(f.named, func(named string) bool { return repository{top: named}.has(place) })
}

// Resolve returns where a name is on disk, with its links followed. It need not exist. A link or a path that
// leaves is a diag.List with Code.
func (f Folder) Resolve(name string) (string, error) {
	found, err := f.find(name)
	if err != nil {
		return "", err
	}
	return found.path, nil
}

func (f Folder) find(name string) (entry, error) {
	start, rest := f.split(name)
	if !f.admits(filepath.Join(start, rest)) {
		return entry{}, diag.New(diag.Position{File: name}, Code, "a path leads here, "+whereIs(filepath.Join(start, rest)),
			"move it into the repository, or name it in the config, such as under release.paths")
	}
	w := walker{home: f.repository}
	found, refused := w.walk(start, rest)
	if refused == nil {
		return found, nil
	}
	if link, ok := Below(f.repository.top, refused.link); ok {
		fromTop, _ := Below(f.repository.top, f.real)
		name, _ = filepath.Rel(filepath.Join(separator, fromTop), filepath.Join(separator, link)) // both are absolute
	}
	return entry{}, refused.diagnostic(name)
}

// CheckNamed refuses a path from the command line if it passes a link that leaves the repository in which the link lies.
func CheckNamed(name string) error {
	working, _ := syscall.Getwd() // unlike os.Getwd it has no link in it; with none, a relative path finds nothing
	start, rest := rootAndRest(name)
	_, refused := new(walker).walk(cmp.Or(start, working), rest)
	if refused == nil {
		return nil
	}
	// The links by which the user came to the working directory are not in question.
	entered, _ := os.Getwd()
	if rest, ok := Below(entered, name); ok && entered != working {
		return CheckNamed(rest)
	}
	if link, err := filepath.Rel(working, refused.link); err == nil {
		name = link
	}
	return refused.diagnostic(name)
}

// IsRefusal reports whether an error is that of a link or a path that leaves.
func IsRefusal(err error) bool {
	var problems diag.List
	return problems.Collect(err) == nil && len(problems) > 0 && problems[0].Code == Code
}
