package kubernetes

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

const (
	crdIsNotInstalled = "Helm installs a chart's crds/ folder only with the first install. Apply it yourself before an upgrade."
	crdIsNotUpgraded  = "Helm never upgrades what is in a chart's crds/ folder. Apply it yourself before the upgrade."
)

func (c *comparison) creation(object *entry) *impact.Change {
	change := newChange(object, impact.Create)
	if object.Origin.HelmCRD && !object.appliesCRD(true) {
		impact.Warn(&change, crdIsNotInstalled)
	}
	return &change
}

func (c *comparison) deletion(object *entry) *impact.Change {
	change := newChange(object, impact.Delete)
	if change.Handled = firstMarker(hooks, object); change.Handled != "" {
		return &change
	}
	switch kept := cmp.Or(firstMarker(keepers, object), keptByApp(object)); {
	case kept == "":
		c.warnOfLosses(&change, object)
	case object.deployer() == unknownDeployer:
		impact.Warn(&change, "%s.", kept)
	default:
		change.Handled = kept
	}
	return &change
}

func (u *upgrade) warnOfReplacement(change *impact.Change) {
	if change.Handled == expiringJob {
		impact.Warn(change, "Applies fail until the old Job has finished and its TTL of %v seconds has expired.",
			manifest.Get(u.was.Tree, "spec", "ttlSecondsAfterFinished"))
	}
	if change.Handled == "" && u.isForcedByApp() {
		impact.Warn(change, "%s deletes and recreates it unasked, as %s.", u.now.app.Deployer, u.now.app.Forces)
	}
	if change.Handled == "" || change.Handled != oldOneIsKept && !u.now.is(jobKind, "Pod") {
		u.warnOfLosses(change, u.was)
	}
}

// losses says what else goes, and what stays, when an object of a kind is deleted.
var losses = []struct {
	kind string
	say  func(*inventory, *entry) string
}{
	{"Deployment.apps", always("Deleting it also deletes its ReplicaSets and their pods.")},
	{"DaemonSet.apps", always(takesPods)},
	{"ReplicaSet.apps", always(takesPods)},
	{"ReplicationController", always(takesPods)},
	{jobKind, always("Deleting it also deletes its pods and their logs.")},
	{"CronJob.batch", always("Deleting it also deletes its Jobs and their pods.")},
	{statefulSetKind, always(takesPods)},
	{statefulSetKind, statefulSetClaims},
	{claimKind, claimData},
	{volumeKind, volumeData},
	{"Service", loadBalancer},
	{kustomizationKind, takesItsApp},
	{helmReleaseKind, takesItsApp},
	{applicationKind, takesItsApp},
	{applicationSetKind, takesItsApp},
	{"Namespace", always("Deleting it also deletes everything in the namespace, including claims and their data.")},
	{crdKind, func(_ *inventory, crd *entry) string {
		return "Deleting it also deletes every " + manifest.Text(crd.Tree, "spec", "names", "kind") + " resource in the cluster."
	}},
}

const takesPods = "Deleting it also deletes its pods."

func always(warning string) func(*inventory, *entry) string {
	return func(*inventory, *entry) string { return warning }
}

func (c *comparison) warnOfLosses(change *impact.Change, object *entry) {
	for _, loss := range losses {
		if !object.is(loss.kind) {
			continue
		}
		if warning := loss.say(c.before, object); warning != "" {
			impact.Warn(change, "%s", warning)
		}
	}
	if dependents := c.dependents(object); dependents != nil {
		impact.Warn(change, "These go with it, although they are still in the manifests: %s.", nameSome(dependents))
	}
}

var (
	byNamespace = &index{keys: func(e *entry) []string { return []string{e.id.Namespace} }}
	byKind      = &index{keys: func(e *entry) []string { return []string{e.id.Kind + "." + e.id.Group} }}
	byOwner     = &index{keys: func(e *entry) (owners []string) {
		for _, owner := range manifest.List(e.Tree, "metadata", "ownerReferences") {
			named := manifest.Text(owner, "kind") + "/" + manifest.Text(owner, "name")
			owners = append(owners, named+"/", named+"/"+e.id.Namespace)
		}
		return owners
	}}
)

func (c *comparison) dependents(object *entry) []*entry {
	switch {
	case object.is("Namespace"):
		return c.after.find(byNamespace, object.target, object.id.Name)
	case object.is(crdKind):
		return c.after.find(byKind, object.target, definedKind(object))
	}
	return c.after.find(byOwner, object.target, object.id.Kind+"/"+object.id.Name+"/"+object.id.Namespace)
}

// nameSome names objects, and only counts those past the first twenty.
func nameSome(objects []*entry) string {
	const most = 20
	var names []string
	for _, object := range objects[:min(most, len(objects))] {
		names = append(names, object.id.String())
	}
	if len(objects) > most {
		names = append(names, fmt.Sprintf("and %d more", len(objects)-most))
	}
	return strings.Join(names, ", ")
}

func statefulSetClaims(_ *inventory, set *entry) string {
	switch {
	case len(manifest.List(set.Tree, "spec", "volumeClaimTemplates")) == 0:
		return ""
	case manifest.Text(set.Tree, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete":
		return "Deleting it also deletes its claims and their data (whenDeleted: Delete)."
	}
	return "Its claims and their data stay, and a new StatefulSet of the same name uses them as they are."
}

func claimData(inv *inventory, claim *entry) string {
	var policy string
	if volume := inv.volumeOf(claim); volume != nil {
		policy = cmp.Or(manifest.Text(volume.Tree, "spec", "persistentVolumeReclaimPolicy"), "Retain")
	} else if class := inv.first(classesByName, claim.target, inv.classOf(claim)); class != nil {
		policy = cmp.Or(manifest.Text(class.Tree, "reclaimPolicy"), "Delete")
	}
	switch policy {
	case "":
		return "Deleting the claim also deletes its data, unless its volume's reclaim policy is Retain."
	case "Retain":
		return "Its volume and the data stay (reclaim policy Retain), but a new claim does not bind the volume until it is freed."
	}
	return "Deleting the claim also deletes its data (reclaim policy " + policy + ")."
}

func volumeData(_ *inventory, volume *entry) string {
	if manifest.Text(volume.Tree, "spec", "persistentVolumeReclaimPolicy") == "Delete" {
		return "Deleting it also deletes its data (reclaim policy Delete). It waits until no claim is bound to it."
	}
	return "Its data stays on the storage (reclaim policy Retain). Deleting it waits until no claim is bound to it."
}

func loadBalancer(_ *inventory, service *entry) string {
	if manifest.Text(service.Tree, "spec", "type") == "LoadBalancer" {
		return "Deleting it also deletes its load balancer, and may give up the external address."
	}
	return ""
}
