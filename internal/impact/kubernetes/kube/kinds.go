package kube

import (
	"reflect"

	admission "k8s.io/api/admissionregistration/v1"
	apps "k8s.io/api/apps/v1"
	autoscaling "k8s.io/api/autoscaling/v2"
	batch "k8s.io/api/batch/v1"
	certificates "k8s.io/api/certificates/v1"
	coordination "k8s.io/api/coordination/v1"
	core "k8s.io/api/core/v1"
	discovery "k8s.io/api/discovery/v1"
	events "k8s.io/api/events/v1"
	flowcontrol "k8s.io/api/flowcontrol/v1"
	networking "k8s.io/api/networking/v1"
	node "k8s.io/api/node/v1"
	policy "k8s.io/api/policy/v1"
	rbac "k8s.io/api/rbac/v1"
	resource "k8s.io/api/resource/v1"
	scheduling "k8s.io/api/scheduling/v1"
	storage "k8s.io/api/storage/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// GroupKind names a kind in all of its API versions.
type GroupKind struct {
	Group, Kind string
}

type builtin struct {
	goType        reflect.Type
	clusterScoped bool
}

func namespaced[T any]() builtin { return builtin{goType: reflect.TypeFor[T]()} }
func global[T any]() builtin     { return builtin{goType: reflect.TypeFor[T](), clusterScoped: true} }

// builtins holds every kind that a default API server lets a manifest write.
var builtins = map[string]map[string]builtin{
	"": {
		"ConfigMap":             namespaced[core.ConfigMap](),
		"Endpoints":             namespaced[core.Endpoints](), //nolint:staticcheck // deprecated, and still applied
		"Event":                 namespaced[core.Event](),
		"LimitRange":            namespaced[core.LimitRange](),
		"Namespace":             global[core.Namespace](),
		"Node":                  global[core.Node](),
		"PersistentVolume":      global[core.PersistentVolume](),
		"PersistentVolumeClaim": namespaced[core.PersistentVolumeClaim](),
		"Pod":                   namespaced[core.Pod](),
		"PodTemplate":           namespaced[core.PodTemplate](),
		"ReplicationController": namespaced[core.ReplicationController](),
		"ResourceQuota":         namespaced[core.ResourceQuota](),
		"Secret":                namespaced[core.Secret](),
		"Service":               namespaced[core.Service](),
		"ServiceAccount":        namespaced[core.ServiceAccount](),
	},
	"admissionregistration.k8s.io": {
		"MutatingWebhookConfiguration":     global[admission.MutatingWebhookConfiguration](),
		"ValidatingAdmissionPolicy":        global[admission.ValidatingAdmissionPolicy](),
		"ValidatingAdmissionPolicyBinding": global[admission.ValidatingAdmissionPolicyBinding](),
		"ValidatingWebhookConfiguration":   global[admission.ValidatingWebhookConfiguration](),
	},
	"apiextensions.k8s.io":   {"CustomResourceDefinition": global[apiextensions.CustomResourceDefinition]()},
	"apiregistration.k8s.io": {"APIService": global[apiService]()},
	"apps": {
		"ControllerRevision": namespaced[apps.ControllerRevision](),
		"DaemonSet":          namespaced[apps.DaemonSet](),
		"Deployment":         namespaced[apps.Deployment](),
		"ReplicaSet":         namespaced[apps.ReplicaSet](),
		"StatefulSet":        namespaced[apps.StatefulSet](),
	},
	"autoscaling":         {"HorizontalPodAutoscaler": namespaced[autoscaling.HorizontalPodAutoscaler]()},
	"batch":               {"CronJob": namespaced[batch.CronJob](), "Job": namespaced[batch.Job]()},
	"certificates.k8s.io": {"CertificateSigningRequest": global[certificates.CertificateSigningRequest]()},
	"coordination.k8s.io": {"Lease": namespaced[coordination.Lease]()},
	"discovery.k8s.io":    {"EndpointSlice": namespaced[discovery.EndpointSlice]()},
	"events.k8s.io":       {"Event": namespaced[events.Event]()},
	"flowcontrol.apiserver.k8s.io": {
		"FlowSchema":                 global[flowcontrol.FlowSchema](),
		"PriorityLevelConfiguration": global[flowcontrol.PriorityLevelConfiguration](),
	},
	"networking.k8s.io": {
		"Ingress":       namespaced[networking.Ingress](),
		"IngressClass":  global[networking.IngressClass](),
		"IPAddress":     global[networking.IPAddress](),
		"NetworkPolicy": namespaced[networking.NetworkPolicy](),
		"ServiceCIDR":   global[networking.ServiceCIDR](),
	},
	"node.k8s.io": {"RuntimeClass": global[node.RuntimeClass]()},
	"policy":      {"PodDisruptionBudget": namespaced[policy.PodDisruptionBudget]()},
	"rbac.authorization.k8s.io": {
		"ClusterRole":        global[rbac.ClusterRole](),
		"ClusterRoleBinding": global[rbac.ClusterRoleBinding](),
		"Role":               namespaced[rbac.Role](),
		"RoleBinding":        namespaced[rbac.RoleBinding](),
	},
	"resource.k8s.io": {
		"DeviceClass":           global[resource.DeviceClass](),
		"ResourceClaim":         namespaced[resource.ResourceClaim](),
		"ResourceClaimTemplate": namespaced[resource.ResourceClaimTemplate](),
		"ResourceSlice":         global[resource.ResourceSlice](),
	},
	"scheduling.k8s.io": {"PriorityClass": global[scheduling.PriorityClass]()},
	"storage.k8s.io": {
		"CSIDriver":             global[storage.CSIDriver](),
		"CSINode":               global[storage.CSINode](),
		"CSIStorageCapacity":    namespaced[storage.CSIStorageCapacity](),
		"StorageClass":          global[storage.StorageClass](),
		"VolumeAttachment":      global[storage.VolumeAttachment](),
		"VolumeAttributesClass": global[storage.VolumeAttributesClass](),
	},
}

// apiService stands in for the aggregator's type, which is not worth a dependency on the aggregator.
type apiService struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta  `json:"metadata"`
	Status   apiextensions.JSON `json:"status"`
	Spec     struct {
		Service               *admission.ServiceReference `json:"service"`
		Group                 string                      `json:"group"`
		Version               string                      `json:"version"`
		InsecureSkipTLSVerify bool                        `json:"insecureSkipTLSVerify"`
		CABundle              []byte                      `json:"caBundle"`
		GroupPriorityMinimum  int32                       `json:"groupPriorityMinimum"`
		VersionPriority       int32                       `json:"versionPriority"`
	} `json:"spec"`
}

// Builtin returns the type of a kind that Kubernetes itself defines, or nil.
func Builtin(kind GroupKind) *Type {
	known, ok := builtins[kind.Group][kind.Kind]
	if !ok {
		return nil
	}
	return &Type{shape: builtinShape(known.goType), ignoreStatus: true, behaviour: behaviours[kind.Kind]}
}

// ClusterScoped reports whether a built-in kind ignores the namespace that a manifest gives it.
func ClusterScoped(kind GroupKind) bool { return builtins[kind.Group][kind.Kind].clusterScoped }
