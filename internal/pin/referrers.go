package pin

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
)

// fluxObject is a HelmRelease or a source among the consumer's files.
type fluxObject struct {
	value
	file string
}

// referrers returns the HelmReleases that take their chart from a Flux source. Where several clusters declare
// the source's name, a release belongs to the nearest.
func (s *search) referrers(source value) (releases []*Release) {
	objects := s.run.fluxObjects()
	for _, object := range objects {
		if !object.refersTo(source) || slices.ContainsFunc(objects, func(rival fluxObject) bool {
			return object.refersTo(rival.value) && sharedSegments(rival.file, object.file) > sharedSegments(s.name, object.file)
		}) {
			continue
		}
		release := fluxRelease(object.value, object.file)
		release.Chart = cmp.Or(release.Chart, source.get("spec", "chart").text(), path.Base(source.get("spec", "url").text()))
		for _, file := range source.get("spec", "valuesFiles").items() {
			release.cannotRead("valuesFiles " + file.text())
		}
		releases = append(releases, release)
	}
	return releases
}

func (o fluxObject) refersTo(source value) bool {
	ref := o.get("spec", "chartRef")
	if ref.node == nil {
		ref = o.get("spec", "chart", "spec", "sourceRef")
	}
	// A namespace that is left out is set by a kustomization, and may be any.
	wanted, declared := cmp.Or(ref.get("namespace").text(), o.get("metadata", "namespace").text()), source.get("metadata", "namespace").text()
	return ref.node != nil && ref.get("kind").text() == source.get("kind").text() && ref.get("name").text() == source.get("metadata", "name").text() &&
		(wanted == "" || declared == "" || wanted == declared)
}

func (r *run) fluxObjects() []fluxObject {
	if r.flux != nil {
		return r.flux
	}
	r.flux = []fluxObject{}
	for _, name := range slices.Sorted(maps.Keys(r.files)) {
		file, err := newText(name, r.files[name])
		if err != nil || !r.rules.Wants(name) || hasPrefix(file.data, goldenMarker) || !bytes.Contains(file.data, []byte(".toolkit.fluxcd.io")) {
			continue
		}
		roots, _ := file.parse() // a file that cannot be parsed is reported if it may hold a pin
		for _, root := range roots {
			for _, object := range valueOf(root).objects() {
				if object.isObject(fluxHelm, "HelmRelease") || object.inGroup(fluxSource) {
					r.flux = append(r.flux, fluxObject{object, name})
				}
			}
		}
	}
	return r.flux
}
