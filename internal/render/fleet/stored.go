package fleet

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/goldpin/goldpin/internal/atomicfile"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/secret"
)

// buildStore is a folder that keeps builds between runs, or "". Finding the apps takes a build of each, which is most of
// what a small plan costs. A stored build is used like one in memory: only if all that it read is the same.
type buildStore string

// storedBuilds is one file, after a line with its checksum. It has the last few builds of a key.
type storedBuilds struct {
	Program string
	Builds  []storedBuild
}

type storedBuild struct {
	Kinds    map[string]Kind
	Contents map[string][]byte
	Trees    json.RawMessage
	Places   []diag.Position
}

// program tells this build of goldpin from any other, whose Kustomize may differ.
var program = sync.OnceValue(func() string {
	info, _ := debug.ReadBuildInfo() // without it, the file decides
	identity := fmt.Sprint(info)
	if info == nil || !strings.HasPrefix(info.Main.Version, "v") || strings.HasSuffix(info.Main.Version, "+dirty") {
		self, _ := os.Executable()
		if file, err := os.Stat(self); err == nil {
			identity += fmt.Sprint(file.Size(), file.ModTime())
		}
	}
	return fmt.Sprintf("%x", DigestOf(identity))
})

func (k buildKey) file() string { return fmt.Sprintf("%x.json", DigestOf(k.folder, k.kustomization)) }

func checksumLine(data []byte) []byte { return fmt.Appendf(nil, "%x\n", sha256.Sum256(data)) }

// read returns nothing for a file that is missing, damaged or another program's.
func (s buildStore) read(key buildKey) []storedBuild {
	if s == "" {
		return nil
	}
	content, _ := os.ReadFile(filepath.Join(string(s), key.file())) //nolint:forbidigo // goldpin's own cache
	_, data, _ := bytes.Cut(content, []byte("\n"))
	var stored storedBuilds
	if !bytes.HasPrefix(content, checksumLine(data)) || json.Unmarshal(data, &stored) != nil || stored.Program != program() {
		return nil
	}
	return stored.Builds
}

func (s buildStore) find(key buildKey, files Files) *build {
	for _, stored := range s.read(key) {
		found := &build{kinds: stored.Kinds, contents: Digests{}}
		for name, sum := range stored.Contents {
			var digest Digest
			copy(digest[:], sum)
			found.contents[name] = digest
		}
		if !found.holdsFor(files) {
			continue
		}
		documents, err := manifest.ParseDocuments("", stored.Trees)
		if err != nil || len(documents) != 1 || len(manifest.List(documents[0].Tree, "trees")) != len(stored.Places) {
			return nil
		}
		for i, tree := range manifest.List(documents[0].Tree, "trees") {
			found.Objects = append(found.Objects, manifest.Object{Tree: tree, Source: stored.Places[i]})
		}
		return found
	}
	return nil
}

// add stores no build that has a Secret's values in clear, or a URL, which may hold a credential.
func (s buildStore) add(key buildKey, made *build) {
	const mostKept = 4
	isExposed := func(object manifest.Object) bool {
		return slices.ContainsFunc(secret.Values(object), func(value string) bool { return !IsEncrypted(value) })
	}
	if s == "" || made.Remote != nil || slices.ContainsFunc(made.Objects, isExposed) {
		return
	}
	stored, trees := storedBuild{Kinds: made.kinds, Contents: map[string][]byte{}}, []any{}
	for name, digest := range made.contents {
		stored.Contents[name] = digest[:]
	}
	for _, object := range made.Objects {
		trees, stored.Places = append(trees, object.Tree), append(stored.Places, object.Source)
	}
	stored.Trees = json.RawMessage(JSONText(map[string]any{"trees": trees}))
	all := append([]storedBuild{stored}, s.read(key)...)
	data := []byte(JSONText(storedBuilds{program(), all[:min(len(all), mostKept)]}))
	if os.MkdirAll(string(s), 0o700) == nil {
		_ = atomicfile.Write(string(s), key.file(), append(checksumLine(data), data...)) // a run does without
	}
}
