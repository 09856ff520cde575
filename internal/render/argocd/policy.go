package argocd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

const resourcesFinalizer = "resources-finalizer.argocd.argoproj.io"

// clusterOf names a destination, or is "" for the cluster that Argo CD runs in.
func clusterOf(destination any) string {
	server := strings.TrimSuffix(fleet.WithoutCredentials(manifest.Text(destination, "server")), "/")
	cluster := cmp.Or(manifest.Text(destination, "name"), server)
	if cluster == "in-cluster" || cluster == "https://kubernetes.default.svc" {
		return ""
	}
	return cluster
}

func annotation(object manifest.Object, name string) string {
	return manifest.Text(object.Tree, "metadata", "annotations", name)
}

// listed splits an annotation of comma-separated words.
func listed(object manifest.Object, name string) []string {
	return strings.FieldsFunc(annotation(object, name), func(r rune) bool { return r == ',' || r == ' ' })
}

func policyOf(app fleet.App) (policy fleet.Policy) {
	marks, sync := listed(app.Owner, "argocd.argoproj.io/sync-options"), manifest.Map(app.Owner.Tree, "spec", "syncPolicy")
	if slices.Contains(marks, "Prune=false") {
		policy.OwnerStays = "Prune=false"
	}
	if slices.Contains(marks, "Delete=false") {
		policy.OwnerOutlivesParent = "Delete=false"
	} else if annotation(app.Owner, "helm.sh/resource-policy") == "keep" {
		policy.OwnerOutlivesParent = "helm.sh/resource-policy: keep"
	}
	if isSet(app) {
		if mode := manifest.Text(sync, "applicationsSync"); mode == "create-only" || mode == "create-update" {
			policy.KeepsRemoved = app.Name + " has applicationsSync: " + mode
		}
		return policy
	}
	has := func(option string) bool { return slices.Contains(manifest.List(sync, "syncOptions"), any(option)) }
	switch automated := manifest.Map(sync, "automated"); {
	case has("Prune=false"):
		policy.KeepsRemoved = app.Name + " has Prune=false"
	case automated["prune"] != true || automated["enabled"] == false:
		policy.KeepsRemoved = app.Name + " prunes only in a sync by hand that asks for it"
	}
	isCascading := func(name any) bool { return strings.HasPrefix(manifest.Text(name), resourcesFinalizer) }
	switch {
	case !slices.ContainsFunc(manifest.List(app.Owner.Tree, "metadata", "finalizers"), isCascading):
		policy.KeepsOnDeletion = app.Name + " lacks the resources finalizer"
	case has("Delete=false"):
		policy.KeepsOnDeletion = app.Name + " has Delete=false"
	}
	if annotation(app.Owner, "argocd.argoproj.io/skip-reconcile") == "true" {
		policy.Paused = app.Name + " has skip-reconcile"
	}
	policy.Overwrites = has("Replace=true")
	policy.ClientSide = !has("ServerSideApply=true") && !policy.Overwrites
	return policy
}

// syncedHooks are Helm's hooks that Argo CD has a phase for. crd-install is no hook to it.
var syncedHooks = []string{"pre-install", "pre-upgrade", "post-install", "post-upgrade", "pre-delete", "post-delete", "crd-install"}

// isNeverApplied holds for a hook that no phase runs, such as a chart's test.
func isNeverApplied(object manifest.Object) bool {
	if own := listed(object, "argocd.argoproj.io/hook"); len(own) > 0 {
		return slices.Equal(own, []string{"Skip"})
	}
	events := listed(object, "helm.sh/hook")
	return len(events) > 0 && !slices.ContainsFunc(events, func(event string) bool { return slices.Contains(syncedHooks, event) })
}

// asApplied returns the objects of an Application's sources as a sync takes them. Of two with one name, the later wins.
func asApplied(objects []manifest.Object, namespace string) []manifest.Object {
	var applied []manifest.Object
	placeOf := map[manifest.ID]int{}
	for _, object := range fleet.InNamespace(fleet.WithoutNeedlessNamespaces(objects), namespace) {
		object.Origin.HelmCRD = false // crds/ is applied like the rest
		at, repeats := placeOf[object.ID()]
		switch {
		case isNeverApplied(object):
		case repeats && object.Named():
			applied[at] = object
		default:
			placeOf[object.ID()], applied = len(applied), append(applied, object)
		}
	}
	return applied
}
