package deployed

import (
	"bytes"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/argocd"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// onlyGathers holds the fields of a kustomization that change no values.
var onlyGathers = []string{"apiVersion", "kind", "metadata", "resources", "bases", "namespace", "labels", "commonLabels", "commonAnnotations", "sortOptions", "buildMetadata"}

// edits reports whether a kustomization does more than to gather objects.
func (s *Survey) edits(file string) bool {
	return slices.ContainsFunc(manifest.Keys(s.settingsOf(file)), func(key string) bool { return !slices.Contains(onlyGathers, key) })
}

// editsWhatItApplies reports whether a deployer's object does more than to apply a folder as it is.
func editsWhatItApplies(object manifest.Object) bool {
	spec := manifest.Map(object.Tree, "spec")
	has := func(tree any, keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return manifest.Get(tree, key) != nil })
	}
	switch {
	case is(object, operatorGroup, "ResourceSet"):
		return strings.Contains(fleet.JSONText(spec), "patches") || strings.Contains(fleet.JSONText(spec), "postBuild") || strings.Contains(fleet.JSONText(spec), "components")
	case argocd.DefinesApp(object):
		return has(spec, "templatePatch") || slices.ContainsFunc(argocd.Sources(asApplication(object)), func(source any) bool { return has(source, "kustomize", "plugin", "helm") })
	}
	return has(spec, "patches", "patchesStrategicMerge", "patchesJson6902", "postBuild", "components", "images", "namePrefix", "nameSuffix")
}

// beyondInline holds the keys by which a release's own file gives it more than inline values.
var beyondInline = []string{"valuesFrom", "valuesFile", "valueFiles", "fileParameters", "postRenderers", "generators"}

// Inputs lists the files that the values may be made from. It is empty if they are all inline.
func (s *Survey) Inputs() []string {
	inputs, isInline := maps.Clone(s.leading), true
	for file := range s.leading {
		switch {
		case IsKustomization(file):
			isInline = isInline && !s.edits(file)
			for _, named := range s.names[file] {
				if !s.gathers(file, named) {
					s.descend(named, inputs)
				}
			}
		case s.seeds[file] && s.mentions(file, beyondInline...):
			isInline = false
		}
		for _, object := range s.objects(file) {
			if s.leadsOn(object) && editsWhatItApplies(object) {
				isInline = false
				for _, component := range s.foldersOf(object)[1:] {
					s.descend(s.kustomizationOf(component.name), inputs)
				}
			}
		}
	}
	if delete(inputs, ""); isInline {
		return nil
	}
	files := s.dataNamedIn(s.textOfReaders(maps.Keys(inputs)))
	for file := range inputs {
		files = append(append(files, file), s.valuesFilesNamedIn(file)...)
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), s.isUnusedData)
}

// gathers reports whether a kustomization names a file as a resource.
func (s *Survey) gathers(kustomization, named string) bool {
	return slices.ContainsFunc(s.basesOf(kustomization), func(item any) bool {
		name := path.Join(path.Dir(kustomization), manifest.Text(item))
		return name == named || s.kustomizationOf(name) == named
	})
}

// readsData holds the keys that lead to a ConfigMap or a Secret whose content matters.
var readsData = []string{"valuesFrom", "substituteFrom", "replacements", "vars:"}

// textOfReaders joins those of some files that may read data.
func (s *Survey) textOfReaders(files iter.Seq[string]) (text []byte) {
	for file := range files {
		if s.mentions(file, readsData...) {
			text = append(append(text, s.texts[file]...), '\n')
		}
	}
	return text
}

// dataNamedIn returns the files that make a ConfigMap or a Secret whose name is in a text.
func (s *Survey) dataNamedIn(text []byte) (files []string) {
	if text == nil {
		return nil
	}
	isNamed := func(name string) bool { return name != "" && bytes.Contains(text, []byte(name)) }
	for file := range s.texts {
		if slices.ContainsFunc(s.generatorsIn(file), func(generator any) bool { return isNamed(manifest.Text(generator, "name")) }) ||
			s.mentions(file, "ConfigMap", "Secret") && slices.ContainsFunc(s.objects(file), func(object manifest.Object) bool { return isData(object) && isNamed(object.ID().Name) }) {
			files = append(files, file)
		}
	}
	for file, generated := range s.generators {
		if slices.ContainsFunc(generated, isNamed) {
			files = append(files, file)
		}
	}
	return files
}

func (s *Survey) generatorsIn(file string) []any {
	if !IsKustomization(file) {
		return nil
	}
	return slices.Concat(manifest.List(s.settingsOf(file), "configMapGenerator"), manifest.List(s.settingsOf(file), "secretGenerator"))
}

// isUnusedData holds for a file, such as a dashboard, that only goes whole into a ConfigMap which no deployer seems to read.
func (s *Survey) isUnusedData(file string) bool {
	generated := s.generators[file]
	return generated != nil && !IsSurveyed(file) && !s.holdsVariables[file] && !slices.ContainsFunc(generated, s.isRead)
}

// isRead reports whether a deployer or Kustomize may read a ConfigMap or a Secret of some name.
func (s *Survey) isRead(name string) bool {
	return name == "" || bytes.Contains(s.readers(), []byte(name))
}

var (
	// fileOfRef finds the path after a $ref, or that of a git generator's files.
	fileOfRef = lazyregexp.New(`(?:\$[\w-]+/|- path: *["']?)((?:[\w./*?-]|\{\{[^}]*\}\})+\.(?:ya?ml|json)|(?:[\w./*?-]|\{\{[^}]*\}\})+)`)
	parameter = lazyregexp.New(`\{\{[^}]*\}\}`)
)

// valuesFilesNamedIn returns the files that an Application in a file, or a patch for one, may take values from.
func (s *Survey) valuesFilesNamedIn(file string) (files []string) {
	if !s.mentions(file, "valueFiles", "fileParameters", "generators") {
		return nil
	}
	for _, match := range fileOfRef.FindAllSubmatch(s.texts[file], -1) {
		pattern := strings.ReplaceAll(parameter.ReplaceAllString(path.Clean(string(match[1])), "*"), "/", "\x00")
		for _, name := range s.Paths { // a parameter may hold slashes
			if doublestar.MatchUnvalidated(pattern, strings.ReplaceAll(name, "/", "\x00")) {
				files = append(files, name)
			}
		}
	}
	return files
}
