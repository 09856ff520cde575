package digests

import (
	"os"
	"path"
	"path/filepath"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// Read returns a unit's entries, by the name of their target.
func Read(unit *schema.Config) (map[string][]Entry, error) {
	targets, folder := map[string][]Entry{}, boundary.Around(unit.Dir).Naming(unit.Golden.Dir)
	for _, file := range glob.Files(unit.Dir, []string{path.Join(glob.Escape(unit.Golden.Dir), "*", FileName)}) {
		if info, err := os.Lstat(filepath.Join(unit.Dir, file)); err != nil || !info.Mode().IsRegular() {
			continue // a link is no golden
		}
		data, err := folder.ReadFile(file)
		if err != nil {
			return nil, err
		}
		marked, err := Marked(file, manifest.Decode(data))
		if marked {
			targets[path.Base(path.Dir(file))], err = Parse(file, data)
		}
		if err != nil {
			return nil, err
		}
	}
	return targets, nil
}
