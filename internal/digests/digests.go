// Package digests reads and writes the file in which `golden.store: digests` keeps a target's goldens.
package digests

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

const (
	// Store is the value of golden.store that keeps these files.
	Store = "digests"
	// FileName is the file's name in its target's folder.
	FileName = "digests.yaml"
	// Marker is its first line. The format fixes the file's layout, and that a digest covers the body of a golden of format 1.
	Marker = "# goldpin digests, format 1. Written by `goldpin update`.\n"

	format    = 1
	algorithm = "sha256:"
)

// Sum is the digest of an object's canonical form.
type Sum = [sha256.Size]byte

// Entry is what the file keeps of one object.
type Entry struct {
	// Name is that of the object's full golden, less .yaml. No two entries share one.
	Name string
	// Object is its identity, as messages give it.
	Object string
	Sum    Sum
}

// Append writes the entries in the order of their names. Each digest stands between two lines that stay as they are,
// so git merges changes to neighbouring objects.
func Append(out []byte, entries []Entry) []byte {
	tree := make(map[string]any, len(entries))
	for _, entry := range entries {
		tree[entry.Name] = map[string]any{"digest": algorithm + hex.EncodeToString(entry.Sum[:]), "object": entry.Object}
	}
	return manifest.AppendYAML(out, tree)
}

// marker allows a conflict marker before it, so that update can mend a file that two branches added, or a formatter's ---.
var marker = lazyregexp.New(`\A(?:<{7} .*\n|---\r?\n)?# goldpin digests, format (\d{1,6})\b`)

// Marked reports whether a file, as UTF-8, starts with the marker. A format that is not known is an error.
func Marked(file string, data []byte) (bool, error) {
	found := marker.FindSubmatch(data[:min(len(data), 512)])
	if found == nil {
		return false, nil
	}
	if version, _ := strconv.Atoi(string(found[1])); version != format {
		return false, diag.New(diag.Position{File: file}, "golden-format",
			fmt.Sprintf("these digests have format %d, and this goldpin knows format %d", version, format), "upgrade goldpin")
	}
	return true, nil
}

// Parse returns a file's entries in the order of their names, whatever line ends or layout a checkout or formatter gave it.
// The error is a diag.List.
func Parse(file string, data []byte) ([]Entry, error) {
	documents, err := manifest.ParseDocuments(file, data)
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 || len(documents[0].Map()) == 0 {
		return nil, damaged(file, "it does not hold one mapping of objects")
	}
	var entries []Entry
	for _, name := range manifest.Keys(documents[0].Map()) {
		fields := manifest.Map(documents[0].Tree, name)
		digits, hasAlgorithm := strings.CutPrefix(manifest.Text(fields, "digest"), algorithm)
		sum, err := hex.DecodeString(digits)
		if !hasAlgorithm || err != nil || len(sum) != sha256.Size {
			return nil, damaged(file, fmt.Sprintf("%q has no SHA-256 digest", name))
		}
		object := manifest.Text(fields, "object")
		if object == "" {
			return nil, damaged(file, fmt.Sprintf("%q names no object", name))
		}
		// As an ID's, the text is one line, whatever an editor has put there.
		entries = append(entries, Entry{Name: name, Object: manifest.ID{Kind: object}.String(), Sum: Sum(sum)})
	}
	return entries, nil
}

func damaged(file, problem string) error {
	return diag.New(diag.Position{File: file}, "damaged-golden", problem, "run `goldpin update`")
}
