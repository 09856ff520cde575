package pin

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAReleaseBelongsToTheNearestSourceThatItNames(t *testing.T) {
	source := func(kind, spec string) []byte {
		return []byte("apiVersion: source.toolkit.fluxcd.io/v1\nkind: " + kind + "\nmetadata: {name: web, namespace: flux}\nspec: " + spec)
	}
	release := func(spec string) []byte {
		return []byte("apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web, namespace: flux}\nspec: " + spec)
	}
	artifact := source("OCIRepository", "{url: 'oci://ghcr.io/acme/web', ref: {tag: 1.0.0}}")
	files := Files{
		"prod/source.yaml": artifact, "test/source.yaml": artifact,
		"prod/a.yaml":      release("{chartRef: {kind: OCIRepository, name: web}}"),
		"prod/b.yaml":      release("{chartRef: {kind: OCIRepository, name: web, namespace: flux}}"),
		"prod/other.yaml":  release("{chartRef: {kind: OCIRepository, name: web, namespace: elsewhere}}"),
		"test/a.yaml":      release("{chartRef: {kind: OCIRepository, name: web}}"),
		"git/source.yaml":  source("GitRepository", "{url: 'https://github.com/acme/platform', ref: {tag: v1.0.0}}"),
		"git/a.yaml":       release("{chart: {spec: {chart: ./charts/web, sourceRef: {kind: GitRepository, name: web}}}}"),
		"helm/source.yaml": source("HelmChart", "{chart: shop, version: 1.0.0}"),
		"helm/a.yaml":      release("{chartRef: {kind: HelmChart, name: web}}"),
	}
	got := map[string][]string{}
	for _, rule := range []string{"{source: ghcr.io/acme/web}", "{source: github.com/acme/platform}", "{chart: shop}"} {
		for _, pin := range compile(t, rule).Find(files, "").Pins {
			for _, release := range pin.Releases {
				got[pin.File] = append(got[pin.File], release.File+" "+release.Chart)
			}
		}
	}
	want := map[string][]string{
		"prod/source.yaml": {"prod/a.yaml web", "prod/b.yaml web"}, "test/source.yaml": {"test/a.yaml web"},
		"git/source.yaml": {"git/a.yaml ./charts/web"}, "helm/source.yaml": {"helm/a.yaml shop"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
