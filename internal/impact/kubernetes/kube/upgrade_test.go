package kube

import (
	"slices"
	"testing"

	"github.com/goldpin/goldpin/internal/manifest"
)

// Upgrade counts on this where it takes Fresh for Next.
func TestStoringAStoredObjectChangesNothing(t *testing.T) {
	bases, edited := checkCases(t)
	tried := 0
	for _, c := range slices.Concat(bases, edited) {
		id := manifest.Object{Tree: c.tree}.ID()
		kind := Builtin(GroupKind{id.Group, id.Kind})
		if kind == nil || !kind.storesAsItIs() || c.tree["stringData"] != nil { // merged has that, and Fresh never
			continue
		}
		tried++
		once := kind.stored(&decoder{}, kind.config(c.tree))
		if twice := kind.stored(&decoder{}, once); !manifest.Equal(once, twice) {
			t.Errorf("%s is stored as\n%v\nand then as\n%v", c.name, once, twice)
		}
	}
	if tried < 50 {
		t.Errorf("only %d objects were tried", tried)
	}
}

// Stored objects share parts with their manifests, which defaults and behaviours must not write to.
func TestTheServerChangesNoManifest(t *testing.T) {
	bases, edited := checkCases(t)
	previous := map[GroupKind]fields{}
	for _, c := range slices.Concat(bases, edited) {
		id := manifest.Object{Tree: c.tree}.ID()
		name := GroupKind{id.Group, id.Kind}
		kind := Builtin(name)
		if kind == nil {
			continue
		}
		if previous[name] == nil {
			previous[name] = c.tree
		}
		both := []any{previous[name], c.tree}
		untouched := manifest.Clone(both)
		Upgrade(Manifest{kind, previous[name]}, Manifest{kind, c.tree}, Given{StorageClass: "standard"})
		kind.checked(c.tree)
		if !manifest.Equal(both, untouched) {
			t.Fatalf("%s was changed from\n%v\nto\n%v", c.name, untouched, both)
		}
		previous[name] = c.tree
	}
	if len(previous) < 20 {
		t.Errorf("only %d kinds were tried", len(previous))
	}
}

func TestABehaviourMayWriteAnywhere(t *testing.T) {
	const text = "{metadata: {labels: {a: b}}}"
	label := func(object fields) { child(object, "metadata", "labels")["added"] = "yes" }
	for _, does := range []behaviour{{create: func(object fields, _ Given) { label(object) }}, {update: func(next, _ fields) { label(next) }}} {
		kind, written := Builtin(GroupKind{Kind: "ConfigMap"}), manifest.Map(parseTree(t, text))
		kind.behaviour = does
		if Upgrade(Manifest{kind, written}, Manifest{kind, written}, Given{}); !manifest.Equal(written, parseTree(t, text)) {
			t.Errorf("the manifest was changed to %v", written)
		}
	}
}
