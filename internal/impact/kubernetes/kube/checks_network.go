package kube

import (
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/goldpin/goldpin/internal/manifest"
)

const serviceSpec = "core.ServiceSpec"

var serviceChecks = []check{
	{in: serviceSpec, at: "type", test: oneOf("ClusterIP", "NodePort", "LoadBalancer", "ExternalName")},
	{in: serviceSpec, at: "ports", when: needsPorts, test: required},
	{in: serviceSpec, at: "ports[*].name", when: func(spec fields) bool { return len(manifest.List(spec, "ports")) > 1 }, test: required},
	{in: serviceSpec, at: "ports", test: all(distinct("name"), distinct("nodePort", "protocol"))},
	{in: serviceSpec, at: "ports[*].nodePort", when: is("type", "ClusterIP"), test: forbidden("when type is ClusterIP")},
	{in: serviceSpec, at: "ports[*].nodePort healthCheckNodePort", when: hasNodePorts, test: between(30000, 32767)},
	{in: "core.ServicePort core.EndpointPort", at: "name", test: dnsLabel},
	{in: "core.ServicePort core.EndpointPort", at: "port", test: all(required, portNumber)},
	{in: "core.ServicePort", at: "targetPort", test: portOrName},
	{in: "core.ServicePort", at: "appProtocol", test: labelKey},
	{in: serviceSpec, at: "selector", test: eachKey(labelKey)},
	{in: serviceSpec, at: "selector.*", test: labelValue},
	{in: serviceSpec, at: "clusterIP clusterIPs[*]", when: isNot("clusterIP", "None"), test: ipAddress},
	{in: serviceSpec, at: "clusterIP", when: hasNodePorts,
		test: textThat(func(address string) bool { return address != "None" }, "must not be None for this type")},
	{in: serviceSpec, at: "clusterIP", when: has("clusterIPs"), test: required},
	{in: serviceSpec, at: "clusterIP ipFamilies ipFamilyPolicy", when: is("type", "ExternalName"), test: forbidden("when type is ExternalName")},
	{in: serviceSpec, at: "externalName", when: is("type", "ExternalName"), test: all(required, spelled(isExternalName))},
	{in: serviceSpec, at: "externalIPs[*]", test: all(ipAddress, routable)},
	{in: serviceSpec, at: "ipFamilies[*]", test: oneOf("IPv4", "IPv6")},
	{in: serviceSpec, at: "ipFamilies", when: is("ipFamilyPolicy", "SingleStack", nil), test: atMostItems(1)},
	{in: serviceSpec, at: "ipFamilyPolicy", test: oneOf("SingleStack", "PreferDualStack", "RequireDualStack")},
	{in: serviceSpec, at: "sessionAffinity", test: oneOf("None", "ClientIP")},
	{in: serviceSpec, at: "sessionAffinityConfig.clientIP.timeoutSeconds", test: between(1, 86400)},
	{in: serviceSpec, at: "externalTrafficPolicy internalTrafficPolicy", test: oneOf("Cluster", "Local")},
	{in: serviceSpec, at: "externalTrafficPolicy", when: not(reachableFromOutside), test: forbidden("unless the Service is reachable from outside")},
	{in: serviceSpec, at: "healthCheckNodePort", when: not(hasHealthCheck), test: forbidden("unless type is LoadBalancer and externalTrafficPolicy is Local")},
	{in: serviceSpec, at: "loadBalancerSourceRanges loadBalancerClass allocateLoadBalancerNodePorts", when: not(isLoadBalancer),
		test: forbidden("unless type is LoadBalancer")},
	{in: serviceSpec, at: "loadBalancerSourceRanges[*]", test: func(text any, spec fields) string { return ipRange(strings.TrimSpace(manifest.Text(text)), spec) }},
	{in: serviceSpec, at: "loadBalancerClass", test: labelKey},
	{in: serviceSpec, at: "trafficDistribution", test: oneOf("PreferClose", "PreferSameZone", "PreferSameNode")},

	{in: "core.EndpointAddress", at: "ip", test: all(required, ipAddress, routable)},
	{in: "core.EndpointSubset", at: "addresses", when: is("notReadyAddresses", nil), test: required},
	{in: "discovery.EndpointSlice", at: "addressType", test: all(required, oneOf("IPv4", "IPv6", "FQDN"))},
	{in: "discovery.Endpoint", at: "addresses", test: required},
	{in: "discovery.EndpointSlice", at: "endpoints[*].addresses[*]", when: is("addressType", "IPv4", "IPv6"), test: all(ipAddress, routable)},
}

var ingressChecks = []check{
	{in: "networking.Ingress", at: "spec.rules", when: is("spec.defaultBackend", nil), test: required},
	{in: "networking.Ingress", at: `metadata.annotations["kubernetes.io/ingress.class"]`, when: has("spec.ingressClassName"), test: func(class any, ingress fields) string {
		return unless(class == nil || class == manifest.Text(ingress, "spec", "ingressClassName"), "must be the same as spec.ingressClassName")
	}},
	{in: "networking.IngressSpec", at: "ingressClassName", test: dnsSubdomain},
	{in: "networking.IngressSpec", at: "rules[*].host tls[*].hosts[*]", test: spelled(isHost)},
	{in: "networking.IngressSpec", at: "rules[*].host", test: textThat(func(host string) bool { return ipAddress(host, nil) != "" }, "must be a name, not an IP address")},
	{in: "networking.IngressTLS", at: "secretName", test: dnsSubdomain},
	{in: "networking.HTTPIngressRuleValue", at: "paths paths[*].backend", test: required},
	{in: "networking.HTTPIngressPath", at: "pathType", test: all(required, oneOf("Exact", "Prefix", "ImplementationSpecific"))},
	{in: "networking.HTTPIngressPath", at: "path", test: absolutePath},
	{in: "networking.HTTPIngressPath", at: "path", when: is("pathType", "Exact", "Prefix"),
		test: all(required, textThat(isPlainPath, "must not have an empty, . or .. segment, or an escaped slash"))},
	{in: "networking.IngressBackend", test: exactlyOne("service", "resource")},
	{in: "networking.IngressServiceBackend", at: "name", test: all(required, spelled(validation.IsDNS1035Label)), relaxed: true},
	{in: "networking.IngressServiceBackend", at: "port", test: all(required, exactlyOne("name", "number"))},
	{in: "networking.ServiceBackendPort", at: "name number", test: portOrName},
	{in: "networking.IngressClass", at: "spec.controller",
		test: all(required, textThat(func(text string) bool { return len(validation.IsDomainPrefixedPath(nil, text)) == 0 }, "must be a domain and a path"))},
}

var networkPolicyChecks = []check{
	{in: "networking.NetworkPolicySpec", at: "policyTypes[*]", test: oneOf("Ingress", "Egress")},
	{in: "networking.NetworkPolicyPort", at: "port", test: portOrName},
	{in: "networking.NetworkPolicyPort", at: "endPort", test: all(portNumber, atLeastField("port"))},
	{in: "networking.NetworkPolicyPort", at: "endPort", when: func(port fields) bool { return whole(port, "port") == 0 }, test: forbidden("unless port is a number")},
	{in: "networking.NetworkPolicyPeer", test: func(_ any, peer fields) string {
		return unless(len(peer) > 0 && (peer["ipBlock"] == nil || len(peer) == 1), "must have either selectors or ipBlock")
	}},
	{in: "networking.IPBlock", at: "cidr except[*]", test: all(required, ipRange)},
	{in: "networking.IPBlock", at: "except[*]", test: insideBlock},
}

func needsPorts(spec fields) bool { return hasClusterIP(spec) && spec["clusterIP"] != "None" }

func isExternalName(name string) []string {
	return validation.IsDNS1123Subdomain(strings.TrimSuffix(name, "."))
}

func isHost(host string) []string {
	if strings.Contains(host, "*") {
		return validation.IsWildcardDNS1123Subdomain(host)
	}
	return validation.IsDNS1123Subdomain(host)
}

var routable = textThat(func(text string) bool {
	address, err := netip.ParseAddr(text)
	return err != nil || !address.IsUnspecified() && !address.IsLoopback() && !address.IsLinkLocalUnicast() && !address.IsLinkLocalMulticast()
}, "must not be an unspecified, loopback or link-local address")

func isPlainPath(path string) bool {
	return !strings.HasSuffix(path, "/.") && !strings.HasSuffix(path, "/..") &&
		!slices.ContainsFunc([]string{"//", "/./", "/../", "%2f", "%2F"}, func(part string) bool { return strings.Contains(path, part) })
}

func insideBlock(except any, block fields) string {
	inner, innerErr := netip.ParsePrefix(manifest.Text(except))
	outer, outerErr := netip.ParsePrefix(manifest.Text(block, "cidr"))
	return unless(innerErr != nil || outerErr != nil || outer.Contains(inner.Addr()) && inner.Bits() > outer.Bits(), "must be a smaller range inside cidr")
}
