package kube

import (
	"maps"
	"slices"

	"github.com/goldpin/goldpin/internal/manifest"
)

// behaviours holds what registries, default admission plugins and controllers do to built-in kinds.
var behaviours = map[string]behaviour{
	"CertificateSigningRequest": {update: keepSpec},
	"ConfigMap":                 {frozen: ifImmutable("binaryData")},
	"Secret":                    {frozen: ifImmutable("data")},
	"StorageClass":              {frozen: func(fields) string { return "parameters" }},
	"HorizontalPodAutoscaler":   {convert: autoscalerToV2},
	"Job":                       {create: generateJobSelector},
	"Namespace":                 {convert: dropNameLabel, create: addNamespaceFinalizer, update: keepSpec},
	"PersistentVolumeClaim":     {create: admitClaim, update: func(next, _ fields) { mirrorDataSource(next) }},
	"Pod":                       {create: admitPod, update: readmitPod},
	"Service":                   {create: func(service fields, _ Given) { allocate(service, nil) }, update: allocate},
}

func ifImmutable(key string) func(live fields) string {
	return func(live fields) string {
		if live["immutable"] == true {
			return key
		}
		return ""
	}
}

func keepSpec(next, live fields) { restore(next, live, "spec") }

func autoscalerToV2(written fields) fields {
	target, set := manifest.Map(written, "spec")["targetCPUUtilizationPercentage"]
	if !set || written["apiVersion"] != "autoscaling/v1" {
		return written
	}
	spec := maps.Clone(manifest.Map(written, "spec"))
	delete(spec, "targetCPUUtilizationPercentage")
	if target != nil {
		spec["metrics"] = cpuTarget(target)
	}
	return with(written, fields{"spec": spec})
}

func cpuTarget(percent any) []any {
	target := fields{"type": "Utilization", "averageUtilization": percent}
	return []any{fields{"type": "Resource", "resource": fields{"name": "cpu", "target": target}}}
}

// JobLabels are those that the server adds to a Job's template, unless it has a manual selector. The first selects the pods.
var JobLabels = []string{"batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name", "controller-uid", "job-name"}

func generateJobSelector(job fields, _ Given) {
	spec := child(job, "spec")
	if spec["manualSelector"] == true {
		return
	}
	for _, label := range JobLabels {
		fill(child(spec, "template", "metadata", "labels"), label, Allocated)
	}
	fill(child(spec, "selector", "matchLabels"), JobLabels[0], Allocated)
	inheritLabels(job)
}

// dropNameLabel leaves out the label that the server sets on every Namespace, whatever the manifest says.
func dropNameLabel(written fields) fields {
	written = manifest.Clone(written).(fields)
	delete(manifest.Map(written, "metadata", "labels"), "kubernetes.io/metadata.name")
	return written
}

func addNamespaceFinalizer(namespace fields, _ Given) {
	if finalizers := manifest.List(namespace, "spec", "finalizers"); !slices.Contains(finalizers, "kubernetes") {
		child(namespace, "spec")["finalizers"] = append(finalizers, "kubernetes")
	}
}

func admitClaim(claim fields, given Given) {
	if given.StorageClass != "" {
		fill(child(claim, "spec"), "storageClassName", given.StorageClass)
	}
	if given.Volume != "" {
		fill(child(claim, "spec"), "volumeName", given.Volume)
	}
	mirrorDataSource(claim)
}

func mirrorDataSource(claim fields) {
	spec := child(claim, "spec")
	fill(spec, "dataSourceRef", spec["dataSource"])
	if manifest.Get(spec, "dataSourceRef", "namespace") == nil {
		fill(spec, "dataSource", spec["dataSourceRef"])
	}
}

// defaultPod is for Pods alone: a pod template gets none of these.
func defaultPod(pod fields) {
	spec := child(pod, "spec")
	fill(spec, "enableServiceLinks", true)
	for _, container := range slices.Concat(items(spec, "containers"), items(spec, "initContainers")) {
		inheritAmounts(manifest.Map(container, "resources"), "requests", "limits")
		if spec["hostNetwork"] == true {
			for _, port := range items(container, "ports") {
				fill(port, "hostPort", port["containerPort"])
			}
		}
	}
}

func admitPod(pod fields, _ Given) {
	spec := child(pod, "spec")
	fill(spec, "serviceAccountName", "default")
	mirrorServiceAccount(spec)
	if spec["priorityClassName"] == nil {
		fill(spec, "priority", int64(0))
	}
	fill(spec, "preemptionPolicy", "PreemptLowerPriority")
	tolerateNodeTrouble(spec)
}

func readmitPod(next, live fields) {
	spec := child(next, "spec")
	fill(spec, "priority", manifest.Get(live, "spec", "priority"))
	fill(spec, "preemptionPolicy", manifest.Get(live, "spec", "preemptionPolicy"))
	tolerateNodeTrouble(spec)
}

func tolerateNodeTrouble(spec fields) {
	for _, taint := range []string{"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"} {
		covers := func(toleration fields) bool {
			key, effect := toleration["key"], toleration["effect"]
			return (key == nil || key == taint) && (effect == nil || effect == "NoExecute")
		}
		if !slices.ContainsFunc(items(spec, "tolerations"), covers) {
			spec["tolerations"] = append(manifest.List(spec, "tolerations"),
				fields{"key": taint, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": int64(300)})
		}
	}
}
