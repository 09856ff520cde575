package kubernetes

import (
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
)

// refusedUpgrades finds the objects that a fresh install takes, and that make `helm upgrade` refuse the whole release.
func (c *comparison) refusedUpgrades(inputs []impact.Input) (findings []impact.Finding) {
	byTarget, fresh := map[string]impact.Input{}, newInventory(inputs, ofReleases(func(r *impact.Release) []manifest.Object { return r.NewFresh }))
	for _, input := range inputs {
		byTarget[input.Target] = input
	}
	for _, object := range c.after.entries {
		if input := byTarget[object.target]; object.release != nil && !object.skippedByUpgrade() {
			findings = append(findings, slices.Concat(
				c.notAdopted(object), c.needsNewerCRD(object, input), c.lacksPrerequisite(object), c.invalidOnlyAtUpgrade(object, fresh, input))...)
		}
	}
	return findings
}

func upgradeFails(object *entry, why, fix string) impact.Finding {
	return impact.Finding{Code: impact.UpgradeFails, Level: impact.Breaking, Target: object.target, Subject: object.subject(), Why: why, Fix: fix, Source: object.Source}
}

// notAdopted finds an object that joins the release while it is in the cluster without the marks of Helm's ownership.
func (c *comparison) notAdopted(object *entry) []impact.Finding {
	var from string
	switch live := c.live(object); {
	case object.app != nil && object.app.TakesOwnership, !object.managed() || live != nil && (live.managed() || live.markedAsOwned()):
		return nil
	case live != nil && live.Origin.HelmCRD:
		from = "crds/"
	case live != nil:
		from = "an earlier hook"
	default:
		maker := c.before.maker(object)
		if maker == nil {
			return nil
		}
		from = "the controller of " + maker.subject()
	}
	return []impact.Finding{upgradeFails(object, "it is in the cluster from "+from+", and Helm refuses to take it into the release",
		"pass --take-ownership to helm upgrade once")}
}

func (e *entry) markedAsOwned() bool {
	return e.label(managedBy) == "Helm" &&
		e.annotation("meta.helm.sh/release-name") == e.release.Name && e.annotation("meta.helm.sh/release-namespace") == e.release.Namespace
}

// invalidOnlyAtUpgrade finds an object that the server refuses, while it takes all that an install makes of its template.
func (c *comparison) invalidOnlyAtUpgrade(object *entry, fresh *inventory, input impact.Input) []impact.Finding {
	installs := func(e *entry) bool { return !e.isHook(helmHook) || e.runsAt(preInstall, postInstall) }
	if slices.ContainsFunc(fresh.sameInRelease(object), func(e *entry) bool { return installs(e) && manifest.Equal(e.Tree, object.Tree) }) {
		return nil
	}
	server, objects := kube.NewServer(input.KubeVersion, input.APIVersions), pair{now: object}
	if old := c.before.sameInRelease(object); old != nil {
		objects.was = old[0]
	}
	harms := c.invalid(objects, server).harms
	if harms == nil || slices.ContainsFunc(fresh.entries, func(e *entry) bool {
		return installs(e) && templateIdentity(e) == templateIdentity(object) && fresh.validate(server, e, e.Map(), fresh.crd(e)).Faults != nil
	}) {
		return nil
	}
	return []impact.Finding{upgradeFails(object, "an install works, and the server refuses what an upgrade makes of it: "+harms[0].why, harms[0].fix)}
}

// needsNewerCRD finds a resource that needs a CRD, or a change to one, which an upgrade applies too late or not at all.
func (c *comparison) needsNewerCRD(object *entry, input impact.Input) []impact.Finding {
	wanted, live := c.after.crd(object), c.before.crd(object)
	if wanted == nil || wanted.target != object.target || kube.Builtin(object.kind()) != nil ||
		!slices.ContainsFunc(object.steps(), func(during step) bool { return !appliedInTime(wanted, object, during) }) {
		return nil
	}
	because, fix := "Helm applies its CRD only after this hook", "apply the CRD "+wanted.id.Name+" from the chart first"
	switch {
	case wanted.Origin.HelmCRD:
		because, fix = "an upgrade applies nothing in crds/", "apply the CRD "+wanted.id.Name+" from the chart's crds/ folder first"
	case object.managed() && live == nil:
		return nil // Helm looks for the kind before it runs any hook, so an install too needs the CRD from elsewhere
	case wanted.steps() == nil:
		because = "its CRD is a hook that an upgrade does not run"
	}
	apiVersion, server := manifest.Text(object.Tree, "apiVersion"), kube.NewServer(input.KubeVersion, input.APIVersions)
	if live == nil && wanted.Origin.HelmCRD && wanted.appliesCRD(true) {
		return nil
	} else if live == nil {
		// If the old side had such resources, or the target names their API, something else has installed the CRD.
		if c.before.first(byKind, object.target, definedKind(wanted)) != nil ||
			slices.Contains(input.APIVersions, apiVersion) || slices.Contains(input.APIVersions, apiVersion+"/"+object.id.Kind) {
			return nil
		}
		return []impact.Finding{upgradeFails(object, "its kind is new, and "+because, fix)}
	}
	if c.after.sameDefinition(pair{live, wanted}) || c.after.validate(server, object, object.Map(), wanted).Faults != nil {
		return nil
	}
	if faults := c.before.validate(server, object, object.Map(), live).Faults; faults != nil {
		return []impact.Finding{upgradeFails(object, because+", and the installed CRD refuses it: "+faults[0].String(), fix)}
	}
	return nil
}

// schemaOf returns the schema under which a CRD serves a version, or nil.
func (e *entry) schemaOf(version string) map[string]any {
	for _, listed := range manifest.List(e.Tree, "spec", "versions") {
		if manifest.Text(listed, "name") == version && manifest.Get(listed, "served") == true {
			return manifest.Map(listed, "schema", "openAPIV3Schema")
		}
	}
	return nil
}
