package render

import (
	"path"
	"sync"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// fetching gives each target of a config a tree that fetches what that target's goldens record.
// Targets with the same record share a tree, and so load a chart once.
type fetching struct {
	config *schema.Config
	newest bool
	trees  sync.Map // recordKey → *source.Tree
}

type recordKey struct {
	files  *source.Tree
	record string
}

func (f *fetching) treeFor(files *source.Tree, target schema.Target) (_ *source.Tree, err error) {
	if !f.config.Fetch {
		return files, nil
	}
	var recorded []chartfetch.Resolution
	if !f.newest && f.config.Golden.Store != schema.StoreNone {
		if recorded, err = chartfetch.ReadRecord(f.config.Dir, path.Join(f.config.Golden.Dir, target.Name)); err != nil {
			return nil, err
		}
	}
	tree := *files
	tree.Charts = chartfetch.New(recorded)
	shared, _ := f.trees.LoadOrStore(recordKey{files, string(chartfetch.FormatRecord(recorded))}, &tree)
	return shared.(*source.Tree), nil
}
