package deployed

import (
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// doubtTemplatedUsers tells of the templates that may make a further user of a source that the edit moves.
func (s *search) doubtTemplatedUsers() {
	for _, source := range s.movedSources {
		kind, name, _ := strings.Cut(source, "/")
		for _, file := range s.mentioning(".fluxcd.io", kind, name) {
			isInSet := slices.ContainsFunc(s.objects(file), func(object manifest.Object) bool {
				text := fleet.JSONText(manifest.Get(object.Tree, "spec"))
				return is(object, operatorGroup, "ResourceSet") && strings.Contains(text, kind) && strings.Contains(text, name)
			})
			if (isInSet || s.broken[file] && !s.covered[file]) && s.mentions(file, "chartRef", "sourceRef") {
				s.doubt(file, "it may use the source that moves, and is a template, which is not rendered")
			}
		}
	}
}

// doubtOtherPaths tells of what may patch a release that it comes to by another path than the repository has:
// in an artifact that was made of a folder, or through the repository's own URL.
func (s *search) doubtOtherPaths() {
	for applied, files := range s.appliedBy {
		if len(s.under(applied)) > 0 || !s.isLeadingFolder(func(leading string) bool { return endsWith(leading, applied) || endsWith(applied, leading) }) {
			continue
		}
		for _, file := range files {
			if slices.ContainsFunc(s.objects(file), func(object manifest.Object) bool {
				return slices.Contains(s.foldersOf(object), folder{name: applied}) && patchesWhatItApplies(object)
			}) {
				s.doubt(file, cannotFollow)
			}
		}
	}
	for _, file := range s.Paths {
		isTold := func(doubt Doubt) bool { return doubt.File == file || slices.Contains(s.names[file], doubt.File) }
		if IsKustomization(file) && s.edits(file) && slices.ContainsFunc(s.basesOf(file), s.isLeadingURL) && !slices.ContainsFunc(s.found.Doubts, isTold) {
			s.doubt(file, cannotFollow)
		}
	}
}

// patchesWhatItApplies leaves out a Kustomization that only substitutes, as a release's variables are seen in the release.
func patchesWhatItApplies(object manifest.Object) bool {
	object.Tree = manifest.Clone(object.Tree)
	delete(manifest.Map(object.Tree, "spec"), "postBuild")
	return editsWhatItApplies(object)
}

func endsWith(name, end string) bool { return strings.HasSuffix("/"+name, "/"+end) }

func (s *Survey) isLeadingFolder(matches func(leading string) bool) bool {
	for leading := range s.leadingFolders {
		if leading != "." && matches(leading) {
			return true
		}
	}
	return false
}

func (s *Survey) isLeadingURL(base any) bool {
	address, _, _ := strings.Cut(manifest.Text(base), "?")
	_, repository, _ := strings.Cut(fleet.HostAndPath(s.URL), "/")
	return remote.MatchString(address) && strings.Contains(strings.ToLower(address), strings.ToLower(repository)) &&
		s.isLeadingFolder(func(leading string) bool { return endsWith(path.Clean(address), leading) })
}

// doubtCopies tells of the objects that a variable or a replacement copies the version into, and that are no use.
func (s *search) doubtCopies(before, after *cluster, uses []Use) {
	was := map[string]any{}
	for i, app := range before.apps {
		for _, object := range app.Objects {
			was[applied{object, before, &before.apps[i]}.key()] = object.Tree
		}
	}
	for i, app := range after.apps {
		replaces := false
		for file := range app.Read {
			replaces = replaces || s.mentions(file, "replacements", "vars:")
		}
		for _, object := range app.Objects {
			if (replaces || s.mentions(object.Source.File, "${")) && !onlyLeadsOn(object) &&
				!manifest.Equal(was[applied{object, after, &after.apps[i]}.key()], object.Tree) && !s.isEdited(object) &&
				!slices.ContainsFunc(uses, func(use Use) bool { return use.declared == object.Source }) {
				s.doubt(object.Source.File, "the version is copied into it, and what that does is not judged")
			}
		}
	}
}

// onlyLeadsOn holds for an object whose change shows in those that it makes, or that read it.
func onlyLeadsOn(object manifest.Object) bool {
	return isData(object) || object.ID().Group == sourceGroup || object.ID().Group == kustomizeGroup || is(object, argoGroup, "ApplicationSet")
}

// isEdited reports whether the edit changes the very document that an object is written in.
func (s *search) isEdited(object manifest.Object) bool {
	before, after := s.before.objects(object.Source.File), s.after.objects(object.Source.File)
	at := slices.IndexFunc(after, func(written manifest.Object) bool { return written.Source.Line == object.Source.Line })
	return at >= 0 && at < len(before) && !manifest.Equal(before[at].Tree, after[at].Tree)
}
