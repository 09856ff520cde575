package pin

import (
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// build is as much of a kustomize build as tells which objects a patch reaches.
type build struct {
	// resources are those of the files that name the producer. Other files are parsed only if a patch may reach into them too.
	resources []*resource
	unparsed  []string
	bases     []*build
	// partial is set if some resources are remote or absent.
	partial bool
}

// resource is an object as an overlay sees it. A patch may call it by any name that it has had.
type resource struct {
	value
	names, namespaces []string
	labels            map[string]string
}

// kustomization returns that of a folder, and its file. That is "" if there is none.
func (o *overlays) kustomization(dir string) (settings value, file string) {
	for _, base := range kustomizationNames {
		if name := path.Join(dir, base); o.run.exists(name) {
			return append(o.run.document(name).objects(), value{})[0], name
		}
	}
	return value{}, ""
}

func (o *overlays) folder(dir string) *build {
	if o.builds[dir] != nil {
		return o.builds[dir]
	}
	o.builds[dir] = &build{} // what a cycle finds
	built := &build{}
	if settings, file := o.kustomization(dir); file != "" {
		o.gather(built, settings, dir)
		o.transform(built, settings, file, dir, map[string]bool{})
	} else {
		o.gatherAll(built, dir)
	}
	o.builds[dir] = built
	return built
}

func (o *overlays) gather(into *build, settings value, dir string) {
	for _, item := range append(settings.get("resources").items(), settings.get("bases").items()...) {
		name := path.Join(dir, item.text())
		if _, file := o.kustomization(name); file != "" {
			o.include(into, o.folder(name))
		} else if o.run.exists(name) {
			o.addFile(into, name)
		} else {
			into.partial = true
		}
	}
}

// gatherAll does what Flux does for a folder with no kustomization.
func (o *overlays) gatherAll(into *build, dir string) {
	prefix := strings.TrimPrefix(dir+"/", "./")
	paths := o.run.paths()
	first, _ := slices.BinarySearch(paths, prefix)
	into.partial = true
	taken := ""
	for _, name := range paths[first:] {
		rest, inside := strings.CutPrefix(name, prefix)
		if !inside {
			break
		}
		into.partial = false
		if folder, _, nested := strings.Cut(rest, "/"); !nested && isYAML(name) {
			o.addFile(into, name)
		} else if nested && folder != taken {
			taken = folder
			o.include(into, o.folder(prefix+folder))
		}
	}
}

func (o *overlays) include(into, base *build) {
	if o.steps += len(base.resources); o.steps <= maxOverlaySteps {
		into.resources, into.bases = append(into.resources, base.resources...), append(into.bases, base)
	}
	into.partial = into.partial || base.partial
}

func (o *overlays) addFile(into *build, name string) {
	if o.run.mentionsProducer(name) {
		into.resources = append(into.resources, resourcesOf(o.run.document(name))...)
	} else {
		into.unparsed = append(into.unparsed, name)
	}
}

func (r *run) mentionsProducer(name string) bool {
	// A file that was given without its content does not.
	if content, given := r.files[name]; given && content == nil {
		return false
	}
	file, err := newText(name, r.content(name))
	return err == nil && r.rules.objectsMayBeIn(file)
}

func (r *Rules) objectsMayBeIn(file *text) bool {
	return slices.ContainsFunc(r.list, func(rule *rule) bool { return rule.findsInObjects() && rule.mentioned(file.lower()) })
}

func resourcesOf(file *document) (resources []*resource) {
	for _, object := range file.objects() {
		if metadata := object.get("metadata"); object.is(yaml.MappingNode) {
			resources = append(resources, &resource{object, []string{metadata.get("name").text()}, []string{metadata.get("namespace").text()}, nil})
		}
	}
	return resources
}

// transform applies a kustomization to the resources gathered so far, in kustomize's order.
func (o *overlays) transform(into *build, settings value, file, dir string, applied map[string]bool) {
	for _, folder := range settings.get("components").items() {
		component, name := o.kustomization(path.Join(dir, folder.text()))
		if name == "" {
			into.partial = true
		} else if !applied[name] {
			applied[name] = true
			o.gather(into, component, path.Dir(name))
			o.transform(into, component, name, path.Dir(name), applied)
		}
	}
	entries := o.entries(settings, file, dir)
	o.apply(into, entries, false)
	rename(into, settings)
	o.apply(into, entries, true)
}

func (o *overlays) apply(to *build, entries []patchEntry, late bool) {
	for _, entry := range entries {
		if entry.late != late {
			continue
		}
		entry.uses = append(entry.uses, patchUse{entry.target, to})
		for i, old := range to.resources {
			if entry.target.selects(old) {
				patched := *old
				var outcome value
				patched.value, outcome = entry.applyTo(old.value)
				to.resources[i], entry.results = &patched, append(entry.results, outcome)
			}
		}
	}
}

func rename(in *build, settings value) {
	prefix, suffix, namespace := settings.get("namePrefix").text(), settings.get("nameSuffix").text(), settings.get("namespace").text()
	labels := stringMap(settings.get("commonLabels"))
	for _, group := range settings.get("labels").items() {
		maps.Copy(labels, stringMap(group.get("pairs")))
	}
	if prefix+suffix+namespace == "" && len(labels) == 0 {
		return
	}
	for i, old := range in.resources {
		renamed := &resource{old.value, append(slices.Clip(old.names), prefix+old.names[len(old.names)-1]+suffix), old.namespaces, maps.Clone(labels)}
		if namespace != "" {
			renamed.namespaces = append(slices.Clip(old.namespaces), namespace)
		}
		maps.Insert(renamed.labels, maps.All(old.labels))
		maps.Copy(renamed.labels, labels)
		in.resources[i] = renamed
	}
}

func stringMap(v value) map[string]string {
	texts := map[string]string{}
	for _, field := range v.children() {
		texts[field.key] = field.text()
	}
	return texts
}
