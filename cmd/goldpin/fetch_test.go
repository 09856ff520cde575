package main

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/registry"

	"github.com/goldpin/goldpin/internal/chartfetch/chartfetchtest"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
)

const fetchingConfig = "fetch: true\ntargets: {app: {helm: app}}\n"

// databaseChart has a StatefulSet that each minor version replaces.
func databaseChart(t testing.TB, version string) []byte {
	return chartfetchtest.Archive(t, "db", version, map[string]string{
		"templates/db.yaml": strings.Replace(webDatabase, "SERVICE", "s{{ (semver .Chart.Version).Minor }}", 1), "values.yaml": "database: main\n",
	})
}

func serveDatabase(t *testing.T, versions ...string) *chartfetchtest.Server {
	chartfetchtest.Isolate(t)
	server := chartfetchtest.NewServer(t)
	for _, version := range versions {
		server.Add("db", version, databaseChart(t, version))
	}
	return server
}

func dependingOn(repository, versions string) string {
	return "apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{name: db, version: '" + versions + "', repository: '" + repository + "'}]\n"
}

func lockedAt(repository, version string) string {
	return "dependencies: [{name: db, version: " + version + ", repository: '" + repository + "'}]\n"
}

func (p initProject) write(name, text string) { rendertest.Write(p.T, p.dir, name, text) }

func (p initProject) commit() {
	rendertest.Run(p.T, p.dir, "git", "add", "-A")
	rendertest.Run(p.T, p.dir, "git", "commit", "-qm", "fix: more")
}

func TestNoChartIsFetchedUnlessTodaysConfigSaysSo(t *testing.T) {
	server := serveDatabase(t, "1.0.0")
	p := newInitProject(t, "-- goldpin.yaml --\n"+fetchingConfig+"-- app/Chart.yaml --\n"+dependingOn(server.Repository, "1.0.0"))
	p.write("goldpin.yaml", "targets: {app: {helm: app}}")
	p.wantIn(p.goldpin(exitBadInput, "render"), "missing-dependency", "`fetch: true`")
	p.write("app/charts/db-1.0.0.tgz", string(databaseChart(t, "1.0.0")))
	p.goldpin(exitDone, "plan", "--base", "HEAD")
	wantSame(t, server.Taken(), nil)
}

func TestEachSideOfAPlanGetsItsOwnLock(t *testing.T) {
	server := serveDatabase(t, "1.0.0", "1.1.0", "1.2.0")
	p := newInitProject(t, "-- goldpin.yaml --\n"+fetchingConfig+"golden: {store: digests}\n-- app/Chart.yaml --\n"+dependingOn(server.Registry, "^1")+
		"-- app/Chart.lock --\n"+lockedAt(server.Registry, "1.0.0"))
	wantSame(t, p.goldpin(exitDone, "update"), "wrote golden/app/digests.yaml\n")
	p.commit()
	p.write("app/Chart.lock", lockedAt(server.Registry, "1.1.0"))
	p.write("app/charts/db-1.0.0.tgz", string(databaseChart(t, "1.0.0"))) // from an earlier `helm dependency build`
	before := p.files()
	out := p.goldpin(exitFinding, "plan", "--base", "HEAD", "--fail-on", "replace", "--format", "json")
	p.wantIn(out, `"action": "replace"`, `"name": "db-main"`, `"unseen": []`)
	wantSame(t, p.files(), before)

	server.Taken()
	wantSame(t, p.goldpin(exitFinding, "plan", "--base", "HEAD", "--fail-on", "replace", "--format", "json"), out)
	wantSame(t, server.Taken(), nil)

	p.write("app/Chart.yaml", dependingOn(server.Registry, "^1.2"))
	p.wantIn(p.goldpin(exitDone, "render"), "serviceName: s2", "[stale-lock]")

	chartfetchtest.Isolate(t)
	server.Put("/v2/charts/db/manifests/1.0.0", nil)
	p.wantIn(p.goldpin(exitDone, "plan", "--base", "HEAD"), "cannot fetch the chart db 1.0.0", "known by its digests alone")
	p.write("app/Chart.yaml", dependingOn(server.Registry, "1.0.1"))
	p.wantIn(p.goldpin(exitFailure, "check"), "app/Chart.yaml:4:16: cannot fetch the chart db 1.0.1 from "+server.Registry)
}

func TestOnlyUpdateTakesANewerVersionInARange(t *testing.T) {
	for _, store := range []string{"files", "digests"} {
		server := serveDatabase(t, "1.0.0")
		const config = "fetch: true\ntargets: {app: {helm: app}, other: {helm: app}}\ngolden:\n  store: "
		p := newInitProject(t, "-- goldpin.yaml --\n"+config+store+"\n-- app/Chart.yaml --\n"+dependingOn(server.Repository, "^1"))
		p.goldpin(exitDone, "update")
		wantSame(t, p.files()["golden/app/charts.lock"], "# goldpin charts, format 1. Written by `goldpin update`, which alone takes newer versions.\n"+
			"---\nchart: db\nrange: ^1\nrepository: "+server.Repository+"\nversion: 1.0.0\n")
		p.commit()
		hashes := p.goldpin(exitDone, "hash")

		server.Add("db", "1.1.0", databaseChart(t, "1.1.0"))
		server.Taken()
		p.write("app/Chart.yaml", dependingOn(server.Repository, ">=1"))
		p.goldpin(exitDone, "check")
		p.goldpin(exitDone, "plan", "--base", "HEAD", "--fail-on", "update")
		wantSame(t, p.goldpin(exitDone, "hash"), hashes)
		wantSame(t, server.Taken(), nil)

		p.wantIn(p.goldpin(exitDone, "update", "other"), "wrote golden/other/charts.lock")
		p.goldpin(exitDone, "check")
		p.wantIn(p.goldpin(exitDone, "render", "app"), "serviceName: s0")
		p.wantIn(p.goldpin(exitFinding, "plan", "--base", "HEAD", "--fail-on", "replace", "--format", "json"), `"target": "other"`, `"unseen": []`)

		p.write("golden/app/charts.lock", "<<<<<<< ours\n"+p.files()["golden/app/charts.lock"])
		p.wantIn(p.goldpin(exitBadInput, "check"), "golden/app/charts.lock", "[damaged-golden]")
		p.write("goldpin.yaml", fetchingConfig+"golden: {store: "+store+"}")
		p.wantIn(p.goldpin(exitDone, "update"), "wrote golden/app/charts.lock", "removed golden/other/charts.lock")
		p.write("app/Chart.yaml", dependingOn(server.Repository, "1.1.0"))
		wantSame(t, p.goldpin(exitDone, "update"), "removed golden/app/charts.lock\n")
	}
}

func TestAFleetKeepsToItsRecordAndPlansANewOne(t *testing.T) {
	server := serveDatabase(t, "1.0.0")
	release := func(name, spec string) string {
		return "---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: " + name + ", namespace: flux-system}, spec: {interval: 1h, " + spec + "}}\n"
	}
	p := newInitProject(t, "-- goldpin.yaml --\nfetch: true\ntargets: {prod: {flux: prod}}\n-- app/Chart.yaml --\n"+dependingOn(server.Registry, "^1")+"-- prod/all.yaml --\n"+
		"{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts, namespace: flux-system}, spec: {url: '"+server.Repository+"'}}\n"+
		release("remote", "values: {database: remote}, chart: {spec: {chart: db, version: 1.x, sourceRef: {kind: HelmRepository, name: charts}}}")+
		release("local", "chart: {spec: {chart: app, reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: flux-system}}}"))
	p.goldpin(exitDone, "update")
	p.commit()
	server.Add("db", "1.1.0", databaseChart(t, "1.1.0"))
	server.Taken()
	p.goldpin(exitDone, "check")
	p.goldpin(exitDone, "plan", "--base", "HEAD", "--fail-on", "update")
	wantSame(t, server.Taken(), nil)
	p.goldpin(exitDone, "update")
	p.wantIn(p.goldpin(exitFinding, "plan", "--base", "HEAD", "--fail-on", "replace"), "db-remote", "db-main")
}

func TestAFetchedChartRendersAsOneThatIsCommitted(t *testing.T) {
	server := serveDatabase(t, "1.0.0", "1.1.0", "2.2.0")
	dependency := func(alias, versions string) string {
		return "  - {name: db, alias: " + alias + ", version: '" + versions + "', repository: '" + server.Repository + "'}\n"
	}
	p := newInitProject(t, "-- goldpin.yaml --\n"+fetchingConfig+"-- app/values.yaml --\n{a: {database: a}, b: {database: b}, c: {database: c}}\n"+
		"-- app/Chart.yaml --\napiVersion: v2\nname: app\nversion: 1.0.0\ndependencies:\n"+dependency("a", "^2")+dependency("b", "~1.0")+dependency("c", "2.2.0")+
		"  - {name: part, version: 1.0.0, repository: 'file://../part'}\n"+
		"-- part/Chart.yaml --\n"+strings.Replace(dependingOn(server.Registry, "1.1.0"), "app", "part", 1))
	fetched := p.goldpin(exitDone, "render")
	p.wantIn(fetched, "db-a", "db-b", "db-c", "db-main", "s0", "s1", "s2")
	p.write("app/charts/db-1.0.0.tgz", string(databaseChart(t, "1.0.0")))
	p.write("app/charts/db-2.2.0.tgz", string(databaseChart(t, "2.2.0")))
	p.write("part/charts/db-1.1.0.tgz", string(databaseChart(t, "1.1.0")))
	chartfetchtest.Isolate(t)
	server.Taken()
	wantSame(t, p.goldpin(exitDone, "render"), fetched)
	wantSame(t, server.Taken(), nil)
	p.write("goldpin.yaml", "targets: {app: {helm: app}}")
	wantSame(t, p.goldpin(exitDone, "render"), fetched)
}

func TestInitFetchTakesTheChartsThatInitSkips(t *testing.T) {
	server := serveDatabase(t, "1.0.0")
	p := newInitProject(t, "-- charts/app/Chart.yaml --\n"+dependingOn(server.Repository, "^1")+"-- charts/lost/Chart.yaml --\n"+dependingOn(server.Repository, "^9")+
		initChart("charts/plain", "plain", false))
	p.wantIn(p.goldpin(exitDone, "init", "--dry-run"), "skipped charts/app: ", "`goldpin init --fetch`")
	wantSame(t, server.Taken(), nil)

	before := p.files()
	server.Before(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusBadGateway)
		return true
	})
	p.wantIn(p.goldpin(exitFailure, "init", "--fetch"), "502")
	wantSame(t, p.files(), before)

	server.Before(nil)
	p.wantIn(p.goldpin(exitDone, "init", "--fetch"), "skipped charts/lost: ", "it has no such version")
	p.wantConfig("fetch: true\ncomponents:\n  - \"charts/*\"\n  - \"!charts/lost\"\n")
	p.wantIn(p.files()["golden/app/default/charts.lock"], "version: 1.0.0")
	workflow := p.files()[initWorkflow]
	wantSame(t, []int{strings.Count(workflow, "actions/cache@"), strings.Count(workflow, "helm")}, []int{2, 0})
	p.goldpin(exitDone, "check")
	p.Run("actionlint", func(t *testing.T) { rendertest.Run(t, p.dir, "actionlint", initWorkflow) })
}

func TestAReleasePackagesItsLockedDependenciesAndTriesConsumersValuesOnThem(t *testing.T) {
	server, published := serveDatabase(t, "1.0.0", "1.1.0", "1.2.0"), newRegistry(t)
	w := newWorld(t, githubtest.Files{
		"goldpin.yaml":   fetchingConfig + "release: {publish: '" + published.address + "'}\npins: [{chart: app}]\ndownstream: [acme/fleet]\n",
		"app/Chart.yaml": dependingOn(server.Repository, "^1.0.0"), "app/Chart.lock": lockedAt(server.Repository, "1.0.0"),
	})
	fleet := w.server.AddRepo("acme/fleet", githubtest.Files{
		"app.yaml": strings.Replace(helmRelease("app", "1.0.0", "values: {db: {database: mine}}"), "chart: web", "chart: app", 1),
	})
	w.producer.Tag("v1.0.0", "main")
	w.edit("main", "fix: move the database", "app/Chart.lock", "1.0.0", "1.1.0")
	w.release()
	w.merge()
	w.holds(w.release(), "pushed "+published.address+"/app:2.0.0")
	w.holds(fleet.Pull(1).Body, "with your values", "1 StatefulSet is replaced")

	client, err := registry.NewClient(registry.ClientOptPlainHTTP())
	w.must(err)
	pulled, err := client.Pull(published.address + "/app:2.0.0")
	w.must(err)
	chart, err := loader.LoadArchive(bytes.NewReader(pulled.Chart.Data))
	w.must(err)
	wantSame(t, len(chart.Dependencies()), 1)
	wantSame(t, chart.Dependencies()[0].Metadata.Version, "1.1.0")
}

func TestChartsComeFromGiteaAsHelmFetchesThem(t *testing.T) {
	testtool.Slow(t)
	testtool.Need(t, "helm")
	url, token := testtool.Gitea(t)
	host := strings.TrimPrefix(url, "http://")
	post := func(path string, body []byte) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url+path, bytes.NewReader(body))
		request.SetBasicAuth("tester", token)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusCreated {
			t.Fatal(path, response, err)
		}
	}
	post("/api/v1/orgs", []byte(`{"username": "closed", "visibility": "private"}`))
	login := []string{"--username", "tester", "--password", token}
	for _, owner := range []string{"tester", "closed"} {
		dir := chartfetchtest.Isolate(t)
		for _, version := range []string{"1.0.0", "1.1.0+build.1", "2.2.0"} {
			post("/api/packages/"+owner+"/helm/api/charts", databaseChart(t, version))
			rendertest.Write(t, dir, "db.tgz", string(databaseChart(t, version)))
			rendertest.Run(t, dir, "helm", append([]string{"push", "db.tgz", "oci://" + host + "/" + owner, "--plain-http"}, login...)...)
		}
		repository := url + "/api/packages/" + owner + "/helm"
		for from, signIn := range map[string][]string{
			repository:                    {"repo", "add", "gitea", repository},
			"oci://" + host + "/" + owner: {"registry", "login", host, "--plain-http"},
		} {
			chartfetchtest.Isolate(t)
			p := newInitProject(t, "-- goldpin.yaml --\n"+fetchingConfig+"-- app/Chart.yaml --\n"+dependingOn(from, "^1"))
			settings := []string{"--repository-config", os.Getenv("HELM_REPOSITORY_CONFIG"), "--registry-config", os.Getenv("HELM_REGISTRY_CONFIG"), "--repository-cache", t.TempDir()}
			if owner == "closed" {
				p.wantIn(p.goldpin(exitFailure, "update"), "helm "+signIn[0]+" "+signIn[1])
				rendertest.Run(t, p.dir, "helm", slices.Concat(signIn, login, settings)...)
			}
			p.goldpin(exitDone, "update")
			p.wantIn(p.files()["golden/app/charts.lock"], "version: 1.1.0+build.1")

			rendertest.Run(t, p.dir, "helm", append(settings, "dependency", "update", "app", "--plain-http")...)
			p.write("goldpin.yaml", "targets: {app: {helm: app}}")
			p.goldpin(exitDone, "check")

			p.write("goldpin.yaml", fetchingConfig)
			wantSame(t, os.RemoveAll(filepath.Join(p.dir, "app", "charts")), nil)
			t.Setenv("XDG_CACHE_HOME", t.TempDir())
			wantSame(t, p.goldpin(exitDone, "update"), "removed golden/app/charts.lock\n") // Helm has written a lock
		}
	}
}
