// Package manifest holds rendered documents: their trees, their identity, and how they are read and written.
//
// A tree is nil, bool, int64, float64, string, []any or map[string]any. A whole number is always an int64.
package manifest

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/goldpin/goldpin/internal/diag"
)

// Object is one document, usually a Kubernetes object. Trees are shared, so Clone one before changing it.
type Object struct {
	Tree   any
	Source diag.Position
	Origin Origin
}

// Origin is what a renderer knows about an object and its tree does not show.
type Origin struct {
	Workload    bool // rendered from a workload file
	Helm        bool // rendered from a chart
	HelmCRD     bool // from a chart's crds/ folder, which Helm never upgrades
	Regenerated bool // never set; it stays because a released API reaches it

	// Cluster is set if a deployer applies it to another cluster than its own.
	Cluster string
}

// ID tells objects apart as a cluster does: the API version is no part of it.
type ID struct {
	Group, Kind, Namespace, Name string
}

// String gives "Kind namespace/name", leaving out what is empty. It is always one line.
func (id ID) String() string {
	name := id.Name
	if id.Namespace != "" {
		name = id.Namespace + "/" + name
	}
	text := strings.TrimSpace(cmp.Or(id.Kind, "document") + " " + name)
	if strings.ContainsFunc(text, unicode.IsControl) {
		quoted := strconv.Quote(text)
		return quoted[1 : len(quoted)-1]
	}
	return text
}

// Compare orders identities by kind, group, namespace and name.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Kind, other.Kind), cmp.Compare(id.Group, other.Group),
		cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Name, other.Name))
}

// Map returns the tree if it is a mapping, or else nil.
func (o Object) Map() map[string]any { return Map(o.Tree) }

// Named reports whether this is a Kubernetes object with a name. Only those have an ID that must be unique.
func (o Object) Named() bool {
	return Text(o.Tree, "apiVersion") != "" && Text(o.Tree, "kind") != "" && Text(o.Tree, "metadata", "name") != ""
}

// ID returns the object's identity. A document with no name goes by its generateName, or else by its file.
func (o Object) ID() ID {
	metadata := Map(o.Tree, "metadata")
	id := ID{Kind: Text(o.Tree, "kind"), Namespace: Text(metadata, "namespace"), Name: Text(metadata, "name")}
	if id.Name == "" {
		id.Name = cmp.Or(Text(metadata, "generateName"), o.Source.File)
	}
	if group, _, ok := strings.Cut(Text(o.Tree, "apiVersion"), "/"); ok {
		id.Group = group
	}
	return id
}

// IsSecret reports whether the object's data and stringData must never be shown.
func (o Object) IsSecret() bool {
	return Text(o.Tree, "kind") == "Secret" && !strings.Contains(strings.TrimPrefix(Text(o.Tree, "apiVersion"), "core/"), "/")
}

// Duplicates reports each named object that has already appeared. Helm runs a hook apart from the release's objects and
// from other hooks, so that may share a name with them.
func Duplicates(objects []Object) diag.List {
	type key struct {
		ID
		hook string
	}
	var problems diag.List
	first := make(map[key]diag.Position, len(objects))
	for _, object := range objects {
		id := key{object.ID(), Text(object.Tree, "metadata", "annotations", "helm.sh/hook")}
		if !object.Named() || id.hook != "" && object.Origin.Helm {
			continue
		}
		if at, seen := first[id]; seen {
			problems.Add(object.Source, "duplicate-object", id.String()+" is defined twice; the first is at "+at.String(),
				"remove one of the two, or give it another name or namespace")
			continue
		}
		first[id] = object.Source
	}
	return problems
}
