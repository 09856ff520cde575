package helm

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/render/source"
)

// A warm engine that fails is replaced by a cold one, so no other test would notice it.
func TestWarmEngineMatchesAColdOneForEachValues(t *testing.T) {
	tree := rendertest.Golden(features(t))
	l, err := load(tree, "app")
	if err != nil {
		t.Fatal(err)
	}
	var renderer Renderer
	defer renderer.Close()
	engines := &renderer.engines
	for _, values := range []string{"{replicas: 2}", "{front: {enabled: false}}", "{replicas: 3}", "{front: {enabled: false}, list: []}"} {
		r := &rendering{loaded: l, target: rendertest.Target(t, tree.Root, "{helm: app, valuesInline: "+values+"}"), chart: copyChart(l.root), cluster: source.Cluster{Revision: 1}}
		if err := r.prepare(nil); err != nil {
			t.Fatal(err)
		}
		cold, coldErr := r.execute(t.Context(), r.chart)
		scope, err := r.scope()
		if coldErr != nil || err != nil {
			t.Fatal(coldErr, err)
		}
		engine := engines.take(r)
		warm, ok := engine.execute(t.Context(), r.chart, r.cluster, scope)
		if diff := cmp.Diff(cold.files, warm.files); !ok || diff != "" {
			t.Errorf("%s: served = %t\n%s", values, ok, diff)
		}
		engines.put(engine)
	}
	if len(engines.idle) != 2 {
		t.Errorf("%d engines served two sets of subcharts", len(engines.idle))
	}
	if renderer.Forget(tree, rendertest.Target(t, tree.Root, "{helm: app}")); len(engines.idle) > 0 {
		t.Error("the engines outlived their chart")
	}
}
