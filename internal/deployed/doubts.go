package deployed

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/argocd"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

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
		s.doubt(cmp.Or(overlay, file), doesNotBuild)
	case !isWhole && editsWhatItApplies(app.Owner):
		s.doubt(file, cannotFollow)
	}
	for read := range app.Read {
		if IsKustomization(read) && s.editsFromElsewhere(read) {
			s.doubt(read, "it takes a component, a patch or a file from a URL, which is not fetched")
		}
	}
}

// doubtUnfollowed tells of an app's objects that may patch a release and are no app, as they have another's name or deployer.
func (s *search) doubtUnfollowed(app fleet.App, all []fleet.App) {
	for _, object := range app.Objects {
		if fleet.NameOf(object) != app.Name && s.leadsOn(object) && editsWhatItApplies(object) &&
			!slices.ContainsFunc(all, func(other fleet.App) bool { return manifest.Equal(other.Owner.Tree, object.Tree) }) {
			s.doubt(object.Source.File, cannotFollow)
		}
	}
}

const (
	cannotFollow = "it may patch the release, and what it applies cannot be followed"
	doesNotBuild = "it has a fault, or needs a plugin, Helm or the network to build"
)

var remote = lazyregexp.New(`(?i)^(?:[^=/]*=)?(?:[a-z][a-z0-9+]*://|git::|gh:|github\.com[:/]|[a-z][a-z0-9-]*@[^/]+[:/])`)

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
	if IsKustomization(file) && s.settingsOf(file)["kind"] != "Component" {
		bases := s.basesOf(file)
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
