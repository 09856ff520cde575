package helm

import (
	"testing"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

// mustToYaml is still Helm's own. Each value is asked for twice, and again after a template has changed it.
func TestToYAMLIsHelms(t *testing.T) {
	dir := rendertest.Unpack(t, `
-- app/Chart.yaml --
{apiVersion: v2, name: app, version: 1.0.0}
-- app/values.yaml --
all: [null, "", "1", 1, 1.5, 12345678901, "on", "<a&b>", "two\nlines\n", [], {}, {b: [{c: größe}], a10: 1, a9: 2}]
-- app/templates/a.yaml --
{{- $ours := list }}{{ $helms := list }}
{{- range until 3 }}
  {{- range append $.Values.all $.Chart }}{{ $ours = append $ours (toYaml .) }}{{ $helms = append $helms (mustToYaml .) }}{{ end }}
  {{- if eq . 1 }}{{ $_ := set (last $.Values.all) "a9" 3 }}{{ end }}
{{- end }}
{kind: Test, ours: {{ toJson $ours }}, helms: {{ toJson $helms }}, unfit: "{{ toYaml (float64 "NaN") }}"}
`)
	tree := render(t, rendertest.Golden(dir), "{helm: app}").Objects[0].Tree
	if ours, helms := manifest.List(tree, "ours"), manifest.List(tree, "helms"); len(ours) != 39 || !manifest.Equal(ours, helms) || manifest.Get(tree, "unfit") != "" {
		t.Errorf("%s", manifest.AppendYAML(nil, tree))
	}
}
