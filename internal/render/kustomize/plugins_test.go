package kustomize

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"sigs.k8s.io/kustomize/api/types"
)

type oneFolder map[string]string

func (f oneFolder) Stat(name string) (exists, isFolder bool) {
	return f[name] != "" || name == ".", name == "."
}
func (f oneFolder) ReadFile(name string) ([]byte, error) { return []byte(f[name]), nil }

func TestADeployersBuildDownloadsNothingForAPlugin(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was asked for", r.URL) }))
	defer server.Close()
	address := server.URL + "/a.yaml"
	for kind, field := range map[string]string{
		"PatchTransformer": "path: '" + address + "'", "PatchStrategicMergeTransformer": "paths: ['" + address + "']",
		"ReplacementTransformer": "replacements: [{path: '" + address + "'}]", "ValueAddTransformer": "targetFilePath: '" + address + "'",
		"ConfigMapGenerator": "files: ['key=" + address + "']", "SecretGenerator": "envs: ['" + address + "']",
	} {
		config := "{apiVersion: builtin, kind: " + kind + ", metadata: {name: a}, " + field + "}"
		for _, entry := range []string{"config.yaml", config} {
			top := types.Kustomization{Transformers: []string{entry}}
			if kind == "ConfigMapGenerator" || kind == "SecretGenerator" {
				top = types.Kustomization{Generators: []string{entry}}
			}
			result, err := BuildIn(t.Context(), oneFolder{"config.yaml": config}, ".", top)
			if err == nil || !slices.Contains(result.Remote, address) {
				t.Errorf("%s in %s: got %v, %v", kind, entry, result.Remote, err)
			}
		}
	}
}
