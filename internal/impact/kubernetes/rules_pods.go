package kubernetes

import (
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
)

var podRules = []rule{
	{kinds: "Pod", under: `metadata.annotations["` + networksAnnotation + `"] metadata.annotations["` + defaultNetworkAnnotation + `"]`,
		action: impact.Replace, subject: "the network annotation", why: "networks are attached only when a pod is set up",
		warning: "The server accepts the new network annotation, and the running Pod keeps its old networks."},
	{kinds: "Pod", under: "metadata.annotations", when: appArmorAnnotation, action: impact.Replace, why: "AppArmor annotations are immutable"},
	{kinds: "Pod", under: "spec.containers[*].image spec.initContainers[*].image", action: impact.Update, why: "the container restarts within the same pod"},
	{kinds: "Pod", under: "spec.activeDeadlineSeconds", when: shortensDeadline, action: impact.Update, why: "a deadline can be added or shortened"},
	{kinds: "Pod", under: "spec.tolerations", when: once(keepsTolerations), action: impact.Update, why: "tolerations can be added"},
	{kinds: "Pod", under: "spec.schedulingGates", when: once(onlyLiftsGates), action: impact.Update, why: "scheduling gates can be removed"},
	{kinds: "Pod", under: "spec.nodeSelector", when: all(gated, added), action: impact.Update, why: narrowsGatedPod},
	{kinds: "Pod", under: "spec.affinity.nodeAffinity", when: all(gated, once(narrowsNodeAffinity)), action: impact.Update, why: narrowsGatedPod},
	{kinds: "Pod", under: "spec", action: impact.Replace, why: "a Pod's spec is immutable but for images, tolerations and its deadline"},
}

const narrowsGatedPod = "a gated Pod's choice of nodes can be narrowed"

func appArmorAnnotation(_ *upgrade, changed kube.Difference) bool {
	return strings.HasPrefix(changed.Path[len(changed.Path)-1].Key, "container.apparmor.security.beta.kubernetes.io/")
}

func shortensDeadline(_ *upgrade, changed kube.Difference) bool {
	return changed.Old == nil || changed.New != nil && number(changed.New) < number(changed.Old)
}

func keepsTolerations(u *upgrade, _ kube.Difference) bool {
	untimed := func(pod map[string]any) (tolerations []any) {
		for _, toleration := range manifest.List(pod, "spec", "tolerations") {
			toleration := maps.Clone(manifest.Map(toleration))
			delete(toleration, "tolerationSeconds")
			tolerations = append(tolerations, toleration)
		}
		return tolerations
	}
	return includes(untimed(u.Next), untimed(u.Live))
}

func onlyLiftsGates(u *upgrade, _ kube.Difference) bool {
	return includes(manifest.List(u.Live, "spec", "schedulingGates"), manifest.List(u.Next, "spec", "schedulingGates"))
}

func gated(u *upgrade, _ kube.Difference) bool {
	return manifest.Get(u.Live, "spec", "schedulingGates") != nil
}

// narrowsNodeAffinity holds if each required term only gains requirements at its end.
func narrowsNodeAffinity(u *upgrade, _ kube.Difference) bool {
	terms := func(pod map[string]any) []any {
		return manifest.List(pod, "spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
	}
	extends := func(was, now any, key string) bool {
		old, next := manifest.List(was, key), manifest.List(now, key)
		return len(next) >= len(old) && slices.EqualFunc(old, next[:len(old)], manifest.Equal)
	}
	return terms(u.Live) == nil || slices.EqualFunc(terms(u.Live), terms(u.Next), func(was, now any) bool {
		return extends(was, now, "matchExpressions") && extends(was, now, "matchFields")
	})
}
