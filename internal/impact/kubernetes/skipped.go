package kubernetes

import "github.com/goldpin/goldpin/internal/impact"

// fluxSkips holds the markers by which Flux leaves a live object as it is.
var fluxSkips = []struct {
	fluxMarker
	stillCreates bool
}{
	{fluxMarker{fluxPrefix + "ssa", "IfNotPresent"}, true},
	{fluxMarker{fluxPrefix + "ssa", "Ignore"}, false},
	{fluxMarker{fluxPrefix + "reconcile", "disabled"}, false},
}

// warnOfSkipping says that Flux does not make a change. Its markers mean nothing in a chart, which Helm applies.
func warnOfSkipping(change *impact.Change, object *entry) {
	if change.Action == impact.None || change.Action == impact.Delete || object.Origin.Helm || object.deployer() == argoCD {
		return
	}
	others := " Any other deployer does."
	if object.deployer() == flux {
		others = ""
	}
	for _, skip := range fluxSkips {
		if skip.isOn(object) && (change.Action != impact.Create || !skip.stillCreates) {
			impact.Warn(change, "Flux does not apply this change (%s: %s).%s", skip.key, skip.value, others)
		}
	}
}
