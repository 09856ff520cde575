package kube

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

func defaultService(spec fields) {
	if spec["sessionAffinity"] == "ClientIP" {
		fill(child(spec, "sessionAffinityConfig", "clientIP"), "timeoutSeconds", int64(10800))
	} else {
		delete(spec, "sessionAffinityConfig")
	}
	for _, port := range items(spec, "ports") {
		fill(port, "targetPort", port["port"])
	}
	for _, field := range typeDependent {
		if field.needed(spec) {
			fill(spec, field.name, field.fallback)
		}
	}
}

// typeDependent lists the fields that only some Services have. The server clears them when a Service stops being one.
var typeDependent = []struct {
	name     string
	needed   func(spec fields) bool
	fallback any
}{
	{"clusterIP", hasClusterIP, nil},
	{"clusterIPs", hasClusterIP, nil},
	{"ipFamilies", hasClusterIP, nil},
	{"ipFamilyPolicy", hasClusterIP, nil},
	{"internalTrafficPolicy", hasClusterIP, "Cluster"},
	{"externalTrafficPolicy", reachableFromOutside, "Cluster"},
	{"allocateLoadBalancerNodePorts", isLoadBalancer, true},
	{"loadBalancerClass", isLoadBalancer, nil},
	{"healthCheckNodePort", hasHealthCheck, nil},
}

func hasClusterIP(spec fields) bool   { return spec != nil && spec["type"] != "ExternalName" }
func isLoadBalancer(spec fields) bool { return spec["type"] == "LoadBalancer" }
func hasNodePorts(spec fields) bool   { return spec["type"] == "NodePort" || isLoadBalancer(spec) }

func hasHealthCheck(spec fields) bool {
	return isLoadBalancer(spec) && spec["externalTrafficPolicy"] == "Local"
}

func reachableFromOutside(spec fields) bool {
	return hasNodePorts(spec) || spec["type"] == "ClusterIP" && spec["externalIPs"] != nil
}

// allocate gives a Service its addresses and ports, keeping those of the live one if there is one.
// It takes the cluster to be dual-stack with IPv4 first.
func allocate(service, live fields) {
	spec, old := child(service, "spec"), manifest.Map(live, "spec")
	for _, field := range typeDependent {
		if !field.needed(spec) {
			delete(spec, field.name)
		}
	}
	if hasClusterIP(spec) {
		keepClusterIPs(spec, old)
		chooseFamilies(spec, old)
		allocateClusterIPs(spec)
	}
	if hasHealthCheck(spec) {
		fill(spec, "healthCheckNodePort", old["healthCheckNodePort"])
		fill(spec, "healthCheckNodePort", Allocated)
	}
	allocateNodePorts(spec, old)
}

func keepClusterIPs(spec, old fields) {
	fill(spec, "clusterIP", old["clusterIP"])
	fill(spec, "clusterIPs", old["clusterIPs"])
	if !manifest.Equal(spec["clusterIP"], old["clusterIP"]) && manifest.Equal(spec["clusterIPs"], old["clusterIPs"]) {
		spec["clusterIPs"] = []any{spec["clusterIP"]}
	}
}

func chooseFamilies(spec, old fields) {
	fill(spec, "ipFamilyPolicy", old["ipFamilyPolicy"])
	if spec["clusterIP"] == "None" && spec["selector"] == nil {
		fill(spec, "ipFamilyPolicy", "RequireDualStack")
	}
	fill(spec, "ipFamilyPolicy", "SingleStack")
	single := spec["ipFamilyPolicy"] == "SingleStack"
	for _, key := range []string{"clusterIPs", "ipFamilies"} {
		if values := manifest.List(spec, key); single && len(values) > 1 && manifest.Equal(spec[key], old[key]) {
			spec[key] = values[:1]
		}
	}
	families := slices.Clone(manifest.List(spec, "ipFamilies"))
	if !single && len(families) == 1 && len(manifest.List(old, "ipFamilies")) == 2 {
		return // refused: only SingleStack gives up a family
	}
	for i, address := range manifest.List(spec, "clusterIPs") {
		if i == len(families) && address != "None" {
			families = append(families, familyOf(address))
		}
	}
	if len(families) == 0 {
		families = []any{"IPv4"}
	}
	if !single && len(families) == 1 {
		families = append(families, map[bool]any{true: "IPv6", false: "IPv4"}[families[0] == "IPv4"])
	}
	spec["ipFamilies"] = families
}

// allocatedIPv6 keeps the family of an allocated address, from which the server infers the Service's families.
const allocatedIPv6 = "(IPv6 address chosen by the server)"

// IsAllocated reports whether a value stands for one that the server chooses.
func IsAllocated(value any) bool { return value == Allocated || value == allocatedIPv6 }

func familyOf(address any) string {
	if address == allocatedIPv6 || strings.Contains(fmt.Sprint(address), ":") {
		return "IPv6"
	}
	return "IPv4"
}

func allocateClusterIPs(spec fields) {
	if spec["clusterIP"] == "None" {
		return
	}
	addresses := slices.Clone(manifest.List(spec, "clusterIPs"))
	for i, family := range manifest.List(spec, "ipFamilies") {
		if i == len(addresses) {
			addresses = append(addresses, map[bool]any{true: allocatedIPv6, false: Allocated}[family == "IPv6"])
		}
	}
	spec["clusterIPs"] = addresses
	fill(spec, "clusterIP", addresses[0])
}

func allocateNodePorts(spec, old fields) {
	byName, taken := map[string]any{}, map[int64]bool{}
	for _, port := range items(old, "ports") {
		byName[manifest.Text(port, "name")] = port["nodePort"]
	}
	ports := items(spec, "ports")
	for _, port := range ports {
		if number, fixed := port["nodePort"].(int64); fixed {
			taken[number] = true
		}
	}
	for _, port := range ports {
		if !hasNodePorts(spec) {
			delete(port, "nodePort")
			continue
		}
		if spec["allocateLoadBalancerNodePorts"] == false {
			continue
		}
		had := byName[manifest.Text(port, "name")]
		if number, _ := had.(int64); !taken[number] {
			fill(port, "nodePort", had)
		}
		fill(port, "nodePort", Allocated)
	}
}
