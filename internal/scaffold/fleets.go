package scaffold

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/argocd"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/schema"
)

// samples matches folders whose Kustomizations and Applications are there to be read, and which no cluster applies.
var samples = lazyregexp.New(`(^|/)(examples?|samples?|docs|tests|e2e)/`)

// clusterFolder matches the usual place of one cluster's files.
var clusterFolder = lazyregexp.New(`^(.*/)?clusters/[^/]+`)

// entry is a place that a cluster may be set up from.
type entry struct {
	target schema.Target
	folder string
	// files are those by which it was found.
	files []string

	// apps are their keys, and reached holds the files that they read and the folders of their charts.
	apps    []string
	reached map[string]bool
	// presumed holds the folders that the apps in a chart which is not fetched seem to apply.
	presumed []string
}

// follow walks an entry's apps. Bad input ends no walk, and any other error comes up again when the target is tried.
func (c *choice) follow(ctx context.Context, e entry) entry {
	e.target.Name, e.apps, e.reached = e.folder, nil, map[string]bool{}
	checkout, apps, err := render.OpenFleet(ctx, c.configOf(e.target), e.target, pin.StandIn)
	if checkout == nil {
		return e
	}
	defer checkout.Close()
	if err != nil {
		return e
	}
	if e.target.Flux == "" && e.target.Self == nil {
		if e.target.Self = argocd.Mirrors(checkout, apps); len(e.target.Self) > 0 {
			return c.follow(ctx, e)
		}
	}
	if apps[0].HidesApps && len(e.files) > 0 {
		e = c.withFoldersInValues(checkout, e)
	}
	for i, app := range apps {
		for _, name := range slices.Concat(slices.Collect(maps.Keys(app.Read)), chartFolders(app)) {
			e.reached[name] = true
		}
		if i > 0 {
			e.apps = append(e.apps, app.Key())
		}
	}
	return e
}

func chartFolders(app fleet.App) (folders []string) {
	for _, chart := range app.Charts {
		folders = append(folders, chart.Folder.Shown)
	}
	return folders
}

func (e entry) reaches(file string) bool {
	return e.reached[file] || path.Base(file) == "Chart.yaml" && e.reached[path.Dir(file)] ||
		slices.ContainsFunc(e.presumed, func(folder string) bool { return within(folder, file) })
}

func (e entry) leadsTo(other entry) bool { return slices.ContainsFunc(other.files, e.reaches) }

// outermost follows the entries, and returns those with apps that no other leads to.
func (c *choice) outermost(ctx context.Context, entries []entry) (kept []entry) {
	for _, e := range entries {
		isCovered := func(other entry) bool {
			return !slices.ContainsFunc(e.files, func(file string) bool { return !other.reaches(file) })
		}
		if ctx.Err() != nil || slices.ContainsFunc(kept, isCovered) {
			continue
		}
		if e = c.follow(ctx, e); len(e.apps) > 0 || e.target.Flux != "" || path.Base(e.files[0]) == "Chart.yaml" && !c.repo.fetch {
			kept = append(slices.DeleteFunc(kept, e.leadsTo), e)
		}
	}
	return kept
}

// addFleets makes a target of each cluster, and returns what is left to be a target of its own.
func (c *choice) addFleets(ctx context.Context, found *findings) *findings {
	var added []entry
	for _, e := range slices.Concat(c.fluxClusters(ctx, found), c.argoClusters(ctx, found)) {
		if c.addFleet(ctx, e) {
			added = append(added, e)
		}
	}
	if added == nil {
		return found
	}
	return c.besideFleets(ctx, *found, added)
}

// besideFleets keeps the charts that no cluster installs or that are released. A folder that no cluster applies is kept
// only where the clusters apply none, as in a product that comes with an Application for it.
func (c *choice) besideFleets(ctx context.Context, found findings, fleets []entry) *findings {
	isReached := func(file string) bool {
		return slices.ContainsFunc(fleets, func(e entry) bool { return e.reaches(file) })
	}
	tags := c.repo.tags(ctx)
	all := slices.Concat(found.kustomizations, found.manifests)
	appliesFolders := slices.ContainsFunc(all, func(file string) bool {
		return isReached(file) && !slices.ContainsFunc(fleets, func(e entry) bool { return slices.Contains(e.files, file) })
	})
	found.charts = slices.DeleteFunc(slices.Clone(found.charts), func(ch chart) bool {
		isReleased := slices.ContainsFunc(tags, func(tag string) bool {
			return strings.TrimPrefix(strings.TrimPrefix(tag, ch.name+"-"), "v") == ch.version
		})
		isInstalled := isReached(path.Join(ch.dir, "Chart.yaml")) || slices.ContainsFunc(found.charts, func(other chart) bool {
			return isReached(path.Join(other.dir, "Chart.yaml")) && other.dependsOn(ch)
		})
		appliesFolders = appliesFolders || isInstalled
		return isInstalled && !isReleased
	})
	isLeftOut := func(file string) bool { return appliesFolders || isReached(file) }
	var told []string
	for _, file := range all {
		if dir := path.Dir(file); appliesFolders && !isReached(file) && !slices.Contains(told, dir) {
			c.skip(dir, "no app that goldpin follows applies "+path.Base(file)+" there; it is covered once one does")
			told = append(told, dir)
		}
	}
	found.kustomizations, found.manifests = slices.DeleteFunc(slices.Clone(found.kustomizations), isLeftOut), slices.DeleteFunc(slices.Clone(found.manifests), isLeftOut)
	return &found
}

func (c chart) dependsOn(other chart) bool {
	for _, dependency := range c.dependencies {
		if folder, isLocal := strings.CutPrefix(dependency.Repository, "file://"); isLocal && path.Join(c.dir, folder) == other.dir {
			return true
		}
	}
	return false
}

// ReleasesNothing reports whether a config only follows clusters.
func ReleasesNothing(config *schema.Config) bool {
	saysHow := config.At("release") != config.At("")
	return len(config.Components)+len(config.Version)+len(config.Downstream) == 0 && !saysHow && render.OnlyFleets(maps.Values(config.Targets))
}

// noteDeployers keeps the places where an object tells Flux or Argo CD what to apply.
func (f *findings) noteDeployers(repo *repository, file string, object manifest.Object) {
	if samples.MatchString(file) {
		return
	}
	id, spec := object.ID(), manifest.Get(object.Tree, "spec")
	fromTop := func(folder string) string {
		return repo.Name(repo.DiskPath(path.Join(repo.top, fleet.Within(".", folder))))
	}
	switch operated := manifest.Text(spec, "values", "instance", "sync", "path") + manifest.Text(spec, "sync", "path"); {
	case argocd.DefinesApp(object):
		f.applications = append(f.applications, definition{file, id})
	case id.Group == "kustomize.toolkit.fluxcd.io" && manifest.Get(spec, "sourceRef") != nil && id.Name == fluxSystem:
		f.bootstrapped = append(f.bootstrapped, fromTop(manifest.Text(spec, "path")))
	case id.Group == "kustomize.toolkit.fluxcd.io" && manifest.Get(spec, "sourceRef") != nil:
		f.fluxFiles = append(f.fluxFiles, file)
	case operated != "" && (id.Kind == "FluxInstance" || id.Kind == "HelmRelease"):
		f.bootstrapped = append(f.bootstrapped, fromTop(operated))
	}
}

// definition is an Application or an ApplicationSet in a file.
type definition struct {
	file string
	id   manifest.ID
}

// entriesOf makes an entry of each folder, the outer ones first.
func entriesOf(files map[string][]string, target func(folder string) schema.Target) (entries []entry) {
	folders := slices.Sorted(maps.Keys(files))
	slices.SortStableFunc(folders, func(a, b string) int {
		return strings.Count(path.Join("/", a, "x"), "/") - strings.Count(path.Join("/", b, "x"), "/")
	})
	for _, folder := range folders {
		entries = append(entries, entry{target: target(folder), folder: folder, files: files[folder]})
	}
	return entries
}

// named calls each target after its folder: by the last part alone where that tells them apart.
func named(entries []entry) []entry {
	count := map[string]int{}
	for _, e := range entries {
		count[path.Base(e.folder)]++
	}
	for i, e := range entries {
		if entries[i].target.Name = e.folder; count[path.Base(e.folder)] == 1 {
			entries[i].target.Name = path.Base(e.folder)
		}
	}
	return entries
}
