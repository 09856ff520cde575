package pin

import (
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
)

const fluxKustomize = "kustomize.toolkit.fluxcd.io"

// maxOverlaySteps bounds overlays that include each other many times over.
const maxOverlaySteps = 2_000_000

// overlays follows each patch that may hold a version to the objects that it changes.
type overlays struct {
	run     *run
	builds  map[string]*build // by folder
	patches map[patchSource][]*patch
	ordered []*patch
	steps   int
}

// mayHoldPatches is true of a kustomization, and of a deployer's object that may act as one.
func mayHoldPatches(file *text) bool {
	return isKustomization(file.name) || contains(file.data, "patches") && contains(file.data, ".toolkit.fluxcd.io", argo, kustomize)
}

// resolvePatches returns the patches that the rules have to search, by the file that holds their text.
func (r *run) resolvePatches() map[string][]*patch {
	if !slices.ContainsFunc(r.rules.list, (*rule).findsInObjects) {
		return nil
	}
	o := &overlays{run: r, builds: map[string]*build{}, patches: map[patchSource][]*patch{}}
	for _, name := range r.names {
		if file, ok := r.given(name); ok && mayHoldPatches(file) && contains(file.data, "patches", "components", "transformers") {
			for _, object := range r.document(name).objects() {
				o.follow(object, name)
			}
		}
		if o.steps > maxOverlaySteps {
			r.Problems.Add(diag.Position{File: name}, "limit", "the overlays include each other too many times to follow", "include each base less often")
			return nil
		}
	}
	byFile := map[string][]*patch{}
	for _, one := range o.ordered {
		if o.complete(one); len(one.results) > 0 || one.guess.node != nil {
			byFile[one.file] = append(byFile[one.file], one)
		}
	}
	return byFile
}

// follow builds what an object's patches apply to, if any of them may hold a version.
func (o *overlays) follow(object value, file string) {
	onFolder := func(settings, folder value) {
		// Flux and Argo CD write these settings into the kustomization of a folder, given from the top of the repository.
		dir := path.Clean(strings.TrimPrefix(folder.text(), "/"))
		if o.mayPin(settings, file, dir, map[string]bool{}) {
			into := &build{}
			o.include(into, o.folder(dir))
			o.transform(into, settings, file, dir, map[string]bool{})
		}
	}
	switch {
	case isKustomization(file) || object.inGroup(kustomize):
		if o.mayPin(object, file, path.Dir(file), map[string]bool{}) && object.get("kind").text() != "Component" {
			o.folder(path.Dir(file))
		}
	case object.isObject(fluxKustomize, "Kustomization"):
		onFolder(object.get("spec"), object.get("spec", "path"))
	case object.inGroup(argo):
		for _, source := range argoSources(object) {
			onFolder(source.get("kustomize"), source.get("path"))
		}
	case object.isObject(fluxHelm, "HelmRelease"):
		for _, renderer := range object.get("spec", "postRenderers").items() {
			o.entries(renderer.get("kustomize"), file, path.Dir(file))
		}
	}
}

// mayPin reports whether a patch of a kustomization or of its components holds a version.
func (o *overlays) mayPin(settings value, file, dir string, seen map[string]bool) bool {
	pins := slices.ContainsFunc(o.entries(settings, file, dir), func(entry patchEntry) bool { return entry.mayPin })
	for _, folder := range settings.get("components").items() {
		if component, name := o.kustomization(path.Join(dir, folder.text())); name != "" && !seen[name] {
			seen[name] = true
			pins = o.mayPin(component, name, path.Dir(name), seen) || pins
		}
	}
	return pins
}

// complete adds what else a patch changes, since a version that it gives to another chart too must stay.
func (o *overlays) complete(one *patch) {
	if !one.mayPin {
		one.results = nil
		return
	}
	reached := len(one.results) > 0
	if reached || one.mentionsProducer {
		for _, use := range one.uses {
			o.applyToUnparsed(one, use.target, use.on, map[*build]bool{})
		}
	}
	if len(one.results) > 0 {
		return
	}
	if one.mentionsProducer {
		one.results = []value{one.outcomeOn(value{})}
	}
	for _, use := range one.uses {
		if use.on.partial && use.target.kind == "HelmRelease" {
			one.guess = one.outcomeOn(releaseOfChart(use.target.name))
		}
	}
}

func (o *overlays) applyToUnparsed(one *patch, target selector, in *build, seen map[*build]bool) {
	if seen[in] {
		return
	}
	seen[in] = true
	for _, name := range in.unparsed {
		if !target.mayBeIn(manifest.Decode(o.run.content(name))) {
			continue
		}
		for _, other := range resourcesOf(o.run.document(name)) {
			if target.selects(other) {
				one.results = append(one.results, one.outcomeOn(other.value))
			}
		}
	}
	for _, base := range in.bases {
		o.applyToUnparsed(one, target, base, seen)
	}
}
