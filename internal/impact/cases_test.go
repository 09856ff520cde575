package impact

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/testtool"
)

// measuredCase is a pair of manifests with the verdict that a real control plane gave.
type measuredCase struct {
	file, object, want string
	input              Input
}

func caseFiles(t testing.TB) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join("testdata", "cases", "*.txtar"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	return files
}

func measuredCases(t testing.TB) []measuredCase {
	t.Helper()
	var cases []measuredCase
	for _, file := range caseFiles(t) {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		header := map[string]string{}
		for line := range strings.Lines(string(archive.Comment)) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
			header[key] = value
		}
		cases = append(cases, measuredCase{
			file: strings.TrimSuffix(filepath.Base(file), ".txtar"), object: header["object"], want: header["want"],
			input: Input{Old: parse(t, string(archive.Files[0].Data)), New: parse(t, string(archive.Files[1].Data))},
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

func (c measuredCase) change() Change {
	for _, change := range Compare([]Input{c.input}, nil).Changes {
		if change.Kind+"/"+change.Name == c.object {
			return change
		}
	}
	return Change{}
}

func TestMeasuredCases(t *testing.T) {
	for _, c := range measuredCases(t) {
		t.Run(c.file, func(t *testing.T) {
			if got := c.change(); got.Action.String() != c.want || got.NotChecked {
				t.Errorf("the control plane says %s, got %+v", c.want, got)
			}
		})
	}
}

func TestCasesMatchTheControlPlane(t *testing.T) {
	if os.Getenv("CI") == "" && os.Getenv("GOLDPIN_MEASURE") == "" {
		t.Skip("takes minutes; set GOLDPIN_MEASURE=1")
	}
	measure := exec.Command(testtool.Script(t, "measure-impact"), caseFiles(t)...)
	measure.Env = append(os.Environ(), "KUBECONFIG="+testtool.ControlPlane(t))
	if out, err := measure.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
