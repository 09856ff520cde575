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
func (s *Survey) AppliedJSON() []string {
	return slices.DeleteFunc(slices.Clone(s.Paths), func(file string) bool {
		return !IsJSON(file) || !slices.ContainsFunc(s.namedBy[file], func(kustomization string) bool { return s.gathers(kustomization, file) }) &&
			!slices.ContainsFunc(s.foldersAbove(file), func(folder string) bool {
				return slices.ContainsFunc(s.appliedBy[folder], func(applier string) bool {
					return s.mentions(applier, argoGroup) && (folder == path.Dir(file) || s.mentions(applier, "recurse"))
				})
			})
	})
}

// searchable returns a file's text for a search by words. Some writers of JSON escape every slash.
func searchable(name string, data []byte) []byte {
	text := manifest.Decode(data)
	if IsJSON(name) {
		return bytes.ReplaceAll(text, []byte(`\/`), []byte("/"))
	}
	return text
}
