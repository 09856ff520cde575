package chartfetch

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// cache is a folder with each archive under its digest, and a small file for each version that names one.
// Files appear whole or not at all, so runs need no lock. One that is damaged counts as absent. An empty cache keeps nothing.
type cache string

type cacheEntry struct {
	Version  string `json:"version"`
	Manifest string `json:"manifest,omitempty"`
	Archive  string `json:"archive"`
}

// CacheDir returns the folder of goldpin's caches, or "" if there is none.
func CacheDir(getenv func(string) string) string {
	dir := getenv("XDG_CACHE_HOME")
	if !filepath.IsAbs(dir) { // a relative one would lie in the checkout
		dir, _ = os.UserCacheDir()
	}
	if !filepath.IsAbs(dir) {
		return ""
	}
	return filepath.Join(dir, "goldpin")
}

func findCache(getenv func(string) string) cache {
	if dir := CacheDir(getenv); dir != "" {
		return cache(filepath.Join(dir, "charts"))
	}
	return ""
}

func hexSum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

var isDigest = lazyregexp.New(`^sha256:[0-9a-f]+$`).MatchString

func entryName(key string) string { return hexSum([]byte(key)) + ".json" }

func (c cache) load(key string) (Chart, bool) {
	if c == "" {
		return Chart{}, false
	}
	var entry cacheEntry
	data, err := os.ReadFile(filepath.Join(string(c), entryName(key)))
	if err != nil || json.Unmarshal(data, &entry) != nil || !isDigest("sha256:"+entry.Archive) {
		return Chart{}, false
	}
	archive, err := os.ReadFile(filepath.Join(string(c), entry.Archive+".tgz"))
	return Chart{Archive: archive, Version: entry.Version, Digest: entry.Manifest}, err == nil && hexSum(archive) == entry.Archive
}

// store reports no failure: a home folder that cannot be written only costs the next run a download.
func (c cache) store(key string, chart Chart) {
	entry := cacheEntry{Version: chart.Version, Manifest: chart.Digest, Archive: hexSum(chart.Archive)}
	data, err := json.Marshal(entry)
	if err == nil && c != "" && os.MkdirAll(string(c), 0o755) == nil && c.write(entry.Archive+".tgz", chart.Archive) == nil {
		_ = c.write(entryName(key), data)
	}
}

// write makes a file that only its owner can read, as a chart may be private. It is not atomicfile's, which would
// take another run's unfinished file for a leftover.
func (c cache) write(name string, data []byte) error {
	file, err := os.CreateTemp(string(c), "*.tmp")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }() // it is gone already, unless the write failed
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(string(c), name))
}
