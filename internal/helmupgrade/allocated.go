package helmupgrade

import (
	"maps"
	"slices"

	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
)

// A lookup finds these where the server has chosen a Service's address or node port. The addresses are reserved for examples.
const (
	exampleIPv4 = "192.0.2.217"
	exampleIPv6 = "2001:db8::217"

	exampleHealthCheckPort = int64(31616)
	firstExampleNodePort   = exampleHealthCheckPort + 1
)

// fillAllocated gives a live Service's spec values of the right form, since templates check and convert them.
func fillAllocated(spec map[string]any) {
	fill := func(fields map[string]any, key string, example any) {
		if kube.IsAllocated(fields[key]) {
			fields[key] = example
		}
	}
	addresses := manifest.List(spec, "clusterIPs")
	for i, address := range addresses {
		if address == kube.Allocated {
			addresses[i] = exampleIPv4
		} else if kube.IsAllocated(address) {
			addresses[i] = exampleIPv6
		}
	}
	if len(addresses) > 0 {
		fill(spec, "clusterIP", addresses[0])
	}
	fill(spec, "healthCheckNodePort", exampleHealthCheckPort)
	for i, port := range manifest.List(spec, "ports") {
		fill(manifest.Map(port), "nodePort", firstExampleNodePort+int64(i))
	}
}

// withoutRepeated takes those values out of the Services that repeat them. To write down what the server chose changes nothing.
func (c cluster) withoutRepeated(objects []manifest.Object) []manifest.Object {
	objects, live := slices.Clone(objects), c.byPlace(c.objects)
	for i, object := range objects {
		old := live[c.placeOf(object)]
		if !isService(object) || old.Tree == nil {
			continue
		}
		examples := []any{exampleIPv4, exampleIPv6, exampleHealthCheckPort}
		for at, port := range manifest.List(old.Tree, "spec", "ports") {
			if manifest.Get(port, "nodePort") == nil {
				examples = append(examples, firstExampleNodePort+int64(at))
			}
		}
		objects[i].Tree = manifest.Clone(object.Tree)
		spec := manifest.Map(objects[i].Tree, "spec")
		maps.DeleteFunc(spec, func(key string, value any) bool {
			if addresses := manifest.List(value); key == "clusterIPs" && len(addresses) > 0 {
				value = addresses[0]
			}
			return slices.Contains([]string{"clusterIP", "clusterIPs", "healthCheckNodePort"}, key) && slices.Contains(examples, value)
		})
		for _, port := range manifest.List(spec, "ports") {
			if slices.Contains(examples, manifest.Get(port, "nodePort")) {
				delete(manifest.Map(port), "nodePort")
			}
		}
	}
	return objects
}

func isService(object manifest.Object) bool {
	id := object.ID()
	return id.Group == "" && id.Kind == "Service"
}

// withoutAllocated returns a copy that lacks whatever else the server chooses.
func withoutAllocated(tree any) any {
	switch tree := tree.(type) {
	case map[string]any:
		kept := make(map[string]any, len(tree))
		for key, value := range tree {
			if !kube.IsAllocated(value) {
				kept[key] = withoutAllocated(value)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(tree))
		for i, item := range tree {
			kept[i] = withoutAllocated(item)
		}
		return kept
	}
	return tree
}
