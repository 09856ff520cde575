package helm

import (
	"maps"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// hookAsTheirList gives the items of a List its hook annotations in place of their own, as Helm reads only a document's.
// Goldens keep the items as they are written.
func hookAsTheirList(items []manifest.Object, from origin, text string) {
	const hook = "helm.sh/hook"
	if !strings.Contains(text, hook) || !strings.Contains(text, "items") {
		return
	}
	documents, err := manifest.ParseDocuments(from.name, []byte(text))
	if err != nil || len(documents) != 1 || !strings.HasSuffix(manifest.Text(documents[0].Tree, "kind"), "List") {
		return
	}
	for i, item := range items {
		tree, metadata := maps.Clone(item.Map()), maps.Clone(manifest.Map(item.Tree, "metadata"))
		annotations := map[string]any{}
		maps.Copy(annotations, manifest.Map(metadata, "annotations"))
		maps.DeleteFunc(annotations, func(key string, _ any) bool { return strings.HasPrefix(key, hook) })
		for key, value := range manifest.Map(documents[0].Tree, "metadata", "annotations") {
			if strings.HasPrefix(key, hook) {
				annotations[key] = value
			}
		}
		if metadata != nil {
			metadata["annotations"], tree["metadata"], items[i].Tree = annotations, metadata, tree
		}
	}
}
