package flux

import (
	"path"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// writtenPath finds a Kustomization's path in a template, up to and with the start of its first input.
var writtenPath = lazyregexp.New(`\bpath: *["']?([\w./-]*(?:<<)?)`)

// resourceSet is not followed. It depends on the folders that its Kustomizations may apply, so that an edit there is unseen.
func (w *walk) resourceSet(app fleet.App) fleet.App {
	spec, files := manifest.Get(app.Owner.Tree, "spec"), w.checkout.Files()
	templates := strings.Split(manifest.Text(spec, "resourcesTemplate"), "\n---")
	for _, resource := range manifest.List(spec, "resources") {
		templates = append(templates, string(manifest.AppendYAML(nil, resource)))
	}
	app.Read = fleet.Digests{}
	for _, template := range templates {
		if !strings.Contains(template, kustomizeGroup+"/v") {
			continue
		}
		for _, match := range writtenPath.FindAllStringSubmatch(template, -1) {
			folder := fleet.Within(".", match[1])
			if strings.HasSuffix(folder, "<<") {
				folder = path.Dir(folder)
			}
			if folder == "." {
				continue // or every edit would be unseen
			}
			for _, name := range fleet.Walk(files, folder) {
				_, _ = app.Read.ReadFile(files, name) // one that cannot be read has no content to depend on
			}
		}
	}
	return app.Unfollowed("Flux Operator makes its objects", "none is needed")
}
