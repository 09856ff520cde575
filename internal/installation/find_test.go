package installation

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/goldpin/goldpin/internal/deployed"
	"github.com/goldpin/goldpin/internal/pin"
)

func TestABuildSendsNoRequest(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was asked for", r.URL) }))
	defer server.Close()
	const release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}, spec: {chart: {spec: {chart: web, version: "
	found, err := Find(t.Context(), deployed.Repository{
		Paths: []string{"kustomization.yaml", "patcher.yaml", "web.yaml"}, Pinned: []string{"web.yaml"}, Edited: pin.Files{"web.yaml": []byte(release + "2.0.0}}}}")},
		Files: pin.Files{
			"web.yaml": []byte(release + "1.0.0}}}}"), "kustomization.yaml": []byte("{resources: [web.yaml], transformers: [patcher.yaml]}"),
			"patcher.yaml": []byte("{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: '" + server.URL + "/patch.yaml'}"),
		},
	})
	if err != nil || len(found.Uses) != 0 || len(found.Doubts) != 1 || found.Doubts[0].File != "kustomization.yaml" {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestABuildSendsNoRequestForAURLThatItPutsTogether(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was asked for", r.URL) }))
	defer server.Close()
	const release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}, spec: {chart: {spec: {chart: web, version: "
	found, err := Find(t.Context(), deployed.Repository{
		Paths:  []string{"config/kustomization.yaml", "config/patcher.yaml", "kustomization.yaml", "web.yaml"},
		Pinned: []string{"web.yaml"}, Edited: pin.Files{"web.yaml": []byte(release + "2.0.0}}}}")},
		Files: pin.Files{
			"web.yaml": []byte(release + "1.0.0}}}}"), "kustomization.yaml": []byte("{resources: [web.yaml], transformers: [config]}"),
			"config/patcher.yaml":       []byte("{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}}"),
			"config/kustomization.yaml": []byte(`{resources: [patcher.yaml], patches: [{target: {name: a}, patch: "- {op: add, path: /path, value: '` + server.URL + `/a.yaml'}"}]}`),
		},
	})
	if err != nil || len(found.Uses) != 0 || len(found.Doubts) != 1 || found.Doubts[0].File != "kustomization.yaml" {
		t.Errorf("got %+v, %v", found, err)
	}
}
