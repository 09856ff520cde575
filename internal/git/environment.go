package git

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// locationVariables tell git where a repository is. It sets some for its hooks, and they hold only in the hook's own
// folder: in a subfolder, a submodule or another checkout they make git take the wrong files for the working tree.
var locationVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_IMPLICIT_WORK_TREE",
}

// environment is this process's, for a git command in dir.
func environment(dir string) []string {
	if needsLocation(dir) {
		return os.Environ()
	}
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(locationVariables, name)
	})
}

// needsLocation reports whether only the location variables lead to dir's repository: no .git lies between dir and the
// working tree that they name, or above dir at all.
func needsLocation(dir string) bool {
	folder, found := folderInCheckout(dir)
	workTree := os.Getenv("GIT_WORK_TREE")
	if !found || !filepath.IsAbs(workTree) || IsCheckout(workTree) {
		return !found
	}
	treeFolder, _ := folderInCheckout(workTree)
	dir, _ = filepath.Abs(dir) // as in folderInCheckout
	rest, err := filepath.Rel(workTree, dir)
	return err == nil && filepath.IsLocal(rest) && path.Join(treeFolder, filepath.ToSlash(rest)) == folder
}

// UnsetLocation does the same for the whole process, since libraries run git too: Kustomize does for a remote base.
func UnsetLocation() {
	if !needsLocation(".") {
		for _, name := range locationVariables {
			_ = os.Unsetenv(name) // it fails only for a name that cannot be set
		}
	}
}

// FolderOf returns the slash path to dir from the top of its checkout, or "" at the top or outside one. It needs no git program.
func FolderOf(dir string) string {
	folder, _ := folderInCheckout(dir)
	return folder
}

func folderInCheckout(dir string) (folder string, found bool) {
	top, folder := findCheckout(dir)
	return folder, top != ""
}

// findCheckout returns the top of the checkout that holds dir, or "", and the slash path from there to dir.
func findCheckout(dir string) (top, folder string) {
	dir, _ = filepath.Abs(dir)          // on failure there is no checkout to find
	dir, _ = filepath.EvalSymlinks(dir) // likewise
	for ; dir != "" && dir != filepath.Dir(dir); dir, folder = filepath.Dir(dir), path.Join(filepath.Base(dir), folder) {
		if IsCheckout(dir) {
			return dir, folder
		}
	}
	return "", ""
}

// IsCheckout reports whether dir is the top of a checkout or of a submodule.
func IsCheckout(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}
