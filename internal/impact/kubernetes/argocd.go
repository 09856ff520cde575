package kubernetes

import (
	"encoding/json"
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
)

// goesWithItsApp tells the deletion of a whole app from pruning. Argo CD reads other marks for each.
func (e *entry) goesWithItsApp() bool { return e.app != nil && e.app.Uninstalls != "" }

func (e *entry) isAppliedClientSide() bool {
	return e.deployer() == argoCD && !e.lists(argoOptions, "Replace=true") && !e.lists(argoOptions, "ServerSideApply=true") &&
		(e.app.ClientSide || e.lists(argoOptions, "ServerSideApply=false"))
}

func serverSideOnly(holds condition) condition {
	return func(u *upgrade, changed kube.Difference) bool {
		return !u.now.isAppliedClientSide() && holds(u, changed)
	}
}

func clearsRollingUpdateClientSide(u *upgrade, _ kube.Difference) bool {
	value, written := manifest.Map(u.now.Tree, "spec", "updateStrategy")["rollingUpdate"]
	return written && value == nil && u.now.isAppliedClientSide()
}

// isClearedClientSide holds for a default that a client-side apply takes away together with what it belongs to.
func isClearedClientSide(u *upgrade, left kube.Difference) bool {
	return u.now.is("Deployment.apps") && under(left.Path, "spec", "strategy") || under(left.Path, "spec", "template", "spec", "volumes") ||
		under(left.Path, "spec", "updateStrategy") && clearsRollingUpdateClientSide(u, left)
}

// noteBecomingAHook accounts for the live object, which is in the way of the hook's first run.
func (u *upgrade) noteBecomingAHook(change *impact.Change) {
	if u.now.deployer() != argoCD || !losesDataAtEachSync(u.now) || losesDataAtEachSync(u.was) {
		return
	}
	markRecreated(change, "the hook", "Argo CD deletes it to run it as a hook", "")
	u.warnOfLosses(change, u.was)
}

// markRecreated makes a change a replace that no field of the manifest brings about.
func markRecreated(change *impact.Change, subject, why, handled string) {
	cause := impact.Field{Path: "metadata.uid", Old: "the old object's", New: "a new one", Action: impact.Replace, Subject: subject, Why: why}
	change.Fields, change.Action, change.Handled = slices.Insert(change.Fields, 0, cause), impact.Replace, handled
}

// isForcedByArgoCD holds for an object that a sync deletes and creates anew. Argo CD reads Force only from the object.
func (e *entry) isForcedByArgoCD() bool {
	return e.lists(argoOptions, "Force=true") && (e.lists(argoOptions, "Replace=true") || e.app != nil && e.app.Overwrites)
}

// noteForcedSync accounts for a change that the server would take in place. The live object's options count too.
func (u *upgrade) noteForcedSync(change *impact.Change) {
	isInPlace := change.Action == impact.Update || change.Action == impact.Restart
	switch {
	case !isInPlace || !u.now.isForcedByArgoCD() && !u.was.isForcedByArgoCD():
	case u.now.deployer() == argoCD:
		markRecreated(change, "the object", "Argo CD deletes it at a sync", argoForces)
		u.warnOfReplacement(change)
	case u.now.app == nil && !u.now.is(jobKind): // nothing tells who applies it; a Job is forced so that it runs again
		impact.Warn(change, impact.ArgoCDRecreates)
	}
}

func (e *entry) isHelmHookThatArgoCDRecreates() bool {
	return e.annotation(argoHook) == "" && recreatedHook(helmHook, helmHookPolicy, "before-hook-creation", "hook-succeeded")(e)
}

// harmsOfSync finds what only Argo CD's way of applying brings about.
func harmsOfSync(objects pair) (harms []harm) {
	if objects.now.deployer() != argoCD {
		return nil
	}
	isNew := func(holds func(*entry) bool) bool {
		return holds(objects.now) && (objects.was == nil || !holds(objects.was))
	}
	if (objects.was == nil || !manifest.Equal(objects.was.Tree, objects.now.Tree)) && isNew(isTooLargeToAnnotate) {
		harms = append(harms, harm{
			object: objects.now, code: impact.Invalid, level: impact.Error,
			why: "a client-side apply copies it into an annotation, which holds at most 256 KiB", fix: "add the sync option ServerSideApply=true",
		})
	}
	if isNew(losesDataAtEachSync) {
		harms = append(harms, harm{
			object: objects.now, code: impact.EveryUpgrade, level: impact.Warning,
			why: "from now on every sync deletes it, because Argo CD runs it as a hook, even one for installs", fix: "take the hook off it, and order it with a sync wave",
		})
	}
	return harms
}

func isTooLargeToAnnotate(e *entry) bool {
	text, _ := json.Marshal(e.Tree) // a tree always encodes
	return e.isAppliedClientSide() && len(text) > 256<<10
}

func losesDataAtEachSync(e *entry) bool {
	runsAtSync := e.lists(argoHook, "PreSync") || e.lists(argoHook, "Sync") || e.lists(argoHook, "PostSync") ||
		e.annotation(argoHook) == "" && e.runsAt(preInstall, postInstall, preUpgrade, postUpgrade)
	return e.is(claimKind, volumeKind, statefulSetKind, crdKind, "Namespace") && runsAtSync &&
		(e.isHelmHookThatArgoCDRecreates() || isRecreatedArgoHook(e))
}

var isRecreatedArgoHook = recreatedHook(argoHook, "argocd.argoproj.io/hook-delete-policy", "BeforeHookCreation", "HookSucceeded")
