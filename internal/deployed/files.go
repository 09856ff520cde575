package deployed

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// IsKustomization reports whether Kustomize would take a file for its folder's.
func IsKustomization(name string) bool { return slices.Contains(kustomizationNames, path.Base(name)) }

// IsSurveyed reports whether a file's name alone says that it may include a release, patch it, or hold its values. That of JSON never does.
func IsSurveyed(name string) bool {
	isYAML := path.Ext(name) == ".yaml" || path.Ext(name) == ".yml"
	return (isYAML || IsKustomization(name) || path.Base(name) == ".sourceignore") && !pin.IsWorkflowOrAction(name) && !strings.Contains("/"+name, "/node_modules/")
}

// side is the repository before or after the edit, as a fleet.Files.
type side struct {
	survey *Survey
	edited pin.Files
	wanted map[string]bool
}

// under returns the paths below a folder.
func (s *Survey) under(folder string) []string {
	if folder == "." {
		return s.Paths
	}
	first, _ := slices.BinarySearch(s.Paths, folder+"/")
	end, _ := slices.BinarySearch(s.Paths, folder+"0") // the byte after the slash
	return s.Paths[first:end]
}

func (s *Survey) exists(name string) bool {
	_, found := slices.BinarySearch(s.Paths, name)
	return found
}

// kustomizationOf names a folder's kustomization, or is "".
func (s *Survey) kustomizationOf(folder string) string {
	for _, base := range kustomizationNames {
		if name := path.Join(folder, base); s.exists(name) {
			return name
		}
	}
	return ""
}

func (f *side) Kind(name string) fleet.Kind {
	switch {
	case f.survey.exists(name):
		return fleet.File
	case len(f.survey.under(name)) > 0:
		return fleet.Folder
	}
	return fleet.Missing
}

func (f *side) List(folder string) (entries []fleet.Entry) {
	for _, name := range f.survey.under(folder) {
		first, _, isFolder := strings.Cut(strings.TrimPrefix(name, folder+"/"), "/")
		entries = append(entries, fleet.Entry{Name: first, IsFolder: isFolder})
	}
	entries = slices.Compact(entries)
	slices.SortFunc(entries, func(a, b fleet.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries
}

// unread stands for data that seems to be of no use. If a release does take it after all, its values count as encrypted.
const unread = "ENC[AES256_GCM,unread]"

// ReadFile gives a file that has not been read as empty, so that a build goes on to name all that it wants.
func (f *side) ReadFile(name string) ([]byte, error) {
	if data, isEdited := f.edited[name]; isEdited {
		return data, nil
	} else if !f.survey.exists(name) {
		return nil, fs.ErrNotExist
	}
	data, isRead := f.survey.Files[name]
	if !isRead && f.survey.isUnusedData(name) {
		return []byte(unread), nil
	} else if !isRead {
		f.wanted[name] = true
	}
	return append([]byte{}, data...), nil
}

func (f *side) Place(name string) fleet.Place { return fleet.Place{Shown: name} }

// objects is empty for a file that does not parse.
func (f *side) objects(name string) []manifest.Object {
	data, isEdited := f.edited[name]
	if !isEdited {
		return f.survey.objects(name)
	}
	objects, _ := manifest.Parse(name, data)
	return objects
}
