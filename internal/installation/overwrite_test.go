package installation

import (
	"testing"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/pin"
)

func TestADeployerThatDoesNotPatch(t *testing.T) {
	for _, test := range []struct {
		kind, options string
		overwrites    bool
		want          impact.Action
	}{
		{"Application", "Force=true,Replace=true", false, impact.Replace},
		{"Application", "Force=true", true, impact.Replace},
		{"HelmRelease", "Force=true,Replace=true", true, impact.Update},
	} {
		request := requestFor(t, `{apiVersion: v1, kind: ConfigMap, data: {v: "{{ .Chart.Version }}"},
metadata: {name: a, annotations: {argocd.argoproj.io/sync-options: "`+test.options+`"}}}`, pin.Release{Kind: test.kind})
		if request.Options.Overwrites = test.overwrites; test.kind == "Application" {
			request.Options.App = impact.App{Deployer: impact.ArgoCD, Overwrites: test.overwrites}
		}
		result, err := Compare(t.Context(), request)
		if err != nil || Worst(result.Plan) != test.want || (len(result.Plan.Unseen) > 0) != test.overwrites {
			t.Errorf("%+v: got %+v, %v", test, result, err)
		}
	}
}
