package render

import (
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// view gives the targets of one config the files they render from.
type view struct {
	// listed has the stand-in at the places under `version:`. Charts and workload files take it for their own
	// version after they are read, so that dependencies resolve and errors quote what the user wrote.
	listed func() (*source.Tree, error)
	// everywhere has it at the implied places too, for the targets that read those files as plain data.
	everywhere func() (*source.Tree, error)
	fetching   *fetching
}

func newView(config *schema.Config, options Options) *view {
	everywhere := sync.OnceValues(func() (*source.Tree, error) { return newTree(config, VersionRules(config), options) })
	return &view{everywhere: everywhere, fetching: &fetching{config: config, newest: options.Newest}, listed: sync.OnceValues(func() (*source.Tree, error) {
		tree, err := newTree(config, config.Version, options)
		if err == nil && tree.StandIn {
			tree.Everywhere = everywhere
		}
		return tree, err
	})}
}

func (v *view) treeFor(target schema.Target) (*source.Tree, error) {
	files := v.everywhere
	if kindOf(target).writesStandIn {
		files = v.listed
	}
	tree, err := files()
	if err != nil {
		return nil, err
	}
	return v.fetching.treeFor(tree, target)
}

func newTree(config *schema.Config, rules []schema.Pin, options Options) (*source.Tree, error) {
	tree := source.TreeOf(config)
	tree.Version, tree.StandIn, tree.Modelled = options.StandIn, options.StandIn != "", options.Modelled
	tree.Generated, tree.Released = Generated(config), config.ReleasedCharts()
	places, err := readPlaces(config, rules)
	if err != nil {
		return nil, err
	}
	if !tree.StandIn {
		if stated := places.First().Version; stated != nil {
			tree.Version = stated.String()
		}
		return tree, nil
	}
	tree.Overlay = map[string][]byte{}
	for name, content := range options.Replaced {
		if tree.Overlay[name] = content; places.Files[name] != nil {
			places.Files[name] = content
		}
	}
	// A fault in an implied place is for that file's own renderer to report.
	stamped, err := places.set(semver.MustParse(options.StandIn), len(config.Version))
	maps.Copy(tree.Overlay, stamped)
	return tree, err
}

// VersionFile is where a release PR records the version if it has nothing else to change.
func VersionFile(config *schema.Config) string { return path.Join(config.Folder, ".goldpin-version") }

// Generated names what goldpin itself reads or writes in a repository, which no render may depend on.
func Generated(config *schema.Config) []string {
	return slices.DeleteFunc([]string{config.Golden.Dir, config.Release.Changelog, VersionFile(config), config.At("").File}, func(name string) bool { return name == "" })
}
