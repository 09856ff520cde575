package kubernetes

import (
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
)

// entry is an object with its place in the input.
type entry struct {
	manifest.Object
	target  string
	id      manifest.ID
	release *impact.Release // nil unless Helm upgrades the target
	app     *impact.App     // nil unless the target is an app of a deployer
}

func (e *entry) kind() kube.GroupKind { return kube.GroupKind{Group: e.id.Group, Kind: e.id.Kind} }

// is reports whether the object has one of the kinds, each written Kind.group, or Kind for the core group.
func (e *entry) is(kinds ...string) bool {
	for _, kind := range kinds {
		if name, group, _ := strings.Cut(kind, "."); name == e.id.Kind && group == e.id.Group {
			return true
		}
	}
	return false
}

func (e *entry) annotation(key string) string {
	return manifest.Text(e.Tree, "metadata", "annotations", key)
}

func (e *entry) label(key string) string { return manifest.Text(e.Tree, "metadata", "labels", key) }

func (e *entry) version() string {
	apiVersion := manifest.Text(e.Tree, "apiVersion")
	return apiVersion[strings.LastIndex(apiVersion, "/")+1:]
}

// The kinds that the code names more than once.
const (
	claimKind       = "PersistentVolumeClaim"
	classKind       = "StorageClass.storage.k8s.io"
	crdKind         = "CustomResourceDefinition.apiextensions.k8s.io"
	jobKind         = "Job.batch"
	networkKind     = "NetworkAttachmentDefinition.k8s.cni.cncf.io"
	statefulSetKind = "StatefulSet.apps"
	volumeKind      = "PersistentVolume"
)

// inventory holds one side of the comparison, over all targets.
type inventory struct {
	entries []*entry
	indexes cache[scopedIndex, map[indexKey][]*entry]
	types   cache[crdVersion, *kube.Type]
	sameCRD cache[pair, bool]
}

// index files objects under keys. Each is built at its first use.
type index struct {
	keys func(*entry) []string
}

type indexKey struct {
	key, target string
	anyTarget   bool
}

type crdVersion struct {
	crd     *entry
	version string
}

func newInventory(inputs []impact.Input, side func(impact.Input) []manifest.Object) *inventory {
	inv := &inventory{}
	for _, input := range inputs {
		for _, object := range side(input) {
			inv.entries = append(inv.entries, &entry{Object: object, target: input.Target, id: object.ID(), release: input.Release, app: input.App})
		}
	}
	// Charts often give a cluster-wide object a namespace, which the server ignores.
	for _, object := range inv.entries {
		if crd := inv.crd(object); kube.ClusterScoped(object.kind()) || crd != nil && manifest.Text(crd.Tree, "spec", "scope") == "Cluster" {
			object.id.Namespace = ""
		}
	}
	return inv
}

// scopedIndex is an index over all targets, or within each. Each is built apart, as most lookups need only one.
type scopedIndex struct {
	by        *index
	anyTarget bool
}

// filed returns the objects under a key.
func (inv *inventory) filed(by *index, key indexKey) []*entry {
	return inv.indexes.get(scopedIndex{by, key.anyTarget}, inv.build)[key]
}

func (inv *inventory) build(scoped scopedIndex) map[indexKey][]*entry {
	filed := map[indexKey][]*entry{}
	for _, object := range inv.entries {
		for _, text := range scoped.by.keys(object) {
			key := indexKey{key: text, anyTarget: scoped.anyTarget}
			if !scoped.anyTarget {
				key.target = object.target
			}
			if under := filed[key]; len(under) == 0 || under[len(under)-1] != object {
				filed[key] = append(under, object)
			}
		}
	}
	return filed
}

// find returns the target's own objects under a key or, if it has none, those of the other targets.
// Targets are often the same chart with other values, and then each must see only itself.
func (inv *inventory) find(by *index, target, key string) []*entry {
	if own := inv.filed(by, indexKey{key: key, target: target}); own != nil {
		return own
	}
	return inv.filed(by, indexKey{key: key, anyTarget: true})
}

func (inv *inventory) first(by *index, target, key string) *entry {
	if found := inv.find(by, target, key); found != nil {
		return found[0]
	}
	return nil
}

func indexOf(kind string, key func(*entry) string) *index {
	return &index{keys: func(object *entry) []string {
		if !object.is(kind) {
			return nil
		}
		return []string{key(object)}
	}}
}

var crdsByKind = indexOf(crdKind, definedKind)

func definedKind(crd *entry) string {
	return manifest.Text(crd.Tree, "spec", "names", "kind") + "." + manifest.Text(crd.Tree, "spec", "group")
}

func (inv *inventory) crd(of *entry) *entry {
	if len(inv.indexes.get(scopedIndex{by: crdsByKind}, inv.build)) == 0 {
		return nil
	}
	return inv.first(crdsByKind, of.target, of.id.Kind+"."+of.id.Group)
}

func (inv *inventory) customType(crd *entry, version string) *kube.Type {
	return inv.types.get(crdVersion{crd, version}, func(key crdVersion) *kube.Type { return kube.Custom(key.crd.Tree, key.version) })
}

func (inv *inventory) sameDefinition(crds pair) bool {
	return inv.sameCRD.get(crds, func(crds pair) bool {
		return manifest.Equal(manifest.Get(crds.was.Tree, "spec"), manifest.Get(crds.now.Tree, "spec"))
	})
}
