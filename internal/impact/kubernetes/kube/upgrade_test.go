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
