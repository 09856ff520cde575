package helmupgrade

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/goldpin/goldpin/internal/impact/kubernetes"
	"github.com/goldpin/goldpin/internal/manifest"
)

// contents returns all that a lookup is sure to find.
func (c cluster) contents() []manifest.Object {
	own, others := c.staying(), c.standardObjects()
	for _, object := range own {
		others = append(others, kubernetes.MadeFor(object)...)
	}
	return append(own, c.without(others, own)...)
}

// staying returns the chart's objects that are in the cluster.
func (c cluster) staying() []manifest.Object {
	return slices.DeleteFunc(slices.Clone(c.objects), func(object manifest.Object) bool { return !kubernetes.StaysInCluster(object) })
}

// standardObjects returns what is there whatever the chart: the namespaces, what Kubernetes puts into each, and Helm's records.
func (c cluster) standardObjects() (objects []manifest.Object) {
	add := func(kind, name string, labels, fields map[string]any) {
		fields["apiVersion"], fields["kind"], fields["metadata"] = "v1", kind, map[string]any{"name": name, "labels": labels}
		objects = append(objects, manifest.Object{Tree: fields})
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values([]string{"default", "kube-system", c.namespace}))) {
		add("Namespace", name, map[string]any{"kubernetes.io/metadata.name": name}, map[string]any{})
	}
	add("ServiceAccount", "default", nil, map[string]any{})
	add("ConfigMap", "kube-root-ca.crt", nil, map[string]any{"data": map[string]any{"ca.crt": "(the cluster's certificate)"}})
	for revision := 1; revision <= c.revision; revision++ {
		labels := map[string]any{"owner": "helm", "name": c.release, "version": strconv.Itoa(revision), "status": "superseded"}
		if revision == c.revision {
			labels["status"] = "deployed"
		}
		add("Secret", fmt.Sprintf("sh.helm.release.v1.%s.v%d", c.release, revision), labels,
			map[string]any{"type": "helm.sh/release.v1", "data": map[string]any{"release": ""}})
	}
	return objects
}
