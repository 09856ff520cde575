package kubernetes

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

// deployer is what applies an object to the cluster.
type deployer int

const (
	unknownDeployer deployer = iota
	helm
	flux
	argoCD
)

func (e *entry) deployer() deployer {
	switch {
	case e.app != nil && e.app.Deployer == impact.ArgoCD:
		return argoCD
	case e.app != nil && !e.app.IsRelease:
		return flux
	case e.Origin.Helm:
		return helm
	}
	return unknownDeployer
}

// marker is a sign on an object that tells a deployer to treat it in a special way. It means nothing to another.
type marker struct {
	readBy deployer // unknownDeployer stands for all
	on     func(*entry) bool
	says   string
}

// replacers are the reasons for which nobody has to delete an object by hand to replace it.
var replacers = []marker{
	{helm, recreatedHook(helmHook, helmHookPolicy, "before-hook-creation", "hook-succeeded"), helmRecreatesHooks},
	{argoCD, isRecreatedArgoHook, "Argo CD recreates its hooks"},
	{argoCD, (*entry).isHelmHookThatArgoCDRecreates, "Argo CD recreates its hooks"},
	{argoCD, (*entry).isForcedByArgoCD, argoForces},
	{flux, fluxMarker{fluxPrefix + "force", "enabled"}.isOn, "Flux is told to force a replacement"},
	{unknownDeployer, runsOnce, "a run: once Job gets a new name with each change"},
	{unknownDeployer, func(e *entry) bool { return !e.Named() && manifest.Text(e.Tree, "metadata", "generateName") != "" }, "it is created under a new name each time"},
}

// hooks are the reasons for which nothing is deleted when an object leaves the manifests.
var hooks = []marker{
	{helm, func(e *entry) bool { return e.isHook(helmHook) }, "a hook is no part of a Helm release, so Helm only stops running it"},
	{argoCD, func(e *entry) bool { return e.isHook(argoHook) || e.isHook(helmHook) }, "Argo CD only stops running a hook"},
}

// keepers are the reasons for which an object stays in the cluster when it leaves the manifests.
var keepers = []marker{
	{helm, (*entry).keptByHelm, "Helm leaves it in the cluster (helm.sh/resource-policy: keep)"},
	{helm, func(e *entry) bool { return e.Origin.HelmCRD }, "Helm leaves it in the cluster, like all of a chart's crds/ folder"},
	{flux, fluxMarker{fluxPrefix + "prune", "disabled"}.isOn, "Flux leaves it in the cluster (kustomize.toolkit.fluxcd.io/prune: disabled)"},
	{flux, fluxMarker{fluxPrefix + "reconcile", "disabled"}.isOn, "Flux leaves it in the cluster (kustomize.toolkit.fluxcd.io/reconcile: disabled)"},
	{argoCD, func(e *entry) bool { return !e.goesWithItsApp() && e.lists(argoOptions, "Prune=false") }, "Argo CD leaves it in the cluster (Prune=false)"},
	{argoCD, func(e *entry) bool { return e.goesWithItsApp() && e.lists(argoOptions, "Delete=false") }, "Argo CD leaves it in the cluster (Delete=false)"},
	{argoCD, func(e *entry) bool { return e.goesWithItsApp() && e.keptByHelm() }, "Argo CD leaves it in the cluster (helm.sh/resource-policy: keep)"},
	{argoCD, func(e *entry) bool { return e.goesWithItsApp() && e.is(crdKind) }, "Argo CD deletes no CRD with an Application"},
}

const (
	argoHook     = "argocd.argoproj.io/hook"
	argoOptions  = "argocd.argoproj.io/sync-options"
	argoForces   = "Argo CD is told to force a replacement"
	expiringJob  = "the old Job is removed when its TTL ends"
	oldOneIsKept = "Helm creates it under the new name, and leaves the old one"
)

// keptByHelm takes the policy letter for letter, as an upgrade does.
func (e *entry) keptByHelm() bool { return e.annotation("helm.sh/resource-policy") == "keep" }

func firstMarker(markers []marker, object *entry) string {
	for _, marker := range markers {
		if by := object.deployer(); (by == unknownDeployer || marker.readBy == unknownDeployer || marker.readBy == by) && marker.on(object) {
			return marker.says
		}
	}
	return ""
}

// replacer says what takes care of replacing an object, or "" if nothing does.
func replacer(objects pair) string {
	was, now := objects.was, objects.now
	renamed, reason := was.id.Name != now.id.Name, firstMarker(replacers, now)
	if now.release != nil && now.isHook(helmHook) {
		// It is the old hook's policy that says whether anything is in the way.
		if reason = ""; renamed || now.deletedBeforeRun() || !was.stays() {
			reason = helmRecreatesHooks
		}
	}
	switch {
	case reason != "":
		return reason
	case objects.isForcedByApp() && !now.is(claimKind, volumeKind, crdKind): // nobody has chosen to lose this one's data
		return now.app.Forces
	case renamed && now.is(jobKind):
		return "a Job with a new name runs beside the old one"
	case renamed && was.deployer() == helm && was.keptByHelm():
		return oldOneIsKept
	case now.is(jobKind) && manifest.Get(was.Tree, "spec", "ttlSecondsAfterFinished") != nil:
		return expiringJob
	}
	return ""
}

// lists reports whether an annotation of comma-separated words has the word.
func (e *entry) lists(annotation, word string) bool {
	return slices.ContainsFunc(strings.Split(e.annotation(annotation), ","), func(listed string) bool {
		return strings.EqualFold(strings.TrimSpace(listed), word)
	})
}

func (e *entry) isHook(annotation string) bool {
	return e.annotation(annotation) != "" && !e.lists(annotation, "Skip")
}

// recreatedHook holds for a hook that is gone before it runs again, which is the default of both Helm and Argo CD.
func recreatedHook(hook, policy, beforeCreation, afterSuccess string) func(*entry) bool {
	return func(e *entry) bool {
		return e.isHook(hook) && (e.annotation(policy) == "" || e.lists(policy, beforeCreation) || e.lists(policy, afterSuccess))
	}
}

const fluxPrefix = "kustomize.toolkit.fluxcd.io/"

// fluxMarker is a setting that Flux reads from a label or an annotation.
type fluxMarker struct{ key, value string }

func (m fluxMarker) isOn(e *entry) bool {
	return strings.EqualFold(e.annotation(m.key), m.value) || strings.EqualFold(e.label(m.key), m.value)
}
