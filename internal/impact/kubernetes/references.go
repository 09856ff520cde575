package kubernetes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// reference is one use that an object makes of others, by name or by their labels.
type reference struct {
	place string // where the object has it, which tells it from the object's other references

	kind, namespace, name string
	selector              labelSelector // in place of a name
	part                  part          // optional
	// oftenForeign is set for a selector that is as likely to be meant for pods outside the input.
	oftenForeign bool
}

// part is what the object referred to must have.
type part struct {
	kind partKind
	name string
}

type partKind string

const (
	configKey     partKind = "key"
	containerPort partKind = "port"
	servicePort   partKind = "Service port"
	container     partKind = "container"
)

// podsKind stands in a reference for anything that makes pods, and ownPod for the object's own.
const (
	podsKind = "pods"
	ownPod   = "itself"
)

// referrers holds how to find the references of each kind, besides those of its pods.
var referrers = map[string]func(*entry) []reference{
	"Service":                                  serviceReferences,
	"PodDisruptionBudget.policy":               selecting(podsKind, "selector"),
	"NetworkPolicy.networking.k8s.io":          networkPolicyReferences,
	"PodMonitor.monitoring.coreos.com":         monitoring(podsKind, "podMetricsEndpoints", containerPort),
	"ServiceMonitor.monitoring.coreos.com":     monitoring("Service", "endpoints", servicePort),
	"Ingress.networking.k8s.io":                ingressReferences,
	"HTTPRoute.gateway.networking.k8s.io":      routeReferences,
	"GRPCRoute.gateway.networking.k8s.io":      routeReferences,
	"HorizontalPodAutoscaler.autoscaling":      scaling("scaleTargetRef"),
	"VerticalPodAutoscaler.autoscaling.k8s.io": scaling("targetRef"),
	"ScaledObject.keda.sh":                     scaling("scaleTargetRef"),
	statefulSetKind:                            governingService,
	claimKind:                                  claimReferences,
	kustomizationKind:                          fluxReferences("postBuild", "substituteFrom"),
	helmReleaseKind:                            fluxReferences("valuesFrom"),
	"ServiceAccount":                           func(e *entry) []reference { return pullSecrets(e.Tree) },
	"Secret": func(e *entry) []reference {
		return []reference{{place: "the token", kind: "ServiceAccount", name: e.annotation("kubernetes.io/service-account.name")}}
	},

	"RoleBinding.rbac.authorization.k8s.io":                       bindingReferences,
	"ClusterRoleBinding.rbac.authorization.k8s.io":                bindingReferences,
	"MutatingWebhookConfiguration.admissionregistration.k8s.io":   webhookReferences,
	"ValidatingWebhookConfiguration.admissionregistration.k8s.io": webhookReferences,
	"APIService.apiregistration.k8s.io": func(e *entry) []reference {
		return []reference{calledService("spec.service", manifest.Get(e.Tree, "spec", "service"))}
	},
	crdKind: func(e *entry) []reference {
		return []reference{calledService("the conversion webhook", manifest.Get(e.Tree, "spec", "conversion", "webhook", "clientConfig", "service"))}
	},
}

func (e *entry) qualifiedKind() string { return strings.TrimSuffix(e.id.Kind+"."+e.id.Group, ".") }

func references(e *entry) []reference {
	found := podReferences(e)
	if more := referrers[e.qualifiedKind()]; more != nil {
		found = append(found, more(e)...)
	}
	for i := range found {
		if found[i].namespace = cmp.Or(found[i].namespace, e.id.Namespace); found[i].namespace == anyNamespace {
			found[i].namespace = ""
		}
	}
	return slices.DeleteFunc(found, func(ref reference) bool {
		return ref.name == "" && ref.selector.Selector == nil || placeholder.MatchString(ref.name) || placeholder.MatchString(ref.part.name)
	})
}

// anyNamespace keeps a reference from taking the namespace of its object.
const anyNamespace = "*"

func serviceReferences(service *entry) []reference {
	spec := manifest.Map(service.Tree, "spec")
	if spec["type"] == "ExternalName" {
		return nil
	}
	pods := reference{place: "the selector", kind: podsKind, selector: newLabelSelector(map[string]any{"matchLabels": spec["selector"]})}
	found := []reference{pods}
	for _, port := range manifest.List(spec, "ports") {
		if target := manifest.Text(port, "targetPort"); isPortName(target) {
			pods.place, pods.part = fmt.Sprint("targetPort of port ", manifest.Get(port, "port")), part{containerPort, withProtocol(target, port)}
			found = append(found, pods)
		}
	}
	return found
}

// isPortName is false for a number in quotes, which is invalid.
func isPortName(text string) bool { return strings.Trim(text, "0123456789") != "" }

// withProtocol names a port as a Service must: by its protocol too, unless that is TCP.
func withProtocol(name string, port any) string {
	return strings.TrimSuffix(name+"/"+cmp.Or(manifest.Text(port, "protocol"), "TCP"), "/TCP")
}

func selecting(kind, key string) func(*entry) []reference {
	return func(e *entry) []reference {
		return []reference{{place: "the selector", kind: kind, selector: newLabelSelector(manifest.Get(e.Tree, "spec", key))}}
	}
}

func networkPolicyReferences(policy *entry) []reference {
	found := selecting(podsKind, "podSelector")(policy)
	for _, rule := range manifest.List(policy.Tree, "spec", "ingress") {
		for _, port := range manifest.List(rule, "ports") {
			if name := manifest.Text(port, "port"); isPortName(name) {
				found = append(found, reference{place: "an ingress rule", kind: podsKind, selector: found[0].selector, part: part{containerPort, withProtocol(name, port)}})
			}
		}
	}
	for _, direction := range [][2]string{{"ingress", "from"}, {"egress", "to"}} {
		for _, rule := range manifest.List(policy.Tree, "spec", direction[0]) {
			for _, peer := range manifest.List(rule, direction[1]) {
				if manifest.Get(peer, "namespaceSelector") == nil {
					found = append(found, otherPods("a selector under "+direction[0], manifest.Get(peer, "podSelector")))
				}
			}
		}
	}
	return found
}

func otherPods(place string, selector any) reference {
	return reference{place: place, kind: podsKind, selector: newLabelSelector(selector), oftenForeign: true}
}

func claimReferences(claim *entry) []reference {
	return []reference{
		{place: "storageClassName", kind: "StorageClass", name: manifest.Text(claim.Tree, "spec", "storageClassName")},
		{place: "volumeName", kind: volumeKind, name: manifest.Text(claim.Tree, "spec", "volumeName")},
	}
}

// monitoring finds what a monitor of the Prometheus operator scrapes.
func monitoring(kind, endpoints string, port partKind) func(*entry) []reference {
	return func(e *entry) []reference {
		selected := selecting(kind, "selector")(e)[0]
		if names := manifest.List(e.Tree, "spec", "namespaceSelector", "matchNames"); len(names) == 1 {
			selected.namespace = manifest.Text(names[0])
		} else if len(manifest.Map(e.Tree, "spec", "namespaceSelector")) > 0 {
			selected.namespace = anyNamespace
		}
		found := []reference{selected}
		for _, endpoint := range manifest.List(e.Tree, "spec", endpoints) {
			if name := manifest.Text(endpoint, "port"); name != "" {
				selected.place, selected.part = "an endpoint", part{port, name}
				found = append(found, selected)
			}
		}
		return found
	}
}

// backend refers to a Service, and to one of its ports by name or number if port is not nil.
func backend(place, namespace, name string, port any) reference {
	ref := reference{place: place, kind: "Service", namespace: namespace, name: name}
	if port != nil {
		ref.part = part{servicePort, fmt.Sprint(port)}
	}
	return ref
}

func ingressReferences(ingress *entry) (found []reference) {
	route := func(place string, to any) {
		var port any = manifest.Text(to, "service", "port", "name")
		if port == "" {
			port = manifest.Get(to, "service", "port", "number")
		}
		if port != "use-annotation" { // how AWS's controller is told to look elsewhere
			found = append(found, backend(place, "", manifest.Text(to, "service", "name"), port))
		}
	}
	found = append(found, reference{place: "ingressClassName", kind: "IngressClass", name: manifest.Text(ingress.Tree, "spec", "ingressClassName")})
	route("the default backend", manifest.Get(ingress.Tree, "spec", "defaultBackend"))
	for _, rule := range manifest.List(ingress.Tree, "spec", "rules") {
		for _, path := range manifest.List(rule, "http", "paths") {
			route("the path "+cmp.Or(manifest.Text(path, "path"), "/"), manifest.Get(path, "backend"))
		}
	}
	if ingress.annotation("cert-manager.io/cluster-issuer")+ingress.annotation("cert-manager.io/issuer") == "" {
		for _, tls := range manifest.List(ingress.Tree, "spec", "tls") {
			found = append(found, reference{place: "tls", kind: "Secret", name: manifest.Text(tls, "secretName")})
		}
	}
	return found
}

func routeReferences(route *entry) (found []reference) {
	for _, rule := range manifest.List(route.Tree, "spec", "rules") {
		for _, to := range manifest.List(rule, "backendRefs") {
			if cmp.Or(manifest.Text(to, "kind"), "Service") == "Service" && manifest.Text(to, "group") == "" {
				found = append(found, backend("a backend", manifest.Text(to, "namespace"), manifest.Text(to, "name"), manifest.Get(to, "port")))
			}
		}
	}
	return found
}

func calledService(place string, service any) reference {
	return backend(place, manifest.Text(service, "namespace"), manifest.Text(service, "name"), cmp.Or(number(service, "port"), 443))
}

func webhookReferences(config *entry) (found []reference) {
	for _, webhook := range manifest.List(config.Tree, "webhooks") {
		found = append(found, calledService("webhook "+manifest.Text(webhook, "name"), manifest.Get(webhook, "clientConfig", "service")))
	}
	return found
}

func governingService(set *entry) []reference {
	return []reference{backend("serviceName", "", manifest.Text(set.Tree, "spec", "serviceName"), nil)}
}

func scaling(key string) func(*entry) []reference {
	return func(e *entry) []reference {
		to := manifest.Get(e.Tree, "spec", key)
		target := reference{place: key, kind: cmp.Or(manifest.Text(to, "kind"), "Deployment"), name: manifest.Text(to, "name")}
		found := []reference{target}
		for _, metric := range manifest.List(e.Tree, "spec", "metrics") {
			if name := manifest.Text(metric, "containerResource", "container"); name != "" {
				target.place, target.part = "a metric", part{container, name}
				found = append(found, target)
			}
		}
		return found
	}
}

func bindingReferences(binding *entry) []reference {
	role := manifest.Get(binding.Tree, "roleRef")
	found := []reference{{place: "roleRef", kind: manifest.Text(role, "kind"), name: manifest.Text(role, "name")}}
	for _, subject := range manifest.List(binding.Tree, "subjects") {
		if manifest.Text(subject, "kind") == "ServiceAccount" {
			found = append(found, reference{place: "a subject", kind: "ServiceAccount", namespace: manifest.Text(subject, "namespace"), name: manifest.Text(subject, "name")})
		}
	}
	return found
}
