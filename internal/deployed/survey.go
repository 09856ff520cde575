package deployed

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/argocd"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

const (
	helmGroup      = "helm.toolkit.fluxcd.io"
	kustomizeGroup = "kustomize.toolkit.fluxcd.io"
	sourceGroup    = "source.toolkit.fluxcd.io"
	argoGroup      = "argoproj.io"
	operatorGroup  = "fluxcd.controlplane.io"
)

// Survey tells which of a consumer's files lead to those that the edit concerns, from what they name. It may tell of too many.
type Survey struct {
	Repository
	texts  map[string][]byte
	parsed map[string][]manifest.Object
	broken map[string]bool

	// names holds the files that each kustomization names, and namedBy the reverse.
	names, namedBy map[string][]string
	// appliedBy holds, by folder, the files with a deployer's object that applies it. One in mayBeAppliedBy applies something below it.
	appliedBy, mayBeAppliedBy map[string][]string
	// generators holds the names of the ConfigMaps and Secrets that each file is put into, and "" for any other use.
	generators map[string][]string
	// holdsVariables is set for the files of a generator that takes some apart into keys.
	holdsVariables map[string]bool
	// readers is the text of all files that may read a ConfigMap or a Secret.
	readers func() []byte

	// seeds hold what the edit changes, or an object that refers to that. leading has them, and all that lead to them.
	seeds, leading map[string]bool
	// leadingFolders are those that a deployer would come to a seed from.
	leadingFolders map[string]bool
	// movedURLs and movedSources tell the producer's sources from those that may be this repository.
	movedURLs, movedSources []string
}

// NewSurvey parses the kustomizations and the deployers' objects.
func NewSurvey(repository Repository) *Survey {
	s := &Survey{
		Repository: repository, texts: map[string][]byte{}, parsed: map[string][]manifest.Object{}, broken: map[string]bool{},
		names: map[string][]string{}, namedBy: map[string][]string{}, appliedBy: map[string][]string{}, mayBeAppliedBy: map[string][]string{},
		generators: map[string][]string{}, holdsVariables: map[string]bool{}, seeds: map[string]bool{}, leading: map[string]bool{}, leadingFolders: map[string]bool{},
	}
	for name, data := range s.Files {
		s.texts[name] = searchable(name, data)
	}
	s.readers = sync.OnceValue(func() []byte { return s.textOfReaders(maps.Keys(s.texts)) })
	s.findSeeds()
	for _, name := range slices.Sorted(maps.Keys(s.texts)) {
		if IsKustomization(name) {
			s.noteKustomization(name)
		} else if s.mentions(name, kustomizeGroup, argoGroup+"/", operatorGroup) {
			for _, object := range s.objects(name) {
				s.noteApplier(name, object)
			}
		}
	}
	for name := range s.seeds {
		s.climb(name, s.leading, true)
	}
	return s
}

func (s *Survey) mentions(file string, anyOf ...string) bool {
	return slices.ContainsFunc(anyOf, func(word string) bool { return bytes.Contains(s.texts[file], []byte(word)) })
}

// mentioning lists the files that have all the words.
func (s *Survey) mentioning(words ...string) (files []string) {
	for name := range s.texts {
		if !slices.ContainsFunc(words, func(word string) bool { return !s.mentions(name, word) }) {
			files = append(files, name)
		}
	}
	slices.Sort(files)
	return files
}

func (s *Survey) objects(file string) []manifest.Object {
	objects, known := s.parsed[file]
	if !known {
		var err error
		objects, err = manifest.Parse(file, s.Files[file])
		s.parsed[file], s.broken[file] = objects, err != nil
	}
	return objects
}

func is(object manifest.Object, group, kind string) bool {
	return object.ID().Group == group && object.ID().Kind == kind
}

func isData(object manifest.Object) bool {
	return is(object, "", "ConfigMap") || is(object, "", "Secret")
}

// ChooserAt returns the first line of the object that a line is in, if that is a deployer's or data that Flux may substitute into one.
func ChooserAt(file string, data []byte, line int) (start int, found bool) {
	if !IsSurveyed(file) && !IsJSON(file) {
		return 0, false
	}
	objects, _ := manifest.Parse(file, data) // what does not parse is no deployer's
	for _, object := range slices.Backward(objects) {
		if object.Source.Line <= line {
			return object.Source.Line, strings.HasSuffix(object.ID().Group, ".fluxcd.io") || argocd.DefinesApp(object) || isData(object)
		}
	}
	return 0, false
}

func (s *Survey) findSeeds() {
	after, referred := &side{survey: s, edited: s.Edited}, map[manifest.ID]bool{}
	for _, file := range s.Pinned {
		before, now := s.objects(file), after.objects(file)
		// Data matters only to those who use it.
		if len(before) == 0 || slices.ContainsFunc(before, func(object manifest.Object) bool { return !isData(object) }) {
			s.seeds[file] = true
		}
		for i, object := range before[:min(len(before), len(now))] {
			if manifest.Equal(object.Tree, now[i].Tree) {
				continue
			}
			if object.ID().Group == sourceGroup {
				s.movedURLs, s.movedSources = append(s.movedURLs, manifest.Text(object.Tree, "spec", "url")), append(s.movedSources, object.ID().Kind+"/"+object.ID().Name)
			}
			for _, pair := range movedSources(asApplication(object), asApplication(now[i])) {
				s.movedURLs = append(s.movedURLs, manifest.Text(pair.old, "repoURL"))
			}
			s.seedUsers(object, referred)
		}
	}
}

// seedUsers adds the files that refer to a source or to variables, and those that refer to them in turn.
func (s *Survey) seedUsers(used manifest.Object, done map[manifest.ID]bool) {
	id := used.ID()
	if id.Group != sourceGroup && !isData(used) || done[id] {
		return
	}
	done[id] = true
	for _, file := range s.mentioning(".fluxcd.io", id.Kind, id.Name) {
		for _, object := range s.objects(file) {
			if refersTo(manifest.Get(object.Tree, "spec"), id) {
				s.seeds[file] = true
				s.seedUsers(object, done)
			}
		}
	}
	for file := range s.texts {
		if id.Group == sourceGroup && s.mayBeMadeToReferTo(file, id) {
			s.seeds[file] = true
		}
	}
}

// mayBeMadeToReferTo holds for a patch that may give a release a source, and for a release whose source is a variable.
func (s *Survey) mayBeMadeToReferTo(file string, source manifest.ID) bool {
	isPatcher := IsKustomization(file) || s.mentions(file, kustomizeGroup) && s.mentions(file, "patches")
	if s.mentions(file, source.Name) && (s.mentions(file, "/chartRef", "/chart/spec/sourceRef") || isPatcher && s.mentions(file, "chartRef")) {
		return true
	}
	return s.mentions(file, helmGroup) && s.mentions(file, "${", source.Name) && slices.ContainsFunc(s.objects(file), func(object manifest.Object) bool {
		spec := manifest.Get(object.Tree, "spec")
		return slices.ContainsFunc([]any{manifest.Get(spec, "chartRef"), manifest.Get(spec, "chart", "spec", "sourceRef")}, func(ref any) bool {
			kind, name := manifest.Text(ref, "kind"), manifest.Text(ref, "name")
			return (kind == "" || kind == source.Kind) && (name == source.Name || strings.Contains(name, "${"))
		})
	})
}

func refersTo(tree any, id manifest.ID) bool {
	fields := manifest.Map(tree)
	if fields["kind"] == id.Kind && fields["name"] == id.Name || id.Kind == "GitRepository" && manifest.Text(fields, "repository", "name") == id.Name && fields["values"] == nil {
		return true
	}
	for key, value := range fields {
		if key != "values" && refersTo(value, id) {
			return true
		}
	}
	return slices.ContainsFunc(manifest.List(tree), func(item any) bool { return refersTo(item, id) })
}

// settingsOf returns a kustomization's fields.
func (s *Survey) settingsOf(file string) map[string]any {
	return append(s.objects(file), manifest.Object{})[0].Map()
}

func (s *Survey) basesOf(kustomization string) []any {
	settings := s.settingsOf(kustomization)
	return slices.Concat(manifest.List(settings, "resources"), manifest.List(settings, "bases"))
}

// eachText calls visit with each string in a tree.
func eachText(tree any, visit func(text string)) {
	if text, isText := tree.(string); isText {
		visit(text)
	}
	for _, value := range manifest.Map(tree) {
		eachText(value, visit)
	}
	for _, item := range manifest.List(tree) {
		eachText(item, visit)
	}
}

// patchesPath matches a patch or a replacement that may give a deployer's object another folder.
var patchesPath = lazyregexp.New(`[/.]?spec[/.](?:\w+[/.])*path\b|(?s)kind"?: *"?(?:Kustomization|Application)\b.*spec"?:.*\bpath"?:`)

// noteKustomization takes any text in it for a name that leads to a file or to a kustomization.
func (s *Survey) noteKustomization(file string) {
	folder, settings := path.Dir(file), s.settingsOf(file)
	for _, key := range manifest.Keys(settings) {
		if slices.Contains(namesNoFile, key) {
			continue
		}
		eachText(settings[key], func(text string) {
			if patchesPath.MatchString(text) {
				s.mayBeAppliedBy["."] = append(s.mayBeAppliedBy["."], file)
			}
		})
		for _, item := range append(manifest.List(settings[key]), manifest.Map(settings[key])) {
			for _, written := range pathsIn(item) {
				if strings.HasSuffix(key, "Generator") { // KEY=FILE
					written = written[strings.Index(written, "=")+1:]
				}
				s.noteNamed(file, key, item, path.Join(folder, written))
			}
		}
	}
}

// noteNamed records a file or a folder that an item under some key of a kustomization names.
func (s *Survey) noteNamed(kustomization, key string, item any, name string) {
	if !s.exists(name) {
		name = s.kustomizationOf(name)
	}
	if name == "" || name == kustomization {
		return
	}
	s.names[kustomization], s.namedBy[name] = append(s.names[kustomization], name), append(s.namedBy[name], kustomization)
	generated := ""
	if strings.HasSuffix(key, "Generator") {
		generated = manifest.Text(item, "name")
		s.holdsVariables[name] = s.holdsVariables[name] || manifest.Get(item, "envs") != nil || manifest.Get(item, "env") != nil
	} else if key != "resources" && !IsKustomization(name) && patchesPath.Match(s.texts[name]) {
		s.mayBeAppliedBy["."] = append(s.mayBeAppliedBy["."], kustomization)
	}
	s.generators[name] = append(s.generators[name], generated)
}

var namesNoFile = []string{"apiVersion", "kind", "metadata", "labels", "commonLabels", "commonAnnotations", "images", "replicas"}

// pathsIn returns what an item of one of a kustomization's lists may name.
func pathsIn(item any) (paths []string) {
	for _, written := range slices.Concat([]any{item, manifest.Get(item, "path"), manifest.Get(item, "env")}, manifest.List(item, "files"), manifest.List(item, "envs")) {
		if text := manifest.Text(written); text != "" && !strings.Contains(text, "\n") {
			paths = append(paths, text)
		}
	}
	return paths
}

// asApplication returns an ApplicationSet's template as an Application, and any other object as it is.
func asApplication(object manifest.Object) manifest.Object {
	if is(object, argoGroup, "ApplicationSet") {
		tree := map[string]any{"apiVersion": argoGroup + "/v1alpha1", "kind": "Application"}
		maps.Copy(tree, manifest.Map(object.Tree, "spec", "template"))
		object.Tree = tree
	}
	return object
}

// folder is what a deployer's object applies: that very folder, or if it isVague anything below it.
type folder struct {
	name    string
	isVague bool
}

func folderAt(written string) folder {
	at := strings.IndexAny(written, "${<")
	if at < 0 {
		return folder{name: fleet.Within(".", written)}
	}
	return folder{path.Dir(fleet.Within(".", written[:at]+"x")), true}
}

// foldersOf returns those that an object may apply of this repository.
func (s *Survey) foldersOf(object manifest.Object) (folders []folder) {
	spec := manifest.Map(object.Tree, "spec")
	switch source := manifest.Map(spec, "sourceRef"); {
	case is(object, operatorGroup, "ResourceSet") && strings.Contains(fleet.JSONText(spec), kustomizeGroup):
		return []folder{{".", true}}
	case argocd.DefinesApp(object):
		for _, source := range argocd.Sources(asApplication(object)) {
			if written := manifest.Text(source, "path"); written != "" && !s.isMoved(manifest.Text(source, "repoURL")) {
				folders = append(folders, folderAt(written))
				eachText(manifest.Get(source, "kustomize", "components"), func(component string) { folders = append(folders, folderAt(path.Join(written, component))) })
			}
		}
	case !is(object, kustomizeGroup, "Kustomization"), slices.Contains(s.movedSources, manifest.Text(source, "kind")+"/"+manifest.Text(source, "name")):
	case source["kind"] == "ExternalArtifact":
		return []folder{{".", true}}
	case source != nil || spec["path"] != nil:
		written := manifest.Text(spec, "path")
		folders = append(folders, folderAt(written))
		eachText(spec["components"], func(component string) { folders = append(folders, folderAt(path.Join(written, component))) })
	}
	return folders
}

func (s *Survey) isMoved(address string) bool {
	return slices.ContainsFunc(s.movedURLs, func(moved string) bool { return fleet.SameRepository(address, moved) })
}

// isOwn takes any source but the producer for a repository whose address is not known.
func (s *Survey) isOwn(address string) bool {
	return fleet.SameRepository(address, s.URL) || s.URL == "" && !s.isMoved(address)
}

func (s *Survey) noteApplier(file string, object manifest.Object) {
	for _, applied := range s.foldersOf(object) {
		index := s.appliedBy
		if applied.isVague {
			index = s.mayBeAppliedBy
		}
		index[applied.name] = append(index[applied.name], file)
	}
}

// foldersAbove returns those from which a deployer comes to a file. It takes all below a folder that has no kustomization.
func (s *Survey) foldersAbove(file string) (folders []string) {
	at := path.Dir(file)
	if IsKustomization(file) {
		if folders = append(folders, at); at == "." {
			return folders
		}
		at = path.Dir(at)
	}
	for ; s.kustomizationOf(at) == ""; at = path.Dir(at) {
		if folders = append(folders, at); at == "." {
			break
		}
	}
	return folders
}

// includers returns the files that surely name a file, or a folder that it is applied with.
func (s *Survey) includers(file string) []string {
	files := slices.Clone(s.namedBy[file])
	for _, above := range s.foldersAbove(file) {
		files = append(files, s.appliedBy[above]...)
	}
	return files
}

// climb marks a file and all that lead to it, if vaguely is set also by a way that cannot be told from the text.
func (s *Survey) climb(file string, marked map[string]bool, vaguely bool) {
	if marked[file] {
		return
	}
	marked[file] = true
	next := s.includers(file)
	if vaguely {
		for _, above := range s.foldersAbove(file) {
			s.leadingFolders[above] = true
		}
		for above, appliers := range s.mayBeAppliedBy {
			if isBelow(file, above) {
				next = append(next, appliers...)
			}
		}
	}
	for _, includer := range next {
		s.climb(includer, marked, vaguely)
	}
}

func isBelow(file, folder string) bool { return folder == "." || strings.HasPrefix(file, folder+"/") }

// leadsOn reports whether a deployer's object may apply a seed.
func (s *Survey) leadsOn(object manifest.Object) bool {
	return slices.ContainsFunc(s.foldersOf(object), func(applied folder) bool {
		return s.leadingFolders[applied.name] || applied.isVague && slices.ContainsFunc(s.under(applied.name), func(file string) bool { return s.leading[file] })
	})
}

// descend marks a file and all that it names as a kustomization.
func (s *Survey) descend(file string, marked map[string]bool) {
	if !marked[file] {
		marked[file] = true
		for _, named := range s.names[file] {
			s.descend(named, marked)
		}
	}
}

var readsFiles = lazyregexp.New(`(?i)"(?:valuesFrom|valueFiles|fileParameters)":`)

// mostPlainObjects keeps the work that no limit on time holds small.
const mostPlainObjects = 200

// IsPlain reports whether Find has nothing to build and no template to run: no file includes a seed, and all values are inline.
func (s *Survey) IsPlain() bool {
	count := 0
	for file := range s.leading {
		count += len(s.objects(file))
		if !s.seeds[file] || IsKustomization(file) || slices.ContainsFunc(s.objects(file), func(object manifest.Object) bool {
			return object.ID().Kind == "ApplicationSet" || s.foldersOf(object) != nil || readsFiles.MatchString(fleet.JSONText(object.Tree))
		}) {
			return false
		}
	}
	return count <= mostPlainObjects
}
