package kubernetes

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/goldpin/goldpin/internal/diff"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/testtool"
)

// A row that wins no measured case could drift from Kubernetes unseen.
func TestEveryRuleWinsAMeasuredCase(t *testing.T) {
	won := map[*rule]bool{}
	for _, c := range measuredCases(t) {
		inputs := []impact.Input{c.input}
		compared := &comparison{before: newInventory(inputs, oldSide), after: newInventory(inputs, newSide)}
		for _, objects := range match(compared.before, compared.after).pairs {
			kind := kube.Builtin(objects.now.kind())
			if kind == nil || objects.now.id.Kind+"/"+objects.now.id.Name != c.object {
				continue
			}
			u := &upgrade{comparison: compared, pair: objects}
			u.apply(kind, kind)
			for _, difference := range kind.Diff(u.Live, u.Next, diff.ByPosition) {
				won[u.firstMatch(builtinRules()[objects.now.id.Kind], difference)] = true
			}
		}
	}
	// The server accepts a new network annotation, so no case can say that it takes a new Pod.
	rowWon := map[int]bool{builtinRules()["Pod"][0].row: true}
	for row := range won {
		if row != nil {
			rowWon[row.row] = true
		}
	}
	for _, rows := range builtinRules() {
		for _, row := range rows {
			if !rowWon[row.row] || row.path == nil || row.why == "" {
				t.Errorf("%s under %s (%q) needs a path, a reason and a case that it wins", row.kinds, row.under, row.why)
			}
		}
	}
}

func TestCompareChangesNoTreeAndRepeatsItself(t *testing.T) {
	untouched := measuredCases(t)
	for i, c := range measuredCases(t) {
		first, _ := json.Marshal(Compare([]impact.Input{c.input}, nil))
		second, _ := json.Marshal(Compare([]impact.Input{c.input}, nil))
		if string(first) != string(second) {
			t.Errorf("%s: two runs differ:\n%s\n%s", c.file, first, second)
		}
		for j, object := range append(c.input.Old, c.input.New...) {
			if !manifest.Equal(object.Tree, append(untouched[i].input.Old, untouched[i].input.New...)[j].Tree) {
				t.Errorf("%s: the tree of %s was changed", c.file, object.ID())
			}
		}
	}
}

// Manifests reach Compare unvalidated, so any field may hold any value.
func TestValuesOfTheWrongType(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	wrong := []any{nil, "text", "1e999999999", int64(-1), 0.5, true, []any{}, []any{nil}, []any{"a", []any{}}, []any{map[string]any{}},
		map[string]any{}, map[string]any{"name": map[string]any{}}}
	var spoil func(tree any) any
	spoil = func(tree any) any {
		if random.IntN(12) == 0 {
			return manifest.Clone(wrong[random.IntN(len(wrong))])
		}
		if items := manifest.List(tree); len(items) > 0 && random.IntN(6) == 0 {
			return items[0] // a forgotten dash
		}
		for _, key := range manifest.Keys(manifest.Map(tree)) {
			if key != "kind" && key != "apiVersion" {
				manifest.Map(tree)[key] = spoil(manifest.Map(tree)[key])
			}
		}
		for i, item := range manifest.List(tree) {
			manifest.List(tree)[i] = spoil(item)
		}
		return tree
	}
	spoilt := func(objects []manifest.Object) (copies []manifest.Object) {
		for _, object := range objects {
			copies = append(copies, manifest.Object{Tree: spoil(manifest.Clone(object.Tree))})
		}
		return copies
	}
	for _, c := range measuredCases(t) {
		for range testtool.Rounds(20) {
			old, next := spoilt(c.input.Old), spoilt(c.input.New)
			before, _ := json.Marshal(slices.Concat(old, next))
			plan := Compare([]impact.Input{{Old: old, New: next, NewAtOtherVersion: old}}, nil)
			if after, _ := json.Marshal(slices.Concat(old, next)); string(after) != string(before) {
				t.Fatalf("%s: the trees\n%s\nwere changed to\n%s", c.file, before, after)
			}
			if _, err := json.Marshal(plan); err != nil || (plan.Reason() == "") != (plan.Bump() == impact.NoBump) {
				t.Fatalf("%s: %v, bump %s, reason %q", c.file, err, plan.Bump(), plan.Reason())
			}
			if same := Compare([]impact.Input{{Old: next, New: next}}, nil); len(same.Changes) > 0 {
				t.Fatalf("%s differs from itself: %s", c.file, outline(same))
			}
		}
	}
}
