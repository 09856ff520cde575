package deployed

import (
	"bytes"
	"path"
	"slices"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

// IsJSON goes by a file's name. Most JSON is data, so a survey takes it only if it HasDeployersObject, or is AppliedJSON.
func IsJSON(name string) bool { return path.Ext(name) == ".json" }

var deployersAPI = lazyregexp.New(`"apiVersion"\s*:\s*"(?:[\w.]*fluxcd\.[\w.]+|argoproj\.io)\\?/`)

// HasDeployersObject reports whether JSON may hold an object of Flux or Argo CD.
func HasDeployersObject(data []byte) bool {
	text := manifest.Decode(data)
	return bytes.Contains(text, []byte(`"apiVersion"`)) && deployersAPI.Match(text)
}

// AppliedJSON lists the JSON that a kustomization has as a resource, or an Application in its folder. Flux looks for none in a folder.
func (s *Survey) AppliedJSON() (files []string) {
	for _, file := range s.Paths {
		if IsJSON(file) && (s.isResource(file) || s.isInApplicationsFolder(file)) {
			files = append(files, file)
		}
	}
	return files
}

func (s *Survey) isResource(file string) bool {
	return slices.ContainsFunc(s.namedBy[file], func(kustomization string) bool { return s.gathers(kustomization, file) })
}

func (s *Survey) isInApplicationsFolder(file string) bool {
	for _, folder := range s.foldersAbove(file) {
		for _, applier := range s.appliedBy[folder] {
			if s.mentions(applier, argoGroup) && (folder == path.Dir(file) || s.mentions(applier, "recurse")) {
				return true
			}
		}
	}
	return false
}

// searchable returns a file's text for a search by words. Some writers of JSON escape every slash.
func searchable(name string, data []byte) []byte {
	text := manifest.Decode(data)
	if IsJSON(name) {
		return bytes.ReplaceAll(text, []byte(`\/`), []byte("/"))
	}
	return text
}
