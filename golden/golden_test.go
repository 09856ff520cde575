package golden

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/schema"
)

func requestFor(t testing.TB, dir string) Request {
	t.Helper()
	config, err := schema.Load(dir + "/goldpin.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return Request{Config: config}
}

// If this fails, users' hashes would change: mend the code, or add a format and a migration. Never touch the fixture.
func TestFormat1Holds(t *testing.T) {
	request := requestFor(t, "testdata/format1")
	checked, err := Check(t.Context(), request)
	want := []Target{{Name: "plain", Hash: "sha256:937031cc229007d9ca051d88c405115cfc007046542a5c46077df3624ab6170f"}, {Name: "workloads", Hash: "sha256:7929255733df92e46848ad7fc87a976661f04ee2071263e0b67a511e86491b14"}}
	if diff := cmp.Diff(want, checked.Targets); err != nil || diff != "" {
		t.Error(err, diff)
	}
	request.Config.Golden.Dir = "fresh"
	update, err := Prepare(t.Context(), request)
	if err != nil || len(update.Writes) != 11 {
		t.Fatal(len(update.Writes), err)
	}
	for name, content := range update.Writes {
		if stored := rendertest.Read(t, "testdata/format1", strings.Replace(name, "fresh", "golden", 1)); stored != string(content) {
			t.Errorf("%s is now:\n%s", name, content)
		}
	}
}

func TestFileNamesAreSafeAndDistinctOnEveryDisk(t *testing.T) {
	var objects []manifest.Object
	for _, kind := range []string{"Role", "ROLE", "con.x", "Con"} {
		for _, name := range []string{"a", "A", "a:b", "a-b", "a_b", "../../x", "é", "è", "a.", "nul", strings.Repeat("x", 253), strings.Repeat("x", 252)} {
			for _, namespace := range []string{"", "a"} {
				objects = append(objects, manifest.Object{Tree: map[string]any{"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": name, "namespace": namespace}}})
			}
		}
	}
	objects = append(objects, manifest.Object{Tree: "same"}, manifest.Object{Tree: "same"})
	safe, device := regexp.MustCompile(`^[a-z0-9][a-z0-9_.+-]{0,140}\.yaml$`), regexp.MustCompile(`^(con|nul)\.`)
	seen := map[string]bool{}
	for _, e := range takeSnapshot(render.Job{Config: &schema.Config{}}, objects) {
		if seen[e.name] || !safe.MatchString(e.name) || device.MatchString(e.name) {
			t.Errorf("%s has the file %q", e.object.ID(), e.name)
		}
		seen[e.name] = true
	}
}

func TestIgnoreRules(t *testing.T) {
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: web-1, namespace: apps}, spec: {containers: [{name: a, image: x}, {name: b, image: z}], dir: {medium: m}}}`
	for rule, gone := range map[string]string{
		`{path: "spec.containers[name=b].image"}`:      ", image: z",
		`{path: "spec.containers[0]", name: "web-*"}`:  "{name: a, image: x}, ",
		`{path: "spec.*.medium", target: "ap?"}`:       "medium: m",
		`{path: spec.containers, kind: Job}`:           "",
		`{path: spec.containers, namespace: "kube-*"}`: "",
		`{path: spec.containers, target: other}`:       "",
	} {
		config, err := schema.Parse("goldpin.yaml", []byte("golden: {ignore: ["+rule+"]}"))
		if err != nil {
			t.Fatal(err)
		}
		objects, _ := manifest.Parse("a", []byte(pod+"\n---\n"+pod+"\n---\n"+strings.Replace(pod, gone, "", 1)))
		if diff := cmp.Diff(objects[2].Tree, AsStored(config, "app", objects[0]).Tree); diff != "" {
			t.Errorf("%s: %s", rule, diff)
		}
		if !manifest.Equal(objects[0].Tree, objects[1].Tree) {
			t.Errorf("%s changed the rendered object", rule)
		}
	}
}

func TestEmptyMetadataIsLeftOutWithOrWithoutASchemaVersion(t *testing.T) {
	objects, err := manifest.Parse("a", []byte("{v: 1, metadata: {}}\n---\n{v: 1, metadata: null}\n---\n{v: 1, schemaVersion: null, metadata: {schemaVersion: 2}}"))
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range objects {
		if diff := cmp.Diff(map[string]any{"v": int64(1)}, canonical(object, nil).Tree); diff != "" {
			t.Error(object.Tree, diff)
		}
	}
}

func TestAFailedCheckNamesTheDependencyThatDrifted(t *testing.T) {
	dir := rendertest.Unpack(t, `
-- goldpin.yaml --
targets: {app: {helm: app}}
-- app/Chart.yaml --
{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: cache, version: ^2.0.0}]}
-- app/charts/cache/Chart.yaml --
{apiVersion: v2, name: cache, version: 2.0.0}
-- app/charts/cache/templates/a.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: cache, labels: {version: "{{ .Chart.Version }}"}}}
`)
	update, err := Prepare(t.Context(), requestFor(t, dir))
	if err != nil || update.Apply() != nil {
		t.Fatal(err)
	}
	rendertest.Write(t, dir, "app/charts/cache/Chart.yaml", "{apiVersion: v2, name: cache, version: 2.1.0}")
	result, err := Check(t.Context(), requestFor(t, dir))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"cache from 2.0.0 to 2.1.0"}, result.Targets[0].Drifted); diff != "" {
		t.Error(diff)
	}
}

// Whatever a file holds, the reader either refuses it or gives a body that reads back as itself.
func FuzzGoldenReader(f *testing.F) {
	for _, name := range []string{"configmap_spellings.yaml", "document_plain.yaml_overview.yaml"} {
		data, err := os.ReadFile("testdata/format1/golden/plain/" + name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Add(header{"other.yaml", map[string]string{"a": "1"}, false}.above([]byte("- &a {b: !!binary aGk=}\n- {<<: *a}")))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := decodeStored("a.yaml", data)
		if err != nil || !file.owned {
			return
		}
		if file.parse(); file.damage != nil {
			return
		}
		again, err := decodeStored("a.yaml", file.above(file.body))
		if again.parse(); err != nil || again.damage != nil || !bytes.Equal(again.body, file.body) || !manifest.Equal(again.object.Tree, file.object.Tree) {
			t.Errorf("%q is read back as %q: %v %v", file.body, again.body, err, again.damage)
		}
	})
}
