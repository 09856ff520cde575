package kubernetes

import (
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
)

const (
	immutable     = "this field is immutable"
	immutableSpec = "the spec is immutable"
)

var otherRules = []rule{
	{kinds: "ConfigMap Secret", under: "data binaryData immutable", when: liveIs(true, "immutable"), action: impact.Replace, why: "the object is marked immutable"},
	{kinds: "Secret", under: "type", action: impact.Replace, subject: "the type", why: "a Secret's type is immutable"},
	{kinds: "ResourceQuota", under: "spec.scopes", when: not(sameItems), action: impact.Replace, why: "a quota's scopes are immutable"},
	{kinds: "Node", under: "spec.podCIDR spec.podCIDRs spec.providerID", when: not(added), action: impact.Replace, why: "this field cannot change once it is set"},
	{kinds: "Node", under: "spec.externalID", action: impact.Replace, why: immutable},
	{kinds: "Event.events.k8s.io", action: impact.Replace, why: immutable, under: "eventTime action reason regarding related note type " +
		"reportingController reportingInstance deprecatedSource deprecatedFirstTimestamp deprecatedLastTimestamp deprecatedCount"},

	{kinds: "RoleBinding ClusterRoleBinding", under: "roleRef", action: impact.Replace, subject: "the role", why: "a binding's role is immutable"},

	{kinds: "IngressClass", under: "spec.controller", action: impact.Replace, why: immutable},
	{kinds: "EndpointSlice", under: "addressType", action: impact.Replace, why: immutable},
	{kinds: "IPAddress", under: "spec.parentRef", action: impact.Replace, why: immutable},
	{kinds: "ServiceCIDR", under: "spec.cidrs", when: not(appends), action: impact.Replace, why: "a range cannot change; only a second can be added"},

	{kinds: "PriorityClass", under: "value preemptionPolicy", action: impact.Replace, why: immutable},
	{kinds: "RuntimeClass", under: "handler", action: impact.Replace, why: immutable},
	{kinds: "ResourceClaim ResourceClaimTemplate", under: "spec", action: impact.Replace, why: immutableSpec},
	{kinds: "ResourceSlice", under: "spec.driver spec.nodeName spec.pool.name", action: impact.Replace, why: immutable},

	{kinds: "CustomResourceDefinition", under: "spec.scope spec.names.kind", action: impact.Replace, why: "this field is immutable once the CRD is established"},
	{kinds: "CustomResourceDefinition", under: "spec.versions[*]", when: dropsStoredVersion, action: impact.Replace, subject: "the stored version",
		why:     "a version that objects are stored in cannot be removed",
		warning: "Depends on live state: the server accepts this once the version is gone from the CRD's status.storedVersions."},
	{kinds: "CustomResourceDefinition", under: "spec.versions[*]", when: dropsVersion, action: impact.Update, why: "the version is not the one that objects are stored in",
		warning: "Depends on live state: the server refuses this if the version is in the CRD's status.storedVersions from an earlier release."},
}

func sameItems(_ *upgrade, changed kube.Difference) bool {
	old, next := manifest.List(changed.Old), manifest.List(changed.New)
	return includes(old, next) && includes(next, old)
}

func appends(_ *upgrade, changed kube.Difference) bool {
	old, next := manifest.List(changed.Old), manifest.List(changed.New)
	return len(next) > len(old) && slices.EqualFunc(old, next[:len(old)], manifest.Equal)
}

func dropsVersion(_ *upgrade, changed kube.Difference) bool {
	return len(changed.Path) == 3 && changed.New == nil
}

func dropsStoredVersion(u *upgrade, changed kube.Difference) bool {
	return dropsVersion(u, changed) && manifest.Get(changed.Old, "storage") == true
}
