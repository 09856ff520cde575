package impact

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// marker is a sign on an object that tells a deployer to treat it in a special way.
type marker struct {
	on   func(*entry) bool
	says string
}

// replacers are the reasons for which nobody has to delete an object by hand to replace it.
var replacers = []marker{
	{recreatedHook("helm.sh/hook", "helm.sh/hook-delete-policy", "before-hook-creation", "hook-succeeded"), "Helm recreates its hooks"},
	{recreatedHook("argocd.argoproj.io/hook", "argocd.argoproj.io/hook-delete-policy", "BeforeHookCreation", "HookSucceeded"), "Argo CD recreates its hooks"},
	{func(e *entry) bool { return e.lists(argoOptions, "Force=true") && e.lists(argoOptions, "Replace=true") }, "Argo CD is told to force a replacement"},
	{fluxMarker("force", "enabled"), "Flux is told to force a replacement"},
	{runsOnce, "a run: once Job gets a new name with each change"},
	{func(e *entry) bool { return !e.Named() && manifest.Text(e.Tree, "metadata", "generateName") != "" }, "it is created under a new name each time"},
}

// keepers are the reasons for which an object stays in the cluster when it leaves the manifests.
var keepers = []marker{
	{func(e *entry) bool { return e.lists("helm.sh/resource-policy", "keep") }, "Helm leaves it in the cluster (helm.sh/resource-policy: keep)."},
	{func(e *entry) bool { return e.Origin.HelmCRD }, "Helm leaves it in the cluster, like all of a chart's crds/ folder."},
	{fluxMarker("prune", "disabled"), "Flux leaves it in the cluster (kustomize.toolkit.fluxcd.io/prune: disabled)."},
	{fluxMarker("reconcile", "disabled"), "Flux leaves it in the cluster (kustomize.toolkit.fluxcd.io/reconcile: disabled)."},
	{func(e *entry) bool { return e.lists(argoOptions, "Prune=false") }, "Argo CD leaves it in the cluster (Prune=false)."},
}

const (
	argoOptions = "argocd.argoproj.io/sync-options"
	expiringJob = "the old Job is removed when its TTL ends"
)

func firstMarker(markers []marker, object *entry) string {
	for _, marker := range markers {
		if marker.on(object) {
			return marker.says
		}
	}
	return ""
}

// replacer says what takes care of replacing an object, or "" if nothing does.
func replacer(objects pair) string {
	if reason := firstMarker(replacers, objects.now); reason != "" || !objects.now.is(jobKind) {
		return reason
	}
	switch {
	case objects.was.id.Name != objects.now.id.Name:
		return "a Job with a new name runs beside the old one"
	case manifest.Get(objects.was.Tree, "spec", "ttlSecondsAfterFinished") != nil:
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

// fluxMarker holds for a setting that Flux reads from a label or an annotation.
func fluxMarker(name, value string) func(*entry) bool {
	key := "kustomize.toolkit.fluxcd.io/" + name
	return func(e *entry) bool {
		return strings.EqualFold(e.annotation(key), value) || strings.EqualFold(e.label(key), value)
	}
}
