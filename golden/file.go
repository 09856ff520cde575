package golden

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/digests"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/secret"
	"github.com/goldpin/goldpin/schema"
)

// format fixes all that a hash depends on: the stand-ins, the canonical form, the seeding of random functions,
// Helm's default capabilities and a workload file's output.
const format = 1

// hidingFormat is format 1 with more of a Secret hidden, for the objects that have more to hide. Their hash is still
// that of format 1. No golden has format 2.
const hidingFormat = 3

const (
	configField     = "# config: "
	dependencyField = "# dependency: "
)

// marker allows a conflict marker before it, so that update can mend a file that two branches added.
var marker = lazyregexp.New(`\A(?:<{7} .*\n)?# goldpin golden, format (\d{1,6})\b`)

// header is the comment that opens a golden file. No hash covers it.
type header struct {
	// config is the config's file name. Two configs can share a folder, and neither owns the other's goldens.
	config string
	// dependencies are the versions that subcharts had when the body last changed.
	dependencies map[string]string
	// isDigests tells a target's file of digests from the golden of one object.
	isDigests bool
}

func configName(config *schema.Config) string {
	return path.Base(config.At("").File)
}

// above returns the content of a file that has this header and a body.
func (h header) above(body []byte) []byte { return h.aboveIn(format, body) }

// fileUnder returns the content of an entry's file, in the oldest format that can hold it.
func (e entry) fileUnder(h header) []byte {
	if e.hidesMore {
		return h.aboveIn(hidingFormat, e.body)
	}
	return h.above(e.body)
}

func (h header) aboveIn(version int, body []byte) []byte {
	var out []byte
	if h.isDigests {
		out = append(out, digests.Marker...)
	} else {
		out = fmt.Appendf(out, "# goldpin golden, format %d. Written by `goldpin update`; not for deploying.\n", version)
	}
	if h.config != schema.ConfigFile {
		out = fmt.Appendf(out, "%s%q\n", configField, h.config)
	}
	for _, name := range slices.Sorted(maps.Keys(h.dependencies)) {
		out = fmt.Appendf(out, "%s%q %q\n", dependencyField, name, h.dependencies[name])
	}
	return append(out, body...)
}

// stored is one file in a folder of goldens.
type stored struct {
	entry
	header
	path    string // from the config's folder
	content []byte
	owned   bool
	format  int              // of one object's golden
	damage  *diag.Diagnostic // set by parse
	digests []digests.Entry  // likewise
	// unhidden is set by parse to the object as format 1 wrote it, if more of it is hidden today.
	unhidden *manifest.Object
}

// decodeStored splits a file into header and body. A file with no marker comes back not owned.
func decodeStored(name string, data []byte) (_ stored, err error) {
	data = manifest.Decode(data)
	file := stored{entry: entry{name: path.Base(name)}, header: header{config: schema.ConfigFile}, path: name, content: data}
	file.format, err = markedFormat(name, data)
	if file.owned = file.format != 0; !file.owned && err == nil && file.name == digests.FileName {
		file.isDigests, err = digests.Marked(name, data)
		file.owned = file.isDigests
	}
	if !file.owned {
		return file, err
	}
	file.body = data
	for bytes.HasPrefix(file.body, []byte("#")) || file.isDigests && bytes.HasPrefix(file.body, []byte("---")) {
		var line []byte
		line, file.body, _ = bytes.Cut(file.body, []byte("\n"))
		file.readField(strings.TrimSpace(string(line)))
	}
	return file, nil
}

// markedFormat reads the marker of one object's golden, and returns 0 if there is none. A format that is not known is an error.
func markedFormat(name string, data []byte) (int, error) {
	found := marker.FindSubmatch(data[:min(len(data), 512)])
	if found == nil {
		return 0, nil
	}
	version, _ := strconv.Atoi(string(found[1]))
	if version != format && version != hidingFormat {
		return 0, diag.New(diag.Position{File: name}, "golden-format",
			fmt.Sprintf("this golden has format %d, and this goldpin knows formats %d and %d", version, format, hidingFormat), "upgrade goldpin")
	}
	return version, nil
}

func (h *header) readField(line string) {
	var name, version string
	if _, err := fmt.Sscanf(line, configField+"%q", &name); err == nil {
		h.config = name
	} else if _, err := fmt.Sscanf(line, dependencyField+"%q %q", &name, &version); err == nil {
		if h.dependencies == nil {
			h.dependencies = map[string]string{}
		}
		h.dependencies[name] = version
	}
}

// parse reads the body and makes it canonical again, whatever line ends or layout a checkout or formatter gave it.
// What format 1 left in clear is hidden from here on.
func (s *stored) parse() {
	if s.isDigests {
		s.parseDigests()
		return
	}
	documents, err := manifest.ParseDocuments(s.path, s.content)
	var problems diag.List
	switch {
	case errors.As(err, &problems):
		s.damage = &problems[0]
	case len(documents) != 1:
		s.damage = &diag.Diagnostic{Position: diag.Position{File: s.path}, Problem: fmt.Sprintf("it holds %d documents, not one", len(documents))}
	default:
		if s.object = documents[0]; s.format == format {
			if hidden, inClear := secret.ForGolden(s.object); inClear != "" {
				s.object, s.unhidden = hidden, &documents[0]
			}
		}
		s.body = manifest.AppendYAML(nil, s.object.Tree)
	}
}

// readFolder reads the YAML files directly in a folder, which need not exist. Links and folders come back not owned.
func readFolder(config *schema.Config, folder string) ([]stored, error) {
	disk := boundary.Around(config.Dir).Naming(folder)
	listing, err := listFolder(disk, folder)
	if err != nil {
		return nil, err
	}
	var files []stored
	for _, item := range listing {
		name := path.Join(folder, item.Name())
		if path.Ext(name) != ".yaml" {
			continue
		}
		var data []byte
		if item.Type().IsRegular() {
			if data, err = disk.ReadFile(name); errors.Is(err, fs.ErrNotExist) {
				continue // another run has removed it
			} else if err != nil {
				return nil, err
			}
		}
		file, err := decodeStored(name, data)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func listFolder(disk boundary.Folder, folder string) ([]fs.DirEntry, error) {
	if info, err := disk.Stat(folder); err == nil && !info.IsDir() {
		return nil, diag.New(diag.Position{File: folder}, "not-owned", "goldens belong in a folder of this name, but it is a file",
			"move the file away, or set golden.dir to another folder")
	} else if err != nil && !errors.Is(err, fs.ErrPermission) && !boundary.IsRefusal(err) {
		return nil, nil
	}
	return disk.ReadDir(folder)
}
