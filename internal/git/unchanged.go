package git

import (
	"os"
	"path/filepath"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/forge"
)

// maxComparedBytes keeps out large files, which are mostly in Git LFS and so never equal what is committed.
const maxComparedBytes = 4 << 20

// readUnchanged hands over the entries that the working tree holds byte for byte, and returns the others.
// That is most of a recent commit, and git takes several times as long to unpack them.
func (r *Repo) readUnchanged(entries []Entry, use func(Entry, []byte) error) (others []Entry, err error) {
	workingTree := boundary.Around(r.Top)
	for _, entry := range entries {
		if info, err := os.Lstat(filepath.Join(r.Top, entry.Path)); err != nil || !info.Mode().IsRegular() || info.Size() > maxComparedBytes {
			others = append(others, entry)
		} else if content, err := workingTree.ReadFile(entry.Path); err != nil || forge.BlobID(content, entry.blob) != entry.blob {
			others = append(others, entry)
		} else if err := use(entry, content); err != nil {
			return nil, err
		}
	}
	return others, nil
}
