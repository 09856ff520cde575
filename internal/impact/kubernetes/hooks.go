package kubernetes

import (
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

// Helm's annotations for a hook, and the events of an install and an upgrade.
const (
	helmHook       = "helm.sh/hook"
	helmHookPolicy = "helm.sh/hook-delete-policy"
	helmHookWeight = "helm.sh/hook-weight"

	preInstall  = "pre-install"
	postInstall = "post-install"
	preUpgrade  = "pre-upgrade"
	postUpgrade = "post-upgrade"
)

const helmRecreatesHooks = "Helm recreates its hooks"

func (e *entry) runsAt(events ...string) bool {
	return !e.Origin.HelmCRD && slices.ContainsFunc(events, func(event string) bool { return e.lists(helmHook, event) })
}

// deletedBeforeRun and deletedAfterRun follow the hook's policy. Helm deletes no CRD for one.
func (e *entry) deletedBeforeRun() bool {
	hasPolicy := manifest.Get(e.Tree, "metadata", "annotations", helmHookPolicy) != nil
	return !e.is(crdKind) && (!hasPolicy || e.lists(helmHookPolicy, "before-hook-creation"))
}

func (e *entry) deletedAfterRun() bool {
	return !e.is(crdKind) && e.lists(helmHookPolicy, "hook-succeeded")
}

// holdsData reports whether something is lost with the object that its manifest cannot bring back.
func holdsData(id manifest.ID) bool {
	return (&entry{id: id}).is(claimKind, volumeKind, "Namespace", statefulSetKind, crdKind)
}

// runHook judges a hook that the upgrade runs, by what is in the cluster under its name.
func (c *comparison) runHook(objects pair) impact.Change {
	now := objects.now
	if objects.was.id.Name != now.id.Name || !objects.was.stays() {
		live := c.live(now)
		if live == nil {
			return c.judge(objects)
		}
		objects.was = live
	}
	change := c.judge(objects)
	// After a pre-upgrade hook, Helm creates whatever the release lacks.
	restored := !now.runsAt(postUpgrade) && slices.ContainsFunc(c.after.sameInRelease(now), (*entry).managed)
	switch {
	case !now.deletedBeforeRun() && change.Severity() == impact.Replace:
		impact.Warn(&change, "Helm applies a hook over the last one, unless its delete policy has before-hook-creation.")
	case now.deletedAfterRun() && !restored:
		return c.deletedByHook(objects)
	case now.deletedBeforeRun() || now.deletedAfterRun():
		return c.recreatedByHook(change, objects)
	}
	return change
}

func (c *comparison) recreatedByHook(applied impact.Change, objects pair) impact.Change {
	change := newChange(objects.now, impact.Replace)
	change.Fields = applied.Fields
	if holdsData(objects.now.id) {
		cause := impact.Field{
			Path: manifest.Path{}.Key("metadata").Key("annotations").Key(helmHook).String(), Action: impact.Replace,
			Old: manifest.Get(objects.was.Tree, "metadata", "annotations", helmHook), New: objects.now.annotation(helmHook),
			Subject: "the hook", Why: "Helm deletes the object to run it as a hook",
		}
		change.Fields = slices.Insert(slices.DeleteFunc(change.Fields, func(field impact.Field) bool { return field.Path == cause.Path }), 0, cause)
	} else {
		change.Handled = helmRecreatesHooks
	}
	if !objects.now.is(jobKind, "Pod") {
		c.warnOfLosses(&change, objects.was)
	}
	return change
}

// deletedByHook judges an object that was left in the cluster, and that a hook of its name now takes away.
func (c *comparison) deletedByHook(objects pair) impact.Change {
	was := objects.was
	change := newChange(objects.now, impact.Delete)
	if c.servesOnlyHooks(objects) || was.is(jobKind, "Pod") && !was.managed() {
		change.Handled = "Helm removes the hook once it has run"
		return change
	}
	impact.Warn(&change, "Helm deletes it after the upgrade's hooks, as its delete policy has hook-succeeded.")
	c.warnOfLosses(&change, was)
	return change
}

// servesOnlyHooks reports whether nobody misses a hook between upgrades. People read a ConfigMap or a Secret that no pod does.
func (c *comparison) servesOnlyHooks(objects pair) bool {
	was, referrers := objects.was, c.after.referrersOf(objects.now)
	return was.runsAt(preUpgrade, postUpgrade) && !holdsData(was.id) && !slices.ContainsFunc(referrers, (*entry).managed) &&
		(len(referrers) > 0 || !was.is("ConfigMap", "Secret"))
}

// referrersOf returns the objects of an object's target that hold its name, other than as a name or a label of their own.
func (inv *inventory) referrersOf(object *entry) []*entry {
	var holds func(tree any) bool
	holds = func(tree any) bool {
		for key, value := range manifest.Map(tree) {
			if key != "metadata" && key != "matchLabels" && key != "selector" && holds(value) {
				return true
			}
		}
		return manifest.Text(tree) == object.id.Name || slices.ContainsFunc(manifest.List(tree), holds)
	}
	return slices.DeleteFunc(slices.Clone(inv.entries), func(other *entry) bool {
		return other == object || other.target != object.target || !holds(other.Tree)
	})
}
