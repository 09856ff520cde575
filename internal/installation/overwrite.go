package installation

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

// withOverwrites adds to a plan what a deployer does that is told not to patch.
func (c comparison) withOverwrites(plan impact.Plan) impact.Plan {
	now := c.sides[1]
	if now.Options.Overwrites {
		plan.Unseen = append(plan.Unseen, impact.Unseen{Why: overwritesLive})
	}
	if now.Release.Kind != "Application" {
		return plan
	}
	// Argo CD reads Force only from an object, live or new. With Replace it deletes the object, whatever has changed.
	for _, object := range slices.Concat(c.installed[0].Objects, c.installed[1].Objects) {
		options, id := manifest.Text(object.Tree, "metadata", "annotations", "argocd.argoproj.io/sync-options"), object.ID()
		if !strings.Contains(options, "Force=true") || !strings.Contains(options, "Replace=true") && !now.Options.Overwrites {
			continue
		}
		for i, change := range plan.Changes {
			if change.Kind == id.Kind && change.Name == id.Name && change.Handled == "" && (change.Action == impact.Update || change.Action == impact.Restart) {
				plan.Changes[i].Action, plan.Changes[i].Handled, plan.Changes[i].Fields = impact.Replace, "Argo CD is told to force a replacement", nil
			}
		}
	}
	return plan
}
