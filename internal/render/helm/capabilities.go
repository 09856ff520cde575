package helm

import (
	"cmp"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
)

// Golden format 1 fixes what a chart learns about Helm and the cluster. These are the answers of
// `helm template` 4.3, and they must not follow the linked libraries.
const (
	defaultKubeVersion = "v1.37.0"
	defaultRelease     = "release-name"
	defaultNamespace   = "default"
)

var defaultAPIVersions = common.VersionSet{
	"v1",
	"admissionregistration.k8s.io/v1", "admissionregistration.k8s.io/v1alpha1", "admissionregistration.k8s.io/v1beta1",
	"internal.apiserver.k8s.io/v1alpha1",
	"apps/v1", "apps/v1beta1", "apps/v1beta2",
	"authentication.k8s.io/v1", "authentication.k8s.io/v1alpha1", "authentication.k8s.io/v1beta1",
	"authorization.k8s.io/v1", "authorization.k8s.io/v1beta1",
	"autoscaling/v1", "autoscaling/v2",
	"batch/v1", "batch/v1beta1",
	"certificates.k8s.io/v1", "certificates.k8s.io/v1beta1", "certificates.k8s.io/v1alpha1",
	"coordination.k8s.io/v1alpha2", "coordination.k8s.io/v1beta1", "coordination.k8s.io/v1",
	"discovery.k8s.io/v1", "discovery.k8s.io/v1beta1",
	"events.k8s.io/v1", "events.k8s.io/v1beta1",
	"extensions/v1beta1",
	"flowcontrol.apiserver.k8s.io/v1", "flowcontrol.apiserver.k8s.io/v1beta1",
	"flowcontrol.apiserver.k8s.io/v1beta2", "flowcontrol.apiserver.k8s.io/v1beta3",
	"lifecycle.k8s.io/v1alpha1",
	"networking.k8s.io/v1", "networking.k8s.io/v1beta1",
	"node.k8s.io/v1", "node.k8s.io/v1alpha1", "node.k8s.io/v1beta1",
	"policy/v1", "policy/v1beta1",
	"rbac.authorization.k8s.io/v1", "rbac.authorization.k8s.io/v1beta1", "rbac.authorization.k8s.io/v1alpha1",
	"resource.k8s.io/v1", "resource.k8s.io/v1beta2", "resource.k8s.io/v1beta1", "resource.k8s.io/v1alpha3",
	"scheduling.k8s.io/v1alpha3", "scheduling.k8s.io/v1beta1", "scheduling.k8s.io/v1",
	"storage.k8s.io/v1beta1", "storage.k8s.io/v1", "storage.k8s.io/v1alpha1",
	"storagemigration.k8s.io/v1", "storagemigration.k8s.io/v1beta1",
	"apiextensions.k8s.io/v1beta1", "apiextensions.k8s.io/v1",
}

// capabilities adds to the default API versions, as Helm's --api-versions does.
func capabilities(kubeVersion string, apiVersions []string) (*common.Capabilities, error) {
	kube, err := common.ParseKubeVersion(cmp.Or(kubeVersion, defaultKubeVersion))
	if err != nil {
		return nil, err
	}
	caps := &common.Capabilities{KubeVersion: *kube, APIVersions: slices.Concat(defaultAPIVersions, apiVersions)}
	caps.HelmVersion.Version = "v4.3"
	caps.HelmVersion.GoVersion = "go1.26.8"
	caps.HelmVersion.KubeClientVersion = "v1.37"
	return caps, nil
}
