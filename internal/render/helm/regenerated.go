package helm

import (
	"context"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/goldpin/goldpin/internal/manifest"
)

// lookup is a template's search for a Secret in the cluster.
type lookup struct{ template, name string }

// lookup finds nothing, as under `helm template`, and notes the Secrets that were asked for.
func (p *pass) lookup(_, kind, _, name string) map[string]any {
	if kind == "Secret" {
		p.lookups = append(p.lookups, lookup{template: p.dice.file, name: name})
	}
	return map[string]any{}
}

// flagRegenerated finds the Secrets that an upgrade would overwrite with new random values. The two passes
// rolled differently, so those are among the Secrets that differ between them.
func (r *rendering) flagRegenerated(ctx context.Context, objects []manifest.Object, marked *chart.Chart, plain, final *pass) {
	random := randomSecrets(plain, final)
	if len(random) == 0 {
		return
	}
	// Many charts look a Secret up, or leave it out, only on an upgrade.
	release := r.release()
	release.IsInstall, release.IsUpgrade, release.Revision = false, true, 2
	upgrade, _ := r.execute(ctx, marked, release) // some fail when the lookup finds nothing
	rendered := map[string]bool{}
	for _, object := range objects {
		rendered[object.ID().Name] = rendered[object.ID().Name] || object.IsSecret()
	}
	keptNames, keptTemplates := map[string]bool{}, map[string]bool{}
	for _, l := range slices.Concat(final.lookups, upgrade.lookups) {
		keptNames[l.name] = true
		// A template may also keep its values in a Secret that the chart does not render.
		keptTemplates[l.template] = keptTemplates[l.template] || !rendered[l.name]
	}
	for template, output := range upgrade.files {
		keptTemplates[template] = keptTemplates[template] || !strings.Contains(output, "Secret")
	}
	for i, object := range objects {
		template, isRandom := random[object.ID()]
		objects[i].Origin.Regenerated = isRandom && appliedOnUpgrade(object) && !keptNames[object.ID().Name] && !keptTemplates[template]
	}
}

// randomSecrets gives the template of each Secret that has the same name in both passes, and other values.
func randomSecrets(plain, final *pass) map[manifest.ID]string {
	random := map[manifest.ID]string{}
	for name, text := range final.files {
		if text == plain.files[name] {
			continue
		}
		others := plain.secretsIn(name)
		for id, secret := range final.secretsIn(name) {
			other, ok := others[id]
			if ok && (!manifest.Equal(secret["data"], other["data"]) || !manifest.Equal(secret["stringData"], other["stringData"])) {
				random[id] = name
			}
		}
	}
	return random
}

func (p *pass) secretsIn(template string) map[manifest.ID]map[string]any {
	secrets := map[manifest.ID]map[string]any{}
	objects, _ := parseOutput(origin{}, p.files[template], map[document][]manifest.Object{}) // the final pass has reported any error that matters
	for _, object := range objects {
		if object.IsSecret() {
			secrets[object.ID()] = object.Map()
		}
	}
	return secrets
}

func appliedOnUpgrade(object manifest.Object) bool {
	events := hookEvents(object)
	return events == nil || slices.ContainsFunc(events, func(event string) bool { return strings.HasSuffix(event, "-upgrade") })
}
