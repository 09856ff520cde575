package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/watchdog"
	"github.com/goldpin/goldpin/schema"
)

const (
	selfHolding = `{{ $d := dict }}{{ $_ := set $d "self" $d }}`
	doubledList = `{{ $l := list 1 }}{{ range 60 }}{{ $l = list $l $l }}{{ end }}`
)

func chartWith(t *testing.T, template string) *source.Tree {
	t.Helper()
	return rendertest.Golden(rendertest.Unpack(t, `
-- app/Chart.yaml --
{apiVersion: v2, name: app, version: 1.0.0}
-- app/values.yaml --
host: "{{ tpl .Values.host . }}"
-- app/templates/a.yaml --
`+template))
}

func renderApp(t *testing.T, tree *source.Tree) (source.Output, diag.Diagnostic) {
	t.Helper()
	var renderer Renderer
	output, err := renderer.Render(t.Context(), tree, schema.Target{Name: "web", Helm: "app"})
	if problems, ok := errors.AsType[diag.List](err); ok && len(problems) == 1 {
		return output, problems[0]
	} else if err != nil {
		t.Fatal(err)
	}
	return output, diag.Diagnostic{}
}

func TestRunawayTemplatesAreRefused(t *testing.T) {
	const cycle = "has a value that holds itself, or is nested deeper than the limit of 1000 levels, in "
	const values, text = "passes the limit of 1000000 values in ", "passes the limit of 32 MiB in "
	cases := map[string]string{
		`{{ tpl .Values.host . }}`:                                                          "calls tpl within tpl past the limit of 1000 levels",
		`{{ define "x" }}{{ template "x" }}{{ end }}{{ template "x" }}`:                     `has a nested reference to the template "x" past the limit of 5000 levels`,
		`{{ tpl "{{ define \"x\" }}{{ template \"x\" }}{{ end }}{{ template \"x\" }}" . }}`: `has a nested reference to the template "x" past the limit of 5000 levels`,
		`{{ range 9000000000 }}{{ "\n---\nkind: A" }}{{ end }}`:                             "prints more documents than the limit of 100000",

		selfHolding + `{{ $d }}`:                    cycle + "what one action prints",
		selfHolding + `{{ tpl "{{ . }}" $d }}`:      cycle + "what one action prints",
		selfHolding + `{{ merge $d $d }}`:           cycle + "one call of merge",
		selfHolding + `{{ $_ := dict $d 1 }}`:       cycle + "one call of dict",
		selfHolding + `{{ printf "%v" (list $d) }}`: cycle + "one call of printf",
		doubledList + `{{ toYaml $l }}`:             text + "one call of toYaml",

		`{{ until 2000000000 }}`:                                       values + "one call of until",
		`{{ until -2000000000 }}`:                                      values + "one call of until",
		`{{ seq 1 2000000000 }}`:                                       values + "one call of seq",
		`{{ untilStep 9223372036854775806 9223372036854775807 2 }}`:    values + "one call of untilStep",
		`{{ repeat 2000000 "x" | splitList "" }}`:                      values + "one call of splitList",
		`{{ repeat 8000000000 "x" }}`:                                  text + "one call of repeat",
		`{{ nindent 8000000000 "x" }}`:                                 text + "one call of nindent",
		`{{ randAlpha 8000000000 }}`:                                   text + "one call of randAlpha",
		`{{ printf "%999999d" (until 999) }}`:                          text + "one call of printf",
		`{{ until 99999 | join (repeat 99999 "x") }}`:                  text + "one call of join",
		`{{ $s := repeat 99999 "x" }}{{ replace "x" $s $s }}`:          text + "one call of replace",
		`{{ $s := repeat 9999 "x" }}{{ regexReplaceAll "x" $s $s }}`:   text + "one call of regexReplaceAll",
		`{{ $s := "x" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}`: text + "one call of print",
	}
	for _, function := range strings.Fields("toYaml toYamlPretty toJson toToml toString quote deepCopy int") {
		cases[selfHolding+"{{ $_ := "+function+" $d }}"] = cycle + "one call of " + function
	}
	for template, want := range cases {
		_, got := renderApp(t, chartWith(t, template))
		if got.Code != "limit" || got.File != "app/templates/a.yaml" || got.Problem != `target "web" `+want {
			t.Errorf("%s\n got %v\nwant %s", template, got, want)
		}
	}
}

func TestEndlessLoopIsStoppedWhereItIs(t *testing.T) {
	defer func(limit time.Duration) { watchdog.TimeLimit = limit }(watchdog.TimeLimit)
	watchdog.TimeLimit = 50 * time.Millisecond
	_, got := renderApp(t, chartWith(t, "a: 1\n{{ range 9000000000000 }}{{ end }}"))
	if got.Position.String() != "app/templates/a.yaml:2:10" || !strings.HasPrefix(got.Problem, `target "web" takes longer`) {
		t.Errorf("got %v", got)
	}
}

func TestALoopEarnsOnlySoMuchTime(t *testing.T) {
	defer func(limit time.Duration) { watchdog.TimeLimit = limit }(watchdog.TimeLimit)
	watchdog.TimeLimit = 50 * time.Millisecond
	for _, round := range []string{`{{ range 500 }}{{ end }}{{ "\n---\nkind: A" }}`, `{{ $_ := genCA "a" 1 }}`} {
		tree := chartWith(t, "{{ range 9000000000 }}"+round+"{{ end }}")
		tree.StandIn = false
		if _, got := renderApp(t, tree); !strings.HasSuffix(got.Problem, "of processor time") {
			t.Errorf("%s: got %v", round, got)
		}
	}
}

// Charts hand the whole scope around inside itself.
func TestDictMayHoldItselfWhileNothingWalksIt(t *testing.T) {
	output, fault := renderApp(t, chartWith(t, `{{ $_ := set . "root" $ }}{{ $c := merge (dict "a" 1) . }}a: {{ (default $c $c.none).root.root.Chart.Name }}`))
	if fault.Code != "" || !cmp.Equal(output.Objects[0].Tree, any(map[string]any{"a": "app"})) {
		t.Errorf("got %v, %v", output.Objects, fault)
	}
	_, fault = renderApp(t, chartWith(t, selfHolding+`{{ $_ := set .Values "d" $d }}{{ fail "no" }}`))
	if fault.Code != "template" {
		t.Errorf("got %v", fault)
	}
}

func TestExecutorAgreesWithHelmsEngine(t *testing.T) {
	for _, template := range []string{
		`{{ .Capabilities.KubeVersion }} {{ .Values.none }} {{ .Template }} {{ list 1 nil "a" }} {{ range $i, $_ := until 3 }}{{ if eq $i 1 }}{{ continue }}{{ end }}{{ $i }}{{ end }}`,
		`{{ define "x" }}out{{ end }}{{ tpl "{{ define \"x\" }}in{{ end }}{{ include \"x\" . }}{{ tpl \"{{ template ` + "`x`" + ` }}\" . }}" . }} {{ include "x" . }} {{ tpl "{{ template ` + "`x`" + ` }}" . }}`,
		`{{ define "x" }}{{ typeOf . }}{{ end }}{{ include "x" .Values }} {{ include "x" .Values.AsMap }}`,
		`[{{ tpl "" . }}{{ tpl "a" . }}{{ tpl " " . }}{{ tpl "{{/* */}}" . }}{{ tpl "{{ .Values.none }}" . | len }}]`,
		`{{ $v := dict "a" (list 1 2.5 "<") "b" nil }}{{ toJson $v }}{{ mustToJson $v }}{{ toYamlPretty $v }}{{ mustToYaml $v }}{{ toToml $v }}{{ mustToToml $v }}{{ toYamlPretty nil }}`,
		`{{ fromYaml "a: [1]" }}{{ fromYaml "[1]" }}{{ fromYaml "" }}{{ fromJson "{\"a\": 1}" }}{{ fromJson "x" }}{{ fromYamlArray "[1]" }}{{ fromYamlArray "a: 1" }}{{ fromYamlArray "" }}{{ fromJsonArray "{}" }}{{ fromToml "a = 1" }}`,
		`{{ durationSeconds "1m" }} {{ durationMilliseconds 2 }} {{ durationMicroseconds 2 }} {{ durationNanoseconds "x" }} {{ durationMinutes 90 }} {{ durationHours 90 }}`,
		`{{ durationDays "36h" }} {{ durationWeeks "36h" }} {{ durationRoundTo "100s" "1m" }} {{ durationTruncateTo "100s" "1m" }} {{ mustToDuration 90 }}`,
		`{{ required "no" 0 }}{{ required "no" list }}{{ lookup "v1" "Pod" "" "" }}{{ getHostByName "localhost" }}{{ print 1 2 nil }}{{ html "<" }}{{ printf "%5s|%[1]q" "a" }}`,
		`{{ required "no" "" }}`, `{{ required "no" .Values.none }}`, `{{ fail "no" }}`, `{{ env "HOME" }}`, `{{ expandenv "$HOME" }}`, `{{ mustToDuration "x" }}`, `{{ repeat "a" 1 }}`,
	} {
		tree := chartWith(t, template)
		tree.StandIn = false
		l, err := load(tree, "app")
		if err != nil {
			t.Fatal(err)
		}
		r := &rendering{loaded: l, chart: copyChart(l.root), cluster: source.Cluster{Revision: 1}}
		if err := r.prepare(nil); err != nil {
			t.Fatal(err)
		}
		scope, _ := r.scope()
		want, wantErr := engine.Engine{}.RenderWithContext(t.Context(), r.chart, scope)
		scope, _ = r.scope()
		got, err := r.execute(r.chart, scope)
		if wantErr != nil {
			if wantErr = r.templateError(wantErr, nil); fmt.Sprint(err) != wantErr.Error() {
				t.Errorf("%s\n got %v\nwant %v", template, err, wantErr)
			}
		} else if err != nil || !cmp.Equal(got.files, want) {
			t.Errorf("%s\n got %v, %v\nwant %v", template, got, err, want)
		}
	}
}

func packed(t *testing.T, files int, content string) []byte {
	t.Helper()
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	archive := tar.NewWriter(zipped)
	for i := range files {
		err := archive.WriteHeader(&tar.Header{Name: fmt.Sprint("sub/", i), Size: int64(len(content))})
		if _, writeErr := archive.Write([]byte(content)); errors.Join(err, writeErr) != nil {
			t.Fatal(err, writeErr)
		}
	}
	if err := errors.Join(archive.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestArchivesShareOneLimit(t *testing.T) {
	for kind, data := range map[string][]byte{"content": packed(t, 1, strings.Repeat("x", 600<<10)), "headers": packed(t, 1200, "")} {
		intake := Intake{bytes: maxLoadedBytes - 1<<20}
		if _, err := intake.ReadArchive("first.tgz", data); err != nil {
			t.Fatal(err)
		}
		_, err := intake.ReadArchive("second.tgz", data)
		if want := "second.tgz:1:1: this takes the chart and its subcharts, unpacked, past the limit of 200 MiB [limit]"; !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", kind, err)
		}
	}
}

func TestAliasesOfAliasesAreRefused(t *testing.T) {
	var files strings.Builder
	folder := "app"
	for range 12 {
		fmt.Fprintf(&files, "-- %s/Chart.yaml --\n{apiVersion: v2, name: c, version: 1.0.0, dependencies: [{name: c, version: 1.0.0, alias: a}, {name: c, version: 1.0.0, alias: b}]}\n", folder)
		folder += "/charts/c"
	}
	if _, got := renderApp(t, rendertest.Golden(rendertest.Unpack(t, files.String()))); !strings.Contains(got.Problem, "more subcharts than the limit of 2000") {
		t.Errorf("got %v", got)
	}
}
