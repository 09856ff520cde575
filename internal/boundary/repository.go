package boundary

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	separator = string(filepath.Separator)
	gitName   = ".git"
	// exportMark starts the .git file of a commit that goldpin has taken out of git. No commit can hold such a file.
	exportMark = "goldpin export of "
)

// repository is a checkout, or a commit's files in a temporary folder. Its paths have no links in them.
type repository struct {
	top string
	// origin is the checkout that an export came from, and that lends it what git does not hold.
	origin string
}

// MarkExport makes dir a repository of its own, whose links may also lead into the checkout that it is taken from.
func MarkExport(dir, checkout string) error {
	return os.WriteFile(filepath.Join(dir, gitName), []byte(exportMark+repositoryOf(withoutLinks(checkout)).top), 0o600)
}

// repositoryOf returns the nearest repository that holds dir, or the zero one. A submodule is part of the one around it.
func repositoryOf(dir string) repository {
	found := checkoutOf(dir)
	// On a runner with no git, actions/checkout unpacks the repository into the workspace.
	if workspace := os.Getenv("GITHUB_WORKSPACE"); found.top == "" && filepath.IsAbs(workspace) && holds(withoutLinks(workspace), dir) {
		found.top = withoutLinks(workspace)
	}
	return found
}

func checkoutOf(dir string) (found repository) {
	for ; ; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(dir, gitName)); err == nil && info.IsDir() {
			return repository{top: dir}
		} else if err == nil {
			text, _ := os.ReadFile(filepath.Join(dir, gitName)) // one that cannot be read marks a checkout all the same
			if origin, isExport := strings.CutPrefix(string(text), exportMark); isExport {
				return repository{top: dir, origin: origin}
			}
			if found.top = dir; !isSubmodule(string(text)) {
				return found
			}
		}
		if dir == filepath.Dir(dir) {
			return found
		}
	}
}

// isSubmodule tells by the text of a .git file, which a linked work tree has too.
func isSubmodule(gitFile string) bool {
	_, inGitDir, _ := strings.Cut(gitFile, gitName+"/")
	return strings.Contains("/"+inGitDir, "/modules/")
}

// has reports whether a place lies in the repository and in no .git.
func (r repository) has(place string) bool {
	rest, ok := Below(r.top, place)
	if !ok {
		rest, ok = Below(r.origin, place)
	}
	return ok && !inGit(rest)
}

// inGit goes by any spelling that macOS or Windows takes for .git.
func inGit(name string) bool {
	for part := range strings.SplitSeq(name, separator) {
		if strings.EqualFold(strings.TrimRight(part, ". "), gitName) || strings.EqualFold(part, "git~1") {
			return true
		}
	}
	return false
}

// Below returns the path from dir to a place at or under it. Both are clean and absolute.
func Below(dir, place string) (rest string, ok bool) {
	if dir == "" || dir == place {
		return ".", dir != ""
	}
	return strings.CutPrefix(place, strings.TrimSuffix(dir, separator)+separator)
}

func holds(dir, place string) bool {
	_, ok := Below(dir, place)
	return ok
}

// withoutLinks resolves as much of an absolute path as exists.
func withoutLinks(name string) string {
	if _, ok := findDirectly(name); ok {
		return filepath.Clean(name)
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	} else if name == filepath.Dir(name) {
		return name
	}
	return filepath.Join(withoutLinks(filepath.Dir(name)), filepath.Base(name))
}
