package pin

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
)

// A golden's hash depends on each place that takes the stand-in. These lists were recorded with the code that fixed golden format 1.
func TestRulesUnderVersionKnowNoNewPlace(t *testing.T) {
	places := map[string]string{
		"argo-overlays":         "base/apps.yaml:4 base/apps.yaml:9 base/apps.yaml:14",
		"chart-exact":           "",
		"chart-oci":             "argo.yaml:8 argo.yaml:9 helmfile.yaml:7 helmfile.yaml:8 helmfile.yaml:9",
		"chart-overlays":        "base/edge.yaml:4",
		"chart-transformers":    "base/releases.yaml:4",
		"helmfile-lock":         "helmfile.d/apps.yaml.gotmpl:2 helmfile.yaml:3",
		"image-builds":          "compose.yaml:2",
		"image-overlays":        "base/objects.yaml:10",
		"image-version-field":   "values.yaml:5",
		"marker-in-comments":    "",
		"source-generators":     "set.yaml:13",
		"source-qualified-refs": "kustomization.yaml:2",
		"source-urls":           "",
		"terraform":             "",
		"uses-sha-directives":   "",
		"files-excluded":        "live/Makefile:1 live/values.yaml:1", // less what ! leaves out
	}
	for _, c := range loadCases(t) {
		want, recorded := places[c.name]
		if !recorded {
			continue
		}
		delete(places, c.name)
		rules, files := asOwn(t, c.rules), maps.Clone(c.in)
		maps.DeleteFunc(files, func(name string, _ []byte) bool { return !rules.Wants(name) })
		var got []string
		for _, pin := range rules.Set(files, semver.MustParse(StandIn), c.goal.Tag).Pins {
			if pin.Moved() {
				got = append(got, fmt.Sprint(pin.File, ":", pin.Line))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: the stand-in goes to %v, not %s", c.name, got, want)
		}
	}
	if len(places) > 0 {
		t.Errorf("no case for %v", places)
	}
}
