package helm

import (
	"strconv"
	"strings"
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
	forms := []string{`{{ include NAME $ }} {{ include NAME . }}`, `a{{ template NAME $ }} b{{ template NAME . }} c{{ include NAME . }}`}
	for _, change := range []string{"", `set .Values "a" 2`, `unset .Values.deep "b"`, `mergeOverwrite .Values (dict "a" 3)`, `mustMerge .Values.deep (dict "c" 1)`} {
		for _, names := range []string{"value", "file", "outer", "whole", "tpl", "count", "roll", "app/templates/_file.tpl", "value file whole"} {
			for _, form := range forms {
				var calls strings.Builder
				for name := range strings.FieldsSeq(names) {
					calls.WriteString(strings.ReplaceAll(form, "NAME", strconv.Quote(name)) + "\n")
				}
				dir := rendertest.Unpack(t, "-- app/Chart.yaml --\n{apiVersion: v2, name: app, version: 1.0.0}\n")
				rendertest.Write(t, dir, "app/values.yaml", `{a: 1, deep: {b: 1}, text: '{{ eq .Template.Name "app/templates/1.txt" }}'}`)
				rendertest.Write(t, dir, "app/templates/_helpers.tpl", helpers)
				rendertest.Write(t, dir, "app/templates/_file.tpl", `{{ eq .Template.Name "app/templates/1.txt" }}`)
				for _, name := range []string{"1", "2", "3", "4"} {
					rendertest.Write(t, dir, "app/templates/"+name+".txt", calls.String())
				}
				if change != "" {
					rendertest.Write(t, dir, "app/templates/1a.txt", "{{ $_ := "+change+" }}")
				}
				requireHelmsOutput(t, dir, "{}")
			}
		}
	}
}

func TestATemplateActionPrintsForItsOwnArgument(t *testing.T) {
	dir := rendertest.Unpack(t, `-- app/Chart.yaml --
{apiVersion: v2, name: app, version: 1.0.0}
-- app/values.yaml --
{a: {name: a}, b: {name: b}, list: [{name: c}, {name: d}, {name: c}]}
-- app/templates/_helpers.tpl --
{{ define "name" }}<{{ .name }}>{{ end }}{{ define "dot" }}<{{ . }}>{{ end }}{{ define "passes" }}{{ template "dot" . }}{{ template "dot" $ }}{{ end }}
{{ define "nested" }}({{ template "name" . }}{{ include "name" . | upper }}{{ tpl "{{ template \"name\" . }}" . }}){{ end }}
-- app/templates/a.txt --
{{ range until 2 }}{{ with $.Values.a }}{{ template "nested" . }}{{ template "name" $ }}{{ end }}{{ template "name" $.Values.b }}{{ end }}
{{ range .Values.list }}{{ template "nested" . }}{{ if eq .name "d" }}{{ continue }}{{ end }}{{ template "name" . }}{{ end }}
{{ template "passes" }}{{ template "passes" 1 }}{{ template "passes" 2 }}{{ template "passes" .Values.absent }}
{{ template "dot" (set .Values.a "n" (add1 .Values.a.n)) }}{{ template "dot" (set .Values.a "n" (add1 .Values.a.n)) }}
{{ template "name" $x := .Values.b }}{{ $x.name }}
{{ $ = .Values.b }}{{ template "name" $ }}{{ $ = .Values.a }}{{ template "name" $ }}
`)
	requireHelmsOutput(t, dir, "{}")
}

func TestAHelperThatDependsOnTheFileRunsInEach(t *testing.T) {
	const isLast = `toJson | regexMatch "templates/[1].txt"` // which does not match itself, where the values hold it
	for _, helper := range []string{
		`{{ . | isLast }}`, `{{ $ | isLast }}`, `{{ $.AsMap | isLast }}`, `{{ (.).AsMap | isLast }}`, `{{ get . (print "Temp" "late") | isLast }}`,
		`{{ $root := . }}{{ with .Values }}{{ $root | isLast }}{{ end }}`, `{{ with . }}{{ . | isLast }}{{ end }}`,
		`{{ with .Values }}{{ $ | isLast }}{{ end }}`, `{{ with .Values.absent }}{{ else }}{{ . | isLast }}{{ end }}`,
		`{{ range . }}{{ . | isLast }}{{ end }}`, `{{ range .Values.absent }}{{ else }}{{ . | isLast }}{{ end }}`, `{{ if . | isLast }}last{{ end }}`,
		`{{ if .Values }}{{ . | isLast }}{{ end }}`, `{{ include "inner" . }}`, `{{ . | include "inner" }}`, `{{ template "inner" $ }}`,
		`{{ template "inner" (list .) }}`, `{{ include "values" (dict "Values" .) }}`, `{{ include (. | isLast | print) . }}`,
		`{{ tpl .Values.text . }}`, `{{ tpl .Values.defining . }}`, `{{ include "app/templates/_file.tpl" . }}`,
		`{{ if .Values.kept }}{{ omit .Values.kept "Values" | isLast }}{{ end }}`,
	} {
		files := strings.ReplaceAll(`-- app/Chart.yaml --
{apiVersion: v2, name: app, version: 1.0.0}
-- app/values.yaml --
text: '{{ . | isLast }}'
defining: '{{ define "own" }}{{ . | isLast }}{{ end }}{{ include "own" . }}'
-- app/templates/_file.tpl --
{{ . | isLast }}
-- app/templates/_helpers.tpl --
{{ define "inner" }}{{ . | isLast }}{{ end }}{{ define "values" }}{{ .Values | isLast }}{{ end }}
{{ define "true" }}last{{ end }}{{ define "false" }}{{ end }}
{{ define "helper" }}`+helper+`{{ end }}
`, "isLast", isLast)
		dir := rendertest.Unpack(t, files)
		for _, name := range []string{"1", "2", "3", "4"} {
			rendertest.Write(t, dir, "app/templates/"+name+".txt", `{{ include "helper" . }} {{ template "helper" . }}`)
		}
		if strings.Contains(helper, "kept") {
			rendertest.Write(t, dir, "app/templates/5.txt", `{{ $_ := set .Values "kept" . }}`)
		}
		t.Run(helper, func(t *testing.T) { requireHelmsOutput(t, dir, "{}") })
	}
}

func TestAKeptTextIsNeverThatOfAnotherCall(t *testing.T) {
	for name, files := range map[string]string{
		"a tpl calls itself": `-- app/values.yaml --
child: {Values: {x: 1}}
a: '{{ with .Values.child }}{{ template "gotpl" . }}{{ include "gotpl" . }}{{ else }}A{{ end }}'
b: '{{ with .Values.child }}{{ template "gotpl" . }}{{ include "gotpl" . }}{{ else }}B{{ end }}'
-- app/templates/a.txt --
{{ tpl .Values.a . }} {{ tpl .Values.b . }} {{ tpl .Values.a . }}`,
		"a subchart is named like a field of the dot": `-- app/charts/Files/Chart.yaml --
{apiVersion: v2, name: Files, version: 1.0.0}
-- app/charts/Files/templates/a.txt --
-- app/templates/a/b/c/early.txt --
{{ define "h" }}{{ .Files.Template }}{{ end }}{{ include "h" .Subcharts }}
-- app/templates/late.txt --
{{ include "h" .Subcharts }}`,
		"a list is sorted in place": `-- app/templates/a.txt --
{{ define "h" }}{{ .Values.list }}{{ end }}{{ $_ := set .Values "list" (splitList "," "b,a") }}
{{ include "h" . }} {{ sortAlpha .Values.list }} {{ include "h" . }}`,
		"more calls than they may nest": `-- app/templates/a.txt --
{{ define "h" }}{{ . }}{{ end }}{{ range until 6000 }}{{ template "h" . }}{{ end }}`,
	} {
		t.Run(name, func(t *testing.T) {
			requireHelmsOutput(t, rendertest.Unpack(t, "-- app/Chart.yaml --\n{apiVersion: v2, name: app, version: 1.0.0}\n"+files), "{}")
		})
	}
}
