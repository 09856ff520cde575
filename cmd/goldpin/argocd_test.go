package main

import (
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/chartfetch/chartfetchtest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

func TestTheArgoCDPagesExample(t *testing.T) { runFleetExample(t, "examples/argocd", "docs/argocd.md") }

func argoApplication(name, url, source string) string {
	return "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + name + "}, spec: {destination: {namespace: web}, source: {repoURL: '" + url + "', " + source + "}}}\n"
}

func configMapIn(file, name string) string {
	return "-- " + file + " --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", namespace: web}}\n"
}

func TestInitAdoptsAFleet(t *testing.T) {
	const own = "https://example.com/fleet"
	flux := func(name, folder string) string {
		return "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: " + name + ", namespace: flux-system}, spec: {path: " + folder +
			", sourceRef: {kind: GitRepository, name: flux-system}}}\n"
	}
	web := configMapIn("web/map.yaml", "web")
	for _, test := range []struct{ name, files, config, laterFile, later string }{
		{"a Flux target for each cluster", web + "-- clusters/prod/apps/web.yaml --\n" + flux("web", "web") + "-- clusters/test/web.yaml --\n" + flux("web", "web") + configMapIn("unused/map.yaml", "a"),
			"  prod: {flux: clusters/prod}\n  test: {flux: clusters/test}\n", "clusters/prod/later.yaml", flux("later", "later")},
		{"the folder that Flux was bootstrapped on", web + "-- home/flux-system/gotk-sync.yaml --\n" + flux("flux-system", "./home") + "-- home/web.yaml --\n" + flux("web", "web") + "-- off/web.yaml --\n" + flux("off", "web"),
			"  home: {flux: home}\n", "home/later.yaml", flux("later", "later")},
		{"the Flux folder that no other leads to", web + "-- start/apps.yaml --\n" + flux("apps", "apps") + "-- apps/web.yaml --\n" + flux("web", "web"),
			"  start: {flux: start}\n", "apps/later.yaml", flux("later", "later")},
		{"an app of apps", initChart("chart", "web", false) + "-- bootstrap/root.yaml --\n" + argoApplication("root", own, "path: apps") + "-- apps/web.yaml --\n" + argoApplication("web", own, "path: chart"),
			"  apps: {argocd: [bootstrap]}\n", "apps/later.yaml", argoApplication("later", own, "path: later")},
		{"a folder for each Application, and a mirror", web + "-- apps/web/app.yaml --\n" + argoApplication("web", "http://mirror/fleet", "path: web"),
			"  apps: {argocd: [apps], self: [\"http://mirror/fleet\"]}\n", "apps/later/app.yaml", argoApplication("later", "http://mirror/fleet", "path: later")},
		{"an overlay for each Argo CD", web + "-- base/web.yaml --\n" + argoApplication("web", own, "path: web") + "-- base/kustomization.yaml --\nresources: [web.yaml]\n" +
			"-- envs/prod/kustomization.yaml --\nresources: [../../base]\n-- envs/test/kustomization.yaml --\nresources: [../../base]\n",
			"  prod: {argocd: [envs/prod]}\n  test: {argocd: [envs/test]}\n", "base/web.yaml", argoApplication("web", own, "path: later")},
		{"a chart of Applications", web + "-- all/Chart.yaml --\n{apiVersion: v2, name: all, version: 1.0.0}\n-- all/templates/web.yaml --\n" + argoApplication("web", own, "path: web"),
			"  apps: {argocd: [all]}\n", "all/templates/later.yaml", argoApplication("later", own, "path: later")},
		{"goldens that Argo CD would apply", web + "-- root.yaml --\n" + argoApplication("root", own, "path: ., directory: {recurse: true, exclude: 'later/*'}"),
			"  apps: {argocd: [\"*.{yaml,yml}\"]}\ngolden:\n  store: digests # Argo CD could take goldens in full for manifests\n  dir: .github/golden\n", "web/later.yaml", argoApplication("later", own, "path: later")},
	} {
		t.Run(test.name, func(t *testing.T) {
			p := newInitProject(t, test.files)
			rendertest.Run(t, p.dir, "git", "remote", "add", "origin", own)
			p.goldpin(0, "init")
			p.wantConfig("targets:\n" + test.config)
			p.goldpin(0, "check")
			if workflow := rendertest.Read(t, p.dir, initWorkflow); strings.Contains(workflow, "push") || strings.Contains(workflow, "contents: write") || !strings.Contains(workflow, "pull-requests: write") {
				t.Errorf("the workflow does more than to comment the plan:\n%s", workflow)
			}
			rendertest.Write(t, p.dir, test.laterFile, test.later)
			rendertest.Write(t, p.dir, "later/map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: inbox, namespace: web}}")
			p.wantIn(p.goldpin(0, "plan", "--base", "HEAD"), "+ ConfigMap web/inbox (create)")
		})
	}
}

func TestInitKeepsReleasingAChartThatAFleetInstalls(t *testing.T) {
	p := newInitProject(t, initChart("chart", "web", false)+"-- argo/web.yaml --\n"+argoApplication("web", "http://mirror/fleet", "path: chart")+
		"-- examples/web.yaml --\n"+argoApplication("sample", "http://mirror/fleet", "path: chart"), "v1.2.0")
	p.adopt()
	p.wantConfig("targets:\n  apps: {argocd: [argo], self: [\"http://mirror/fleet\"]}\n  web: {helm: chart}\n")
	p.wantIn(rendertest.Read(t, p.dir, initWorkflow), "contents: write")
}

func TestAFleetsWorkflowPassesActionlint(t *testing.T) {
	newInitProject(t, configMapIn("web/map.yaml", "web")+"-- argo/web.yaml --\n"+argoApplication("web", "http://mirror/fleet", "path: web")).adopt()
}

func TestInitShortensANameBetweenFolders(t *testing.T) {
	p := newInitProject(t, configMapIn("kubernetes/applications/observability-system/metrics-collector-operator/app/map.yaml", "a"))
	p.goldpin(0, "init")
	p.wantIn(rendertest.Read(t, p.dir, "goldpin.yaml"), "\n  observability-system-metrics-collector-operator-app: ")
}

func TestAnApplicationsChartIsFetchedAndTakesValuesFromARef(t *testing.T) {
	server := serveDatabase(t, "1.0.0", "1.1.0")
	server.Add("apps", "1.0.0", chartfetchtest.Archive(t, "apps", "1.0.0", map[string]string{"templates/a.yaml": argoApplication("inner", "http://mirror/fleet", "path: web")}))
	application := func(name, repository, version string) string {
		return "-- apps/" + name + ".yaml --\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + name + "}, spec: {destination: {namespace: " + name + "}, sources: [" +
			"{repoURL: '" + repository + "', chart: db, targetRevision: " + version + ", helm: {valueFiles: [values.yaml, $own/db.yaml]}}, {repoURL: 'http://mirror/fleet', ref: own}]}}\n"
	}
	p := newInitProject(t, "-- goldpin.yaml --\nfetch: true\ntargets: {prod: {argocd: [apps], self: ['http://mirror/fleet']}}\n-- db.yaml --\ndatabase: shop\n"+
		application("a", server.Repository, "1.0.0")+application("b", strings.TrimPrefix(server.Registry, "oci://"), "1.0.0")+
		"-- apps/outer.yaml --\n"+argoApplication("outer", server.Repository, "chart: apps, targetRevision: 1.0.0"))
	p.wantIn(p.goldpin(exitDone, "render"), "db-shop", "namespace: a\n", "namespace: b\n", "Application argocd/outer: the Applications in its chart are not followed")
	p.write("apps/b.yaml", strings.Replace(rendertest.Read(t, p.dir, "apps/b.yaml"), "1.0.0", "1.1.0", 1))
	p.wantIn(p.goldpin(exitDone, "plan", "--base", "HEAD"), "StatefulSet b/db-shop (replace) in prod, from Application argocd/b (apps/b.yaml)")
}
