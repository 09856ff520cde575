package kubernetes

import (
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
)

// withoutOldFaults drops the findings that an upgrade to the old chart has as well. The other checks compare with its
// install, which may be sound where its upgrade is not.
func (c *comparison) withoutOldFaults(inputs []impact.Input, findings []impact.Finding) []impact.Finding {
	if !slices.ContainsFunc(inputs, func(input impact.Input) bool {
		return input.Release != nil && slices.ContainsFunc(findings, func(f impact.Finding) bool { return f.Target == input.Target })
	}) {
		return findings
	}
	repeats := slices.Clone(inputs)
	for i, input := range inputs {
		repeats[i].New, repeats[i].NewAsRendered = input.Old, nil
		if input.Release != nil {
			release := *input.Release
			release.NewFresh, release.NewInstalled = release.OldFresh, input.Old
			repeats[i].New, repeats[i].Release = release.OldAgain, &release
		}
	}
	again := comparison{before: newInventory(repeats, oldSide), after: newInventory(repeats, newSide)}
	type fault struct {
		code                 impact.Code
		target, subject, why string
	}
	faultOf := func(f impact.Finding) fault { return fault{f.Code, f.Target, f.Subject, f.Why} }
	known := map[fault]bool{}
	for _, f := range append(again.refusedUpgrades(repeats), again.broken(repeats, match(again.before, again.after)).findings(nil)...) {
		known[faultOf(f)] = true
	}
	return slices.DeleteFunc(findings, func(f impact.Finding) bool { return known[faultOf(f)] })
}
