package kubernetes

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/testtool"
)

// measuredCase is a pair of manifests with the verdict that a real control plane gave.
type measuredCase struct {
	file, object, want string
	header             map[string]string
	input              impact.Input
}

func caseFiles(t testing.TB, folder string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join("testdata", folder, "*.txtar"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	return files
}

func measuredCases(t testing.TB) []measuredCase { return casesIn(t, "cases") }

func casesIn(t testing.TB, folder string) []measuredCase {
	t.Helper()
	var cases []measuredCase
	for _, file := range caseFiles(t, folder) {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		header := map[string]string{}
		for line := range strings.Lines(string(archive.Comment)) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
			header[key] = value
		}
		sides := map[string][]manifest.Object{}
		for _, side := range archive.Files {
			sides[side.Name] = parse(t, string(side.Data))
		}
		cases = append(cases, measuredCase{
			file: strings.TrimSuffix(filepath.Base(file), ".txtar"), object: header["object"], want: header["want"],
			header: header, input: impact.Input{Old: sides["old.yaml"], New: sides["new.yaml"]},
		})
	}
	return cases
}

func parse(t testing.TB, text string) []manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("in.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func (c measuredCase) change() impact.Change {
	for _, change := range Compare([]impact.Input{c.input}, nil).Changes {
		if change.Kind+"/"+change.Name == c.object {
			return change
		}
	}
	return impact.Change{}
}

func TestMeasuredCases(t *testing.T) {
	for _, c := range measuredCases(t) {
		t.Run(c.file, func(t *testing.T) {
			got := c.change()
			gated := strings.Contains(strings.Join(got.Warnings, " "), "feature gate")
			if got.Action.String() != c.want || got.NotChecked != gated {
				t.Errorf("the control plane says %s, got %+v", c.want, got)
			}
			// Each new manifest can be created afresh.
			for _, finding := range Compare([]impact.Input{{New: c.input.New}}, nil).Findings {
				if finding.Code == impact.Invalid {
					t.Errorf("got %+v", finding)
				}
			}
		})
	}
}

func TestCasesMatchTheControlPlane(t *testing.T) {
	testtool.Slow(t)
	for script, folder := range map[string]string{"measure-impact": "cases", "measure-findings": "findings"} {
		t.Run(folder, func(t *testing.T) {
			measure := exec.Command(testtool.Script(t, script), caseFiles(t, folder)...)
			measure.Env = append(os.Environ(), "KUBECONFIG="+testtool.ControlPlane(t))
			if out, err := measure.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
		})
	}
}

func TestFindingsCases(t *testing.T) {
	for _, c := range casesIn(t, "findings") {
		t.Run(c.file, func(t *testing.T) {
			plan := Compare([]impact.Input{c.input}, nil)
			var got []string
			for _, finding := range plan.Findings {
				if c.want != "nothing" || finding.Level != impact.Warning || c.header["warning"] == "" {
					got = append(got, string(finding.Code)+" "+finding.Subject)
				}
				if finding.Fix == "" || finding.Source.Line == 0 || strings.HasSuffix(finding.Why, ".") {
					t.Errorf("a finding needs a fix, a source and no full stop: %+v", finding)
				}
			}
			want := []string{c.want + " " + c.object}
			if c.want == "nothing" {
				want = nil
			}
			if !slices.Equal(got, want) {
				t.Errorf("want %q, got %+v", want, plan.Findings)
			}
			if same := Compare([]impact.Input{{Old: c.input.New, New: c.input.New}}, nil); same.Findings != nil {
				t.Errorf("with the same on both sides, got %+v", same.Findings)
			}
		})
	}
}
