package kube

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/goldpin/goldpin/internal/manifest"
)

const (
	withFileMode = "core.SecretVolumeSource core.ConfigMapVolumeSource core.DownwardAPIVolumeSource core.ProjectedVolumeSource"
	volumeSpecs  = "core.PersistentVolumeClaimSpec core.PersistentVolumeSpec"
)

var (
	validMode = between(0, 0o777)
	filePath  = all(required, relativePath, textThat(func(path string) bool { return !strings.HasPrefix(path, "..") }, "must not start with '..'"))
)

var volumeChecks = []check{
	{in: "core.Pod", at: "spec", test: mountsHaveVolumes()},
	{in: templated, at: "template.spec", test: mountsHaveVolumes()},
	{in: "apps.StatefulSetSpec", at: "template.spec", test: mountsHaveVolumes("volumeClaimTemplates")},
	{in: "core.VolumeMount", at: "name mountPath", test: required},
	{in: "core.VolumeMount", at: "subPath subPathExpr", test: relativePath},
	{in: "core.VolumeMount", test: atMostOne("subPath", "subPathExpr")},
	{in: "core.VolumeMount", at: "mountPropagation", test: oneOf("None", "HostToContainer", "Bidirectional")},
	{in: "core.VolumeMount", at: "recursiveReadOnly", when: isNot("readOnly", true), test: oneOf("Disabled")},
	{in: "core.Container", at: "volumeMounts[*].mountPropagation", when: isNot("securityContext.privileged", true),
		test: textThat(func(mode string) bool { return mode != "Bidirectional" }, "must not be Bidirectional unless the container is privileged")},

	{in: "core.Volume", at: "name", test: all(required, dnsLabel)},
	{in: "core.Volume", test: func(_ any, volume fields) string { return unless(len(volume) <= 2, "must have only one source") }},
	{in: "core.HostPathVolumeSource core.LocalVolumeSource", at: "path", test: all(required, noDotDot)},
	{in: "core.HostPathVolumeSource", at: "type",
		test: orEmpty(oneOf("DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket", "CharDevice", "BlockDevice"))},
	{in: "core.EmptyDirVolumeSource", at: "sizeLimit", test: notNegativeAmount},
	{in: "core.SecretVolumeSource", at: "secretName", test: required},
	{in: "core.ConfigMapVolumeSource core.ConfigMapProjection core.SecretProjection", at: "name", test: required},
	{in: "core.PersistentVolumeClaimVolumeSource", at: "claimName", test: required},
	{in: "core.NFSVolumeSource", at: "server", test: required},
	{in: "core.NFSVolumeSource", at: "path", test: all(required, absolutePath)},
	{in: "core.CSIVolumeSource core.CSIPersistentVolumeSource", at: "driver", test: all(required, maxLength(63), spelled(isDriverName))},
	{in: "core.EphemeralVolumeSource", at: "volumeClaimTemplate.spec", test: required},
	{in: withFileMode, at: "defaultMode", test: validMode},
	{in: "core.KeyToPath core.DownwardAPIVolumeFile", at: "mode", test: validMode},
	{in: "core.KeyToPath", at: "key", test: required},
	{in: "core.KeyToPath core.DownwardAPIVolumeFile core.ServiceAccountTokenProjection", at: "path", test: filePath},
	{in: "core.DownwardAPIVolumeFile", test: exactlyOne("fieldRef", "resourceFieldRef")},
	{in: "core.DownwardAPIVolumeFile", at: "fieldRef.fieldPath", when: has("fieldRef"),
		test: all(required, podField("metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels", "metadata.annotations"))},
	{in: "core.DownwardAPIVolumeFile", at: "resourceFieldRef.containerName", when: has("resourceFieldRef"), test: required},
	{in: "core.VolumeProjection", test: atMostOne("secret", "configMap", "downwardAPI", "serviceAccountToken")},
	{in: "core.ProjectedVolumeSource", at: "sources", test: distinctFiles},
	{in: "core.ServiceAccountTokenProjection", at: "expirationSeconds", test: between(600, 1<<32)},
}

var storageChecks = []check{
	{in: volumeSpecs, at: "accessModes", test: all(required, oncePodIsAlone)},
	{in: volumeSpecs, at: "accessModes[*]", test: oneOf("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")},
	{in: volumeSpecs, at: "volumeMode", test: oneOf("Filesystem", "Block")},
	{in: volumeSpecs, at: "storageClassName volumeAttributesClassName", test: orEmpty(dnsSubdomain)},
	{in: "core.PersistentVolumeClaimSpec", at: "resources.requests.storage", test: all(required, positiveAmount)},
	{in: "core.TypedLocalObjectReference core.TypedObjectReference", at: "kind name", test: required},
	{in: "core.PersistentVolumeSpec", at: "capacity.storage", test: all(required, positiveAmount)},
	{in: "core.PersistentVolumeSpec", at: "persistentVolumeReclaimPolicy", test: oneOf("Retain", "Delete", "Recycle")},
	{in: "core.PersistentVolumeSpec", at: "nodeAffinity", when: has("local"), test: required},
	{in: "core.PersistentVolumeSpec", test: exactlyOne("csi", "hostPath", "local", "nfs", "iscsi", "fc", "rbd", "cephfs", "cinder", "glusterfs",
		"awsElasticBlockStore", "azureDisk", "azureFile", "gcePersistentDisk", "flexVolume", "flocker", "photonPersistentDisk",
		"portworxVolume", "quobyte", "scaleIO", "storageos", "vsphereVolume")},
	{in: "core.VolumeNodeAffinity", at: "required", test: required},
	{in: "core.CSIPersistentVolumeSource", at: "volumeHandle", test: required},

	{in: "storage.StorageClass", at: "provisioner", test: all(required, annotationKey)},
	{in: "storage.StorageClass", at: "reclaimPolicy", test: orEmpty(oneOf("Delete", "Retain"))},
	{in: "storage.StorageClass", at: "volumeBindingMode", test: oneOf("Immediate", "WaitForFirstConsumer")},
	{in: "storage.CSIDriverSpec", at: "fsGroupPolicy", test: oneOf("ReadWriteOnceWithFSType", "File", "None")},
	{in: "storage.CSIDriverSpec", at: "volumeLifecycleModes[*]", test: oneOf("Persistent", "Ephemeral")},
}

// mountsHaveVolumes tests a pod's spec. The lists, of the row's type, hold claims that count as volumes too.
func mountsHaveVolumes(claimLists ...string) test {
	return func(pod any, holder fields) string {
		volumes := map[string]bool{"": true}
		for _, volume := range items(pod, "volumes") {
			volumes[manifest.Text(volume, "name")] = true
		}
		for _, list := range claimLists {
			for _, claim := range items(holder, list) {
				volumes[manifest.Text(claim, "metadata", "name")] = true
			}
		}
		var missing []string
		for _, container := range slices.Concat(items(pod, "initContainers"), items(pod, "containers")) {
			for _, mount := range slices.Concat(items(container, "volumeMounts"), items(container, "volumeDevices")) {
				if name := manifest.Text(mount, "name"); !volumes[name] {
					missing = append(missing, name)
				}
			}
		}
		slices.Sort(missing)
		return unless(missing == nil, "mounts a volume that it does not have: "+strings.Join(slices.Compact(missing), ", "))
	}
}

func distinctFiles(sources any, holder fields) string {
	var files []any
	for _, source := range items(sources) {
		for _, kind := range []string{"secret", "configMap", "downwardAPI"} {
			files = append(files, manifest.List(source, kind, "items")...)
		}
	}
	return unless(distinct("path")(files, holder) == "", "must not put two files at one path")
}

func oncePodIsAlone(modes any, _ fields) string {
	isOncePod := func(mode any) bool { return mode == "ReadWriteOncePod" }
	others := slices.DeleteFunc(slices.Clone(manifest.List(modes)), isOncePod)
	return unless(len(others) == 0 || len(others) == len(manifest.List(modes)), "must not have ReadWriteOncePod beside another mode")
}

func isDriverName(name string) []string { return validation.IsDNS1123Subdomain(strings.ToLower(name)) }
