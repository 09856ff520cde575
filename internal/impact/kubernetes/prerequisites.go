package kubernetes

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

// prerequisites returns an object's namespace, and what its pods cannot start without.
func prerequisites(object *entry) (needed []reference) {
	if object.id.Namespace != "" && object.id.Namespace != object.release.Namespace {
		needed = append(needed, reference{kind: "Namespace", name: object.id.Namespace})
	}
	for _, ref := range podReferences(object) {
		// A pod starts without a pull secret, and without the key that a subPath names.
		startsWithout := ref.place == "imagePullSecrets" || strings.HasPrefix(ref.place, "the mount at ")
		if !startsWithout && !ref.inEveryCluster() && slices.Contains([]string{"ServiceAccount", "ConfigMap", "Secret", claimKind}, ref.kind) {
			ref.namespace = object.id.Namespace
			needed = append(needed, ref)
		}
	}
	return needed
}

// unmet is a prerequisite that the chart renders and the cluster lacks, and that an upgrade applies too late or not at all.
type unmet struct {
	reference
	providers []*entry
	// stopsHelm is false if the upgrade goes through, and only the object's pods do not start.
	stopsHelm bool
}

func (c *comparison) unmetPrerequisites(object *entry) (all []unmet) {
	for _, ref := range prerequisites(object) {
		place := &entry{id: manifest.ID{Kind: ref.kind, Namespace: ref.namespace, Name: ref.name}, target: object.target, release: object.release}
		providers := slices.DeleteFunc(slices.Clone(c.after.sameInRelease(place)), func(e *entry) bool { return !ref.metBy(e) })
		stopsHelm := ref.kind == "Namespace" || object.isHook(helmHook) && object.is(jobKind, "Pod")
		// A key that a workload misses in a live object is found with its other references.
		if live := c.live(place); len(providers) == 0 || live != nil && (ref.metBy(live) || !stopsHelm) || c.before.maker(place) != nil {
			continue
		}
		lacksIt := func(during step) bool {
			return !slices.ContainsFunc(providers, func(provider *entry) bool {
				return appliedInTime(provider, object, during) || !stopsHelm && provider.steps() != nil
			})
		}
		if slices.ContainsFunc(object.steps(), lacksIt) {
			all = append(all, unmet{ref, providers, stopsHelm})
		}
	}
	return all
}

// lacksPrerequisite finds an object that needs something which an upgrade has not applied by then.
func (c *comparison) lacksPrerequisite(object *entry) []impact.Finding {
	all := slices.DeleteFunc(c.unmetPrerequisites(object), func(missing unmet) bool { return c.didWithout(object, missing) })
	if len(all) == 0 {
		return nil
	}
	missing := all[0]
	why, fix := missing.explain(object)
	finding := upgradeFails(object, why, fix)
	switch {
	case !missing.stopsHelm:
		finding.Code, finding.Level = impact.Dangling, impact.Error
	case !slices.ContainsFunc(missing.providers, (*entry).leftByInstall):
		return []impact.Finding{finding, everyUpgradeFinding(object, "fails on it, because "+why, fix)}
	}
	return []impact.Finding{finding}
}

// didWithout reports whether the object needed the same at an upgrade to the old chart, which then failed too or found it elsewhere.
func (c *comparison) didWithout(object *entry, missing unmet) bool {
	same := func(ref reference) bool {
		return ref.kind == missing.kind && ref.name == missing.name && ref.part == missing.part
	}
	withOldChart := comparison{before: c.before, after: c.before}
	return slices.ContainsFunc(c.before.sameInRelease(object), func(was *entry) bool {
		if was.steps() == nil || !slices.ContainsFunc(prerequisites(was), same) {
			return false
		}
		return !slices.ContainsFunc(c.before.sameInRelease(missing.providers[0]), missing.metBy) ||
			slices.ContainsFunc(withOldChart.unmetPrerequisites(was), func(old unmet) bool { return same(old.reference) })
	})
}

func (u unmet) explain(user *entry) (why, fix string) {
	provider := u.providers[0]
	why = "it needs " + provider.subject()
	if u.part.name != "" {
		why = "it needs the key " + u.part.name + " of " + provider.subject()
	}
	switch steps := provider.steps(); {
	case steps == nil:
		return why + ", a hook that an upgrade does not run", "run " + provider.subject() + " at pre-upgrade too"
	case provider.managed():
		return why + ", which Helm applies only after this hook", "run this hook at post-upgrade, or give it a copy of " + provider.subject() + " that is a hook too"
	case steps[len(steps)-1] < slices.Max(user.steps()) && !provider.stays():
		return why + ", a hook that Helm has deleted by then", "take hook-succeeded out of the delete policy of " + provider.subject()
	}
	return why + ", a hook that Helm runs later", "run " + provider.subject() + " earlier, by its event or with a lower weight"
}

func (e *entry) leftByInstall() bool {
	return e.stays() && (e.managed() || e.runsAt(preInstall, postInstall))
}
