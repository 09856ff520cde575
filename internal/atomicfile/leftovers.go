package atomicfile

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

var leftover = lazyregexp.New(`^\.goldpin-[A-Z2-7]{12}\.tmp$`)

// IsLeftover reports whether a file's name is one that a write stages under, and leaves behind if it is killed.
func IsLeftover(base string) bool { return leftover.MatchString(base) }

func temporaryName(name string) string {
	return path.Join(path.Dir(name), ".goldpin-"+rand.Text()[:12]+".tmp")
}

// sweep removes what killed writes left in the folders. The root's own path must have no link in it.
func sweep(root *os.Root, folders []string) {
	for _, folder := range folders {
		listing, _ := fs.ReadDir(root.FS(), folder) // the write reports a folder that cannot be used
		listing = slices.DeleteFunc(listing, func(item fs.DirEntry) bool { return !IsLeftover(item.Name()) })
		// In this order, since a write claims its folder before it stages a file.
		if len(listing) == 0 || isBeingWritten(filepath.Join(root.Name(), folder)) {
			continue
		}
		for _, item := range listing {
			_ = root.Remove(path.Join(folder, item.Name()))
		}
	}
}

// isBeingWritten reports whether a running write has claimed a folder, or one above it.
func isBeingWritten(dir string) bool {
	return isClaimed(dir) || dir != filepath.Dir(dir) && isBeingWritten(filepath.Dir(dir))
}
