package sources

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/goldpin/goldpin/internal/git"
)

// disk asks the system once about each name, which is a slash path from top.
type disk struct {
	top      string
	types    map[string]fs.FileMode
	listings map[string][]string
}

func newDisk(top string) *disk {
	return &disk{top: top, types: map[string]fs.FileMode{".": fs.ModeDir}, listings: map[string][]string{}}
}

// absent is the type of what is not there, or cannot be reached.
const absent = fs.ModeType &^ fs.ModeDir

// typeOf takes a link for a link.
func (d *disk) typeOf(name string) fs.FileMode {
	found, known := d.types[name]
	if !known {
		found = absent
		if info, err := os.Lstat(filepath.Join(d.top, name)); err == nil {
			found = info.Mode().Type()
		}
		d.types[name] = found
	}
	return found
}

// list returns the names of what a folder holds, in order.
func (d *disk) list(folder string) []string {
	names, known := d.listings[folder]
	if !known {
		entries, _ := os.ReadDir(filepath.Join(d.top, folder)) //nolint:forbidigo // it reads no file; what cannot be listed holds nothing for a render
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			names, d.types[name] = append(names, name), entry.Type()
		}
		d.listings[folder] = names
	}
	return names
}

// readLink returns where a link leads, from the top of the checkout.
func (d *disk) readLink(name string) (target string, isLink bool) {
	if d.typeOf(name)&(fs.ModeSymlink|fs.ModeIrregular) == 0 { // Windows tells of a junction as irregular
		return "", false
	}
	target, err := os.Readlink(filepath.Join(d.top, name))
	if err != nil {
		return "", false
	}
	if !filepath.IsAbs(target) {
		return path.Join(parent(name), filepath.ToSlash(target)), true
	}
	if fromTop, isInside := git.FromAbsolute(d.top, target); isInside {
		return path.Clean(fromTop), true
	}
	fromTop, err := filepath.Rel(d.top, target)
	return filepath.ToSlash(fromTop), err == nil
}
