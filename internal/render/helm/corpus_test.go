package helm

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/testtool"
	"github.com/goldpin/goldpin/schema"
)

// chartsOfHelm lists the chart folders and archives among the test data of Helm's own module.
func chartsOfHelm(t *testing.T) (top string, charts []string) {
	t.Helper()
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "helm.sh/helm/v4").Output()
	if err != nil {
		t.Fatal(err)
	}
	top = string(bytes.TrimSpace(out))
	err = fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Name() == "Chart.yaml":
			charts = append(charts, path.Dir(name))
		case strings.HasSuffix(name, ".tgz") && !entry.IsDir():
			charts = append(charts, name)
		}
		return err
	})
	if err != nil || len(charts) < 100 {
		t.Fatalf("%d charts in %s: %v", len(charts), top, err)
	}
	return top, charts
}

func TestAgreesWithHelmOnItsOwnCharts(t *testing.T) {
	testtool.Slow(t)
	testtool.Need(t, "go", "helm")
	// It has a file:// dependency, which goldpin reads with no `helm dependency build`.
	const takenOnPurpose = "pkg/cmd/testdata/testcharts/issue-7233"
	top, charts := chartsOfHelm(t)
	agreed := 0
	for _, name := range charts {
		helm := exec.Command("helm", "template", "--include-crds", "--kube-version", defaultKubeVersion, filepath.Join(top, name))
		// With a proxy that answers nothing, a schema's remote reference reaches no host.
		helm.Env = []string{"HOME=" + t.TempDir(), "HTTP_PROXY=http://127.0.0.1:9", "HTTPS_PROXY=http://127.0.0.1:9"}
		printed, helmErr := helm.Output()
		want, _ := manifest.Parse("helm", printed) // what it cannot read is missing from the comparison, which then fails
		var renderer Renderer
		got, err := renderer.Render(t.Context(), &source.Tree{Root: top}, schema.Target{Helm: name})
		renderer.Close()
		err = cmp.Or(err, manifest.Duplicates(got.Objects).Err())
		switch {
		case err != nil && helmErr != nil, err == nil && helmErr == nil && slices.Equal(kindsOf(got.Objects), kindsOf(want)):
			agreed++
		case name != takenOnPurpose:
			t.Errorf("%s\nhelm: %v %v\ngoldpin: %v %v", name, kindsOf(want), helmErr, kindsOf(got.Objects), err)
		}
	}
	t.Logf("agreed on %d of %d charts", agreed, len(charts))
}

func kindsOf(objects []manifest.Object) (kinds []string) {
	for _, object := range objects {
		kinds = append(kinds, object.ID().Kind)
	}
	slices.Sort(kinds)
	return kinds
}
