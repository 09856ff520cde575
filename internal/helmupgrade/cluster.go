package helmupgrade

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/helm"
)

// cluster is a release at one revision, which is 0 before the install.
type cluster struct {
	release, namespace string
	revision           int
	// objects are what Helm has rendered, with the hooks that it never ran or has deleted.
	objects []manifest.Object
	// assumed are lookups that find a made-up object.
	assumed []query
	// provided are the API versions that something besides the chart has installed.
	provided []string
}

// query holds the arguments of a lookup. With no name, it asks for a list.
type query struct{ apiVersion, kind, namespace, name string }

func (c cluster) placeOf(object manifest.Object) manifest.ID {
	id := object.ID()
	if id.Namespace = cmp.Or(id.Namespace, c.namespace); kube.ClusterScoped(kube.GroupKind{Group: id.Group, Kind: id.Kind}) {
		id.Namespace = ""
	}
	return id
}

func (c cluster) byPlace(objects []manifest.Object) map[manifest.ID]manifest.Object {
	places := make(map[manifest.ID]manifest.Object, len(objects))
	for _, object := range objects {
		places[c.placeOf(object)] = object
	}
	return places
}

// without returns the objects that none of the others stands for.
func (c cluster) without(objects, others []manifest.Object) []manifest.Object {
	taken := c.byPlace(others)
	return slices.DeleteFunc(slices.Clone(objects), func(object manifest.Object) bool { return taken[c.placeOf(object)].Tree != nil })
}

func (c cluster) apiVersions() []string {
	return slices.Sorted(slices.Values(slices.Concat(helm.ServedBy(c.staying()), c.provided)))
}

// providedFor returns the API versions of the custom resources whose CRDs are not among the objects.
// A cluster that took those resources serves them.
func providedFor(objects []manifest.Object) (provided []string) {
	own := helm.ServedBy(objects)
	for _, object := range objects {
		id, version := object.ID(), manifest.Text(object.Tree, "apiVersion")
		if strings.Contains(id.Group, ".") && kube.Builtin(kube.GroupKind{Group: id.Group, Kind: id.Kind}) == nil && !slices.Contains(own, version) {
			provided = append(provided, version, version+"/"+id.Kind)
		}
	}
	slices.Sort(provided)
	return slices.Compact(provided)
}

func (c cluster) answers(asked query, object manifest.Object) bool {
	id := c.placeOf(object)
	group := asked.apiVersion[:max(strings.Index(asked.apiVersion, "/"), 0)]
	anyNamespace := id.Namespace == "" || asked.namespace == "" && (asked.name == "" || kube.Builtin(kube.GroupKind{Group: id.Group, Kind: id.Kind}) == nil)
	return id.Group == group && id.Kind == asked.kind && (asked.name == "" || asked.name == id.Name) && (anyNamespace || asked.namespace == id.Namespace)
}

// lookup answers from the cluster's contents, as the server would. An empty list is no answer, as under `helm template`:
// a real cluster has more in it.
func (c cluster) lookup(contents []manifest.Object, asked query) map[string]any {
	var found []any
	for _, object := range contents {
		if c.answers(asked, object) {
			found = append(found, c.stored(object))
		}
	}
	if found == nil && slices.Contains(c.assumed, asked) {
		found = append(found, map[string]any{
			"apiVersion": asked.apiVersion, "kind": asked.kind, "data": map[string]any{}, "spec": map[string]any{}, "status": map[string]any{},
			"metadata": map[string]any{"name": cmp.Or(asked.name, "example"), "namespace": asked.namespace, "labels": map[string]any{}, "annotations": map[string]any{}},
		})
	}
	switch {
	case found == nil:
		return map[string]any{}
	case asked.name == "":
		return map[string]any{"apiVersion": asked.apiVersion, "kind": asked.kind + "List", "metadata": map[string]any{}, "items": found}
	}
	return manifest.Map(found[0])
}

// stored returns a copy of an object with what Helm and the server add to it.
func (c cluster) stored(object manifest.Object) map[string]any {
	id, tree := c.placeOf(object), manifest.Map(manifest.Clone(object.Tree))
	if kind := kube.Builtin(kube.GroupKind{Group: id.Group, Kind: id.Kind}); kind != nil {
		written := kube.Manifest{Type: kind, Tree: tree}
		if tree = manifest.Map(manifest.Clone(kube.Upgrade(written, written, kube.Given{}).Live)); isService(object) {
			fillAllocated(manifest.Map(tree, "spec"))
		}
		tree = manifest.Map(withoutAllocated(tree))
		tree["apiVersion"], tree["kind"] = written.Tree["apiVersion"], id.Kind
	}
	if object.IsSecret() {
		delete(tree, "stringData")
		if data := secretData(object); len(data) > 0 {
			tree["data"] = data
		}
	}
	uid := sha256.Sum256([]byte(id.String()))
	metadata := with(tree, "metadata", map[string]any{
		"name": id.Name, "resourceVersion": "1", "generation": int64(1), "creationTimestamp": "2000-01-01T00:00:00Z",
		"uid": fmt.Sprintf("%x-%x-%x-%x-%x", uid[:4], uid[4:6], uid[6:8], uid[8:10], uid[10:16]),
	})
	if id.Namespace != "" {
		metadata["namespace"] = id.Namespace
	}
	if object.Origin.Helm && manifest.Get(metadata, "annotations", "helm.sh/hook") == nil && !object.Origin.HelmCRD {
		with(metadata, "labels", map[string]any{"app.kubernetes.io/managed-by": "Helm"})
		with(metadata, "annotations", map[string]any{"meta.helm.sh/release-name": c.release, "meta.helm.sh/release-namespace": c.namespace})
	}
	if tree["spec"] != nil || id.Kind == "Namespace" {
		tree["status"] = statusOf(id.Kind, tree)
	}
	return tree
}

// statusOf gives the parts of a healthy object's status that charts read.
func statusOf(kind string, tree map[string]any) map[string]any {
	switch kind {
	case "Service", "Ingress":
		return map[string]any{"loadBalancer": map[string]any{}}
	case "PersistentVolumeClaim":
		return map[string]any{"phase": "Bound", "capacity": manifest.Get(tree, "spec", "resources", "requests")}
	case "Namespace":
		return map[string]any{"phase": "Active"}
	case "Deployment", "StatefulSet":
		replicas := manifest.Get(tree, "spec", "replicas")
		return map[string]any{"replicas": replicas, "readyReplicas": replicas, "availableReplicas": replicas}
	}
	return map[string]any{}
}

// with adds fields to the mapping under a key, which it makes if need be and returns.
func with(parent map[string]any, key string, fields map[string]any) map[string]any {
	child := manifest.Map(parent, key)
	if child == nil {
		child = map[string]any{}
	}
	maps.Copy(child, fields)
	parent[key] = child
	return child
}

// secretData returns a Secret's values as the server stores them.
func secretData(secret manifest.Object) map[string]any {
	data := map[string]any{}
	for key, value := range manifest.Map(secret.Tree, "data") {
		data[key] = manifest.Text(value)
	}
	for key, value := range manifest.Map(secret.Tree, "stringData") {
		data[key] = base64.StdEncoding.EncodeToString([]byte(manifest.Text(value)))
	}
	return data
}
