package flux_test

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/internal/render/flux"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
)

func appsIn(t testing.TB, dir, entry string) []fleet.App {
	checkout := fleet.Open(t.Context(), rendertest.Golden(dir), rendertest.Target(t, dir, entry))
	t.Cleanup(checkout.Close)
	apps, err := flux.Find(t.Context(), checkout, rendertest.Target(t, dir, entry))
	if err != nil {
		t.Fatal(err)
	}
	return apps
}

// fluxBuild returns the arguments with which flux builds a Kustomization.
func fluxBuild(t testing.TB, app fleet.App) []string {
	dir, id := t.TempDir(), app.Owner.ID()
	rendertest.Write(t, dir, "owner.yaml", rendertest.YAML([]manifest.Object{app.Owner}))
	return []string{
		"build", "kustomization", id.Name, "--namespace", id.Namespace, "--dry-run",
		"--path", fleet.Within(".", manifest.Text(app.Owner.Tree, "spec", "path")), "--kustomization-file", filepath.Join(dir, "owner.yaml"),
	}
}

func TestEachKustomizationEqualsFluxBuild(t *testing.T) {
	testtool.Slow(t)
	for _, name := range []string{"build.txtar", "inline-variables.txtar"} {
		dir := rendertest.Unpack(t, rendertest.Read(t, "testdata", name))
		for _, app := range appsIn(t, dir, "{flux: cluster}") {
			theirs := rendertest.Printed(t, dir, "flux", fluxBuild(t, app)...)
			for _, object := range theirs {
				labels := manifest.Map(object.Tree, "metadata", "labels")
				delete(labels, "kustomize.toolkit.fluxcd.io/name")
				if delete(labels, "kustomize.toolkit.fluxcd.io/namespace"); len(labels) == 0 {
					delete(manifest.Map(object.Tree, "metadata"), "labels")
				}
			}
			if difference := cmp.Diff(byID(theirs), byID(app.Objects)); difference != "" || len(theirs) == 0 {
				t.Errorf("%s, %s: %v\n%s", name, app.Name, app.Faults, difference)
			}
		}
	}
}

func byID(objects []manifest.Object) map[manifest.ID]any {
	trees := map[manifest.ID]any{}
	for _, object := range objects {
		trees[object.ID()] = object.Tree
	}
	return trees
}
