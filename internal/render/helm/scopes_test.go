package helm

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/render/source"
)

func TestTemplatesPrintWhatTheyDoInHelmsEngine(t *testing.T) {
	dir := features(t)
	rendertest.Write(t, dir, "app/templates/dot.txt", `{{ range $key, $value := . }}{{ $key }} {{ typeOf $value }} {{ end }}{{ typeOf . }}
{{ toJson .Chart }} {{ toJson .Template }} {{ .Values.absent }} {{ $_ := set . "Left" "here" }}
{{ range $name, $sub := .Subcharts }}{{ $name }} {{ typeOf $sub }} {{ typeOf $sub.Values }} {{ toJson (omit $sub "Capabilities") }}{{ end }}`)
	rendertest.Write(t, dir, "app/templates/a-later.txt", `{{ .Left }}`)
	tree := rendertest.Golden(dir)
	l, err := load(tree, "app")
	if err != nil {
		t.Fatal(err)
	}
	for _, values := range []string{"{replicas: 2}", "{front: {enabled: false}}", "{replicas: 3}", "{front: {enabled: false}, list: []}"} {
		r := &rendering{loaded: l, target: rendertest.Target(t, tree.Root, "{helm: app, valuesInline: "+values+"}"), chart: copyChart(l.root), cluster: source.Cluster{Revision: 1}}
		if err := r.prepare(nil); err != nil {
			t.Fatal(err)
		}
		ourScope, _ := r.scope()
		ours, err := r.execute(r.chart, ourScope)
		if err != nil {
			t.Fatal(err)
		}
		helmsScope, _ := r.scope()
		helms, err := engine.Engine{CustomTemplateFuncs: ownFuncs(newPass(r.cluster), true)}.RenderWithContext(t.Context(), r.chart, helmsScope)
		if diff := cmp.Diff(helms, ours.files); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", values, err, diff)
		}
	}
}
