package kubernetes

import (
	"cmp"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
)

const (
	claimSize   = "spec.resources.requests.storage"
	onlyIfBound = "Depends on live state: the server accepts this only if the claim is bound."
)

var storageRules = []rule{
	{kinds: claimKind, under: claimSize, when: not(grows), action: impact.Replace, subject: "the size", why: "a claim cannot shrink"},
	{kinds: claimKind, under: claimSize, when: classExpands, action: impact.Update, why: "its StorageClass allows expansion", warning: onlyIfBound},
	{kinds: claimKind, under: claimSize, when: classIsKnown, action: impact.Replace, subject: "the size", why: "its StorageClass does not allow expansion"},
	{kinds: claimKind, under: claimSize, action: impact.Replace, subject: "the size", why: "nothing in the input shows that the claim can be expanded",
		warning: "Depends on live state: it grows in place if it is bound and its StorageClass allows expansion." + impact.ClaimAdvice},
	{kinds: claimKind, under: "spec.volumeAttributesClassName", when: canBind, action: impact.Update, why: "a bound claim can change its attributes", warning: onlyIfBound},
	{kinds: claimKind, under: "spec.volumeAttributesClassName", action: impact.Replace, why: "nothing in the input shows that the claim is bound", warning: onlyIfBound},
	{kinds: claimKind, under: "spec.storageClassName", when: all(added, keepsAnnotatedClass), action: impact.Update, why: "a claim with no class can be given one",
		warning: "Depends on live state: if the cluster has given the claim another class, its default, the server refuses this."},
	{kinds: claimKind, under: "spec.volumeName", when: added, action: impact.Update, why: "an unbound claim can be given a volume",
		warning: "Depends on live state: if the claim is bound to another volume, the server refuses this."},
	{kinds: claimKind, under: `metadata.annotations["` + classAnnotation + `"]`, when: not(movesClassToSpec), action: impact.Replace, why: "a claim's class is immutable"},
	{kinds: claimKind, under: "spec", action: impact.Replace, why: "a claim's spec is immutable but for its size and attributes"},

	{kinds: volumeKind, under: "spec.nodeAffinity", when: liveIs(nil, "spec", "nodeAffinity"), action: impact.Update, why: "a volume with no node affinity can be given one"},
	{kinds: volumeKind, under: "spec.nodeAffinity", when: leavesBetaLabels, action: impact.Update, why: "a deprecated node label can give way to its successor"},
	{kinds: volumeKind, under: "spec.csi.controllerExpandSecretRef", when: liveIs(nil, "spec", "csi", "controllerExpandSecretRef"),
		action: impact.Update, why: "a volume with no secret for expansion can be given one"},
	{kinds: volumeKind, under: "spec.volumeAttributesClassName", when: nextIs(nil, "spec", "volumeAttributesClassName"), action: impact.Replace,
		why: "a volume's attributes class cannot be removed"},
	{kinds: volumeKind, action: impact.Update, why: "this field can change in place", under: "spec.capacity spec.accessModes spec.claimRef " +
		"spec.persistentVolumeReclaimPolicy spec.storageClassName spec.mountOptions spec.volumeAttributesClassName"},
	{kinds: volumeKind, under: "spec", action: impact.Replace, why: "a volume's source, mode and node affinity are immutable"},

	{kinds: "StorageClass", under: "provisioner parameters reclaimPolicy volumeBindingMode", action: impact.Replace, why: immutable},
	{kinds: "VolumeAttributesClass", under: "driverName parameters", action: impact.Replace, why: immutable},
	{kinds: "VolumeAttachment", under: "spec", action: impact.Replace, why: immutableSpec},
	{kinds: "CSIDriver", under: "spec.attachRequired spec.volumeLifecycleModes", action: impact.Replace, why: immutable},
	{kinds: "CSINode", under: "spec.drivers[*].*", action: impact.Replace, why: "a registered driver is immutable"},
	{kinds: "CSIStorageCapacity", under: "nodeTopology storageClassName", action: impact.Replace, why: immutable},
}

const classAnnotation = "volume.beta.kubernetes.io/storage-class"

var (
	classesByName  = indexOf(classKind, func(class *entry) string { return class.id.Name })
	defaultClasses = indexOf(classKind, func(class *entry) string {
		return class.annotation("storageclass.kubernetes.io/is-default-class")
	})
	volumesByName  = indexOf(volumeKind, func(volume *entry) string { return volume.id.Name })
	volumesByOffer = indexOf(volumeKind, func(volume *entry) string {
		if claim := manifest.Text(volume.Tree, "spec", "claimRef", "name"); claim != "" {
			return "claim " + claim
		}
		return "class " + manifest.Text(volume.Tree, "spec", "storageClassName")
	})
)

// classOf returns the name of a claim's class, as far as the input tells.
func (inv *inventory) classOf(claim *entry) string {
	if name, set := manifest.Get(claim.Tree, "spec", "storageClassName").(string); set || claim.annotation(classAnnotation) != "" {
		return cmp.Or(claim.annotation(classAnnotation), name)
	}
	if class := inv.first(defaultClasses, claim.target, "true"); class != nil {
		return class.id.Name
	}
	return ""
}

// volumeOf returns the volume of the input that a claim binds, if only one can be meant.
func (inv *inventory) volumeOf(claim *entry) *entry {
	if name := manifest.Text(claim.Tree, "spec", "volumeName"); name != "" {
		return inv.first(volumesByName, claim.target, name)
	}
	for _, offer := range []string{"claim " + claim.id.Name, "class " + inv.classOf(claim)} {
		if volumes := inv.find(volumesByOffer, claim.target, offer); len(volumes) == 1 {
			return volumes[0]
		}
	}
	return nil
}

func (u *upgrade) givenToClaim() (given kube.Given) {
	if !u.was.is(claimKind) {
		return given
	}
	if u.was.annotation(classAnnotation) == "" {
		given.StorageClass = u.before.classOf(u.was)
	}
	if volume := u.before.volumeOf(u.was); volume != nil {
		given.Volume = volume.id.Name
	}
	return given
}

func (u *upgrade) class() *entry {
	name := u.before.classOf(u.was)
	return cmp.Or(u.after.first(classesByName, u.now.target, name), u.before.first(classesByName, u.was.target, name))
}

func classIsKnown(u *upgrade, _ kube.Difference) bool { return u.class() != nil }

func classExpands(u *upgrade, _ kube.Difference) bool {
	return u.class() != nil && manifest.Get(u.class().Tree, "allowVolumeExpansion") == true
}

func canBind(u *upgrade, _ kube.Difference) bool {
	return u.class() != nil || u.before.volumeOf(u.was) != nil
}

func grows(_ *upgrade, changed kube.Difference) bool {
	was, _ := kube.Quantity(changed.Old)
	now, _ := kube.Quantity(changed.New)
	return now.Cmp(was) > 0
}

func keepsAnnotatedClass(u *upgrade, changed kube.Difference) bool {
	annotated := u.was.annotation(classAnnotation)
	return annotated == "" || changed.New == annotated
}

func movesClassToSpec(u *upgrade, changed kube.Difference) bool {
	return changed.New == nil && manifest.Get(u.Live, "spec", "storageClassName") == nil &&
		manifest.Equal(manifest.Get(u.Next, "spec", "storageClassName"), changed.Old)
}

var nodeLabelSuccessors = map[string]string{
	"failure-domain.beta.kubernetes.io/zone":   "topology.kubernetes.io/zone",
	"failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
	"beta.kubernetes.io/instance-type":         "node.kubernetes.io/instance-type",
	"beta.kubernetes.io/arch":                  "kubernetes.io/arch",
	"beta.kubernetes.io/os":                    "kubernetes.io/os",
}

func leavesBetaLabels(_ *upgrade, changed kube.Difference) bool {
	successor, deprecated := nodeLabelSuccessors[manifest.Text(changed.Old)]
	return deprecated && changed.New == successor && changed.Path[len(changed.Path)-1].Key == "key"
}
