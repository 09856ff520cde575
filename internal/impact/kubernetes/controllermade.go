package kubernetes

import (
	"fmt"
	"maps"

	"github.com/goldpin/goldpin/internal/manifest"
)

// MadeFor returns what Kubernetes creates for an object under names that can be foreseen: a StatefulSet's claims, and
// a Service's Endpoints.
func MadeFor(object manifest.Object) (made []manifest.Object) {
	add := func(kind, name string, labels map[string]any, spec any) {
		metadata := map[string]any{"name": name, "labels": labels}
		if namespace := object.ID().Namespace; namespace != "" {
			metadata["namespace"] = namespace
		}
		tree := map[string]any{"apiVersion": "v1", "kind": kind, "metadata": metadata}
		if spec != nil {
			tree["spec"] = spec
		}
		made = append(made, manifest.Object{Tree: tree, Source: object.Source})
	}
	owner, spec := &entry{Object: object, id: object.ID()}, manifest.Map(object.Tree, "spec")
	switch {
	case owner.is("Service") && len(manifest.Map(spec, "selector")) > 0 && spec["type"] != "ExternalName":
		add("Endpoints", owner.id.Name, manifest.Map(object.Tree, "metadata", "labels"), nil)
	case owner.is(statefulSetKind):
		const mostReplicas = 100 // keeps a mistyped number from using up the memory
		replicas, given := spec["replicas"].(int64)
		if !given {
			replicas = 1
		}
		first, _ := manifest.Get(spec, "ordinals", "start").(int64)
		for _, template := range manifest.List(spec, "volumeClaimTemplates") {
			labels := map[string]any{}
			maps.Copy(labels, manifest.Map(template, "metadata", "labels"))
			maps.Copy(labels, manifest.Map(spec, "selector", "matchLabels"))
			for i := range min(replicas, mostReplicas) {
				add(claimKind, fmt.Sprintf("%s-%s-%d", manifest.Text(template, "metadata", "name"), owner.id.Name, first+i), labels, manifest.Get(template, "spec"))
			}
		}
	}
	return made
}

var byPlaceOfMade = &index{keys: func(e *entry) (keys []string) {
	if !e.stays() {
		return nil
	}
	for _, made := range MadeFor(e.Object) {
		keys = append(keys, byPlace.keys(&entry{id: made.ID(), release: e.release})...)
	}
	return keys
}}

// maker returns the object of the same target for which Kubernetes has created something at an object's place, or nil.
func (inv *inventory) maker(object *entry) *entry {
	if makers := inv.filed(byPlaceOfMade, indexKey{key: byPlace.keys(object)[0], target: object.target}); makers != nil {
		return makers[0]
	}
	return nil
}
