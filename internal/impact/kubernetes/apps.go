package kubernetes

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
)

const (
	kustomizationKind  = "Kustomization.kustomize.toolkit.fluxcd.io"
	helmReleaseKind    = "HelmRelease.helm.toolkit.fluxcd.io"
	applicationKind    = "Application.argoproj.io"
	applicationSetKind = "ApplicationSet.argoproj.io"
)

// IsDeployers reports whether an object only tells a deployer what to apply. In a fleet, the plan shows what follows from it.
func IsDeployers(id manifest.ID) bool {
	return id.Group == "source.toolkit.fluxcd.io" ||
		(&entry{id: id}).is(kustomizationKind, helmReleaseKind, "ArtifactGenerator.source.extensions.fluxcd.io", applicationKind, applicationSetKind)
}

// IsBuiltin reports whether the server has an object's kind without a CRD.
func IsBuiltin(id manifest.ID) bool { return kube.Builtin((&entry{id: id}).kind()) != nil }

var byID = &index{keys: func(e *entry) []string { return []string{e.id.Group + " " + e.id.String()} }}

// inOtherApp returns the same object as another app has it, or nil.
func (inv *inventory) inOtherApp(object *entry) *entry {
	same := inv.filed(byID, indexKey{key: byID.keys(object)[0], anyTarget: true})
	if at := slices.IndexFunc(same, func(e *entry) bool { return e.app != nil && e.app != object.app && e.managed() }); at >= 0 {
		return same[at]
	}
	return nil
}

// judgeAsApps corrects the changes for what happens to whole apps, and between them.
func (c *comparison) judgeAsApps(matched matching, changes map[*entry]*impact.Change) {
	for _, objects := range matched.pairs {
		was, now := objects.was, objects.now
		if was.app == nil || now.app == nil || was.app == now.app && was.app.Uninstalls == "" || !was.isPruned() {
			continue
		}
		if changes[now] == nil {
			changes[now] = new(newChange(now, impact.None))
		}
		if was.app.Uninstalls != "" {
			c.reinstall(changes[now], objects)
		} else {
			c.warnOfHandover(changes[now], was, now)
		}
	}
	c.judgeShared(matched, changes)
	for object, change := range changes {
		if object.isFollowed() && slices.Contains(change.Warnings, impact.UnknownKind) {
			change.NotChecked, change.Warnings = false, slices.DeleteFunc(change.Warnings, func(warning string) bool { return warning == impact.UnknownKind })
		}
	}
}

// judgeShared is for the objects that come or go in one app while another applies them too.
func (c *comparison) judgeShared(matched matching, changes map[*entry]*impact.Change) {
	for _, object := range matched.deleted {
		if object.app == nil || !object.managed() {
			continue
		}
		if other := c.after.inOtherApp(object); other != nil {
			if *changes[object] = newChange(object, impact.None); object.isPruned() {
				c.warnOfHandover(changes[object], object, other)
			} else {
				delete(changes, object)
			}
		}
	}
	for _, object := range matched.created {
		if object.app == nil || !object.managed() {
			continue
		}
		if other := c.before.inOtherApp(object); other != nil {
			*changes[object] = c.judge(pair{other, object})
			impact.Warn(changes[object], "%s applies it too, and the later one wins.", other.app.Name)
		}
	}
}

// isFollowed holds for an object that its own app's deployer reads, so that the plan shows what comes of it.
func (e *entry) isFollowed() bool {
	return e.app != nil && !e.app.IsRelease && IsDeployers(e.id) && (e.id.Group == "argoproj.io") == (e.app.Deployer == impact.ArgoCD)
}

// isPruned reports whether an object's app deletes it when it leaves.
func (e *entry) isPruned() bool {
	return e.app.Keeps == "" && firstMarker(hooks, e) == "" && firstMarker(keepers, e) == ""
}

func (c *comparison) reinstall(change *impact.Change, objects pair) {
	cause := impact.Field{Path: "metadata.uid", Action: impact.Replace, Subject: "the owner", Why: objects.was.app.Uninstalls}
	if objects.was.app != objects.now.app {
		cause.Old, cause.New = objects.was.app.Name, objects.now.app.Name
	} else {
		cause.Old, cause.New = "the old object's", "a new one"
	}
	change.Fields, change.Action, change.Handled = slices.Insert(change.Fields, 0, cause), impact.Replace, ""
	c.warnOfLosses(change, objects.was)
}

func (c *comparison) warnOfHandover(change *impact.Change, was, now *entry) {
	change.Action, change.NotChecked = max(change.Action, impact.Update), true
	impact.Warn(change, "Depends on live state: %s deletes it, unless %s has applied it first. Keep it from being pruned before you move it.", was.app.Name, now.app.Name)
	c.warnOfLosses(change, was)
}

// isForcedByApp reports whether the deployer recreates whatever it cannot update in the object's app.
func (p pair) isForcedByApp() bool {
	return p.was.id.Name == p.now.id.Name && p.now.app != nil && p.now.app.Forces != ""
}

// fluxReferences are the ConfigMaps and Secrets without which Flux stops applying an app.
func fluxReferences(field ...string) func(*entry) []reference {
	return func(e *entry) (found []reference) {
		for _, from := range manifest.List(manifest.Get(e.Tree, "spec"), field...) {
			if e.isFollowed() && manifest.Get(from, "optional") != true {
				found = append(found, reference{place: field[len(field)-1], kind: manifest.Text(from, "kind"), name: manifest.Text(from, "name")})
			}
		}
		return found
	}
}

// keptByApp says why the deployer leaves an object in the cluster, whatever marks it has.
func keptByApp(object *entry) string {
	if object.app == nil || object.app.Keeps == "" {
		return ""
	}
	return string(object.app.Deployer) + " leaves it in the cluster, as " + object.app.Keeps
}

// appliesCRD reports whether a change in crds/ reaches the cluster.
func (e *entry) appliesCRD(isNew bool) bool {
	if e.release == nil {
		return e.app != nil // it is installed
	}
	return e.release.AppliesCRDs || isNew && e.app != nil && e.app.CreatesCRDs
}

// refusedByFlux finds what a Kustomization cannot apply, though `kubectl apply` might.
func (c *comparison) refusedByFlux(objects pair) (harms []harm) {
	for _, refusal := range []struct {
		holds    func(*inventory, *entry) bool
		why, fix string
	}{
		{lacksNamespace, "it has no namespace, and Flux gives it none", "set metadata.namespace, or targetNamespace on the Kustomization"},
		{isNotDecrypted, "it is encrypted, and its Kustomization does not decrypt", "add decryption to the Kustomization"},
	} {
		if objects.now.deployer() == flux && refusal.holds(c.after, objects.now) && (objects.was == nil || !refusal.holds(c.before, objects.was)) {
			harms = append(harms, harm{object: objects.now, code: impact.Invalid, level: impact.Error, why: refusal.why, fix: refusal.fix})
		}
	}
	return harms
}

func lacksNamespace(inv *inventory, e *entry) bool {
	crd := inv.crd(e)
	isNamespaced := IsBuiltin(e.id) && !kube.ClusterScoped(e.kind()) || IsDeployers(e.id) || crd != nil && manifest.Text(crd.Tree, "spec", "scope") == "Namespaced"
	return isNamespaced && e.id.Namespace == ""
}

// isNotDecrypted goes by the mark that a flux target leaves, which says whether it has been.
func isNotDecrypted(_ *inventory, e *entry) bool {
	return e.IsSecret() && manifest.Get(e.Tree, "sops", "decrypted") == false
}

// takesItsApp says what goes with an object that tells a deployer what to apply.
func takesItsApp(_ *inventory, e *entry) string {
	spec := manifest.Map(e.Tree, "spec")
	isCascading := slices.ContainsFunc(manifest.List(e.Tree, "metadata", "finalizers"), func(name any) bool {
		return strings.HasPrefix(manifest.Text(name), "resources-finalizer.argocd.argoproj.io")
	})
	switch policy := manifest.Text(spec, "deletionPolicy"); {
	case e.is(applicationSetKind) && manifest.Get(spec, "syncPolicy", "preserveResourcesOnDeletion") == true:
		return "Deleting it also deletes its Applications, and preserves what they have applied."
	case e.is(applicationSetKind):
		return "Deleting it also deletes its Applications, and all that they have applied."
	case e.is(applicationKind) && slices.Contains(manifest.List(spec, "syncPolicy", "syncOptions"), any("Delete=false")):
		return "What it has applied stays (Delete=false)."
	case e.is(applicationKind) && isCascading:
		return "Deleting it also deletes all that it has applied, as it has the resources finalizer."
	case e.is(applicationKind):
		return "What it has applied stays, as it lacks the resources finalizer."
	case spec["suspend"] == true:
		return "What it has applied stays, as it is suspended."
	case e.is(helmReleaseKind):
		return "Deleting it uninstalls its Helm release. What the chart keeps, and its crds/ folder, stay."
	case policy == "Orphan":
		return "What it has applied stays (deletionPolicy: Orphan)."
	case spec["prune"] == true || policy == "Delete" || policy == "WaitForTermination":
		return "Deleting it also deletes all that it has applied."
	}
	return "What it has applied stays, as it does not prune."
}
