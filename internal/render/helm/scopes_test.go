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
	for _, values := range []string{"{replicas: 2}", "{front: {enabled: false}}", "{replicas: 3}", "{front: {enabled: false}, list: []}"} {
		requireHelmsOutput(t, dir, values)
	}
}

func requireHelmsOutput(t *testing.T, dir, values string) {
	t.Helper()
	tree := rendertest.Golden(dir)
	l, err := load(tree, "app")
	if err != nil {
		t.Fatal(err)
	}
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

func TestAHelperRunsAgainWheneverItMayPrintOtherwise(t *testing.T) {
	const helpers = `{{ define "value" }}{{ .Values.a }}{{ .Values.deep.b }}{{ end }}
{{ define "file" }}{{ eq .Template.Name "app/templates/1.txt" }}{{ end }}{{ define "outer" }}{{ template "file" . }}{{ end }}
{{ define "whole" }}{{ toJson . | sha1sum }}{{ end }}{{ define "tpl" }}{{ tpl .Values.text . }}{{ end }}
{{ define "count" }}{{ $_ := set .Values "n" (add1 .Values.n) }}{{ .Values.n }}{{ end }}{{ define "roll" }}{{ randAlpha 9 }}{{ end }}`
	const calls = `{{ range list "value" "file" "outer" "whole" "tpl" "count" "roll" "app/templates/_file.tpl" }}{{ if has . (splitList " " $.Values.names) }}
{{ include . $ }} {{ include . $ }}{{ end }}{{ end }}`
	for _, change := range []string{"", `set .Values "a" 2`, `unset .Values.deep "b"`, `mergeOverwrite .Values (dict "a" 3)`, `mustMerge .Values.deep (dict "c" 1)`} {
		for _, names := range []string{"value", "file", "outer", "whole", "tpl", "count", "roll", "app/templates/_file.tpl", "value file whole"} {
			dir := rendertest.Unpack(t, "-- app/Chart.yaml --\n{apiVersion: v2, name: app, version: 1.0.0}\n")
			rendertest.Write(t, dir, "app/values.yaml", `{a: 1, deep: {b: 1}, text: '{{ eq .Template.Name "app/templates/1.txt" }}', names: `+names+"}")
			rendertest.Write(t, dir, "app/templates/_helpers.tpl", helpers)
			rendertest.Write(t, dir, "app/templates/_file.tpl", `{{ eq .Template.Name "app/templates/1.txt" }}`)
			for _, name := range []string{"1", "2", "3", "4"} {
				rendertest.Write(t, dir, "app/templates/"+name+".txt", calls)
			}
			if change != "" {
				rendertest.Write(t, dir, "app/templates/1a.txt", "{{ $_ := "+change+" }}")
			}
			requireHelmsOutput(t, dir, "{}")
		}
	}
}
