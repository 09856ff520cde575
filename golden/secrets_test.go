package golden

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

// In testdata/format3, the folder format1 has what the release before format 3 wrote for the same objects, and this is its hash.
var heldInBothFormats = []Target{{Name: "app", Hash: "sha256:9db1ee4be83ff2f9aa554a3798b4055c48f232236914e040d41404b3dd695edf"}}

// If this fails, users' goldens would go stale: mend the code, or add a format. Never touch the fixture.
func TestFormat3Holds(t *testing.T) {
	checked, err := Check(t.Context(), requestFor(t, "testdata/format3"))
	if diff := cmp.Diff(heldInBothFormats, checked.Targets); err != nil || diff != "" || len(checked.Warnings) > 0 {
		t.Error(err, diff, checked.Warnings)
	}
}

func TestAGoldenWithASecretInClearPassesWithAWarningAndIsRewritten(t *testing.T) {
	request := requestFor(t, "testdata/format3")
	request.Config.Golden.Dir = "format1"
	checked, err := Check(t.Context(), request)
	if diff := cmp.Diff(heldInBothFormats, checked.Targets); err != nil || diff != "" {
		t.Error(err, diff)
	}
	fields := map[string]string{
		"format1/app/configmap_texts.yaml":                         "data.manifest",
		"format1/app/helmrelease-helm.toolkit.fluxcd.io_wiki.yaml": "spec.values.extraObjects[1].data.password",
		"format1/app/secret_apps_annotated.yaml":                   `metadata.annotations["kapp.k14s.io/original"]`,
		"format1/app/secret_misplaced.yaml":                        "metadata.stringData.password",
	}
	warned := map[string]string{}
	for _, warning := range checked.Warnings {
		warned[warning.File] = strings.TrimSuffix(strings.TrimPrefix(warning.Problem, "this golden has "), " in clear, where a Secret's value may stand")
	}
	if diff := cmp.Diff(fields, warned); diff != "" {
		t.Error(diff)
	}

	update, err := Prepare(t.Context(), request)
	if diff := cmp.Diff(slices.Sorted(maps.Keys(fields)), slices.Sorted(maps.Keys(update.Writes))); err != nil || diff != "" || len(update.Warnings) > 0 {
		t.Fatal(err, diff, update.Warnings)
	}
	for name, content := range update.Writes {
		if frozen := rendertest.Read(t, "testdata/format3/golden/app", path.Base(name)); string(content) != frozen {
			t.Errorf("%s is now:\n%s", name, content)
		}
	}
}

func TestStoredObjectsAreTheSameInBothFormats(t *testing.T) {
	config := requestFor(t, "testdata/format3").Config
	rendered, err := manifest.Parse("objects.yaml", []byte(rendertest.Read(t, "testdata/format3", "objects.yaml")))
	if err != nil {
		t.Fatal(err)
	}
	want := map[manifest.ID]any{}
	for _, object := range rendered {
		want[object.ID()] = AsStored(config, "app", object).Tree
	}
	for _, config.Golden.Dir = range []string{"format1", "golden"} {
		stored, err := Stored(config)
		got := map[manifest.ID]any{}
		for _, object := range stored["app"] {
			got[object.ID()] = object.Tree
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Error(config.Golden.Dir, err, diff)
		}
	}
}

// Each of these changes the hash, and so must fail a check, though it is in what a golden hides.
func TestAHiddenChangeIsSeenInBothFormatsAndNotShown(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format3")); err != nil {
		t.Fatal(err)
	}
	objects, request := rendertest.Read(t, dir, "objects.yaml"), requestFor(t, dir)
	for at := range len(objects) {
		if !strings.HasPrefix(objects[at:], "hunter2") {
			continue
		}
		rendertest.Write(t, dir, "objects.yaml", objects[:at]+strings.Replace(objects[at:], "hunter2", "hunter3", 1))
		for _, request.Config.Golden.Dir = range []string{"format1", "golden"} {
			checked, err := Check(t.Context(), request)
			if err != nil || len(checked.Targets[0].Differences) != 1 {
				t.Fatalf("byte %d: %v %+v", at, err, checked.Targets)
			}
			if fields := checked.Targets[0].Differences[0].Fields; len(fields) != 1 || strings.Contains(fields[0].Old+fields[0].New, "hunter") {
				t.Errorf("byte %d: %+v", at, fields)
			}
		}
	}
}
