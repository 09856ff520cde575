package fleetplan

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

// withUnusedSources marks a Flux source that turns to other content while no app is known to use it.
// Its user may be one that is not followed, such as a HelmRelease that a chart makes.
func (j judgement) withUnusedSources(pairs []*pair) judgement {
	for i, change := range j.Changes {
		at, found := j.apps[change.Target]
		if !found || change.Group != "source.toolkit.fluxcd.io" || change.NotChecked || !slices.ContainsFunc(change.Fields, choosesContent) {
			continue
		}
		isUsed := slices.ContainsFunc(pairs, func(p *pair) bool {
			return p.target == at.target && p.now != nil && p.now.OwnerCluster == at.cluster &&
				slices.ContainsFunc(p.now.Inputs, func(input manifest.Object) bool { return input.ID() == change.ID() })
		})
		if !isUsed {
			j.Changes[i].NotChecked = true
			impact.Warn(&j.Changes[i], "Not checked: no app that goldpin follows uses this source.")
		}
	}
	return j
}

func choosesContent(field impact.Field) bool {
	return slices.ContainsFunc([]string{"spec.url", "spec.ref", "spec.chart", "spec.version"}, func(start string) bool { return strings.HasPrefix(field.Path, start) })
}
