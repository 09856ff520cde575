package helm

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/render/source"
)

const bareChart = "-- Chart.yaml --\n{apiVersion: v2, name: app, version: 1.0.0}\n"

func features(t *testing.T, changes ...string) string {
	t.Helper()
	return rendertest.Unpack(t, append([]string{rendertest.Read(t, "testdata", "features.txtar")}, changes...)...)
}

func tryRender(t *testing.T, tree *source.Tree, entry string) (source.Output, error) {
	t.Helper()
	var renderer Renderer
	defer renderer.Close()
	return renderer.Render(t.Context(), tree, rendertest.Target(t, tree.Root, entry))
}

func render(t *testing.T, tree *source.Tree, entry string) source.Output {
	t.Helper()
	output, err := tryRender(t, tree, entry)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func goldenYAML(t *testing.T, dir, entry string) string {
	t.Helper()
	return rendertest.YAML(render(t, rendertest.Golden(dir), entry).Objects)
}

func TestSameObjectsAsHelmTemplate(t *testing.T) {
	dir, built := features(t), features(t)
	rendertest.Run(t, built, "helm", "package", "common", "--destination", "app/charts")
	rendertest.Run(t, built, "helm", "package", "app")
	rendertest.Write(t, built, "inline.yaml", "{replicas: 7, big: 87654321}")
	for entry, args := range map[string]string{
		`{helm: app, kubeVersion: 1.30.0}`:                               "app --kube-version 1.30.0",
		`{helm: app, kubeVersion: 1.30.0, values: [one.yaml]}`:           "app --kube-version 1.30.0 -f one.yaml",
		`{helm: app, kubeVersion: 1.30.0, values: [one.yaml, two.yaml]}`: "app --kube-version 1.30.0 -f one.yaml -f two.yaml",
		`{helm: app, kubeVersion: v1.28.3-gke.1, apiVersions: [acme.io/v1], release: web, namespace: shop, values: [two.yaml],
		   valuesInline: {replicas: 7, big: 87654321}}`: "web app -n shop --kube-version v1.28.3-gke.1 -a acme.io/v1 -f two.yaml -f inline.yaml",
	} {
		entry = strings.ReplaceAll(entry, "\t", "  ")
		want := rendertest.YAML(rendertest.Printed(t, built, "helm", strings.Fields("template --include-crds "+args)...))
		for _, from := range []struct{ dir, entry string }{{dir, entry}, {built, entry}, {built, strings.Replace(entry, "app", "app-1.2.3.tgz", 1)}} {
			got := rendertest.YAML(render(t, &source.Tree{Root: from.dir}, from.entry).Objects)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s differs from helm (-) :\n%s", from.entry, diff)
			}
		}
	}
}

func TestOutputDescribesTheRender(t *testing.T) {
	tree := rendertest.Golden(features(t))
	entry := "{helm: app, values: [one.yaml]}"
	output := render(t, tree, entry)
	if diff := cmp.Diff(map[string]string{"back": "2.1.0", "common": "1.0.4"}, output.Dependencies); diff != "" {
		t.Error(diff)
	}
	for _, sources := range [][]string{output.Sources, new(Renderer).Sources(t.Context(), tree, rendertest.Target(t, tree.Root, entry))} {
		if diff := cmp.Diff([]string{"app", "common", "app/charts/cache", "one.yaml"}, sources); diff != "" {
			t.Error(diff)
		}
	}
	for name, want := range map[string]manifest.Origin{"widgets.example.com": {Helm: true, HelmCRD: true}, "config": {Helm: true}} {
		if got := rendertest.Find(t, output.Objects, name).Origin; got != want {
			t.Errorf("%s has origin %+v, want %+v", name, got, want)
		}
	}
	if got := rendertest.Find(t, output.Objects, "back").Source.String(); got != "app/charts/cache/templates/service.yaml:2:1" {
		t.Errorf("the alias's Service comes from %s", got)
	}
	rendertest.WantProblem(t, output.Warnings, "crd-install", "[unknown-hook]")
}

func TestGoldensHoldExactlyWhenMeaningDoes(t *testing.T) {
	base := goldenYAML(t, features(t), "{helm: app}")
	for _, c := range []struct {
		name, file, old, replacement string
		same                         bool
	}{
		{"version", "app/Chart.yaml", "1.2.3", "2.0.0", true},
		{"CRLF in a checksummed template", "app/templates/config.yaml", "\n", "\r\n", true},
		{"CRLF in an embedded file", "app/files/a.conf", "\n", "\r\n", true},
		{"BOM", "app/values.yaml", "replicas", "\ufeffreplicas", true},
		{"appVersion", "app/Chart.yaml", "4.5", "4.6", false},
		{"subchart version", "app/charts/cache/Chart.yaml", "2.1.0", "2.2.0", false},
		{"file:// dependency", "common/values.yaml", "blue", "red", false},
		{"embedded file", "app/files/a.conf", "first", "third", false},
	} {
		dir := features(t)
		rendertest.Write(t, dir, c.file, strings.ReplaceAll(rendertest.Read(t, dir, c.file), c.old, c.replacement))
		if got := goldenYAML(t, dir, "{helm: app}"); (got == base) != c.same {
			t.Errorf("%s: same = %t, want %t\n%s", c.name, !c.same, c.same, cmp.Diff(base, got))
		}
	}
}

func TestOverlayReachesEveryFileAndKeepsAliases(t *testing.T) {
	tree := rendertest.Golden(features(t))
	tree.Overlay = map[string][]byte{}
	for name, old := range map[string]string{"app/Chart.yaml": "4.5", "app/charts/cache/Chart.yaml": "2.1.0", "common/values.yaml": "blue"} {
		tree.Overlay[name] = []byte(strings.Replace(rendertest.Read(t, tree.Root, name), old, rendertest.StandIn, 1))
	}
	objects := render(t, tree, "{helm: app}").Objects
	for name, keys := range map[string][]string{
		"release-name-app": {"metadata", "labels", "app"}, "front": {"metadata", "labels", "version"},
		"back": {"metadata", "labels", "version"}, "config": {"data", "imported"},
	} {
		if got := manifest.Text(rendertest.Find(t, objects, name).Tree, keys...); got != rendertest.StandIn {
			t.Errorf("%s %v = %q", name, keys, got)
		}
	}
}

func TestReleasingASiblingChangesNoGolden(t *testing.T) {
	var renders []string
	for _, version := range []string{"2.1.0", "3.0.0"} {
		tree := rendertest.Golden(rendertest.Unpack(t, `
-- app/Chart.yaml --
{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: db, version: 2.1.0, alias: store, repository: "file://../db"}]}
-- db/Chart.yaml --
{apiVersion: v2, name: db, version: `+version+`}
-- db/templates/a.yaml --
{apiVersion: v1, kind: Service, metadata: {name: "{{ .Chart.Name }}-{{ .Chart.Version }}"}}
`))
		tree.Released = []string{"app", "db"}
		output := render(t, tree, "{helm: app}")
		rendertest.Find(t, output.Objects, "store-"+rendertest.StandIn)
		if warned := len(output.Warnings) > 0; warned != (version != "2.1.0") {
			t.Errorf("db %s: warnings %v", version, output.Warnings)
		}
		renders = append(renders, rendertest.YAML(output.Objects))
	}
	if renders[0] != renders[1] {
		t.Error(cmp.Diff(renders[0], renders[1]))
	}
}

func TestLocalDependencyBeatsItsStaleCopy(t *testing.T) {
	dir := features(t)
	want := goldenYAML(t, dir, "{helm: app}")
	if err := os.CopyFS(filepath.Join(dir, "app/charts/common"), os.DirFS(filepath.Join(dir, "common"))); err != nil {
		t.Fatal(err)
	}
	rendertest.Write(t, dir, "app/charts/common/values.yaml", "exports: {shared: {colour: stale}}")
	if diff := cmp.Diff(want, goldenYAML(t, dir, "{helm: app}")); diff != "" {
		t.Error(diff)
	}
}

func TestGeneratedFilesDoNotFeedBack(t *testing.T) {
	tree := rendertest.Golden(rendertest.Unpack(t, bareChart+`
-- templates/a.yaml --
files: "{{ range $name, $_ := .Files }}{{ $name }} {{ end }}"
-- README.md --
-- goldpin.yaml --
-- golden/app/a.yaml --
-- .git/HEAD --
`))
	tree.Generated = []string{"goldpin.yaml", "golden"}
	output := render(t, tree, "{helm: .}")
	if got := manifest.Text(output.Objects[0].Tree, "files"); got != "README.md " {
		t.Errorf("the chart sees %q", got)
	}
	rendertest.WantProblem(t, output.Warnings, "would put golden into the chart")
	rendertest.Write(t, tree.Root, ".helmignore", "golden/*")
	if warnings := render(t, tree, "{helm: .}").Warnings; len(warnings) > 0 {
		t.Error(warnings)
	}
}

func TestTargetsOfOneChartDoNotSeeEachOther(t *testing.T) {
	tree := rendertest.Golden(features(t, `
-- app/templates/mutate.yaml --
seen: {{ .Values.global.seen | default "never" }}{{ $_ := set .Values.global "seen" "before" }}
`))
	var shared Renderer
	defer shared.Close()
	var group sync.WaitGroup
	for _, entry := range []string{"{helm: app, values: [one.yaml]}", "{helm: app}", "{helm: app, values: [two.yaml]}"} {
		want, target := goldenYAML(t, tree.Root, entry), rendertest.Target(t, tree.Root, entry)
		for range 4 {
			group.Go(func() {
				output, err := shared.Render(t.Context(), tree, target)
				if diff := cmp.Diff(want, rendertest.YAML(output.Objects)); err != nil || diff != "" {
					t.Errorf("%s: %v\n%s", entry, err, diff)
				}
			})
		}
	}
	group.Wait()
}

func TestRemoteSchemaIsSkippedWithAWarning(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the schema was fetched") }))
	defer server.Close()
	tree := rendertest.Golden(rendertest.Unpack(t, bareChart+strings.ReplaceAll(`
-- templates/a.yaml --
a: b
-- values.schema.json --
{"$schema": "https://json-schema.org/draft/2020-12/schema", "$id": "URL/own.json", "$defs": {"count": {"type": "integer"}},
 "properties": {
  "far": {"$ref": "URL/k8s.json#/definitions/Pod"},
  "either": {"oneOf": [{"$ref": "URL/a.json"}, {"$ref": "b.json"}]},
  "near": {"$ref": "URL/own.json#/$defs/count"}}}
`, "URL", server.URL)))
	output := render(t, tree, "{helm: ., valuesInline: {far: 1, either: 2, near: 3}}")
	rendertest.WantProblem(t, output.Warnings, server.URL+"/k8s.json", server.URL+"/b.json", "[remote-schema]")
	_, err := tryRender(t, tree, "{helm: ., valuesInline: {near: text}}")
	rendertest.WantProblem(t, err, "values.near: got string, want integer")
}
