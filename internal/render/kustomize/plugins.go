package kustomize

import (
	"bytes"
	"slices"

	"github.com/goldpin/goldpin/internal/manifest"
)

// pluginURLs returns what the configs of Kustomize's built-in plugins would download, in a file or inline in a kustomization.
func pluginURLs(data []byte) (urls []string) {
	if !bytes.Contains(data, []byte("builtin")) {
		return nil
	}
	documents, _ := manifest.ParseDocuments("", data) // Kustomize refuses what does not parse
	for _, document := range documents {
		config := document.Tree
		for _, inline := range slices.Concat(manifest.List(config, "transformers"), manifest.List(config, "generators"), manifest.List(config, "validators")) {
			urls = append(urls, pluginURLs([]byte(manifest.Text(inline)))...)
		}
		if manifest.Text(config, "apiVersion") != "builtin" {
			continue
		}
		named := slices.Concat([]any{config, manifest.Get(config, "targetFilePath"), manifest.Get(config, "env")},
			manifest.List(config, "paths"), manifest.List(config, "files"), manifest.List(config, "envs"), manifest.List(config, "replacements"))
		for _, item := range named {
			if address := remoteIn(item); address != "" {
				urls = append(urls, address)
			}
		}
	}
	return urls
}
