package baseline

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/schema"
)

// TestProbes reads the cases in testdata/probes.txtar, whose head describes them.
func TestProbes(t *testing.T) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", "probes.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			t.Parallel()
			var old, now, want strings.Builder
			for line := range strings.Lines(string(file.Data)) {
				switch mark, text := line[0], line[1:]; {
				case strings.HasPrefix(line, "= "):
					old.WriteString("-- " + strings.TrimSpace(text) + " --\n")
					now.WriteString("-- " + strings.TrimSpace(text) + " --\n")
				case mark == '>':
					want.WriteString(text[1:])
				case mark == '-':
					old.WriteString(text)
				case mark == '+':
					now.WriteString(text)
				default:
					old.WriteString(text)
					now.WriteString(text)
				}
			}
			if diff := cmp.Diff(want.String(), inLines(probedPlan(t, old.String(), now.String()))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func probedPlan(t *testing.T, old, next string) impact.Plan {
	t.Helper()
	unit := func(chart string) *schema.Config {
		const defaults = "-- Chart.yaml --\n{apiVersion: v2, name: app, version: 1.0.0}\n-- goldpin.yaml --\ntargets: {app: {helm: .}}\n" +
			"-- templates/always.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: always}}\n"
		config, err := schema.Load(filepath.Join(rendertest.Unpack(t, defaults, chart), schema.ConfigFile))
		if err != nil {
			t.Fatal(err)
		}
		return config
	}
	now, err := Render(t.Context(), unit(next))
	if err != nil {
		t.Fatal(err)
	}
	comparison, err := Compare(t.Context(), &Snapshot{Unit: unit(old)}, now)
	if err != nil {
		t.Fatal(err)
	}
	return comparison.Impact
}

func inLines(plan impact.Plan) string {
	var out strings.Builder
	with := func(values schema.Tree) string {
		if text, err := json.Marshal(values); err == nil && len(values) > 0 {
			return " with " + string(text)
		}
		return ""
	}
	for _, finding := range plan.Findings {
		fmt.Fprintf(&out, "%s %s%s", finding.Code, finding.Subject, with(finding.Values))
		if strings.HasPrefix(finding.Fix, "set ") {
			out.WriteString(": " + finding.Fix)
		}
		out.WriteString("\n")
	}
	for _, change := range plan.Changes {
		fmt.Fprintf(&out, "%s %s/%s%s", change.Action, change.Kind, change.Name, with(change.Values))
		if change.Handled != "" {
			out.WriteString(", handled")
		}
		out.WriteString("\n")
	}
	for _, unseen := range plan.Unseen {
		fmt.Fprintf(&out, "unseen %s\n", unseen.File)
	}
	return out.String()
}
