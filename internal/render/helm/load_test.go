package helm

import (
	"testing"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/render/source"
)

const oneObject = "-- templates/a.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n"

func TestTakesWhatHelmSparesASubchart(t *testing.T) {
	subchart := func(dependency string) string {
		return "-- charts/db/Chart.yaml --\n{apiVersion: v9, name: db, version: 1.0.0, dependencies: [" + dependency + "]}\n-- charts/db/values.yaml --\nmetrics: {enabled: false}\n"
	}
	for name, c := range map[string]struct {
		files    string
		warnings int
	}{
		"hidden files in charts/":    {files: "-- charts/.gitkeep --\n-- charts/_notes.md --\n-- charts/db-1.0.0.tgz.prov --\n"},
		"an ignored file in charts/": {files: "-- charts/README.md --\n-- .helmignore --\n*.md\n"},
		"a dependency that is off":   {files: subchart("{name: metrics, version: 1.0.0, condition: metrics.enabled}")},
		"a dependency that is on":    {files: subchart("{name: metrics, version: 1.0.0}"), warnings: 1},
		"an aliased one that is on":  {files: subchart("{name: metrics, alias: stats, version: 1.0.0}"), warnings: 1},
	} {
		t.Run(name, func(t *testing.T) {
			root := "-- Chart.yaml --\n{apiVersion: v2, name: a, version: 1.0.0, dependencies: []}\n"
			output := render(t, rendertest.Golden(rendertest.Unpack(t, root, oneObject, c.files)), "{helm: .}")
			if len(output.Objects) != 1 || len(output.Warnings) != c.warnings {
				t.Errorf("%d objects, and the warnings %v", len(output.Objects), output.Warnings)
			}
		})
	}
}

func TestAnArchiveMustHoldItsDependencies(t *testing.T) {
	dir := rendertest.Unpack(t, "-- Chart.yaml --\n{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{name: db, version: 1.0.0}]}\n", oneObject)
	c, err := loader.Load(dir)
	if err == nil {
		_, err = chartutil.Save(c, dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	_, err = tryRender(t, rendertest.Golden(dir), "{helm: a-1.0.0.tgz}")
	rendertest.WantProblem(t, err, "the dependency db is not in a-1.0.0.tgz", "helm package")
}

func load(tree *source.Tree, name string) (*loaded, error) { return loadWith(tree, name, nil, nil) }
