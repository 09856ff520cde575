package deployed

import (
	"testing"

	"github.com/goldpin/goldpin/internal/pin"
)

func TestADeployerThatOverwrites(t *testing.T) {
	for _, text := range []string{
		"{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}, spec: {source: {chart: web, targetRevision: 1.0.0}, syncPolicy: {syncOptions: [Replace=true]}}}",
		"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}, spec: {chart: {spec: {chart: web, version: 1.0.0}}, upgrade: {force: true}}}",
	} {
		found, err := Find(t.Context(), NewSurvey(bumped(t, pin.Files{"web.yaml": []byte(text)})))
		if err != nil || len(found.Uses) != 1 || !found.Uses[0].After.Options.Overwrites {
			t.Errorf("%s: got %+v, %v", text, found, err)
		}
	}
}

func TestMissingValuesFilesOfAFolderMayBeElsewhere(t *testing.T) {
	repository := bumped(t, pin.Files{"web.yaml": []byte(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}, spec: {sources: [
{chart: web, targetRevision: 1.0.0, helm: {valueFiles: [$v/prod.yaml], ignoreMissingValueFiles: true}}, {repoURL: "https://git.test/acme/other", ref: v}]}}`)})
	repository.URL = ""
	found, err := Find(t.Context(), NewSurvey(repository))
	if err != nil || len(found.Uses) != 1 || len(found.Uses[0].Unread) != 1 || found.Uses[0].Unread[0].Why != "may be in another repository" {
		t.Errorf("got %+v, %v", found, err)
	}
}
