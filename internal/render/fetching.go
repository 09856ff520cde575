package render

import (
	"errors"
	"path"
	"sync"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/diag"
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
	if !f.newest {
		if recorded, err = readRecord(f.config, target); err != nil {
			return nil, err
		}
	}
	tree := *files
	tree.Charts = chartfetch.New(recorded)
	shared, _ := f.trees.LoadOrStore(recordKey{files, string(chartfetch.FormatRecord(recorded))}, &tree)
	return shared.(*source.Tree), nil
}

func readRecord(unit *schema.Config, target schema.Target) ([]chartfetch.Resolution, error) {
	if unit.Golden.Store == schema.StoreNone || unit.Golden.Dir == "" {
		return nil, nil
	}
	return chartfetch.ReadRecord(unit.Dir, path.Join(unit.Golden.Dir, target.Name))
}

// ChartsFor fetches as the first target of the chart in a folder does. It is nil if the unit may not fetch.
func ChartsFor(unit *schema.Config, folder string) (*chartfetch.Charts, error) {
	if !unit.Fetch {
		return nil, nil
	}
	for _, name := range unit.TargetNames() {
		if unit.Targets[name].Helm == folder {
			recorded, err := readRecord(unit, unit.Targets[name])
			return chartfetch.New(recorded), err
		}
	}
	return chartfetch.New(nil), nil
}

func goneAsFault(err error) error {
	if failure, ok := errors.AsType[*chartfetch.Error](err); ok && failure.Gone {
		return diag.New(failure.At, "missing-dependency", failure.Problem, failure.Remedy)
	}
	return err
}
