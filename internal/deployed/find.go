package deployed

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/argocd"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/internal/render/flux"
	"github.com/goldpin/goldpin/schema"
)

// search builds each file that leads to a seed, unless it has come to that from another.
type search struct {
	*Survey
	before, after *side
	isPlain       bool
	// covered holds the files that a build has read, and deployed those that it has for an object of Flux or Argo CD.
	covered, deployed map[string]bool
	found             Found
}

// Find builds the consumer before and after the edit. Bad input is a Doubt, and no error.
func Find(ctx context.Context, survey *Survey) (Found, error) {
	wanted := map[string]bool{}
	s := &search{
		Survey: survey, before: &side{survey, nil, wanted}, after: &side{survey, survey.Edited, wanted}, isPlain: survey.IsPlain(),
		covered: map[string]bool{}, deployed: map[string]bool{},
	}
	for _, folder := range s.bootstrapped() {
		if err := s.compare(ctx, start{folder: folder, isCluster: true}); err != nil {
			return Found{}, err
		}
	}
	// What may apply anything goes first, or the overlays that it does apply would be built without it as well.
	vague := map[string]bool{}
	for _, appliers := range s.mayBeAppliedBy {
		for _, file := range appliers {
			s.climb(file, vague, false)
		}
	}
	for _, among := range []map[string]bool{vague, s.leading} {
		for file := s.outermost(among); file != ""; file = s.outermost(among) {
			if err := s.startAt(ctx, file); err != nil {
				return Found{}, err
			}
		}
	}
	for _, file := range slices.DeleteFunc(slices.Sorted(maps.Keys(s.leading)), func(file string) bool { return !s.mayBeDeployedToo(file) }) {
		if err := s.startAt(ctx, file); err != nil {
			return Found{}, err
		}
	}
	s.doubtLeftovers()
	slices.SortFunc(s.found.Doubts, func(a, b Doubt) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Why, b.Why)) })
	s.found.Doubts, s.found.Wanted = slices.Compact(s.found.Doubts), slices.Sorted(maps.Keys(wanted))
	return s.found, nil
}

// bootstrapped returns the folders whose Flux Kustomization applies its own definition.
func (s *search) bootstrapped() (folders []string) {
	for applied, appliers := range s.appliedBy {
		if s.leadingFolders[applied] && slices.ContainsFunc(appliers, func(file string) bool {
			return s.mentions(file, kustomizeGroup) && s.mentions(file, "flux-system") && s.isAppliedFrom(applied, file, map[string]bool{})
		}) {
			folders = append(folders, applied)
		}
	}
	slices.Sort(folders)
	return folders
}

func (s *search) isAppliedFrom(folder, file string, seen map[string]bool) bool {
	if seen[file] {
		return false
	}
	seen[file] = true
	return slices.Contains(s.foldersAbove(file), folder) || slices.ContainsFunc(s.namedBy[file], func(other string) bool { return s.isAppliedFrom(folder, other, seen) })
}

// outermost returns a file that is not covered, and that no other such file includes unless they include each other.
func (s *search) outermost(among map[string]bool) string {
	isOpen := func(file string) bool { return s.leading[file] && !s.covered[file] }
	open := slices.DeleteFunc(slices.Sorted(maps.Keys(among)), func(file string) bool { return !isOpen(file) })
	if len(open) == 0 {
		return ""
	}
	file, seen := open[0], map[string]bool{}
	for !seen[file] {
		seen[file] = true
		if includers := slices.DeleteFunc(s.includers(file), func(other string) bool { return !isOpen(other) || other == file }); len(includers) > 0 {
			file = includers[0]
		}
	}
	return file
}

var baseFolder = regexp.MustCompile(`(?i)(?:^|[/_.-])(?:bases?|common|shared|templates?|components?)[/_.-]`)

// mayBeDeployedToo holds for an overlay that another builds on, as production does on staging, where no deployer says what it applies.
func (s *search) mayBeDeployedToo(file string) bool {
	return IsKustomization(file) && !s.deployed[file] && s.settingsOf(file)["kind"] != "Component" && !baseFolder.MatchString(file) &&
		slices.ContainsFunc(s.namedBy[file], func(includer string) bool { return !isBelow(file, path.Dir(includer)) })
}

// start is where a build begins: a folder, or some files that nothing includes.
type start struct {
	folder    string
	isCluster bool
	files     []string
}

func (s *search) startAt(ctx context.Context, file string) error {
	if s.covered[file] = true; IsKustomization(file) {
		s.coverNamed(file)
		return s.compare(ctx, start{folder: path.Dir(file)})
	}
	if s.objects(file); s.broken[file] {
		s.doubt(file, "it cannot be read as YAML")
	}
	files := []string{file}
	if !s.isPlain && s.mentions(file, kustomizeGroup) && s.kustomizationOf(path.Dir(file)) == "" {
		// A cluster's folder may have its sources and variables in other files.
		for _, other := range s.under(path.Dir(file)) {
			if other != file && path.Dir(other) == path.Dir(file) && !s.mentions(other, helmGroup+"/", argoGroup+"/") {
				files, s.covered[other] = append(files, other), true
			}
		}
	}
	return s.compare(ctx, start{files: files})
}

// coverNamed keeps the bases of an overlay that fails from being built on their own.
func (s *search) coverNamed(kustomization string) {
	named := map[string]bool{}
	s.descend(kustomization, named)
	maps.Copy(s.covered, named)
}

func (s *search) compare(ctx context.Context, from start) error {
	before, err := s.build(ctx, s.before, from)
	if err != nil {
		return err
	}
	after, err := s.build(ctx, s.after, from)
	if err != nil {
		return err
	}
	for _, built := range []*cluster{before, after} {
		for i, app := range built.apps {
			isDeployers := i > 0 || from.isCluster
			for file := range app.Read {
				if s.covered[file] = s.covered[file] || app.Known(); isDeployers {
					s.deployed[file] = true
				}
			}
			s.doubtApp(app, isDeployers)
		}
	}
	s.found.Uses = append(s.found.Uses, s.uses(ctx, before, after)...)
	return nil
}

// cluster is all that one start leads to, on one side of the edit.
type cluster struct {
	*side
	checkout *fleet.Checkout
	start    start
	apps     []fleet.App
}

func (s *search) build(ctx context.Context, files *side, from start) (_ *cluster, err error) {
	built := &cluster{side: files, checkout: fleet.OpenFiles(files, s.isOwn), start: from}
	var objects []manifest.Object
	for _, file := range from.files {
		objects = append(objects, files.objects(file)...)
	}
	switch {
	case s.isPlain:
		built.apps = []fleet.App{{Objects: objects}}
		return built, nil
	case from.folder != "":
		built.apps, err = flux.Find(ctx, built.checkout, schema.Target{Flux: from.folder})
	default:
		built.apps, err = flux.FindAmong(ctx, built.checkout, objects)
	}
	// Flux may apply Applications. A Kustomization that Argo CD applies is not covered, and so gets a start of its own.
	for _, app := range slices.Clone(built.apps) {
		below, belowErr := argocd.FindBelow(ctx, built.checkout, app)
		built.apps, err = append(built.apps, below...), cmp.Or(err, belowErr)
	}
	return built, err
}

func (s *search) doubt(file, why string) { s.found.Doubts = append(s.found.Doubts, Doubt{file, why}) }

// doubtApp tells of an app that may apply a seed, and whose objects are not known in full.
func (s *search) doubtApp(app fleet.App, isDeployers bool) {
	if !s.leadsOn(app.Owner) {
		return
	}
	file, overlay := app.Owner.Source.File, s.kustomizationOf(s.foldersOf(app.Owner)[0].name)
	if !isDeployers || file == "" {
		file = cmp.Or(overlay, s.foldersOf(app.Owner)[0].name)
	}
	isWhole := app.Known() && len(app.Charts) == 0 && (!is(app.Owner, argoGroup, "ApplicationSet") || len(app.Gaps) == 0)
	switch {
	case len(app.Faults) > 0, !app.Known() && len(app.Read) > 0 && overlay != "" && !argocd.DefinesApp(app.Owner):
		s.coverNamed(overlay)
		s.doubt(cmp.Or(overlay, file), "it does not build without plugins, Helm or the network")
	case !isWhole && editsWhatItApplies(app.Owner):
		s.doubt(file, "it may patch the release, and what it applies cannot be followed")
	}
	for read := range app.Read {
		if IsKustomization(read) && s.editsFromElsewhere(read) {
			s.doubt(read, "it takes a component, a patch or a file from a URL, which is not fetched")
		}
	}
}

var remote = regexp.MustCompile(`(?i)^(?:[^=/]*=)?(?:[a-z][a-z0-9+]*://|git::|gh:|github\.com[:/]|[a-z][a-z0-9-]*@[^/]+[:/])`)

// editsFromElsewhere reports whether a kustomization names a URL that may change its other objects. A remote base cannot.
func (s *search) editsFromElsewhere(file string) bool {
	for key, value := range s.settingsOf(file) {
		if key != "resources" && key != "bases" && slices.ContainsFunc(manifest.List(value), func(item any) bool {
			isUnused := strings.HasSuffix(key, "Generator") && !s.isRead(manifest.Text(item, "name"))
			return !isUnused && slices.ContainsFunc(pathsIn(item), remote.MatchString)
		}) {
			return true
		}
	}
	return false
}

// doubtLeftovers tells of the files that no build has come to, and that may patch a release all the same.
func (s *search) doubtLeftovers() {
	for file := range s.texts {
		switch {
		case s.seeds[file] && s.isChartTemplate(file):
			s.doubt(file, "it is a chart's template, which is not rendered")
		case s.covered[file] || s.leading[file]:
		case s.broken[file] && (IsKustomization(file) || s.mentions(file, "patches", "postBuild")) && s.mayName(file):
			s.doubt(file, "it may patch the release, and cannot be read as YAML")
		case slices.ContainsFunc(s.found.Uses, func(use Use) bool { return use.After != nil && s.isStrayPatch(file, use) }):
			s.doubt(file, "it may patch the release, and nothing in this repository applies it to that")
		}
	}
}

func (s *search) isChartTemplate(file string) bool {
	chart, _, isTemplate := strings.Cut("/"+file, "/templates/")
	return isTemplate && s.exists(path.Join(".", chart, "Chart.yaml"))
}

// mayName reports whether a file's text has the name of a file or folder that leads to a seed.
func (s *search) mayName(file string) bool {
	for leading := range s.leading {
		if s.mentions(file, path.Base(path.Dir(leading))) && path.Dir(leading) != "." || !IsKustomization(leading) && s.mentions(file, path.Base(leading)) {
			return true
		}
	}
	return false
}

// isStrayPatch holds for a patch to an object of the release's kind and name, unless it goes with another such object.
func (s *search) isStrayPatch(file string, use Use) bool {
	name := append(use.SetIn, Place{})[0].Name
	if !s.mentions(file, use.Kind) || !s.mentions(file, "values", "postRenderers", "parameters", "valueFiles") {
		return false
	}
	isPartial := slices.ContainsFunc(s.objects(file), func(object manifest.Object) bool {
		spec := manifest.Map(object.Tree, "spec")
		return object.ID().Kind == use.Kind && object.ID().Name != "" && strings.Contains(name, object.ID().Name) && spec["chartRef"] == nil &&
			manifest.Get(spec, "chart", "spec", "chart") == nil && spec["project"] == nil && spec["destination"] == nil
	})
	if IsKustomization(file) {
		isPartial = s.mentions(file, name)
	}
	return isPartial && s.lacksItsBase(file, map[string]bool{})
}

// lacksItsBase reports whether nothing includes a patch or a component, or only an overlay whose base is not in the repository.
func (s *search) lacksItsBase(file string, seen map[string]bool) bool {
	if seen[file] {
		return false
	}
	seen[file] = true
	if settings := s.settingsOf(file); IsKustomization(file) && settings["kind"] != "Component" {
		bases := slices.Concat(manifest.List(settings, "resources"), manifest.List(settings, "bases"))
		return bases == nil || slices.ContainsFunc(bases, func(item any) bool {
			name := path.Join(path.Dir(file), manifest.Text(item))
			return !s.exists(name) && s.kustomizationOf(name) == ""
		})
	}
	includers := s.namedBy[file]
	if IsKustomization(file) {
		includers = s.includers(file)
	}
	return includers == nil || slices.ContainsFunc(includers, func(other string) bool { return IsKustomization(other) && s.lacksItsBase(other, seen) })
}
