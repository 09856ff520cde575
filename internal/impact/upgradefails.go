package impact

import (
	"fmt"
	"slices"

	"github.com/goldpin/goldpin/internal/manifest"
)

// refusedUpgrades finds the objects that a fresh install takes, and that make `helm upgrade` refuse the whole release.
func (c *comparison) refusedUpgrades() (findings []Finding) {
	for _, object := range c.after.entries {
		if object.release == nil || object.skippedByUpgrade() {
			continue
		}
		for _, check := range []func(*entry) (Finding, bool){c.notAdopted, c.needsNewerCRD} {
			if finding, fails := check(object); fails {
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

func upgradeFails(object *entry, why, fix string) Finding {
	return Finding{Code: UpgradeFails, Level: Breaking, Target: object.target, Subject: object.id.Kind + "/" + object.id.Name, Why: why, Fix: fix, Source: object.Source}
}

// notAdopted finds an object that joins the release while it is in the cluster without the marks of Helm's ownership.
func (c *comparison) notAdopted(object *entry) (Finding, bool) {
	var from string
	switch live := c.live(object); {
	case !object.managed() || live != nil && (live.managed() || live.markedAsOwned()):
		return Finding{}, false
	case live != nil && live.Origin.HelmCRD:
		from = "crds/"
	case live != nil:
		from = "an earlier hook"
	default:
		maker := c.before.maker(object)
		if maker == nil {
			return Finding{}, false
		}
		from = "the controller of " + maker.id.Kind + "/" + maker.id.Name
	}
	return upgradeFails(object, "it is in the cluster from "+from+", and Helm refuses to take it into the release",
		"pass --take-ownership to helm upgrade once"), true
}

func (e *entry) markedAsOwned() bool {
	return e.label("app.kubernetes.io/managed-by") == "Helm" &&
		e.annotation("meta.helm.sh/release-name") == e.release.Name && e.annotation("meta.helm.sh/release-namespace") == e.release.Namespace
}

// needsNewerCRD finds a resource that needs what has changed in crds/, which an upgrade does not apply.
func (c *comparison) needsNewerCRD(object *entry) (Finding, bool) {
	wanted, live := c.after.crd(object), c.before.crd(object)
	if wanted == nil || wanted.target != object.target || !wanted.Origin.HelmCRD || !wanted.skippedByUpgrade() {
		return Finding{}, false
	}
	var why string
	switch {
	case live == nil && c.before.first(byKind, object.target, definedKind(wanted)) != nil:
		return Finding{}, false // the old side had such resources, so something else has installed the CRD
	case live == nil:
		why = "its CRD is new in crds/, which Helm installs only with a new release"
	case c.after.sameDefinition(pair{live, wanted}) || refusalBy(wanted, object) != "":
		return Finding{}, false
	default:
		if why = refusalBy(live, object); why == "" {
			return Finding{}, false
		}
		why = "Helm never upgrades crds/, and the installed CRD " + why
	}
	return upgradeFails(object, why, "apply the CRD "+wanted.id.Name+" from the chart's crds/ folder first"), true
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

// refusalBy says why a CRD does not take a resource, or "" if it does.
func refusalBy(crd, resource *entry) string {
	schema := crd.schemaOf(resource.version())
	if schema == nil {
		return "does not serve " + resource.version()
	}
	return misfit(schema, resource.Tree, nil)
}

func misfit(schema map[string]any, value any, at manifest.Path) string {
	if allowed := manifest.List(schema, "enum"); allowed != nil && !slices.ContainsFunc(allowed, func(one any) bool { return manifest.Equal(one, value) }) {
		return fmt.Sprintf("refuses %s", at)
	}
	for i, item := range manifest.List(value) {
		if why := misfit(manifest.Map(schema, "items"), item, at.Index(i)); why != "" {
			return why
		}
	}
	for _, key := range manifest.Keys(manifest.Map(value)) {
		field := manifest.Map(schema, "properties", key)
		if field == nil {
			field = manifest.Map(schema, "additionalProperties")
		}
		switch {
		case schema == nil || len(at) == 0 && (key == "apiVersion" || key == "kind" || key == "metadata"):
		case field == nil && schema["x-kubernetes-preserve-unknown-fields"] != true:
			return fmt.Sprintf("has no field %s", at.Key(key))
		default:
			if why := misfit(field, manifest.Get(value, key), at.Key(key)); why != "" {
				return why
			}
		}
	}
	return ""
}
