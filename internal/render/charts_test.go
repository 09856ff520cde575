package render

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/testtool"
	"github.com/goldpin/goldpin/schema"
)

func TestStandInHidesEveryVersionFromWhatIsDerivedFromIt(t *testing.T) {
	testtool.Need(t, "sh", "cksum")
	const project = `
-- goldpin.yaml --
components: ["charts/*"]
targets:
  prod: {kustomize: prod}
  own: {exec: [sh, -c, 'echo "digest: $(cksum < package.json) $GOLDPIN_VERSION"']}
version:
  - {files: [package.json], path: version}
  - {files: [prod/kustomization.yaml], match: "RELEASE={version}"}
  - {image: acme/web, files: ["prod/*.yaml"]}
-- package.json --
{"version": "1.2.3"}
-- prod/kustomization.yaml --
resources: [pod.yaml]
configMapGenerator: [{name: build, literals: [RELEASE=1.2.3]}]
-- prod/pod.yaml --
{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, image: "acme/web:1.2.3"}]}}
-- charts/app/Chart.yaml --
{apiVersion: v2, name: app, version: 5.0.0, dependencies: [{name: db, version: 1.x, alias: store, repository: "file://../db"}]}
-- charts/db/Chart.yaml --
{apiVersion: v2, name: db, version: 1.2.3}
-- charts/db/templates/a.yaml --
{apiVersion: v1, kind: Service, metadata: {name: "{{ .Chart.Name }}-{{ sha256sum .Chart.Version }}"}}
`
	renders := func(version, standIn string) []string {
		config, err := schema.Load(filepath.Join(rendertest.Unpack(t, strings.ReplaceAll(project, "1.2.3", version)), schema.ConfigFile))
		if err != nil {
			t.Fatal(err)
		}
		jobs, _ := Jobs(config.Units())
		texts, err := Each(t.Context(), jobs, Options{StandIn: standIn}, func(_ Job, output source.Output) (string, error) {
			return rendertest.YAML(output.Objects), nil
		})
		if err != nil || len(texts) != 4 {
			t.Fatal(texts, err)
		}
		return texts
	}
	if diff := cmp.Diff(renders("1.2.3", pin.StandIn), renders("1.3.0", pin.StandIn)); diff != "" {
		t.Error(diff)
	}
	after := renders("1.3.0", "")
	for i, before := range renders("1.2.3", "") {
		if before == after[i] {
			t.Errorf("the real render lacks the version:\n%s", before)
		}
	}
}
