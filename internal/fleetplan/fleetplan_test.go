package fleetplan_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/goldpin/goldpin/internal/fleetplan"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/schema"
)

// TestCases runs testdata/cases.txtar. A case has edits of testdata/fleet.txtar, for both sides or for the new one, and after
// a blank line its plan. An edit is `FILE: OLD => NEW`, `FILE += TEXT` or `rm FILE`, with \n for a line's end.
func TestCases(t *testing.T) { runCases(t, "testdata", impact.Flux) }

func TestArgoCDCases(t *testing.T) { runCases(t, "testdata/argocd", impact.ArgoCD) }

func runCases(t *testing.T, folder string, deployer impact.Deployer) {
	cases := txtar.Parse([]byte(rendertest.Read(t, folder, "cases.txtar")))
	for _, file := range cases.Files {
		t.Run(file.Name, func(t *testing.T) {
			t.Parallel()
			edits, want, _ := strings.Cut(string(file.Data), "\n\n")
			var before, after []string
			for edit := range strings.SplitSeq(edits, "\n") {
				edit, isShared := strings.CutPrefix(edit, "both ")
				if after = append(after, edit); isShared {
					before = append(before, edit)
				}
			}
			target := fleetplan.Target{Label: "prod", Deployer: deployer, Old: side(t, folder, before), New: side(t, folder, after)}
			result, err := fleetplan.Compare(t.Context(), fleetplan.Request{Targets: []fleetplan.Target{target}, Base: "main"})
			if err != nil {
				t.Fatal(err)
			}
			if got := describe(result); strings.TrimSpace(got) != strings.TrimSpace(want) {
				t.Errorf("got\n%s\n%s", got, cmp.Diff(want, got))
			}
			if all, _ := json.Marshal(result); strings.Contains(strings.ToLower(string(all)), "hunter") || strings.Contains(strings.ToLower(string(all)), "secret=") {
				t.Errorf("a Secret's value or its digest is in %s", all)
			}
		})
	}
}

func side(t *testing.T, folder string, edits []string) fleetplan.Side {
	dir := rendertest.Unpack(t, rendertest.Read(t, folder, "fleet.txtar"))
	for _, edit := range edits {
		name, rest, _ := strings.Cut(strings.ReplaceAll(edit, `\n`, "\n"), " ")
		text, _ := os.ReadFile(filepath.Join(dir, strings.TrimSuffix(name, ":")))
		if added, isAddition := strings.CutPrefix(rest, "+= "); isAddition {
			rendertest.Write(t, dir, name, string(text)+added+"\n")
		} else if name == "rm" {
			if err := os.Remove(filepath.Join(dir, rest)); err != nil {
				t.Fatal(err)
			}
		} else if old, next, _ := strings.Cut(rest, " => "); strings.Contains(string(text), old) {
			rendertest.Write(t, dir, strings.TrimSuffix(name, ":"), strings.Replace(string(text), old, next, 1))
		} else {
			t.Fatalf("%s has no %q", name, old)
		}
	}
	config, err := schema.Load(filepath.Join(dir, schema.ConfigFile))
	if err != nil {
		t.Fatal(err)
	}
	checkout, apps, err := render.OpenFleet(t.Context(), config, config.Targets["prod"], pin.StandIn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(checkout.Close)
	return fleetplan.Side{Checkout: checkout, Apps: apps}
}

func describe(result fleetplan.Result) string {
	var out strings.Builder
	for _, change := range result.Plan.Changes {
		fmt.Fprintf(&out, "%s %s | %s | %s\n", change.Action, change.ID(), strings.TrimSpace(change.App+" "+change.Cluster), change.File)
		if change.Handled != "" {
			fmt.Fprintf(&out, "  handled: %s\n", change.Handled)
		}
		if change.Action == impact.Replace {
			fmt.Fprintf(&out, "  why: %s\n", change.Fields[0].Why)
		}
		for _, warning := range change.Warnings {
			if !strings.HasPrefix(warning, "Deleting it also deletes its R") && !strings.HasPrefix(warning, "Deleting the claim") {
				fmt.Fprintf(&out, "  ! %s\n", warning)
			}
		}
	}
	for _, finding := range result.Plan.Findings {
		fmt.Fprintf(&out, "%s %s | %s | %s: %s\n", finding.Code, finding.Subject, finding.App, finding.File, finding.Why)
	}
	for _, unseen := range result.Plan.Unseen {
		fmt.Fprintf(&out, "unseen %s: %s\n", unseen.File, unseen.Why)
	}
	for _, fault := range result.Faults {
		fmt.Fprintf(&out, "error %s %s\n", fault.File, fault.Code)
	}
	for _, warning := range result.Warnings {
		fmt.Fprintf(&out, "warning %s %s\n", warning.File, warning.Code)
	}
	return out.String()
}
