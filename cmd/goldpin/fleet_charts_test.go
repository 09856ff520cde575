package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/chartfetch/chartfetchtest"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

func fluxObject(kind, name, spec string) string {
	group := map[string]string{"Kustomization": "kustomize.toolkit.fluxcd.io/v1", "HelmRelease": "helm.toolkit.fluxcd.io/v2"}[kind]
	if group == "" {
		group = "source.toolkit.fluxcd.io/v1"
	}
	return "---\n{apiVersion: " + group + ", kind: " + kind + ", metadata: {name: " + name + ", namespace: flux-system}, spec: {interval: 1h, " + spec + "}}\n"
}

const ownSource = "sourceRef: {kind: GitRepository, name: flux-system}"

func (p initProject) replace(name, old, next string) {
	p.write(name, strings.ReplaceAll(rendertest.Read(p.T, p.dir, name), old, next))
}

func TestAnEditForAnAppThatAChartMakesIsUnseen(t *testing.T) {
	server := serveDatabase(t)
	server.Add("flux", "1.0.0", chartfetchtest.Archive(t, "flux", "1.0.0", map[string]string{"templates/a.yaml": fluxObject("Kustomization", "inner", "path: web, "+ownSource)}))
	server.Add("argo", "1.0.0", chartfetchtest.Archive(t, "argo", "1.0.0", map[string]string{"templates/a.yaml": argoApplication("inner", "http://mirror/fleet", "path: web")}))
	release := fluxObject("HelmRepository", "charts", "url: '"+server.Repository+"'") +
		fluxObject("HelmRelease", "outer", "values: {sync: {path: ./web, apiVersion: kustomize.toolkit.fluxcd.io/v1}}, chart: {spec: {chart: flux, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}")
	p := newInitProject(t, "-- goldpin.yaml --\nfetch: true\ntargets: {flux: {flux: flux}, argo: {argocd: [argo], self: ['http://mirror/fleet']}}\n-- flux/a.yaml --\n"+release+
		"-- argo/a.yaml --\n"+argoApplication("outer", server.Repository, "chart: argo, targetRevision: 1.0.0")+
		"-- web/kustomization.yaml --\nresources: [own.yaml, ../base]\n-- base/kustomization.yaml --\nresources: [map.yaml]\n"+
		configMapIn("web/own.yaml", "own")+configMapIn("base/map.yaml", "old")+configMapIn("off/map.yaml", "old"))
	plan := func() string { return p.goldpin(exitDone, "plan", "--base", "HEAD") }

	p.write("README.md", "new")
	p.write(".github/workflows/a.yaml", "on: push")
	wantSame(t, plan(), "Plan: no changes.\n")
	wantSame(t, server.Taken(), nil)
	p.replace("off/map.yaml", "old", "new")
	wantSame(t, plan(), "Plan: no changes.\n")

	p.replace("base/map.yaml", "old", "new")
	p.wantIn(plan(), "2 unseen", "base/map.yaml (unseen): the chart of HelmRelease flux-system/outer leads to Kustomization flux-system/inner, which reads it and is not followed",
		"base/map.yaml (unseen): the chart of Application argocd/outer leads to Application web/inner, which reads it")

	p.commit()
	if err := os.Remove(filepath.Join(p.dir, "web/own.yaml")); err != nil {
		t.Fatal(err)
	}
	p.wantIn(plan(), "web/own.yaml (unseen): the chart of HelmRelease flux-system/outer leads to Kustomization flux-system/inner, which may have read it")
	chartfetchtest.Isolate(t)
	t.Setenv("GOLDPIN_CHART_MIRRORS", server.Repository+"="+server.Repository+"/gone")
	p.wantIn(plan(), "1 unseen", "web/own.yaml (unseen): an app in the chart of HelmRelease flux-system/outer may apply it")
	p.replace("goldpin.yaml", "fetch: true", "")
	p.wantIn(plan(), "1 unseen", "web/own.yaml (unseen): an app in the chart of HelmRelease flux-system/outer may apply it, and that chart is not rendered; add `fetch: true`")
}

func TestAChartsAppIsFoundThroughALinkAndAfterADeletion(t *testing.T) {
	p := newInitProject(t, "-- goldpin.yaml --\ntargets: {flux: {flux: flux}}\n-- flux/a.yaml --\n"+
		fluxObject("HelmRelease", "outer", "chart: {spec: {chart: chart, "+ownSource+"}}")+
		"-- chart/Chart.yaml --\n{apiVersion: v2, name: chart, version: 1.0.0}\n-- chart/templates/a.yaml --\n"+
		fluxObject("Kustomization", "web", "path: web, "+ownSource)+fluxObject("Kustomization", "plain", "path: /plain, "+ownSource)+
		"-- web/kustomization.yaml --\nresources: [../base]\n-- base/kustomization.yaml --\nresources: [map.yaml]\n"+
		configMapIn("base/map.yaml", "old")+configMapIn("plain/own.yaml", "own")+configMapIn("shared/map.yaml", "old")+configMapIn("off/map.yaml", "old"))
	if err := os.Symlink("../shared/map.yaml", filepath.Join(p.dir, "plain/link.yaml")); err != nil {
		t.Fatal(err)
	}
	p.commit()
	plan := func() string { return p.goldpin(exitDone, "plan", "--base", "HEAD") }
	planWithout := func(name string) string {
		if err := os.Remove(filepath.Join(p.dir, name)); err != nil {
			t.Fatal(err)
		}
		defer p.commit()
		return plan()
	}
	const leadsTo = " (unseen): the chart of HelmRelease flux-system/outer leads to Kustomization flux-system/"

	wantSame(t, planWithout("off/map.yaml"), "Plan: no changes.\n")
	p.replace("shared/map.yaml", "old", "new")
	p.wantIn(planWithout("plain/own.yaml"), "shared/map.yaml"+leadsTo+"plain, which reads it", "plain/own.yaml"+leadsTo+"plain, which may have read it")
	p.wantIn(planWithout("base/map.yaml"), "base/map.yaml"+leadsTo+"web, which may have read it")
}

func TestALinkInPlaceOfAFileIsNotHarmlessUnderFlux(t *testing.T) {
	p := newInitProject(t, "-- goldpin.yaml --\ntargets: {flux: {flux: flux}}\n"+configMapIn("flux/map.yaml", "same")+configMapIn("shared/map.yaml", "same"))
	name := filepath.Join(p.dir, "flux/map.yaml")
	if err := cmp.Or(os.Remove(name), os.Symlink("../shared/map.yaml", name)); err != nil {
		t.Fatal(err)
	}
	p.wantIn(p.goldpin(exitDone, "plan", "--base", "HEAD"), "1 unseen", "the link flux/map.yaml, which Flux leaves out of its source")
}

func TestAChartsAppMayReadAFileThatIsNoManifestThroughALink(t *testing.T) {
	read := []string{"conf/a.ini", "conf/folder/b.ini", "conf/c.ini", "conf/map.txt"}
	files := "-- goldpin.yaml --\ntargets: {flux: {flux: flux}}\n-- flux/a.yaml --\n" + fluxObject("HelmRelease", "outer", "chart: {spec: {chart: chart, "+ownSource+"}}") +
		"-- chart/Chart.yaml --\n{apiVersion: v2, name: chart, version: 1.0.0}\n-- chart/templates/a.yaml --\n" +
		fluxObject("Kustomization", "web", "path: web, "+ownSource) + fluxObject("Kustomization", "plain", "path: plain, "+ownSource) +
		"-- web/kustomization.yaml --\nconfigMapGenerator: [{name: web, files: [a.ini, ../current/b.ini, c.ini]}]\n" +
		configMapIn("plain/own.yaml", "own") + configMapIn(read[3], "old")
	for _, name := range append([]string{"README.md", "docs/other.md"}, read[:3]...) {
		files += "-- " + name + " --\nold\n"
	}
	p := newInitProject(t, files)
	for link, target := range map[string]string{
		"web/a.ini": "../conf/a.ini", "current": "conf/folder", "web/c.ini": "../between", "between": "conf/c.ini", "plain/map.yaml": "../conf/map.txt",
		"docs/index.md": "../README.md", "docs/circle": "circle", "docs/top": "..",
	} {
		if err := os.Symlink(target, filepath.Join(p.dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	p.commit()
	for _, name := range append([]string{"README.md"}, read...) {
		p.replace(name, "old", "new")
	}
	plan := p.goldpin(exitDone, "plan", "--base", "HEAD")
	p.wantIn(plan, fmt.Sprint(len(read), " unseen"))
	for _, name := range read {
		p.wantIn(plan, name+" (unseen): the chart of HelmRelease flux-system/outer leads to")
	}
}

func TestAChartsAppMayReadThroughALinkThatIsPointedElsewhere(t *testing.T) {
	files := "-- goldpin.yaml --\ntargets: {flux: {flux: flux}}\n-- flux/a.yaml --\n" + fluxObject("HelmRelease", "outer", "chart: {spec: {chart: chart, "+ownSource+"}}") +
		"-- chart/Chart.yaml --\n{apiVersion: v2, name: chart, version: 1.0.0}\n-- chart/templates/a.yaml --\n" +
		fluxObject("Kustomization", "web", "path: web, "+ownSource) + fluxObject("Kustomization", "plain", "path: plain, "+ownSource) +
		"-- web/kustomization.yaml --\nconfigMapGenerator: [{name: web, files: [../current/a.ini, b.ini]}]\n"
	for _, version := range []string{"v1", "v2"} {
		files += configMapIn(version+"/map.yaml", version) + "-- " + version + "/a.ini --\n-- " + version + "/b.ini --\n"
	}
	p := newInitProject(t, files)
	remove := func(link string) {
		if err := os.RemoveAll(filepath.Join(p.dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	point := func(target string, links ...string) {
		for _, link := range links {
			remove(link)
			if err := os.Symlink(target, filepath.Join(p.dir, link)); err != nil {
				t.Fatal(err)
			}
		}
	}
	const leadsTo = " (unseen): the chart of HelmRelease flux-system/outer leads to Kustomization flux-system/"
	point("../between/b.ini", "web/b.ini")
	point("v1", "plain", "current", "between", "unused")
	p.commit()
	point("v2", "plain", "current", "between", "unused")
	p.wantIn(p.goldpin(exitDone, "plan", "--base", "HEAD"), "3 unseen", "plain"+leadsTo+"plain, which reads", "current"+leadsTo+"web, which reads", "between"+leadsTo+"web, which reads")
	p.commit()
	remove("current")
	p.wantIn(p.goldpin(exitDone, "plan", "--base", "HEAD"), "1 unseen", "current"+leadsTo+"web, which may have read")
	point("chart", "current") // which lacks the file
	p.wantIn(p.goldpin(exitDone, "plan", "--base", "HEAD"), "1 unseen", "current"+leadsTo+"web, which may have read")
}

func TestAChartsAppMayReadAnyFileThatAManifestNames(t *testing.T) {
	read := []string{".base/map.yaml", ".deploy/map.yaml", ".env", ".values.yaml", "conf/generated.ini", "conf/prod.values", "conf/web.ini"}
	unread := []string{".editor/settings.json", "README.md", "conf/b.ini", "conf/other.ini", "scripts/config"}
	chart := func(name string) string {
		return "-- " + name + "/Chart.yaml --\n{apiVersion: v2, name: " + name + ", version: 1.0.0}\n"
	}
	files := chart("outer") + chart("inner") + "-- outer/templates/a.yaml --\n" +
		fluxObject("Kustomization", "web", "path: web, "+ownSource) + fluxObject("Kustomization", "hidden", "path: .deploy, "+ownSource) +
		fluxObject("HelmRelease", "inner", "chart: {spec: {chart: inner, valuesFiles: [.values.yaml, conf/prod.values], "+ownSource+"}}") +
		"-- web/kustomization.yaml --\n# see ../README.md\nresources: [../.base]\ngenerators: [generator.yaml]\n" +
		"configMapGenerator: [{name: web, files: [key=../conf/web.ini], envs: [../.env]}]\n" +
		"-- web/generator.yaml --\n{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: generated}, files: [../conf/generated.ini]}\n" +
		"-- .base/kustomization.yaml --\nresources: [map.yaml]\n" + configMapIn(read[0], "old") + configMapIn(read[1], "old") + "-- .env --\nA=old\n"
	for _, name := range slices.Concat(read[3:], unread) {
		files += "-- " + name + " --\na: old\n"
	}
	for _, fleet := range []string{
		"-- goldpin.yaml --\ntargets: {flux: {flux: flux}}\n-- flux/a.yaml --\n" + fluxObject("HelmRelease", "outer", "chart: {spec: {chart: outer, "+ownSource+"}}"),
		// This chart is not fetched, so its apps may read whatever can be read.
		"-- goldpin.yaml --\ntargets: {argo: {argocd: [argo]}}\n-- argo/a.yaml --\n" +
			argoApplication("outer", "http://mirror/charts", "chart: apps, targetRevision: 1.0.0, helm: {valuesObject: {apps: {web: {source: {repoURL: 'http://mirror/fleet', path: web}}}}}"),
	} {
		p := newInitProject(t, fleet+files)
		for _, name := range slices.Concat(read, unread) {
			p.replace(name, "old", "new")
		}
		plan := p.goldpin(exitDone, "plan", "--base", "HEAD")
		p.wantIn(plan, fmt.Sprint(len(read), " unseen"))
		for _, name := range read {
			p.wantIn(plan, name+" (unseen)")
		}
	}
}

func TestThePlanOfAFleetThatRendersInPartReachesThePullRequest(t *testing.T) {
	charts := fluxObject("HelmRepository", "charts", "url: '"+serveDatabase(t).Repository+"/gone'")
	w, _ := newStory(t, "")
	w.producer.SetBranch("topic", "main")
	w.producer.Commit("topic", "Make it a fleet", githubtest.Files{"goldpin.yaml": "fetch: true\ntargets: {prod: {flux: flux}}\n"})
	number := w.producer.OpenPull("topic", "A fleet", "")
	onPullWith := func(app string, wantExit int) (log, comments string) {
		w.producer.Commit("topic", "Add an app", githubtest.Files{"flux/a.yaml": charts + app})
		return w.action(w.checkout("topic"), wantExit, "pull_request", w.pullRequestEvent(number)).log, fmt.Sprint(w.producer.Comments(number))
	}

	_, comments := onPullWith(fluxObject("Kustomization", "web", "path: gone, "+ownSource), exitBadInput)
	w.holds(comments, "its source has no folder gone", "HelmRepository")

	log, comments := onPullWith(fluxObject("HelmRelease", "db", "chart: {spec: {chart: db, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}"), exitFailure)
	w.holds(comments, "a chart could not be fetched", "HelmRepository")
	const checkAndPlan = 2
	wantSame(t, strings.Count(log, "goldpin: flux/a.yaml"), checkAndPlan)
}

func TestAPlanHasTheDigestThatFluxAddsToAChartsVersion(t *testing.T) {
	server := serveDatabase(t)
	server.Add("web", "1.0.0", chartfetchtest.Archive(t, "web", "1.0.0", map[string]string{
		"templates/a.yaml": `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web, chart: "{{ .Chart.Version | replace "+" "_" }}"}}, spec: {containers: [{name: web, image: web}]}}}}`,
	}))
	const fromRepository = "chart: {spec: {chart: web, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}"
	p := newInitProject(t, "-- goldpin.yaml --\nfetch: true\ntargets: {prod: {flux: prod}}\n-- prod/a.yaml --\n"+fluxObject("HelmRelease", "web", fromRepository)+
		fluxObject("HelmRepository", "charts", "url: '"+server.Repository+"'")+fluxObject("OCIRepository", "web", "url: '"+server.Registry+"/web', ref: {tag: 1.0.0}"))
	p.replace("prod/a.yaml", fromRepository, "chartRef: {kind: OCIRepository, name: web}")
	p.wantIn(p.goldpin(exitDone, "plan", "--base", "HEAD"), "Deployment flux-system/web (restart)", `"1.0.0" -> "1.0.0_`)
	p.wantIn(p.goldpin(exitDone, "render"), "chart: 1.0.0\n")

	p.write("prod/flux.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: flux, namespace: flux-system}, data: {args: --feature-gates=DisableChartDigestTracking=true}}")
	p.wantIn(p.goldpin(exitDone, "plan", "--base", "HEAD"), "Plan: 1 to create, 1 to update.")
}

func TestAFetchedDependencysChangeNamesAFileThatExists(t *testing.T) {
	server := serveDatabase(t, "1.0.0")
	p := newInitProject(t, "-- goldpin.yaml --\nfetch: true\ntargets: {prod: {flux: prod}}\n-- app/Chart.yaml --\n"+dependingOn(server.Registry, "^1")+"-- prod/all.yaml --\n"+
		fluxObject("HelmRelease", "local", "chart: {spec: {chart: app, reconcileStrategy: Revision, "+ownSource+"}}"))
	p.goldpin(exitDone, "update")
	p.commit()
	server.Add("db", "1.1.0", databaseChart(t, "1.1.0"))
	p.goldpin(exitDone, "update")
	p.wantIn(p.goldpin(exitDone, "plan", "--base", "HEAD"), "db-main (replace) in prod, from HelmRelease flux-system/local (golden/prod/charts.lock)")
	p.replace("app/Chart.yaml", "^1", "1.1.0")
	p.wantIn(p.goldpin(exitDone, "plan", "--base", "HEAD"), "db-main (replace) in prod, from HelmRelease flux-system/local (app/Chart.yaml)")
}

func TestInitAdoptsAFleetWithAnAppThatDoesNotRender(t *testing.T) {
	p := newInitProject(t, configMapIn("web/map.yaml", "web")+"-- clusters/test/a.yaml --\n"+fluxObject("Kustomization", "web", "path: web, "+ownSource)+
		"-- clusters/prod/a.yaml --\n"+fluxObject("Kustomization", "web", "path: web, "+ownSource)+fluxObject("Kustomization", "broken", "path: gone, "+ownSource))
	p.wantIn(p.goldpin(exitDone, "init"), "Kustomization flux-system/broken: its source has no folder gone", "wrote 2 goldens of 1 target")
	p.wantConfig("targets:\n  prod: {flux: clusters/prod}\n  test: {flux: clusters/test}\n")
	p.write("gone/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: back, namespace: web}}")
	p.goldpin(exitDone, "update")
	p.goldpin(exitDone, "check")
}

func TestInitAdoptsAFleetWhoseAppsAreInAChartThatIsNotFetched(t *testing.T) {
	chartfetchtest.Isolate(t)
	p := newInitProject(t, initChart("apps/web", "web", false)+initChart("apps/db", "db", false)+
		"-- root/Chart.yaml --\n{apiVersion: v2, name: root, version: 1.0.0, dependencies: [{name: argocd-apps, version: 2.0.0, repository: 'http://127.0.0.1:9'}]}\n"+
		"-- root/values.yaml --\nargocd-apps: {applicationsets: {all: {generators: [{git: {repoURL: 'http://mirror/fleet', directories: [{path: apps/*}]}}]}}}\n")
	p.wantIn(p.goldpin(exitDone, "init"), "root: it is a target, but its apps are in a chart that is not fetched")
	p.wantConfig("targets:\n  apps: {argocd: [root], self: [\"http://mirror/fleet\"]}\n")
	if workflow := rendertest.Read(t, p.dir, initWorkflow); strings.Contains(workflow, "contents: write") {
		t.Errorf("the workflow releases:\n%s", workflow)
	}
	p.wantIn(p.goldpin(exitDone, "check"), "[unfollowed]")
	p.commit()
	p.write("apps/web/templates/more.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: more}}")
	p.wantIn(p.goldpin(exitDone, "plan", "--base", "HEAD"), "apps/web/templates/more.yaml (unseen): an app in the chart of the target's root may apply it")
}

func TestAFleetsPlanNamesAVersionOnlyIfItHasReleases(t *testing.T) {
	const files = "-- goldpin.yaml --\ntargets: {prod: {flux: prod}}\n"
	p := newInitProject(t, files+configMapIn("prod/map.yaml", "web"))
	wantSame(t, p.goldpin(exitDone, "plan", "--base", "HEAD"), "Plan: no changes.\n")
	p.wantIn(p.goldpin(exitDone, "plan", "--base", "HEAD", "--format", "json"), `"next": "0.1.0"`)
	p.write("goldpin.yaml", "targets: {prod: {flux: prod}}\nrelease: {signoff: true}")
	p.wantIn(p.goldpin(exitDone, "plan", "--base", "HEAD"), "Next version: 0.1.0")
	p.wantIn(newInitProject(t, files+configMapIn("prod/map.yaml", "web"), "v1.2.0").goldpin(exitDone, "plan"), "Next version: none is due")
}
