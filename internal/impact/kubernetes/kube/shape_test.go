package kube

import (
	"encoding/json"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/testtool"
)

// walk visits each struct that a manifest of a built-in kind can write.
func walk(visit func(*shape)) {
	seen := map[string]bool{}
	var descend func(*shape)
	descend = func(s *shape) {
		if s == nil || seen[s.name] {
			return
		}
		if s.form == object {
			seen[s.name] = true
			visit(s)
		}
		descend(s.item)
		for key, field := range s.fields {
			if key != "status" {
				descend(field)
			}
		}
	}
	for _, kinds := range builtins {
		for _, kind := range kinds {
			descend(builtinShape(kind.goType))
		}
	}
}

func TestTablesNameRealFields(t *testing.T) {
	known := map[string]bool{"admissionregistration.Rule": true, "core.VolumeSource.image": true} // only ever embedded
	walk(func(s *shape) {
		known[s.name] = true
		for key := range s.fields {
			known[s.name+"."+key] = true
		}
		for _, key := range append(manifest.Keys(s.defaults), essentialFields[s.name]...) {
			if s.fields[key] == nil && key != "sleep" {
				t.Errorf("%s has no field %s", s.name, key)
			}
		}
	})
	names := slices.Concat(atomicShapes, granularShapes, setLists, newerFields, keys(assumedGates))
	names = append(append(append(append(names, keys(constantDefaults)...), keys(computedDefaults)...), keys(gatedFields)...), keys(essentialFields)...)
	for _, name := range names {
		if !known[name] {
			t.Errorf("no built-in kind has %s", name)
		}
	}
}

func keys[V any](table map[string]V) (names []string) {
	for name := range table {
		names = append(names, name)
	}
	return names
}

// server reads what a real API server says of its own types.
type server struct {
	*testing.T
	kubeconfig string
}

func (s server) get(path string) (tree any) {
	s.Helper()
	out, err := exec.Command("kubectl", "--kubeconfig", s.kubeconfig, "--cache-dir", s.TempDir(), "get", "--raw", path).Output()
	if err != nil || json.Unmarshal(out, &tree) != nil {
		s.Fatalf("get %s: %v\n%s", path, err, out)
	}
	return tree
}

func TestShapesMatchTheServer(t *testing.T) {
	testtool.Slow(t)
	cluster, schemas := server{t, testtool.ControlPlane(t)}, fields{}
	for api := range manifest.Map(cluster.get("/openapi/v3"), "paths") {
		if api != "api/v1" && strings.Count(api, "/") != 2 || api == "apis/autoscaling/v1" {
			continue
		}
		group := strings.TrimPrefix(strings.TrimPrefix(path.Dir(api), "apis/"), "api/")
		if api == "api/v1" {
			group = ""
		}
		for _, resource := range items(cluster.get("/"+api), "resources") {
			writable := !strings.Contains(manifest.Text(resource, "name"), "/") && slices.Contains(manifest.List(resource, "verbs"), "patch")
			kind := GroupKind{group, manifest.Text(resource, "kind")}
			if writable && (Builtin(kind) == nil || ClusterScoped(kind) == resource["namespaced"]) {
				t.Errorf("%v is missing, or has the wrong scope", kind)
			}
		}
		for name, schema := range manifest.Map(cluster.get("/openapi/v3/"+api), "components", "schemas") {
			parts := strings.Split(name, ".")
			schemas[parts[len(parts)-3]+"."+parts[len(parts)-1]] = schema
		}
	}
	compared := 0
	walk(func(s *shape) {
		for key, property := range manifest.Map(schemas, s.name, "properties") {
			if field := s.fields[key]; field != nil {
				compared++
				compareMerging(t, s.name+"."+key, field, manifest.Map(property), schemas[field.name])
			} else {
				t.Errorf("the server has %s.%s too", s.name, key)
			}
		}
		for key, field := range s.fields {
			if known := manifest.Map(schemas, s.name, "properties"); known != nil && field.newer != (known[key] == nil) {
				t.Errorf("%s.%s: newerFields is wrong about it", s.name, key)
			}
		}
	})
	if compared < 1000 {
		t.Errorf("only %d fields were compared", compared)
	}
}

func compareMerging(t *testing.T, name string, field *shape, property fields, schema any) {
	t.Helper()
	mapType := manifest.Text(property, "x-kubernetes-map-type")
	if mapType == "" {
		mapType = manifest.Text(schema, "x-kubernetes-map-type")
	}
	if field.atomic != (mapType == "atomic") {
		t.Errorf("%s: the server's map type is %q", name, mapType)
	}
	listType := manifest.Text(property, "x-kubernetes-list-type")
	sameKeys := slices.EqualFunc(field.keys, manifest.List(property, "x-kubernetes-list-map-keys"), func(key string, other any) bool { return key == other })
	if listType != "" && (field.set != (listType == "set") || !sameKeys) {
		t.Errorf("%s: the server's list type is %q with the keys %v", name, listType, property["x-kubernetes-list-map-keys"])
	}
}
