package scaffold

import (
	"context"
	"path"
	"slices"

	"github.com/goldpin/goldpin/schema"
)

const fluxSystem = "flux-system"

// fluxClusters returns the folders that Flux was bootstrapped on. Where git does not say, they are those with
// Kustomizations that nothing else applies.
func (c *choice) fluxClusters(ctx context.Context, found *findings) []entry {
	holds := func(folder string) bool {
		return slices.ContainsFunc(c.repo.files, func(file string) bool { return within(folder, file) })
	}
	var stated []entry
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(found.bootstrapped))) {
		if holds(folder) {
			stated = append(stated, c.follow(ctx, entry{target: schema.Target{Flux: folder}, folder: folder}))
		}
	}
	files := map[string][]string{}
	for _, file := range found.fluxFiles {
		folder := clusterFolder.FindString(path.Dir(file))
		if slices.ContainsFunc(stated, func(e entry) bool { return e.reaches(file) || within(e.folder, file) }) || folder == "" && stated != nil {
			continue
		} else if folder == "" {
			folder = path.Dir(file)
		}
		files[folder] = append(files[folder], file)
	}
	guessed := c.outermost(ctx, entriesOf(files, func(folder string) schema.Target { return schema.Target{Flux: folder} }))
	// One that lies in what another applies is an app that has been switched off.
	guessed = slices.DeleteFunc(guessed, func(e entry) bool {
		return !clusterFolder.MatchString(e.folder) && slices.ContainsFunc(found.fluxPaths, func(applied string) bool {
			return !within(e.folder, applied) && within(applied, e.folder) && applied != "."
		})
	})
	return named(append(stated, guessed...))
}
