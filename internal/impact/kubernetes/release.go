package kubernetes

import (
	"cmp"
	"maps"
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
)

// managed reports whether an upgrade applies the object as a part of the release, and deletes it when it leaves.
func (e *entry) managed() bool { return !e.isHook(helmHook) && !e.Origin.HelmCRD }

// skippedByUpgrade reports whether Helm renders the object at an upgrade, and does not apply it.
func (e *entry) skippedByUpgrade() bool {
	if e.release == nil || e.managed() {
		return false
	}
	if e.Origin.HelmCRD {
		return !e.release.AppliesCRDs
	}
	return !e.runsAt(preUpgrade, postUpgrade)
}

// StaysInCluster reports whether an object of a chart is there once the install or the upgrade that rendered it is over.
func StaysInCluster(object manifest.Object) bool {
	return (&entry{Object: object, id: object.ID()}).stays()
}

func (e *entry) stays() bool {
	return e.Origin.HelmCRD || !e.isHook(helmHook) || e.runsAt(preInstall, postInstall, preUpgrade, postUpgrade) && !e.deletedAfterRun()
}

// placeOf tells objects apart as Helm does, which puts those without a namespace into the release's.
func placeOf(e *entry) manifest.ID {
	id := e.id
	if e.release != nil && !kube.ClusterScoped(e.kind()) {
		id.Namespace = cmp.Or(id.Namespace, e.release.Namespace)
	}
	return id
}

var byPlace = &index{keys: func(e *entry) []string { return []string{e.id.Group + " " + placeOf(e).String()} }}

// sameInRelease returns the entries of an object's own target that stand for the same object in the cluster.
func (inv *inventory) sameInRelease(object *entry) []*entry {
	return inv.filed(byPlace, indexKey{key: byPlace.keys(object)[0], target: object.target})
}

// live returns what the old side has left in the cluster at an object's place, or nil. A part of the release comes before a hook.
func (c *comparison) live(object *entry) *entry {
	same := c.before.sameInRelease(object)
	at := slices.IndexFunc(same, (*entry).managed)
	if at < 0 {
		at = slices.IndexFunc(same, (*entry).stays)
	}
	if at < 0 {
		return nil
	}
	return same[at]
}

// judgeAsDeployed is judge, unless Helm does something else than apply the new object over the old.
func (c *comparison) judgeAsDeployed(objects pair) impact.Change {
	was, now := objects.was, objects.now
	switch {
	case now.release == nil || was.release != now.release:
		return c.judge(objects)
	case was.managed() && now.managed():
		if was.label(managedBy) != now.label(managedBy) {
			objects = pair{was.labelledByHelm(), now.labelledByHelm()}
		}
		return c.judge(objects)
	case was.managed():
		return c.leaveRelease(objects)
	case now.skippedByUpgrade():
		return skipped(c.judge(objects), now)
	case now.managed() && (!was.stays() || was.id.Name != now.id.Name):
		return newChange(now, impact.Create)
	case now.isHook(helmHook):
		return c.runHook(objects)
	}
	return c.judge(objects)
}

const managedBy = "app.kubernetes.io/managed-by"

// labelledByHelm returns a copy with the label that Helm gives each part of a release, whatever the chart says.
func (e *entry) labelledByHelm() *entry {
	labelled, labels := *e, map[string]any{}
	labelled.Tree = manifest.Clone(e.Tree)
	if metadata := manifest.Map(labelled.Tree, "metadata"); metadata != nil {
		maps.Copy(labels, manifest.Map(metadata, "labels"))
		labels[managedBy], metadata["labels"] = "Helm", labels
	}
	return &labelled
}

// createAsDeployed is creation, unless Helm skips the object, or it is a hook with the name of something that is there.
func (c *comparison) createAsDeployed(object *entry) impact.Change {
	if object.skippedByUpgrade() && (!object.Origin.HelmCRD || !object.appliesCRD(true)) {
		return skipped(*c.creation(object), object)
	}
	if object.release != nil && object.isHook(helmHook) {
		if live := c.live(object); live != nil {
			return c.runHook(pair{live, object})
		}
	}
	return *c.creation(object)
}

// notApplied keeps what a change is about, and takes away what it would do.
func notApplied(change impact.Change, object *entry) impact.Change {
	kept := newChange(object, impact.None)
	for _, field := range change.Fields {
		field.Action, field.Why = impact.None, "an upgrade does not apply it"
		kept.Fields = append(kept.Fields, field)
	}
	return kept
}

// skipped is notApplied for a hook or a CRD, with the reason.
func skipped(change impact.Change, object *entry) impact.Change {
	kept := notApplied(change, object)
	switch {
	case change.Action == impact.None:
	case !object.Origin.HelmCRD:
		impact.Warn(&kept, impact.HookIsSkipped)
	case change.Action == impact.Create:
		impact.Warn(&kept, crdIsNotInstalled)
	default:
		impact.Warn(&kept, crdIsNotUpgraded)
	}
	return kept
}

// leaveRelease judges an object that becomes a hook or moves to crds/. Helm deletes it as it does any that leaves the
// release: after the pre-upgrade hooks, and before the post-upgrade ones.
func (c *comparison) leaveRelease(objects pair) impact.Change {
	was, now := objects.was, objects.now
	sameName := was.id.Name == now.id.Name
	if sameName && now.runsAt(preUpgrade, postUpgrade) {
		ran, inCluster := c.runHook(objects), was
		if now.runsAt(preUpgrade) {
			inCluster = now
		}
		switch {
		case inCluster.keptByHelm() || now.runsAt(preUpgrade) && !now.deletedBeforeRun() && ran.Severity() == impact.Replace:
			return ran
		case now.runsAt(postUpgrade) && !now.deletedAfterRun():
			return c.recreatedByHook(c.judge(objects), objects)
		}
	} else if was.keptByHelm() {
		return *c.deletion(was)
	}
	change := newChange(was, impact.Delete)
	change.Source = now.Source
	if now.Origin.HelmCRD {
		impact.Warn(&change, "It moves to crds/, which is no part of a release, so Helm deletes it and does not install it again.")
	} else {
		impact.Warn(&change, "It becomes a hook, which is no part of a release, so Helm deletes it.")
	}
	c.warnOfLosses(&change, was)
	return change
}
