package render

import (
	"context"
	"path"
	"slices"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/kustomize"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Sources are the globs, from the config's folder, of what a unit is made from: one list for each target, and one for
// the component's folder and release.paths.
type Sources [][]string

// Covers reports whether a file is among the sources.
func (s Sources) Covers(name string) bool {
	return slices.ContainsFunc(s, func(patterns []string) bool { return glob.Covers(patterns, name) })
}

// SourcesOf works out a unit's sources. Of a program it knows only the files that its arguments name.
func SourcesOf(ctx context.Context, unit *schema.Config) Sources {
	tree := &source.Tree{Root: unit.Dir, Generated: Generated(unit)}
	var sources Sources
	if unit.Folder != "" {
		sources = append(sources, []string{glob.Escape(unit.Folder)})
	}
	charts := map[string][]string{}
	for _, target := range unit.Targets {
		var names []string
		switch {
		case target.Workload != "":
			names = []string{target.Workload}
		case target.Helm != "":
			if charts[target.Helm] == nil {
				charts[target.Helm] = helm.Sources(tree, schema.Target{Helm: target.Helm})
			}
			names = slices.Concat(charts[target.Helm], target.Values)
		case target.Kustomize != "":
			output, _ := kustomize.Render(ctx, tree, target) // a failure is reported when the target is rendered
			names = append(slices.Clone(output.Sources), path.Join(target.Kustomize, "kustomization.yaml"))
		}
		for _, argument := range target.Exec {
			if name := path.Join(target.Folder, argument); name != "." {
				names = append(names, name)
			}
		}
		for i, name := range names {
			names[i] = glob.Escape(name)
		}
		sources = append(sources, append(names, target.Files...))
	}
	for i := range sources {
		sources[i] = append(sources[i], exclusionsIn(unit.Release.Paths)...)
	}
	return append(sources, unit.Release.Paths)
}

// Exist reports whether any of the sources is in dir.
func (s Sources) Exist(dir string) bool {
	return slices.ContainsFunc(s, func(patterns []string) bool {
		return len(glob.Files(dir, patterns))+len(glob.Folders(dir, patterns)) > 0
	})
}
