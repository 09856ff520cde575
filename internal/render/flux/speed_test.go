package flux_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/chartfile"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
)

// BenchmarkFleet has an app for each chart in the folder GOLDPIN_BENCH_CHARTS that renders with its defaults, fetched from
// loopback into a warm cache. It times `render` beside `flux build` and `helm template`, two at a time; and a plan for new
// values of one app, for each app in turn, beside a plan for new values of all.
func BenchmarkFleet(b *testing.B) {
	dir, commands := benchFleet(b)
	goldpin := testtool.Binary(b)
	b.Setenv("GOMAXPROCS", "2")
	b.Setenv("XDG_CACHE_HOME", b.TempDir())
	new(rendertest.Cost).Run(b, dir, "", goldpin, "render")
	plans := planCosts{dir: dir, files: glob.Files(dir, []string{"apps/*/release.yaml"}), old: "stage: old", next: "stage: new"}
	var ours, theirs rendertest.Cost
	for b.Loop() {
		ours.Run(b, dir, "", goldpin, "render")
		theirs.Run(b, dir, strings.Join(commands, "\x00"), "xargs", "-0", "-n1", "-P2", "sh", "-c")
		plans.measure(b)
	}
	reportCost(b, "render", ours)
	reportCost(b, "peers", theirs)
	b.ReportMetric(float64(theirs.Wall)/float64(ours.Wall), "times-faster")
	plans.report(b)
}

// BenchmarkPlanOfARealFleet takes a clone of the repository GOLDPIN_BENCH_FLEET, which has a config, and warms the cache.
// It times a plan for a new label on one HelmRelease's objects, for each in turn, beside a plan for that label on all.
func BenchmarkPlanOfARealFleet(b *testing.B) {
	source := os.Getenv("GOLDPIN_BENCH_FLEET")
	if source == "" {
		b.Skip("set GOLDPIN_BENCH_FLEET to the absolute path of a fleet's repository")
	}
	goldpin := testtool.Binary(b)
	plans := planCosts{dir: b.TempDir(), old: "\nspec:\n", next: "\nspec:\n  commonMetadata: {labels: {stage: new}}\n"}
	rendertest.Run(b, plans.dir, "git", "clone", "-q", source, ".")
	plans.files = slices.DeleteFunc(glob.Files(plans.dir, []string{"**/*.yaml"}), func(file string) bool {
		return !strings.Contains(rendertest.Read(b, plans.dir, file), "\nkind: HelmRelease\n")
	})
	b.Setenv("GOMAXPROCS", "2")
	b.Setenv("XDG_CACHE_HOME", b.TempDir())
	new(rendertest.Cost).Run(b, plans.dir, "", goldpin, "render")
	for b.Loop() {
		plans.measure(b)
	}
	plans.report(b)
}

// planCosts adds up the plans for an edit to one of the files, and to all.
type planCosts struct {
	dir       string
	files     []string
	old, next string

	rounds   int
	one, all rendertest.Cost
}

func (p *planCosts) measure(b *testing.B) {
	plan := func(c *rendertest.Cost, edited ...string) {
		for _, file := range edited {
			rendertest.Write(b, p.dir, file, strings.ReplaceAll(rendertest.Read(b, p.dir, file), p.old, p.next))
		}
		c.Run(b, p.dir, "", testtool.Binary(b), "plan", "--base", "HEAD")
		rendertest.Run(b, p.dir, "git", "checkout", "-q", ".")
	}
	plan(&p.one, p.files[p.rounds*7%len(p.files)])
	plan(&p.all, p.files...)
	p.rounds++
}

func (p *planCosts) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(p.files)), "apps")
	reportCost(b, "plan-one", p.one)
	reportCost(b, "plan-all", p.all)
	b.ReportMetric(float64(p.one.Wall)/float64(p.all.Wall), "one/all")
}

func reportCost(b *testing.B, name string, cost rendertest.Cost) {
	b.ReportMetric(cost.Wall.Seconds()/float64(b.N), name+"-s")
	b.ReportMetric(cost.CPU.Seconds()/float64(b.N), name+"-cpu-s")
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

// benchFleet commits the fleet, and returns the peers' commands.
func benchFleet(b *testing.B) (dir string, commands []string) {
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
		commands = append(commands, template)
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
	return dir, commands
}
