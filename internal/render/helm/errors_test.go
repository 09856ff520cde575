package helm

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/render/rendertest"
)

func TestBadInput(t *testing.T) {
	const values = "-- values.yaml --\nname: x\nauth:\n  password: hunter2\nnote: \"hunter2 {{ .Values.a.b }}\"\n"
	for name, c := range map[string]struct {
		files, entry string
		want         []string
	}{
		"parse error":      {files: "-- templates/a.yaml --\na: 1\nb: {{ nosuch }}", want: []string{"templates/a.yaml:2:1: ", `"nosuch" not defined`}},
		"required":         {files: "-- templates/a b.yaml --\na: 1\nb: {{ required \"set host\" .Values.host }}", want: []string{"templates/a b.yaml:2:7: set host"}},
		"in a helper":      {files: "-- templates/a.yaml --\n{{ include \"h\" . }}\n-- templates/_h.tpl --\n{{ define \"h\" }}\n\n {{ .Values.a.b }}{{ end }}", want: []string{"templates/_h.tpl:3:", "nil pointer"}},
		"after a roll":     {files: "-- templates/a.yaml --\n{{- /*\n*/ -}}\na: {{ uuidv4 }}{{ fail \"no\" }}", want: []string{"templates/a.yaml:3:19: no"}},
		"in tpl":           {files: "-- templates/a.yaml --\n\na: {{ tpl .Values.note . }}", want: []string{"templates/a.yaml:2:7: ", "nil pointer"}},
		"quoting a secret": {files: "-- templates/a.yaml --\na: {{ mustToDate \"2006\" .Values.auth.password }}", want: []string{"templates/a.yaml:1:7: ", "***"}},
		"endless include":  {files: "-- templates/a.yaml --\n{{ define \"x\" }}{{ include \"x\" . }}{{ end }}{{ include \"x\" . }}", want: []string{"templates/a.yaml:1:", "nested reference"}},
		"in a subchart": {files: "-- charts/db/Chart.yaml --\n{apiVersion: v2, name: sql, version: 1.0.0}\n-- charts/db/templates/a.yaml --\n{{ fail \"no\" }}",
			want: []string{"charts/db/templates/a.yaml:1:4: no"}},
		"output is not YAML": {files: "-- templates/a.yaml --\n{{/* */}}\nkind: Secret\n{{- /* */}}\nstringData:\n  password: {{ .Values.auth.password }}: x\n",
			want: []string{"templates/a.yaml:5:3: ", "invalid YAML"}},
		"output is text":     {files: "-- templates/a.yaml --\n{{ .Values.auth.password }}", want: []string{"templates/a.yaml:1:1: ", "not a mapping"}},
		"broken values":      {files: "-- values.yaml --\na: 1\nb: c: hunter2\n", want: []string{"values.yaml:2:1: "}},
		"values are a list":  {files: "-- v.yaml --\n- hunter2\n", entry: "{helm: ., values: [v.yaml]}", want: []string{"v.yaml:1:1: ", "not a mapping"}},
		"missing values":     {entry: "{helm: ., values: [a.yaml, b.yaml]}", want: []string{"goldpin.yaml:2:27: ", "a.yaml", "b.yaml"}},
		"no chart":           {entry: "{helm: nowhere}", want: []string{"goldpin.yaml:2:15: ", "no Chart.yaml"}},
		"bad Chart.yaml":     {files: "-- Chart.yaml --\n{name: a, version: x}", want: []string{"Chart.yaml:1:1: ", `"x" is invalid`}},
		"library":            {files: "-- Chart.yaml --\n{name: a, version: 1.0.0, type: library}", want: []string{"library chart"}},
		"too new Kubernetes": {files: "-- Chart.yaml --\n{name: a, version: 1.0.0, kubeVersion: <1.20.0}", want: []string{"<1.20.0", "set kubeVersion"}},
		"damaged archive":    {files: "-- charts/db-1.0.0.tgz --\ntext", want: []string{"charts/db-1.0.0.tgz:1:1: "}},
		"missing dependency": {files: "-- Chart.yaml --\napiVersion: v2\nname: a\nversion: 1.0.0\ndependencies:\n  - {name: db, version: 1.x, repository: oci://example.com}",
			want: []string{"Chart.yaml:5:5: ", "`helm dependency build .`"}},
		"later chart format":         {files: "-- Chart.yaml --\n{apiVersion: v3, name: a, version: 1.0.0}", want: []string{"Chart.yaml:1:1: ", `apiVersion "v3"`}},
		"file among subcharts":       {files: "-- charts/README.md --\nnotes", want: []string{"charts/README.md:1:1: ", ".helmignore"}},
		"file among a subchart's":    {files: "-- charts/db/Chart.yaml --\n{name: db, version: 1.0.0}\n-- charts/db/charts/notes --\n", want: []string{"charts/db/charts/notes:1:1: "}},
		"folder named as an archive": {files: "-- charts/db.tgz/Chart.yaml --\n{name: db, version: 1.0.0}", want: []string{"charts/db.tgz:1:1: ", "neither"}},
		"dependency cycle":           {files: "-- Chart.yaml --\n{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{name: a, repository: 'file://.'}]}", want: []string{"depends on itself"}},
		"subchart values": {files: "-- charts/db/Chart.yaml --\n{name: db, version: 1.0.0}\n-- v.yaml --\n\ndb: hunter2", entry: "{helm: ., values: [v.yaml]}",
			want: []string{"v.yaml:2:1: ", "subchart db"}},
		"against the schema": {entry: "{helm: ., values: [v.yaml]}", files: `
-- v.yaml --

name: 3
-- values.schema.json --
{"properties": {"name": {"type": "string"}, "auth": {"properties": {"password": {"pattern": "^[A-Z]"}}}}}`,
			want: []string{"v.yaml:2:1: values.name: got number, want string", "values.yaml:3:3: values.auth.password: does not match"}},
		"against a subchart's schema": {files: "-- charts/db/Chart.yaml --\n{name: db, version: 1.0.0}\n-- charts/db/values.schema.json --\n{\"required\": [\"size\"]}",
			want: []string{"values.db: missing property 'size'", "charts/db/values.schema.json"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := tryRender(t, rendertest.Golden(rendertest.Unpack(t, bareChart, values, c.files)), cmp.Or(c.entry, "{helm: .}"))
			rendertest.WantProblem(t, err, c.want...)
			if strings.Contains(err.Error(), "hunter2") || len(err.Error()) > 1500 {
				t.Errorf("the error shows a password, or too much:\n%v", err)
			}
		})
	}
}

func TestLinkLoopIsRefused(t *testing.T) {
	dir := rendertest.Unpack(t, bareChart+"-- files/a --\n")
	if err := os.Symlink("..", filepath.Join(dir, "files", "up")); err != nil {
		t.Skip(err)
	}
	_, err := tryRender(t, rendertest.Golden(dir), "{helm: .}")
	rendertest.WantProblem(t, err, "a folder that holds it")
}
