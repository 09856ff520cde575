package flux_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/internal/render/flux"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
)

func appsIn(t testing.TB, dir, entry string) []fleet.App {
	checkout := fleet.Open(t.Context(), rendertest.Golden(dir), rendertest.Target(t, dir, entry))
	t.Cleanup(checkout.Close)
	apps, err := flux.Find(t.Context(), checkout, rendertest.Target(t, dir, entry))
	if err != nil {
		t.Fatal(err)
	}
	return apps
}

// fluxBuild returns the arguments with which flux builds a Kustomization.
func fluxBuild(t testing.TB, app fleet.App) []string {
	dir, id := t.TempDir(), app.Owner.ID()
	rendertest.Write(t, dir, "owner.yaml", rendertest.YAML([]manifest.Object{app.Owner}))
	return []string{
		"build", "kustomization", id.Name, "--namespace", id.Namespace, "--dry-run",
		"--path", fleet.Within(".", manifest.Text(app.Owner.Tree, "spec", "path")), "--kustomization-file", filepath.Join(dir, "owner.yaml"),
	}
}

func TestEachKustomizationEqualsFluxBuild(t *testing.T) {
	testtool.Slow(t)
	for _, name := range []string{"build.txtar", "inline-variables.txtar"} {
		dir := rendertest.Unpack(t, rendertest.Read(t, "testdata", name))
		for _, app := range appsIn(t, dir, "{flux: cluster}") {
			theirs := rendertest.Printed(t, dir, "flux", fluxBuild(t, app)...)
			for _, object := range theirs {
				labels := manifest.Map(object.Tree, "metadata", "labels")
				delete(labels, "kustomize.toolkit.fluxcd.io/name")
				if delete(labels, "kustomize.toolkit.fluxcd.io/namespace"); len(labels) == 0 {
					delete(manifest.Map(object.Tree, "metadata"), "labels")
				}
			}
			if difference := cmp.Diff(byID(theirs), byID(app.Objects)); difference != "" || len(theirs) == 0 {
				t.Errorf("%s, %s: %v\n%s", name, app.Name, app.Faults, difference)
			}
		}
	}
}

func byID(objects []manifest.Object) map[manifest.ID]any {
	trees := map[manifest.ID]any{}
	for _, object := range objects {
		trees[object.ID()] = object.Tree
	}
	return trees
}

// BenchmarkFleet has an app for each chart in the folder GOLDPIN_BENCH_CHARTS that renders with its defaults, fetched from
// loopback into a warm cache. It times `render` beside `flux build` and `helm template`, two at a time; and a plan for new
// values of one app, for each app in turn, beside a plan for new values of all.
func BenchmarkFleet(b *testing.B) {
	dir, names, commands := benchFleet(b)
	goldpin := testtool.Binary(b)
	b.Setenv("GOMAXPROCS", "2")
	b.Setenv("XDG_CACHE_HOME", b.TempDir())
	new(cost).run(b, dir, "", goldpin, "render")
	plan := func(c *cost, edited ...string) {
		for _, name := range edited {
			file := "apps/" + name + "/release.yaml"
			rendertest.Write(b, dir, file, strings.ReplaceAll(rendertest.Read(b, dir, file), "stage: old", "stage: new"))
		}
		c.run(b, dir, "", goldpin, "plan", "--base", "HEAD")
		rendertest.Run(b, dir, "git", "checkout", "-q", ".")
	}
	var ours, theirs, one, all cost
	for round := 0; b.Loop(); round++ {
		ours.run(b, dir, "", goldpin, "render")
		theirs.run(b, dir, strings.Join(commands, "\x00"), "xargs", "-0", "-n1", "-P2", "sh", "-c")
		plan(&one, names[round*7%len(names)])
		plan(&all, names...)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(names)), "apps")
	for unit, c := range map[string]cost{"render": ours, "peers": theirs, "plan-one": one, "plan-all": all} {
		b.ReportMetric(c.wall.Seconds()/float64(b.N), unit+"-s")
		b.ReportMetric(c.cpu.Seconds()/float64(b.N), unit+"-cpu-s")
	}
	b.ReportMetric(float64(theirs.wall)/float64(ours.wall), "times-faster")
	b.ReportMetric(float64(one.wall)/float64(all.wall), "one/all")
}

type cost struct{ wall, cpu time.Duration }

func (c *cost) run(b *testing.B, dir, stdin, program string, args ...string) {
	var stderr strings.Builder
	command := exec.Command(program, args...)
	command.Dir, command.Stdin, command.Stderr = dir, strings.NewReader(stdin), &stderr
	start := time.Now()
	if err := command.Run(); err != nil {
		b.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	c.wall, c.cpu = c.wall+time.Since(start), c.cpu+command.ProcessState.UserTime()+command.ProcessState.SystemTime()
}

const benchApp = `
-- cluster/NAME.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: NAME, namespace: flux-system}
spec:
  interval: 1h
  path: apps/NAME
  prune: true
  targetNamespace: NAME
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substitute: {APP: NAME}}
-- apps/NAME/kustomization.yaml --
resources: [namespace.yaml, release.yaml]
-- apps/NAME/namespace.yaml --
{apiVersion: v1, kind: Namespace, metadata: {name: NAME}}
-- apps/NAME/release.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: app}
spec:
  interval: 1h
  chart: {spec: {chart: NAME, version: VERSION, sourceRef: {kind: HelmRepository, name: charts, namespace: flux-system}}}
  values: {podAnnotations: {stage: old, app: "${APP}"}}
`

// benchFleet commits the fleet, and returns its apps' names and the peers' commands.
func benchFleet(b *testing.B) (dir string, names, commands []string) {
	charts := os.Getenv("GOLDPIN_BENCH_CHARTS")
	if charts == "" {
		b.Skip("set GOLDPIN_BENCH_CHARTS to the absolute path of a folder of charts")
	}
	testtool.Need(b, "flux", "helm", "xargs")
	served, index := b.TempDir(), "apiVersion: v1\nentries:\n"
	server := httptest.NewServer(http.FileServer(http.Dir(served)))
	b.Cleanup(server.Close)
	archives := []string{fmt.Sprintf(`
-- goldpin.yaml --
{fetch: true, golden: {store: none}, targets: {prod: {flux: cluster}}}
-- cluster/charts.yaml --
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts, namespace: flux-system}, spec: {url: %q}}`, server.URL)}
	for _, folder := range glob.Folders(charts, []string{"*"}) {
		chart := chartfile.Read(filepath.Join(charts, folder))
		archive := filepath.Join(served, chart.Name+"-"+chart.Version+".tgz")
		template := fmt.Sprintf("helm template app %q --include-crds --namespace %s --set podAnnotations.stage=old", archive, chart.Name)
		if exec.Command("sh", "-c", fmt.Sprintf("helm package %q -d %q && %s", filepath.Join(charts, folder), served, template)).Run() != nil {
			continue
		}
		names, commands = append(names, chart.Name), append(commands, template)
		archives = append(archives, strings.NewReplacer("NAME", chart.Name, "VERSION", chart.Version).Replace(benchApp))
		index += fmt.Sprintf("  %s: [{apiVersion: v2, name: %[1]s, version: %s, urls: [%s], digest: %x}]\n",
			chart.Name, chart.Version, filepath.Base(archive), sha256.Sum256([]byte(rendertest.Read(b, served, filepath.Base(archive)))))
	}
	rendertest.Write(b, served, "index.yaml", index)
	dir = rendertest.Unpack(b, archives...)
	for _, line := range []string{"init -q", "add -A", "commit -qm first"} {
		rendertest.Run(b, dir, "git", strings.Fields(line)...)
	}
	for _, app := range appsIn(b, dir, "{flux: cluster}") {
		if app.Release == nil {
			commands = append(commands, "flux '"+strings.Join(fluxBuild(b, app), "' '")+"'")
		}
	}
	return dir, names, commands
}
