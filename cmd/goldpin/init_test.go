package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/goldpin/goldpin/internal/render/rendertest"
)

const initWorkflow = ".github/workflows/goldpin.yml"

// initChart is a chart in dir that lists every file it can see, and needs values if it is picky.
func initChart(dir, name string, picky bool) string {
	text := "-- " + dir + "/Chart.yaml --\napiVersion: v2\nname: " + name + "\nversion: 1.2.0\n-- " + dir + `/templates/a.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data: {files: "{{ range $name, $_ := .Files }}{{ $name }} {{ end }}"}
`
	if picky {
		text += "# {{ required \"set host\" .Values.host }}\n"
	}
	return text
}

// initProject is a folder in which a test runs goldpin.
type initProject struct {
	*testing.T
	dir string
}

func newInitProject(t *testing.T, files string, tags ...string) initProject {
	p := initProject{t, rendertest.Unpack(t, files)}
	for _, command := range []string{"init -q -b trunk", "add .", "commit -qm first"} {
		rendertest.Run(t, p.dir, "git", strings.Fields(command)...)
	}
	for _, tag := range tags {
		rendertest.Run(t, p.dir, "git", "tag", tag)
	}
	return p
}

func (p initProject) goldpin(wantExit int, args ...string) string {
	p.Helper()
	p.Chdir(p.dir)
	var out bytes.Buffer
	if exit := newApp(func(string) string { return "" }, &out, &out).run(p.Context(), args); exit != wantExit {
		p.Fatalf("goldpin %v: exit %d, want %d\n%s", args, exit, wantExit, &out)
	}
	return out.String()
}

func (p initProject) files() map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(p.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(name, ".git/") {
			files[name] = rendertest.Read(p.T, p.dir, name)
		}
		return err
	})
	if err != nil {
		p.Fatal(err)
	}
	return files
}

// adopt runs init, holds it to what it promises of every repository, and returns what it printed.
func (p initProject) adopt(flags ...string) string {
	p.Helper()
	before := p.files()
	if out := p.goldpin(0, append(flags, "init", "--dry-run")...); !strings.Contains(out, "would write") || !cmp.Equal(before, p.files()) {
		p.Errorf("the dry run wrote, or printed:\n%s", out)
	}
	out := p.goldpin(0, append(flags, "init")...)
	after := p.files()
	for name, text := range before {
		if after[name] != text {
			p.Errorf("%s was overwritten", name)
		}
	}
	p.goldpin(0, append(flags, "check")...)
	if again := p.goldpin(0, append(flags, "init")...); !strings.Contains(again, "nothing to write") || !cmp.Equal(after, p.files()) {
		p.Errorf("a second init wrote, or printed:\n%s", again)
	}
	p.Run("actionlint", func(t *testing.T) { rendertest.Run(t, p.dir, "actionlint", initWorkflow) })
	return out
}

func (p initProject) wantConfig(want string) {
	p.Helper()
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), rendertest.Read(p.T, p.dir, "goldpin.yaml")); diff != "" {
		p.Error(diff)
	}
}

func (p initProject) wantIn(text string, parts ...string) {
	p.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			p.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestInitOfAChartInTheTopFolder(t *testing.T) {
	for goldenDir, files := range map[string]string{
		"golden":            "",
		"goldpin-golden":    "-- golden/theirs.txt --\n",
		".github/golden":    "-- .helmignore --\n.git/\n.github/*\n",
		"templates/.golden": "-- .helmignore --\n.git/\n",
	} {
		t.Run(goldenDir, func(t *testing.T) {
			p := newInitProject(t, initChart(".", "web", false)+files)
			p.wantIn(p.adopt(), "wrote 1 golden of 1 target in "+goldenDir+"\n")
			to := t.TempDir()
			rendertest.Run(t, p.dir, "helm", "package", ".", "--destination", to)
			packaged, err := archive.LoadArchiveFiles(strings.NewReader(rendertest.Read(t, to, "web-1.2.0.tgz")))
			if err != nil {
				t.Fatal(err)
			}
			for _, file := range packaged {
				if strings.HasPrefix(file.Name, goldenDir+"/") {
					t.Errorf("the package holds %s", file.Name)
				}
			}
		})
	}
}

func TestInitOfOneChartWithValuesAndAWorkload(t *testing.T) {
	p := newInitProject(t, initChart("the chart", "web", true)+initChart("the chart/charts/db", "db", false)+`
-- the chart/charts/db/templates/a.yaml --
-- the chart/ci/good-values.yaml --
host: a
-- the chart/ci/bad-values.yaml --
-- deploy/on.yaml --
schemaVersion: 1.2.0
workloads: [{name: api, kind: deployment, image: "acme/api:1"}]
-- examples/pod.yaml --
{apiVersion: v1, kind: Pod, metadata: {name: a}}
`, "web-1.1.0", "web-1.2.0")
	p.wantIn(p.adopt(), "skipped the chart/values.yaml: it does not render: the chart/templates/a.yaml:5:6: set host", "skipped examples: ")
	p.wantConfig(`
targets:
  web-ci: {helm: "the chart", eachValues: ["the chart/ci/*-values.yaml", "!the chart/ci/bad-values.yaml"]}
  "on": {workload: deploy/on.yaml}
release:
  tag: "web-{version}"
`)
	p.wantIn(rendertest.Read(t, p.dir, initWorkflow), "branches: [trunk]", "uses: goldpin/goldpin@v0", "contents: write", "permissions: {}", "fail-on: error")
	rendertest.Write(t, p.dir, "the chart/extra.txt", "")
	p.goldpin(0, "init")
	p.goldpin(1, "check")
}

func TestInitOfAChartMonorepo(t *testing.T) {
	const needsDB = "\ndependencies: [{name: db, version: 1.2.0, repository: 'https://charts.example.com'}]\n"
	p := newInitProject(t, initChart("charts/a", "a", false)+initChart("charts/picky", "picky", true)+
		strings.Replace(initChart("charts/unfetched", "unfetched", false), "1.2.0\n", "1.2.0"+needsDB, 1)+
		strings.Replace(initChart("charts/fetched", "fetched", false), "1.2.0\n", "1.2.0"+needsDB, 1)+`
-- charts/fetched/charts/db/Chart.yaml --
{apiVersion: v2, name: db, version: 1.2.0}
-- .gitignore --
charts/*/charts/
-- charts/picky/ci/host-values.yaml --
host: a
-- charts/lib/Chart.yaml --
{apiVersion: v2, name: lib, version: 0.1.0, type: library}
-- charts/docs/README.md --
-- .github/workflows/release.yml --
{on: push, jobs: {release: {runs-on: ubuntu-latest, steps: [{uses: helm/chart-releaser-action@v1}]}}}
`, "a-1.2.0")
	p.wantIn(p.adopt(), "skipped charts/unfetched: ", "`helm dependency build charts/unfetched`", "3 goldens of 3 targets in golden")
	p.wantConfig(`
components:
  - "charts/*"
  - "!charts/docs"
  - "!charts/unfetched"
  - "!charts/picky/values.yaml"
release:
  by: external # releases are left to .github/workflows/release.yml
`)
	workflow := rendertest.Read(t, p.dir, initWorkflow)
	p.wantIn(workflow, "helm repo add dependency-1 https://charts.example.com\n          helm dependency build charts/fetched\n      - uses")
	if strings.Contains(workflow, "contents: write") {
		t.Errorf("the workflow could release:\n%s", workflow)
	}
}

func fluxKustomization(name, dir string) string {
	return "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: " + name + "}, spec: {path: " + dir + "}}\n"
}

func TestInitOfAFluxRepository(t *testing.T) {
	p := newInitProject(t, "-- clusters/prod/apps.yaml --\n"+fluxKustomization("apps", "./apps/prod")+"---\n"+fluxKustomization("infra", "./infra")+`
-- clusters/prod/notes.yaml --
not: a manifest
-- infra/namespace.yml --
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
-- apps/base/kustomization.yaml --
resources: [release.yaml]
-- apps/base/release.yaml --
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}}
-- apps/prod/kustomization.yaml --
{resources: [../base], patches: [{path: patch.yaml}]}
-- apps/prod/patch.yaml --
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}, spec: {suspend: true}}
-- apps/broken/kustomization.yaml --
resources: [gone.yaml]
`)
	p.wantIn(p.adopt(), "skipped apps/base: it is checked as part of apps/prod", "skipped apps/broken: it does not render", "skipped clusters/prod/notes.yaml")
	p.wantConfig(`
targets:
  apps-prod: {kustomize: apps/prod}
  clusters-prod: {files: ["clusters/prod/*.{yaml,yml}", "!clusters/prod/notes.yaml"]}
  infra: {files: ["infra/*.{yaml,yml}"]}
`)
}

func TestInitKeepsGoldensOutOfWhatFluxApplies(t *testing.T) {
	files := "-- sync.yaml --\n" + fluxKustomization("all", "./")
	p := newInitProject(t, files)
	p.adopt()
	p.wantIn(rendertest.Read(t, p.dir, ".sourceignore"), "/golden/\n/goldpin.yaml\n")
	p = newInitProject(t, files+"-- .sourceignore --\n*.md\n")
	p.wantIn(p.adopt(), "add /goldpin.yaml to it", "in .github/golden")
}

func TestInitBelowTheTopOfTheWorkTree(t *testing.T) {
	p := newInitProject(t, initChart("deploy/chart", "web", false))
	p.adopt("-C", "deploy")
	p.wantIn(rendertest.Read(t, p.dir, initWorkflow), "with:\n          working-directory: deploy\n")
}

func TestInitWithoutGit(t *testing.T) {
	p := initProject{t, rendertest.Unpack(t, initChart("chart", "web", false))}
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(p.dir))
	p.adopt()
	p.wantConfig("targets:\n  web: {helm: chart}\n")
}

func TestInitWithNothingThatRendersWritesNothing(t *testing.T) {
	p := newInitProject(t, initChart("chart", "web", true))
	before := p.files()
	p.wantIn(p.goldpin(2, "init"), "set host", "[nothing-found]")
	if diff := cmp.Diff(before, p.files()); diff != "" {
		t.Error(diff)
	}
}
