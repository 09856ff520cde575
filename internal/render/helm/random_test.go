package helm

import (
	"crypto/tls"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/render/source"
)

func TestFormat1IsFrozen(t *testing.T) {
	defer func(local *time.Location) { time.Local = local }(time.Local) // Go reads TZ only once
	time.Local = time.FixedZone("far", -11*3600)
	dir := rendertest.Unpack(t, rendertest.Read(t, "testdata", "format1.txtar"))
	got := goldenYAML(t, dir, "{helm: .}")
	if got != rendertest.Read(t, dir, "want.yaml") {
		t.Errorf("users' hashes would change:\n%s", cmp.Diff(rendertest.Read(t, dir, "want.yaml"), got))
	}
}

const randomChart = `
-- values.yaml --
users: [{name: ann}, {name: bob}]
-- templates/_helpers.tpl --
{{ define "password" }}{{ randAlphaNum 16 }}{{ end }}
-- templates/a.yaml --
{{- $shared := randAlphaNum 16 }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: kept
data:
  shared: {{ $shared }}
  direct: {{ randAlphaNum 16 }}
  helped: {{ include "password" . }}
  again: {{ include "password" . }}
  file: |
    token = {{ randAlphaNum 16 }}
  {{- $_ := set .Values "key" (randAlphaNum 16) }}
  stored: {{ .Values.key }}
  nested:
    password: {{ randAlphaNum 16 }}
  {{- range .Values.users }}
  {{ .name }}: {{ randAlphaNum 16 }}
  {{- end }}
env:
  - name: TOKEN
    value: {{ randAlphaNum 16 }}
`

func TestUnrelatedEditsShiftNoRandomValue(t *testing.T) {
	kept := func(chart string) map[string]any {
		objects := render(t, rendertest.Golden(rendertest.Unpack(t, bareChart, chart)), "{helm: .}").Objects
		object := rendertest.Find(t, objects, "kept")
		values, env := manifest.Map(manifest.Clone(object.Tree), "data"), manifest.List(object.Tree, "env")
		delete(values, "added")
		_, values["file"], _ = strings.Cut(values["file"].(string), "token")
		values["env"] = env[len(env)-1]
		return values
	}
	want := kept(randomChart)
	if want["helped"] == want["again"] || want["ann"] == want["bob"] || want["shared"] == want["direct"] {
		t.Errorf("two calls gave one value: %v", want)
	}
	const other = "kind: ConfigMap\nmetadata:\n  name: other\ndata:\n  direct: {{ randAlphaNum 16 }}\n  helped: {{ include \"password\" . }}\n"
	for name, edit := range map[string][2]string{
		"a template before":    {"-- values.yaml --", "-- templates/0.yaml --\n" + other + "-- values.yaml --"},
		"a template after":     {"-- values.yaml --", "-- templates/z.yaml --\n" + other + "-- values.yaml --"},
		"a comment":            {"apiVersion", "# note\n\napiVersion"},
		"a variable":           {"{{- $shared", "{{- $added := randAlphaNum 16 }}\n{{- $shared"},
		"a key":                {"data:\n", "data:\n  added: {{ randAlphaNum 16 }}\n"},
		"a use of a helper":    {"data:\n", "data:\n  added: {{ include \"password\" . }}\n"},
		"a line of a file":     {"    token", "    added = {{ randAlphaNum 16 }}\n    token"},
		"a stored value":       {"{{- $shared", "{{- $_ := set .Values \"added\" (randAlphaNum 16) }}\n{{- $shared"},
		"a like key elsewhere": {"  nested:", "  added:\n    password: {{ randAlphaNum 16 }}\n  nested:"},
		"a label":              {"metadata:\n", "metadata:\n  labels:\n    name: added\n"},
		"a document":           {"apiVersion", other + "---\napiVersion"},
		"an item":              {"[{name: ann}", "[{name: added}, {name: ann}"},
		"an env variable":      {"env:\n", "env:\n  - name: ADDED\n    value: {{ randAlphaNum 16 }}\n"},
		"quoting":              {"direct: {{ randAlphaNum 16 }}", "direct:   {{ randAlphaNum 16 | quote }}"},
		"the version":          {"-- values.yaml --", strings.Replace(bareChart, "1.0.0", "2.0.0", 1) + "-- values.yaml --"},
	} {
		if diff := cmp.Diff(want, kept(strings.Replace(randomChart, edit[0], edit[1], 1))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestRandomNamesAreDistinct(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: \"{{ include \"name\" $ }}\"}}\n"
	objects := render(t, rendertest.Golden(rendertest.Unpack(t, bareChart+`
-- templates/_helpers.tpl --
{{ define "name" }}test-{{ randAlpha 2 | lower }}{{ end }}
-- templates/a.yaml --
`+pod+`-- templates/b.yaml --
{{ range until 100 }}
---
`+pod+`{{ end }}`)), "{helm: .}").Objects
	if problems := manifest.Duplicates(objects); len(objects) != 101 || problems != nil {
		t.Errorf("%d objects: %v", len(objects), problems)
	}
}

func TestEditsToACertificateAreSeen(t *testing.T) {
	const chart = `
-- templates/a.yaml --
{{ $ca := genCA "ca" 10 }}{{ $other := genCA "ca" 10 }}
cert: {{ (genSignedCert "web" nil (list "a.local") 30 $ca).Cert | b64enc }}
hash: {{ htpasswd "ann" "first" }}
`
	base := goldenYAML(t, rendertest.Unpack(t, bareChart, chart), "{helm: .}")
	for old, replacement := range map[string]string{"a.local": "b.local", "30": "31", "$ca)": "$other)", `"ca"`: `"cb"`, "first": "second"} {
		if goldenYAML(t, rendertest.Unpack(t, bareChart, strings.Replace(chart, old, replacement, 1)), "{helm: .}") == base {
			t.Errorf("%s to %s changed nothing", old, replacement)
		}
	}
}

func TestRealRendersAreReallyRandom(t *testing.T) {
	tree := &source.Tree{Root: rendertest.Unpack(t, bareChart+`
-- templates/a.yaml --
password: {{ randAlphaNum 24 | quote }}
year: {{ now | date "2006" | quote }}
keys: {{ dict "e" 1 "d" 1 "c" 1 "b" 1 "a" 1 | keys | join "" }}
tls: {{ genSelfSignedCertWithKey "web" nil nil 1 (genPrivateKey "ed25519") | toJson }}
`)}
	first, second := render(t, tree, "{helm: .}").Objects[0].Map(), render(t, tree, "{helm: .}").Objects[0].Map()
	if first["password"] == second["password"] || first["year"] == "2000" || first["keys"] != "abcde" {
		t.Errorf("got %v\nand %v", first, second)
	}
	if _, err := tls.X509KeyPair([]byte(manifest.Text(first, "tls", "Cert")), []byte(manifest.Text(first, "tls", "Key"))); err != nil {
		t.Error(err)
	}
}

func TestMarkingChangesNoOutput(t *testing.T) {
	const syntax = `
-- app/templates/_more.tpl --
{{ define "empty" }} {{ end }}{{ define "say \"it\"" }}{{ . }}{{ end }}
-- app/templates/syntax.yaml --
text: {{ include "syntax" . | quote }}
{{ define "syntax" -}}
{ {{- include "say \"it\"" -3 }}} {{/* a */}}{{"{{"}} { {{- /* b */ -}} { {{ block "inner" 1.50 }}{{ . }}{{ end }}
{{ range $i, $v := include "say \"it\"" "a,b,c,d" | splitList "," }}{{ if eq $i 1 }}{{ continue }}{{ else if include "say \"it\"" $v | eq "d" }}{{ break }}{{ end }}{{ $v }}{{ else }}none{{ end }}
{{ range 2 }}{{ range $.Values.global }}{{ . }}{{ end }}{{ end }}{{ range list nil }}{{ . }}{{ end }}{{ range list }}{{ else }}{{ template "empty" }}{{ end }}
{{ $x := 1 }}{{ $x = (include "say \"it\"" "a: b" | fromYaml).a }}{{ $x }}{{ .Values.template }}{{ with .Values.include }}x{{ else with $y := tpl "y" . }}{{ $y }}{{ end }}
{{- end }}
`
	want := goldenYAML(t, features(t, syntax), "{helm: app}")
	if diff := cmp.Diff(want, goldenYAML(t, features(t, syntax, "-- app/templates/roll.yaml --\n{{ $_ := uuidv4 }}"), "{helm: app}")); diff != "" {
		t.Error(diff)
	}
}
