package main

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/registry"

	"github.com/goldpin/goldpin/internal/atomicfile"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/publish"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/testtool"
)

const (
	chartTemplate = "chart/templates/map.yaml"
	chartFiles    = `
-- goldpin.yaml --
targets: {app: {helm: chart}}
release: {publish: "REGISTRY"}
pins: [{chart: app}]
downstream: [acme/fleet]
-- chart/Chart.yaml --
apiVersion: v2
name: app
version: 1.0.0
dependencies: [{name: lib, version: 0.1.0, repository: "file://../lib"}]
-- chart/.helmignore --
tests/
-- chart/tests/map.txt --
-- chart/templates/map.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ include "lib.name" . }}}, data: {level: info}}
-- lib/Chart.yaml --
{apiVersion: v2, name: lib, version: 0.1.0, type: library}
-- lib/templates/_name.tpl --
{{ define "lib.name" }}shared{{ end }}
`
)

// newChartWorld has merged the release pull request of app 1.0.1, and run nothing since.
func newChartWorld(t *testing.T, address string) (w *world, fleet *githubtest.Repo) {
	w = newWorld(t, filesOf(strings.Replace(chartFiles, "REGISTRY", address, 1)))
	fleet = w.server.AddRepo("acme/fleet", githubtest.Files{
		"Chart.yaml": "apiVersion: v2\nname: fleet\nversion: 1.0.0\ndependencies:\n  - {name: app, version: 1.0.0, repository: \"" + address + "\"}\n",
	})
	w.producer.Tag("v1.0.0", "main")
	w.edit("main", "fix: log less", chartTemplate, "info", "warn")
	w.release()
	w.merge()
	return w, fleet
}

// pushByHand packages the chart in a folder as Helm does.
func pushByHand(w *world, dir, address string) {
	w.must(os.CopyFS(filepath.Join(dir, "chart", "charts", "lib"), os.DirFS(filepath.Join(dir, "lib"))))
	chart, err := loader.Load(filepath.Join(dir, "chart"))
	w.must(err)
	chart.ModTime = time.Unix(1, 0)
	name, err := chartutil.Save(chart, dir)
	w.must(err)
	client, err := registry.NewClient(registry.ClientOptPlainHTTP())
	w.must(err)
	_, err = client.Push([]byte(rendertest.Read(w, dir, filepath.Base(name))), address+"/app:1.0.1")
	w.must(err)
}

func TestAChartGoesToGiteasRegistryAndHelmPullsIt(t *testing.T) {
	testtool.Slow(t)
	testtool.Need(t, "helm")
	url, token := testtool.Gitea(t)
	host, dir := strings.TrimPrefix(url, "http://"), t.TempDir()
	t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(dir, "registry.json"))
	t.Setenv("DOCKER_CONFIG", dir)
	w, fleet := newChartWorld(t, "oci://"+host+"/tester")
	w.edit("main", "fix: too late", chartTemplate, "warn", "error")
	w.holds(w.runIn(w.checkout("main"), exitFailure, "release"), "tagged v1.0.1", "helm registry login "+host)
	wantSame(t, fleet.Pulls(), nil)

	rendertest.Run(t, dir, "helm", "registry", "login", host, "--registry-config", "registry.json", "--plain-http", "--username", "tester", "--password", token)
	w.holds(w.release(), "pushed oci://"+host+"/tester/app:1.0.1\npublished the release v1.0.1")
	wantSame(t, len(fleet.OpenPulls()), 1)
	rendertest.Run(t, dir, "helm", "pull", "oci://"+host+"/tester/app", "--version", "1.0.1", "--plain-http", "--untar")
	w.holds(string(rendertest.Run(t, dir, "helm", "template", "app")), "{name: shared}, data: {level: warn}")
	_, err := os.Stat(filepath.Join(dir, "app", "tests"))
	wantSame(t, os.IsNotExist(err), true)

	// What the helm program makes of the next release is the same chart.
	w.merge()
	checkout := w.checkout("main")
	rendertest.Run(t, checkout, "helm", "package", "--dependency-update", "chart")
	rendertest.Run(t, checkout, "helm", "push", "app-1.0.2.tgz", "oci://"+host+"/tester", "--plain-http", "--username", "tester", "--password", token)
	out := w.release()
	w.holds(out, "published the release v1.0.2")
	wantSame(t, strings.Contains(out, "pushed"), false)
}

func TestAFailedPushIsFinishedByTheNextRun(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	w, fleet := newChartWorld(t, r.address)
	for _, method := range []string{http.MethodHead, http.MethodPut} {
		r.refuse(method)
		w.holds(w.runIn(w.checkout("main"), exitFailure, "release"), r.address+"/app:1.0.1", "helm registry login")
		wantSame(t, w.producer.Tags(), []string{"v1.0.0", "v1.0.1"})
		wantSame(t, len(w.producer.Releases())+len(fleet.Pulls()), 0)
	}
	r.refuse("")
	w.producer.Commit("main", "Explain", githubtest.Files{"README.md": "a"})
	w.holds(w.release(), "pushed "+r.address+"/app:1.0.1", "created acme/fleet#1")
	r.taken("")
	w.rests()
	wantSame(t, r.taken(""), nil)
}

func TestAChartIsPushedBetweenTheTagAndTheReleaseTheSameEveryTime(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	w, _ := newChartWorld(t, r.address)
	steps := func(args ...string) (actions []publish.Action) {
		var result struct {
			Releases []struct {
				Merged struct{ Steps []publish.Step }
			}
		}
		out := w.release(append(args, "--format", "json")...)
		w.must(json.Unmarshal([]byte(out), &result))
		for _, step := range result.Releases[0].Merged.Steps {
			actions = append(actions, step.Action)
		}
		return actions
	}
	all := []publish.Action{"create-tag", "push-chart", "create-release"}
	wantSame(t, steps("--dry-run"), all)
	wantSame(t, r.taken("P"), nil)
	wantSame(t, steps(), all)
	first := r.manifest("1.0.1")
	wantSame(t, steps(), nil)
	r.remove("1.0.1")
	time.Sleep(time.Second) // archives and manifests tell the time in seconds
	wantSame(t, steps(), all[1:2])
	wantSame(t, r.manifest("1.0.1"), first)

	w.edit("main", "fix: log least", chartTemplate, "warn", "error")
	w.holds(w.release("--dry-run"), "would tag v1.0.2\nafter the merge: would push "+r.address+"/app:1.0.2\nafter the merge: would publish")
}

func TestOtherContentInTheRegistryHoldsUpOnlyThatVersion(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	w, fleet := newChartWorld(t, r.address)
	w.edit("main", "fix: log least", chartTemplate, "warn", "error")
	pushByHand(w, w.checkout("main"), r.address)
	r.taken("")
	w.holds(w.runIn(w.checkout("main"), exitFailure, "release"), "exists with other content: templates/map.yaml differs", "pull request acme/platform#2 for 1.0.2")
	w.runIn(w.checkout("main"), exitFailure, "release", "--dry-run")
	w.runIn(w.checkout("main"), exitDone, "bump")
	wantSame(t, r.taken("P"), nil)
	wantSame(t, fleet.Pulls(), nil)
	w.merge()
	w.holds(w.release(), "pushed "+r.address+"/app:1.0.2", "created acme/fleet#1")
}

func TestTheSameFilesInTheRegistryMeanDone(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	w, _ := newChartWorld(t, r.address)
	pushByHand(w, w.checkout("main"), r.address)
	r.taken("")
	w.holds(w.release(), "published the release v1.0.1", "created acme/fleet#1")
	wantSame(t, r.taken("P"), nil)
}

func TestNoConsumerMovesToAVersionThatTheRegistryLacks(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	w, fleet := newChartWorld(t, r.address)
	w.producer.AddRelease(forge.NewRelease{Tag: "v1.0.1", Commit: w.producer.Head("main")})
	w.producer.Commit("main", "Explain", githubtest.Files{"README.md": "a"})
	w.holds(w.runIn(w.checkout("main"), exitDone, "bump"), "the registry lacks "+r.address+"/app:1.0.1")
	w.holds(w.runIn(w.checkout("main"), exitBadInput, "bump", "--to", "1.0.1"), "[registry]")
	r.refuse(http.MethodHead)
	w.runIn(w.checkout("main"), exitFailure, "bump")
	w.runIn(w.checkout("main"), exitFailure, "release")
	wantSame(t, fleet.Pulls(), nil)
	r.refuse("")
	w.holds(w.release(), "pushed", "created acme/fleet#1")
	w.holds(w.runIn(w.checkout("main"), exitDone, "bump"), "unchanged acme/fleet#1")
}

func TestAReleaseFromBeforePublishIsPushedBeforeItsFollowUps(t *testing.T) {
	t.Parallel()
	for name, before := range map[string]string{"a comment": `# release: {publish: "REGISTRY"}`, "a longer address": `release: {publish: "REGISTRY-test"}`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRegistry(t)
			before, now := strings.Replace(before, "REGISTRY", r.address, 1), `release: {publish: "`+r.address+`"}`
			w := newWorld(t, filesOf(strings.Replace(chartFiles, `release: {publish: "REGISTRY"}`, before, 1)))
			w.server.AddRepo("acme/fleet", githubtest.Files{"README.md": "a"})
			w.release()
			w.merge()
			w.holds(w.release(), "published the release")
			w.edit("main", "Publish the chart", "goldpin.yaml", before, now)
			w.holds(w.release(), "pushed "+r.address+"/app:1.0.0")
		})
	}
}

func TestAChartThatLacksADependencyIsRefusedBeforeItsTag(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	w := newWorld(t, filesOf(strings.Replace(chartFiles, "REGISTRY", r.address, 1)))
	w.server.AddRepo("acme/fleet", githubtest.Files{"README.md": "a"})
	w.edit("main", "Use a helper", "lib/Chart.yaml", "type: library", `type: library, dependencies: [{name: helper, version: 2.0.0, repository: "oci://127.0.0.1:9/a"}]`)
	w.release()
	w.merge()
	fetched := func(version string) string {
		dir := w.checkout("main")
		w.must(atomicfile.Write(dir, "lib/charts/helper/Chart.yaml", []byte("{apiVersion: v2, name: helper, type: library, version: "+version+"}")))
		return dir
	}
	for _, dir := range []string{w.checkout("main"), fetched("1.0.0")} {
		w.holds(w.runIn(dir, exitBadInput, "release"), "cannot be packaged as it is in v1.0.0: the dependency helper")
	}
	wantSame(t, w.producer.Tags(), nil)
	w.holds(w.runIn(fetched("2.0.0"), exitDone, "release"), "tagged v1.0.0", "pushed")
}

func TestEachComponentsChartIsPushedAndAQuietRunAsksForNone(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	files := filesOf(chartFiles)
	files["goldpin.yaml"] = "components: [chart, lib]\nrelease: {publish: \"" + r.address + "/\"}\n"
	w := newWorld(t, files)
	w.release()
	for _, pull := range w.producer.OpenPulls() {
		w.producer.MergePull(pull.Number, githubtest.Squash)
	}
	w.holds(w.release(), "pushed "+r.address+"/app:1.0.0", "pushed "+r.address+"/lib:0.1.0")
	w.producer.Commit("main", "Explain", githubtest.Files{"README.md": "a"})
	r.taken("")
	w.release()
	wantSame(t, r.taken(""), nil)
}
