package pin

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
)

// fluxObject is one of Flux's objects among the consumer's files.
type fluxObject struct {
	value
	file string
}

// fluxIndex tells which files hold a name, so that an object is found by its name without parsing them all.
type fluxIndex struct{ sources, users map[string]*[]string }

// mayLinkFluxObjects is true of a file that may declare a Flux source, or use one that has a pin.
func mayLinkFluxObjects(data []byte) bool {
	return contains(data, ".toolkit.fluxcd.io") && contains(data, fluxSource, "GitRepository", "OCIRepository", "HelmChart")
}

func isNotName(r rune) bool { return r > 0x7f || !isNameByte(byte(r)) }

func (r *run) indexFlux() *fluxIndex {
	if r.flux != nil {
		return r.flux
	}
	r.flux = &fluxIndex{map[string]*[]string{}, map[string]*[]string{}}
	for _, name := range r.names {
		file, ok := r.given(name)
		if !ok || !mayLinkFluxObjects(file.data) || !r.rules.Wants(name) {
			continue
		}
		if contains(file.data, fluxSource) {
			addWords(r.flux.sources, file)
		}
		if contains(file.data, "chartRef", "sourceRef") {
			addWords(r.flux.users, file)
		}
	}
	return r.flux
}

func addWords(index map[string]*[]string, file *text) {
	add := func(word []byte) {
		if files := index[string(word)]; files == nil {
			index[string(word)] = &[]string{file.name}
		} else if (*files)[len(*files)-1] != file.name {
			*files = append(*files, file.name)
		}
	}
	add(nil) // under which a name with no word in it is looked up
	// A name stands beside its key, on the line below it, or at an anchor.
	belowKey := false
	for line := range bytes.Lines(file.data) {
		if belowKey || contains(line, "name", "&") {
			for word := range bytes.FieldsFuncSeq(line, isNotName) {
				add(word)
			}
		}
		belowKey = contains(line, "name")
	}
}

// objectsNaming returns the objects of each file that may hold a name.
func (r *run) objectsNaming(index map[string]*[]string, name string) (objects []fluxObject) {
	if files := index[append(strings.FieldsFunc(name, isNotName), "")[0]]; files != nil {
		for _, file := range *files {
			for _, object := range r.document(file).objects() {
				objects = append(objects, fluxObject{object, file})
			}
		}
	}
	return objects
}

func (r *run) fluxSources(kind, name string) []fluxObject {
	key := [2]string{kind, name}
	if _, known := r.sources[key]; !known {
		r.sources[key] = slices.DeleteFunc(r.objectsNaming(r.indexFlux().sources, name), func(object fluxObject) bool {
			return !object.isObject(fluxSource, kind) || object.get("metadata", "name").text() != name
		})
	}
	return r.sources[key]
}

// fluxReferrers returns the objects that use a source. Where several clusters declare its name, an object uses the nearest.
func (r *run) fluxReferrers(source value, file string) []fluxObject {
	name := source.get("metadata", "name").text()
	rivals := r.fluxSources(source.get("kind").text(), name)
	return slices.DeleteFunc(r.objectsNaming(r.indexFlux().users, name), func(user fluxObject) bool {
		return !user.refersTo(source) || slices.ContainsFunc(rivals, func(rival fluxObject) bool {
			return sharedSegments(rival.file, user.file) > sharedSegments(file, user.file) && user.refersTo(rival.value)
		})
	})
}

// referrers returns the HelmReleases that take their chart from a Flux source.
func (s *search) referrers(source value) (releases []*Release) {
	for _, object := range s.run.fluxReferrers(source, s.name) {
		if !object.isObject(fluxHelm, "HelmRelease") {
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
	ref := cmp.Or(o.get("spec", "chartRef"), o.get("spec", "chart", "spec", "sourceRef"), o.get("spec", "sourceRef"))
	// A namespace that is left out is set by a kustomization, and may be any.
	wanted, declared := cmp.Or(ref.get("namespace").text(), o.get("metadata", "namespace").text()), source.get("metadata", "namespace").text()
	return ref.node != nil && ref.get("kind").text() == source.get("kind").text() && ref.get("name").text() == source.get("metadata", "name").text() &&
		(wanted == "" || declared == "" || wanted == declared)
}

// fluxRepository returns the address that a sourceRef leads to. Where several clusters declare the name, the nearest files count.
func (s *search) fluxRepository(name, namespace string) string {
	found, best := unknownRepository, -1
	for _, declared := range s.run.fluxSources("HelmRepository", name) {
		if in := declared.get("metadata", "namespace").text(); namespace != "" && in != "" && in != namespace {
			continue
		}
		url := address(declared.get("spec", "url").text())
		if nearness := sharedSegments(declared.file, s.name); nearness > best {
			found, best = url, nearness
		} else if nearness == best && url != found {
			found = unknownRepository
		}
	}
	return found
}

func sharedSegments(a, b string) (shared int) {
	for {
		left, restOfA, moreInA := strings.Cut(a, "/")
		right, restOfB, moreInB := strings.Cut(b, "/")
		if left != right {
			return shared
		}
		if shared++; !moreInA || !moreInB {
			return shared
		}
		a, b = restOfA, restOfB
	}
}
