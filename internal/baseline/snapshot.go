// Package baseline renders a unit as it was at a commit, and compares that with a later revision.
package baseline

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/shutdown"
	"github.com/goldpin/goldpin/internal/sources"
	"github.com/goldpin/goldpin/schema"
)

// Request names a unit and the commit to take it from.
type Request struct {
	Checkout *git.Repo
	// Root and Unit are today's, and Sources is what the unit's targets read today.
	Root, Unit *schema.Config
	Sources    render.Sources
	// Name is what messages call the commit.
	Name, Commit string
	// Offline keeps a submodule's commit from being fetched.
	Offline bool
}

// Snapshot is a unit as it was at a commit, in a temporary folder. Nothing changes it after Export. Close it.
type Snapshot struct {
	// Unit is nil if the commit did not have it.
	Unit *schema.Config
	// BeforeGoldpin is set if the commit has no config, so that Unit comes from today's.
	BeforeGoldpin bool

	name   string
	folder sources.Folder
	// configFault is what is wrong with the commit's config, if anything is.
	configFault *diag.Diagnostic
	// gaps holds, by target, the inputs that may not be as they were.
	gaps map[string][]gap
	// probe is set if the targets have other values than the commit's goldens were made with.
	probe bool
}

// maxRounds bounds how often Export finds that it needs more files, before it takes them all.
const maxRounds = 6

// Export takes out of the repository the files that the unit read at the commit, and no more: a monorepo would otherwise
// cost components times files. It starts with what the unit reads today, and then asks what it has taken out.
func Export(ctx context.Context, request Request) (*Snapshot, error) {
	top, err := shutdown.TempDir("goldpin-base-")
	if err != nil {
		return nil, err
	}
	snapshot, err := exportTo(ctx, request, sources.Folder{Top: top, Prefix: request.Checkout.Prefix})
	if err != nil {
		shutdown.RemoveTempDir(top)
		return nil, err
	}
	return snapshot, nil
}

func exportTo(ctx context.Context, request Request, folder sources.Folder) (*Snapshot, error) {
	var (
		config     pastConfig
		read       render.Sources
		submodules []string
		taken      = map[string]bool{}
	)
	if err := boundary.MarkExport(folder.Top, request.Checkout.Top); err != nil {
		return nil, err
	}
	wanted := findPaths(sources.FolderOf(request.Checkout), request.Root, request.Unit, request.Sources)
	for round := 1; len(wanted) > 0; round++ {
		missing, err := git.Export(ctx, request.Checkout, request.Commit, wanted, folder.Top, !request.Offline)
		if err != nil {
			return nil, err
		}
		submodules = append(submodules, missing...)
		for _, name := range wanted {
			taken[name] = true
		}
		if config, err = loadConfig(folder, request.Root, request.Unit); err != nil {
			return nil, err
		}
		// A unit that is not where it is today may have been elsewhere.
		if wanted = everything(); config.unit != nil {
			config.unit.Fetch = request.Unit.Fetch // only today's config can allow a request
			// A chart that is read now may not be whole yet.
			if read = render.ReadSources(helm.ReadingOnce(ctx), config.unit); round < maxRounds {
				wanted = findPaths(folder, request.Root, config.unit, read)
			}
		}
		wanted = slices.DeleteFunc(wanted, func(name string) bool { return sources.WithinAny(taken, name) })
	}
	snapshot := &Snapshot{Unit: config.unit, BeforeGoldpin: config.absent, name: request.Name, folder: folder, configFault: config.fault}
	if config.unit == nil || render.OnlyFleets(maps.Values(config.unit.Targets)) { // a fleet is lent nothing, and tells its own gaps
		return snapshot, nil
	}
	var err error
	snapshot.gaps, err = complete(ctx, request, folder, config.unit, read, submodules)
	return snapshot, err
}

func everything() []string { return []string{"."} }

// findPaths returns, from the top of the checkout, the files and folders that it takes to load and render a unit.
func findPaths(in sources.Folder, root, unit *schema.Config, read render.Sources) []string {
	if slices.ContainsFunc(slices.Collect(maps.Values(unit.Targets)), render.ReadsAnyFile) {
		return everything()
	}
	lists := slices.Concat(slices.Collect(maps.Values(read)), unit.ValuesGlobs(), [][]string{glob.Literals(root.At("").File, unit.Golden.Dir)})
	if unit.Folder != "" {
		lists = append(lists, glob.Literals(unit.Folder))
	}
	for _, rule := range unit.Version {
		if len(rule.Files) == 0 {
			lists = append(lists, everything())
		}
		lists = append(lists, rule.Files)
	}
	roots := sources.Follow(in, append(lists, render.OwnChartSources(unit))...).Roots()
	// A chart that belongs to another component has that one's version rules.
	var configs []string
	for _, name := range roots {
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			configs = append(configs, path.Join(folder, schema.ConfigFile))
		}
	}
	slices.Sort(configs)
	return append(roots, slices.Compact(configs)...)
}

// Close removes the temporary folder.
func (s *Snapshot) Close() { shutdown.RemoveTempDir(s.folder.Top) }

// withoutFolder keeps the temporary folder's name out of a message.
func (s *Snapshot) withoutFolder(text string) string {
	return strings.ReplaceAll(text, s.folder.Top+string(filepath.Separator), "")
}

func exists(parts ...string) bool {
	_, err := os.Lstat(filepath.Join(parts...))
	return err == nil
}

// KnownLack tells of an input of a chart that the snapshot is known not to hold as it was, or returns "".
func KnownLack(s *Snapshot, chart string) string {
	for _, name := range s.Unit.TargetNames() {
		for _, lacking := range s.gaps[name] {
			if s.Unit.Targets[name].Helm == chart && lacking.level == known {
				return lacking.file + " " + lacking.why
			}
		}
	}
	return ""
}

// DoubtfulInput names a subchart or other input of a chart that the snapshot may not hold as it was, or returns "".
func (s *Snapshot) DoubtfulInput(chart string) string {
	for _, name := range s.Unit.TargetNames() {
		if s.Unit.Targets[name].Helm != chart {
			continue
		}
		if doubt := s.doubtAbout(name, source.Output{}, []string{chart}); doubt.level != none && s.configFault == nil {
			return doubt.file
		}
	}
	return ""
}
