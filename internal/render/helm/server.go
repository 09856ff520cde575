package helm

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/goldpin/goldpin/internal/manifest"
)

// serverVersion is the Kubernetes that plans model.
const serverVersion = "v1.34.3"

// serverKinds is what Helm discovers on that server with its default settings, subresources included.
var serverKinds = map[string][]string{
	"admissionregistration.k8s.io/v1": {
		"MutatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	},
	"apiextensions.k8s.io/v1":         {"CustomResourceDefinition"},
	"apiregistration.k8s.io/v1":       {"APIService"},
	"apps/v1":                         {"ControllerRevision", "DaemonSet", "Deployment", "ReplicaSet", "Scale", "StatefulSet"},
	"authentication.k8s.io/v1":        {"SelfSubjectReview", "TokenReview"},
	"authorization.k8s.io/v1":         {"LocalSubjectAccessReview", "SelfSubjectAccessReview", "SelfSubjectRulesReview", "SubjectAccessReview"},
	"autoscaling/v1":                  {"HorizontalPodAutoscaler"},
	"autoscaling/v2":                  {"HorizontalPodAutoscaler"},
	"batch/v1":                        {"CronJob", "Job"},
	"certificates.k8s.io/v1":          {"CertificateSigningRequest"},
	"coordination.k8s.io/v1":          {"Lease"},
	"discovery.k8s.io/v1":             {"EndpointSlice"},
	"events.k8s.io/v1":                {"Event"},
	"flowcontrol.apiserver.k8s.io/v1": {"FlowSchema", "PriorityLevelConfiguration"},
	"networking.k8s.io/v1":            {"IPAddress", "Ingress", "IngressClass", "NetworkPolicy", "ServiceCIDR"},
	"node.k8s.io/v1":                  {"RuntimeClass"},
	"policy/v1":                       {"PodDisruptionBudget"},
	"rbac.authorization.k8s.io/v1":    {"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"},
	"resource.k8s.io/v1":              {"DeviceClass", "ResourceClaim", "ResourceClaimTemplate", "ResourceSlice"},
	"scheduling.k8s.io/v1":            {"PriorityClass"},
	"storage.k8s.io/v1":               {"CSIDriver", "CSINode", "CSIStorageCapacity", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"},
	"v1": {
		"Binding", "ComponentStatus", "ConfigMap", "Endpoints", "Event", "Eviction", "LimitRange", "Namespace",
		"Node", "NodeProxyOptions", "PersistentVolume", "PersistentVolumeClaim", "Pod", "PodAttachOptions", "PodExecOptions", "PodPortForwardOptions",
		"PodProxyOptions", "PodTemplate", "ReplicationController", "ResourceQuota", "Scale", "Secret", "Service", "ServiceAccount",
		"ServiceProxyOptions", "TokenRequest",
	},
}

var serverAPIVersions = sync.OnceValue(func() (served []string) {
	for version, kinds := range serverKinds {
		served = append(served, version)
		for _, kind := range kinds {
			served = append(served, version+"/"+kind)
		}
	}
	slices.Sort(served)
	return served
})

// firstLikeServer is the minor version that dropped the last of the beta APIs which charts commonly ask for.
const firstLikeServer = 25

// modelledCapabilities is what the chart learns from the modelled server, before any CRD is installed.
func (r *rendering) modelledCapabilities() (*common.Capabilities, error) {
	version := serverVersion
	if wanted := r.chart.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, version) {
		version = defaultKubeVersion // nobody runs the chart on the modelled server
	}
	caps, err := capabilities(cmp.Or(r.target.KubeVersion, version), r.target.APIVersions)
	if err != nil {
		return nil, err
	}
	if minor, err := strconv.Atoi(caps.KubeVersion.Minor); err != nil || minor >= firstLikeServer {
		caps.APIVersions = slices.Concat(serverAPIVersions(), r.target.APIVersions)
	}
	return caps, nil
}

// ServedBy lists the API versions that the CRDs among some objects add to a server, as a chart asks for them.
func ServedBy(objects []manifest.Object) (served []string) {
	for _, object := range objects {
		if manifest.Text(object.Tree, "kind") != "CustomResourceDefinition" {
			continue
		}
		spec := manifest.Get(object.Tree, "spec")
		for _, version := range manifest.List(spec, "versions") {
			if manifest.Get(version, "served") == true {
				name := manifest.Text(spec, "group") + "/" + manifest.Text(version, "name")
				served = append(served, name, name+"/"+manifest.Text(spec, "names", "kind"))
			}
		}
	}
	return served
}
