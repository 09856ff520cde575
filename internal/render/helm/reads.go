package helm

import (
	"context"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/goldpin/goldpin/internal/render/helm/executor"
	"github.com/goldpin/goldpin/internal/render/source"
)

// reads holds the chart folders that were read, and what was parsed of them. A nil one keeps no folder.
type reads struct {
	folders sync.Map
	cache   parseCache
}

// parseCache holds charts' templates, and the documents that they print, as they were parsed.
type parseCache struct {
	templates executor.Parsed
	documents documents
}

func newParseCache() parseCache { return parseCache{executor.NewParsed(), newDocuments()} }

// sharedParseCache serves all renders outside ReadingOnce.
var sharedParseCache = newParseCache()

func (r *reads) parsed() parseCache {
	if r == nil {
		return sharedParseCache
	}
	return r.cache
}

type readsKey struct{}

// ReadingOnce has each chart's folder read once, for work on one unit that loads it many times and changes no file.
// What is parsed of the charts is let go with the context, as other units seldom have a use for it.
func ReadingOnce(ctx context.Context) context.Context {
	return context.WithValue(ctx, readsKey{}, &reads{cache: newParseCache()})
}

func readsOf(ctx context.Context) *reads {
	kept, _ := ctx.Value(readsKey{}).(*reads)
	return kept
}

// folder is readFolder. Nobody may change the files.
func (r *reads) folder(tree *source.Tree, top string) ([]*archive.BufferedFile, error) {
	for name := range tree.Overlay {
		if top == "." || strings.HasPrefix(name, top+"/") {
			return readFolder(tree, top)
		}
	}
	if r == nil {
		return readFolder(tree, top)
	}
	type key struct {
		root, top, generated string
		standIn              bool
	}
	read := sync.OnceValues(func() ([]*archive.BufferedFile, error) { return readFolder(tree, top) })
	first, _ := r.folders.LoadOrStore(key{tree.Root, top, strings.Join(tree.Generated, "\x00"), tree.StandIn}, read)
	return first.(func() ([]*archive.BufferedFile, error))()
}
