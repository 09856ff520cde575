package kubernetes

import (
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
)

const clusterIPIsFixed = "a cluster IP cannot change once it is set"

var serviceRules = []rule{
	{kinds: "Service", under: "spec.type", when: headlessWithPorts, action: impact.Replace, subject: "the type",
		why: "the live Service stays headless, which this type forbids"},
	{kinds: "Service", under: "spec.clusterIP spec.clusterIPs", when: all(movesAddress, pinsAllocatedAddress), action: impact.Replace,
		subject: "the cluster IP", why: clusterIPIsFixed,
		warning: "Depends on live state: the server accepts this if the Service already has that address."},
	{kinds: "Service", under: "spec.clusterIP spec.clusterIPs", when: movesAddress, action: impact.Replace, subject: "the cluster IP", why: clusterIPIsFixed},
	{kinds: "Service", under: "spec.ipFamilies", when: all(changesFamily, not(namedFamily)), action: impact.Replace, why: "the first IP family cannot change",
		warning: "Depends on live state: the Service is taken to have got IPv4, the first family of most clusters."},
	{kinds: "Service", under: "spec.ipFamilies", when: changesFamily, action: impact.Replace, why: "the first IP family cannot change"},
	{kinds: "Service", under: "spec.ipFamilies spec.clusterIPs spec.ipFamilyPolicy", when: familiesMissPolicy, action: impact.Replace,
		why: "only a change to SingleStack gives up the second IP family"},
	{kinds: "Service", under: "spec.loadBalancerClass", when: all(liveIs("LoadBalancer", "spec", "type"), nextIs("LoadBalancer", "spec", "type")),
		action: impact.Replace, why: "a load balancer's class cannot change"},
	{kinds: "Service", under: "spec.healthCheckNodePort", when: isSetTwice, action: impact.Replace, why: "the health check's port cannot change once it is set"},
	{kinds: "Service", under: "spec.ports", when: takesHealthCheckPort, action: impact.Replace, why: "the Service still holds that node port for its health check"},
}

func takesHealthCheckPort(u *upgrade, _ kube.Difference) bool {
	held := number(u.Live, "spec", "healthCheckNodePort")
	return held != 0 && slices.ContainsFunc(manifest.List(u.Next, "spec", "ports"), func(port any) bool { return number(port, "nodePort") == held })
}

func headlessWithPorts(u *upgrade, _ kube.Difference) bool {
	spec := manifest.Map(u.Next, "spec")
	return spec["clusterIP"] == "None" && (spec["type"] == "NodePort" || spec["type"] == "LoadBalancer")
}

// changesItem reports whether a list of the Service has another value at a place that it had and still has.
func (u *upgrade) changesItem(key string) bool {
	old, next := manifest.List(u.Live, "spec", key), manifest.List(u.Next, "spec", key)
	shared := min(len(old), len(next))
	return !manifest.Equal(old[:shared], next[:shared])
}

func movesAddress(u *upgrade, changed kube.Difference) bool {
	return u.changesItem("clusterIPs") || under(changed.Path, "spec", "clusterIP") && isSetTwice(u, changed)
}

func pinsAllocatedAddress(u *upgrade, _ kube.Difference) bool {
	return kube.IsAllocated(manifest.Get(u.Live, "spec", "clusterIP")) && manifest.Get(u.Next, "spec", "clusterIP") != "None"
}

func changesFamily(u *upgrade, _ kube.Difference) bool {
	return manifest.Get(u.Next, "spec", "clusterIP") != "None" && u.changesItem("ipFamilies")
}

func namedFamily(u *upgrade, _ kube.Difference) bool {
	return manifest.Get(u.was.Tree, "spec", "ipFamilies") != nil
}

func familiesMissPolicy(u *upgrade, _ kube.Difference) bool {
	spec := manifest.Map(u.Next, "spec")
	families, addresses := len(manifest.List(spec, "ipFamilies")), len(manifest.List(spec, "clusterIPs"))
	if spec["ipFamilyPolicy"] == "SingleStack" {
		return families > 1 || addresses > 1
	}
	return families == 1 || addresses == 1 && len(manifest.List(u.Live, "spec", "clusterIPs")) > 1
}

func isSetTwice(_ *upgrade, changed kube.Difference) bool {
	return changed.Old != nil && changed.New != nil
}
