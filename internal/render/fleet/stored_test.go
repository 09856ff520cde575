package fleet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/schema"
)

func TestAStoredBuildHoldsOnlyForTheSameFiles(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	const text = "# a comment\n---\n{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}, spec: {n: 9007199254740993, f: 0.5, s: '<1>'}}"
	dir := rendertest.Unpack(t, "-- a.yaml --\n"+text+"\n-- secret.yaml --\n{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: hunter2}}\n")
	// build is a run of its own. It says whether the store had the answer.
	build := func(file string, fetches bool) (Built, bool) {
		builds.known = nil
		tree := rendertest.Golden(dir)
		if fetches {
			tree.Charts = chartfetch.New(nil)
		}
		checkout, kustomization := Open(t.Context(), tree, schema.Target{}), types.Kustomization{Resources: []string{file}}
		isStored := checkout.store.find(keyOf(".", kustomization), checkout.Files()) != nil
		built, err := checkout.Build(t.Context(), checkout.Files(), ".", kustomization)
		if err != nil {
			t.Fatal(err)
		}
		return built, isStored
	}
	stored := func() []string { return glob.Files(cache, []string{"**"}) }
	fresh, _ := build("a.yaml", false)
	if build("secret.yaml", true); stored() != nil {
		t.Fatalf("stored without fetch, or with a Secret: %v", stored())
	}
	rendertest.Write(t, dir, "partly.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: 'ENC[AES256_GCM,data:x]', b: hunter2}, sops: {mac: x}}")
	if build("partly.yaml", true); stored() != nil {
		t.Fatalf("stored a Secret that is encrypted only in part: %v", stored())
	}
	build("a.yaml", true)
	if again, isStored := build("a.yaml", true); !isStored || !cmp.Equal(fresh.Objects, again.Objects) || !cmp.Equal(fresh.Read, again.Read) {
		t.Errorf("stored: %v\n%s", isStored, cmp.Diff(fresh.Objects, again.Objects))
	}
	file := filepath.Join(cache, stored()[0])
	if err := os.WriteFile(file, []byte(strings.Replace(rendertest.Read(t, cache, stored()[0]), "0.5", "0.6", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, isStored := build("a.yaml", true); isStored {
		t.Error("a damaged file is used")
	}
	rendertest.Write(t, dir, "a.yaml", strings.Replace(text, "name: a", "name: b", 1))
	if edited, isStored := build("a.yaml", true); isStored || edited.Objects[0].ID().Name != "b" {
		t.Errorf("stored: %v, and got %v", isStored, edited.Objects)
	}
}
