package kubernetes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// podOf returns an object's pod or pod template, also for a custom kind that has one where a Deployment does.
func podOf(e *entry) map[string]any {
	pod := manifest.Map(e.Tree, "spec", "template")
	if e.is("Pod") {
		pod = e.Map()
	} else if e.is("CronJob.batch") {
		pod = manifest.Map(e.Tree, "spec", "jobTemplate", "spec", "template")
	}
	if manifest.List(pod, "spec", "containers") == nil {
		return nil
	}
	return pod
}

func containersOf(pod map[string]any) []any {
	return slices.Concat(manifest.List(pod, "spec", "initContainers"), manifest.List(pod, "spec", "containers"))
}

func podReferences(e *entry) []reference {
	pod := podOf(e)
	if pod == nil {
		return nil
	}
	spec := manifest.Map(pod, "spec")
	found := []reference{
		{place: "serviceAccountName", kind: "ServiceAccount", name: cmp.Or(manifest.Text(spec, "serviceAccountName"), manifest.Text(spec, "serviceAccount"))},
		{place: "priorityClassName", kind: "PriorityClass", name: manifest.Text(spec, "priorityClassName")},
		{place: "runtimeClassName", kind: "RuntimeClass", name: manifest.Text(spec, "runtimeClassName")},
	}
	found = slices.Concat(found, pullSecrets(spec), placementReferences(spec))
	for _, volume := range manifest.List(spec, "volumes") {
		found = append(found, volumeReferences(volume, pod)...)
	}
	for _, container := range containersOf(pod) {
		found = append(found, containerReferences(container)...)
	}
	return found
}

func pullSecrets(holder any) (found []reference) {
	for _, secret := range manifest.List(holder, "imagePullSecrets") {
		found = append(found, reference{place: "imagePullSecrets", kind: "Secret", name: manifest.Text(secret, "name")})
	}
	return found
}

// placementReferences finds the pods beside which, or apart from which, a pod is scheduled in its own namespace.
func placementReferences(spec any) (found []reference) {
	add := func(place string, term any) {
		if manifest.Get(term, "namespaces") == nil && manifest.Get(term, "namespaceSelector") == nil {
			found = append(found, otherPods(place, manifest.Get(term, "labelSelector")))
		}
	}
	for _, constraint := range manifest.List(spec, "topologySpreadConstraints") {
		add("the selector of a topology spread constraint", constraint)
	}
	for _, kind := range []string{"podAffinity", "podAntiAffinity"} {
		for _, term := range manifest.List(spec, "affinity", kind, "requiredDuringSchedulingIgnoredDuringExecution") {
			add("the selector of "+kind, term)
		}
		for _, term := range manifest.List(spec, "affinity", kind, "preferredDuringSchedulingIgnoredDuringExecution") {
			add("the selector of "+kind, manifest.Get(term, "podAffinityTerm"))
		}
	}
	return found
}

// needs returns a reference to a ConfigMap or a Secret, and an empty one if the pod can do without.
func needs(place, kind string, source any, key string) reference {
	if source == nil || manifest.Get(source, "optional") == true {
		return reference{}
	}
	ref := reference{place: place, kind: kind, name: cmp.Or(manifest.Text(source, "name"), manifest.Text(source, "secretName"))}
	if key != "" {
		ref.part = part{configKey, key}
	}
	return ref
}

func volumeReferences(volume any, pod map[string]any) []reference {
	place := "volume " + manifest.Text(volume, "name")
	found := []reference{{place: place, kind: claimKind, name: manifest.Text(volume, "persistentVolumeClaim", "claimName")}}
	for _, config := range configKinds {
		for _, source := range append([]any{volume}, manifest.List(volume, "projected", "sources")...) {
			source := manifest.Get(source, config.field)
			found = append(found, needs(place, config.kind, source, ""))
			for _, item := range manifest.List(source, "items") {
				found = append(found, needs(place, config.kind, source, manifest.Text(item, "key")))
			}
		}
		source := manifest.Get(volume, config.field)
		if source == nil || len(manifest.List(source, "items")) > 0 {
			continue
		}
		for _, container := range containersOf(pod) {
			for _, mount := range manifest.List(container, "volumeMounts") {
				if key := manifest.Text(mount, "subPath"); key != "" && !strings.Contains(key, "/") && manifest.Text(mount, "name") == manifest.Text(volume, "name") {
					found = append(found, needs("the mount at "+manifest.Text(mount, "mountPath"), config.kind, source, key))
				}
			}
		}
	}
	return found
}

var portUsers = [][]string{{"livenessProbe"}, {"readinessProbe"}, {"startupProbe"}, {"lifecycle", "postStart"}, {"lifecycle", "preStop"}}

func containerReferences(container any) (found []reference) {
	name := manifest.Text(container, "name")
	for _, config := range configKinds {
		for _, variable := range manifest.List(container, "env") {
			if source := manifest.Get(variable, "valueFrom", config.field+"KeyRef"); source != nil {
				found = append(found, needs("env "+manifest.Text(variable, "name")+" of "+name, config.kind, source, manifest.Text(source, "key")))
			}
		}
		for _, from := range manifest.List(container, "envFrom") {
			found = append(found, needs("envFrom of "+name, config.kind, manifest.Get(from, config.field+"Ref"), ""))
		}
	}
	for _, user := range portUsers {
		handler := manifest.Get(container, user...)
		if port := cmp.Or(manifest.Text(handler, "httpGet", "port"), manifest.Text(handler, "tcpSocket", "port")); isPortName(port) {
			found = append(found, reference{place: user[len(user)-1] + " of " + name, kind: ownPod, name: name, part: part{containerPort, port}})
		}
	}
	return found
}
