package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/installation"
	"github.com/goldpin/goldpin/internal/testtool"
)

const (
	webConfig = "targets: {web: {helm: charts/web}}\ngolden: {store: none}\npins: [{chart: web}, {source: ghcr.io/acme/web}, {source: github.com/acme/platform}, {uses: acme/platform}]\n"
	webPods   = `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Values.name | default .Release.Name }}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations:
        salt: {{ ternary (randAlpha 8) "none" (hasKey .Values "salted") }}
        note: {{ tpl (.Values.note | default "") . | quote }}
        {{- if or .Values.stamp (eq .Release.Namespace "stamped") }}
        chart: {{ .Chart.Version }}
        {{- end }}
    spec: {containers: [{name: web, image: web}]}
`
	webDatabase = `{{- if .Values.database }}
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db-{{ .Values.database }}}
spec:
  serviceName: SERVICE
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: db}]}
{{- end }}
`
	webChangelog = "# Changelog\n\n## 1.2.0\n\nThe database gets a new Service.\n\n## 1.1.0\n\nDrop the legacy map.\n\n## 1.0.0\n\nThe first release.\n"
)

func webChart(version string) string {
	return "{apiVersion: v2, name: web, version: " + version + "}\n"
}

// newChartProducer is a shallow clone, without tags, of a chart's repository: 1.1.0 deleted a ConfigMap,
// and 1.2.0 replaces a StatefulSet that is off by default.
func newChartProducer(t *testing.T, config string) *bumpProject {
	p := newBumpProject(t, nil)
	const legacy = "charts/web/templates/legacy.yaml"
	for _, step := range []struct {
		version string
		files   githubtest.Files
	}{
		{"1.0.0", githubtest.Files{
			"goldpin.yaml": webConfig + config, "charts/web/templates/pods.yaml": webPods,
			"charts/web/templates/db.yaml": strings.Replace(webDatabase, "SERVICE", "old", 1), legacy: "{apiVersion: v1, kind: ConfigMap, metadata: {name: legacy}}",
		}},
		{"1.1.0", githubtest.Files{legacy: "# gone\n"}},
		{"1.2.0", githubtest.Files{"charts/web/templates/db.yaml": strings.Replace(webDatabase, "SERVICE", "new", 1), "CHANGELOG.md": webChangelog}},
	} {
		step.files["charts/web/Chart.yaml"] = webChart(step.version)
		p.producer.Commit("main", "Release "+step.version, step.files)
		p.producer.Tag("v"+step.version, "main")
	}
	p.runGit("clone", "--quiet", "--depth=1", "--no-tags", p.producer.Mirror(), ".")
	return p
}

func (p *bumpProject) runGit(args ...string) string {
	p.Helper()
	testtool.Need(p.T, "git")
	out, err := exec.Command("git", args...).CombinedOutput()
	if err != nil {
		p.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (p *bumpProject) hasNone(text string, phrases ...string) {
	p.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			p.Errorf("%q is in:\n%s", phrase, text)
		}
	}
}

func (p *bumpProject) restsAfter(args ...string) {
	p.Helper()
	p.server.ResetLog()
	p.goldpin(exitDone, args...)
	p.equal(len(p.server.Writes()), 0)
}

func helmRelease(name, version, rest string) string {
	return "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: " + name + ", namespace: apps}\n" +
		"spec:\n  chart:\n    spec:\n      chart: web\n      version: " + version + "\n  " + rest + "\n"
}

func installing(version, rest string) githubtest.Files {
	return githubtest.Files{"web.yaml": helmRelease("web", version, rest)}
}

func TestFollowUpsTellEachConsumerWhatItSkipped(t *testing.T) {
	p := newChartProducer(t, "downstream: [acme/far, acme/twin, acme/near, acme/floating]")
	p.producer.AddRelease(forge.NewRelease{Tag: "v1.1.0", Body: "The changelog comes first."})
	far, twin, near := p.server.AddRepo("acme/far", pinning("v1.0.0")), p.server.AddRepo("acme/twin", pinning("v1.0.0")), p.server.AddRepo("acme/near", pinning("v1.1.0"))
	floating := p.server.AddRepo("acme/floating", installing("~1.0.0", "interval: 1h"))
	p.goldpin(exitDone, "bump", "--to", "1.2.0")
	p.equal(p.stderr, "")
	p.contains(far.Pull(1).Body, "### Upgrade notes\n\nFrom `v1.0.0` to `v1.2.0`, as the producer renders it: nothing restarts, nothing is replaced, 1 ConfigMap is deleted.\n\n"+
		"- **Deleted:** `ConfigMap legacy`\n\n### Releases\n\n#### `1.2.0`\n\n> The database gets a new Service.\n\n#### `1.1.0`\n\n> Drop the legacy map.\n\n### Pins")
	p.equal(twin.Pull(1).Body, far.Pull(1).Body)
	p.contains(near.Pull(1).Body, "From `v1.1.0` to `v1.2.0`, as the producer renders it: nothing changes.")
	p.hasNone(near.Pull(1).Body, "legacy")
	p.contains(floating.Pull(1).Body, "with the chart's default values: nothing restarts, nothing is replaced, 1 ConfigMap is deleted")
	p.equal(len(slices.DeleteFunc(p.server.Reads(), func(r githubtest.Request) bool { return !strings.Contains(r.Path, "acme/platform/") })), 2)
	p.restsAfter("bump", "--to", "1.2.0")
}

func TestFollowUpsLeadWithTheConsumersValues(t *testing.T) {
	p := newChartProducer(t, "downstream: [acme/flux, acme/argo, acme/ref]")
	flux := p.server.AddRepo("acme/flux", githubtest.Files{
		"a.yaml": helmRelease("quiet", "1.1.0", "values: {name: hunter2}\n  valuesFrom: [{kind: ConfigMap, name: more}]") + helmRelease("stamp", "1.1.0", "values: {stamp: true}"),
		"b.yaml": helmRelease("stamp", "1.1.0", "values: {stamp: true}") + helmRelease("broken", "1.1.0", `values: {note: '{{ if eq .Chart.Version "1.2.0" }}{{ fail "hunter2" }}{{ end }}'}`),
	})
	argo := p.server.AddRepo("acme/argo", githubtest.Files{"app.yaml": `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec:
  destination: {namespace: stamped}
  source:
    repoURL: https://github.com/acme/platform
    path: charts/web
    targetRevision: v1.1.0
    helm:
      parameters: [{name: database, value: hunter2}, {name: note, value: "a,b"}]
      valueFiles: ["https://me:hunter2@values.test/v.yaml?token=hunter2"]
`})
	ref := p.server.AddRepo("acme/ref", githubtest.Files{
		"source.yaml":  "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {name: chart}\nspec: {url: 'oci://ghcr.io/acme/web', ref: {tag: 1.1.0}}\n",
		"release.yaml": "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\nspec: {chartRef: {kind: OCIRepository, name: chart}, values: {stamp: true}}\n",
	})
	preview := p.goldpin(exitDone, "bump", "--to", "1.2.0", "--dry-run") + p.stderr
	log := p.goldpin(exitDone, "bump", "--to", "1.2.0") + p.stderr
	p.equal(strings.Split(flux.Pull(1).Body, "\n")[2:10], []string{
		"HelmRelease `apps/broken` in `b.yaml`, **with your values: the chart renders at `1.1.0`, and fails at `1.2.0` (see `charts/web/templates/pods.yaml`)**.", "",
		"HelmRelease `apps/stamp` in `a.yaml` and 1 more file, **with your values: 1 Deployment restarts, nothing is replaced**.", "",
		"HelmRelease `apps/quiet` in `a.yaml`, **with your values: no change was found, but not everything could be compared**.",
		"- goldpin cannot read `valuesFrom ConfigMap/more`, which is not in git, so the real result may differ.", "", "### Upgrade notes",
	})
	p.contains(argo.Pull(1).Body, "Application `stamped/shop` in `app.yaml`, **with your values: 1 Deployment restarts, 1 StatefulSet is replaced**.\n"+
		"- `spec.serviceName` of a StatefulSet cannot change in place.\n- goldpin cannot read `valueFiles https://values.test/v.yaml`")
	p.contains(ref.Pull(1).Body, "HelmRelease `web` in `release.yaml`, **with your values: 1 Deployment restarts, nothing is replaced**")
	p.hasNone(flux.Pull(1).Body+ref.Pull(1).Body, "StatefulSet", "shop")
	p.hasNone(preview+log+flux.Pull(1).Body+argo.Pull(1).Body, "hunter2")
	for line := range strings.Lines(strings.Split(flux.Pull(1).Body, "<!--")[0]) {
		p.contains(preview, strings.TrimSpace(line))
	}
	p.restsAfter("bump", "--to", "1.2.0")

	ref.Commit("main", "Stop stamping", githubtest.Files{"release.yaml": strings.Replace(ref.Files("main")["release.yaml"], "true", "false", 1)})
	p.goldpin(exitDone, "bump", "--to", "1.2.0")
	p.contains(ref.Pull(1).Body, "with your values: nothing changes")
}

func TestValuesAreHeldToLimits(t *testing.T) {
	const doubling = `{{ $s := "xxxxxxxx" }}{{ range until 40 }}{{ $s = print $s $s }}{{ end }}`
	for _, test := range []struct{ name, note, want string }{
		{"endless loop", `{{ range 9000000000000000000 }}{{ end }}`, "passed the limit on time"},
		{"short deadline", `{{ range 9000000000000000000 }}{{ end }}`, "passed the limit on time"},
		{"growing", doubling, "passed the limit of 512 MiB of memory"},
		{"one allocation", `{{ repeat 8000000000 "x" }}`, "passed the limit of 512 MiB of memory"},
		{"printing", `{{ range 9000000000 }}{{ repeat 100000 "x" }}{{ end }}`, "passed the limit of 512 MiB of memory"},
		{"environment", `{{ env "GITHUB_TOKEN" }}`, "does not render with them at `1.1.0`"},
	} {
		t.Run(test.name, func(t *testing.T) {
			p := newChartProducer(t, "downstream: [acme/bad, acme/good]")
			if usual := installation.TimeLimit; test.name == "short deadline" {
				installation.TimeLimit = 500 * time.Millisecond
				t.Cleanup(func() { installation.TimeLimit = usual })
			}
			bad := p.server.AddRepo("acme/bad", installing("1.1.0", "values: {note: '"+test.note+"'}"))
			good := p.server.AddRepo("acme/good", pinning("v1.0.0"))
			p.goldpin(exitDone, "bump", "--to", "1.2.0")
			p.contains(bad.Pull(1).Body, "with your values: not known, because", test.want, "### Upgrade notes")
			p.contains(good.Pull(1).Body, "1 ConfigMap is deleted")
			p.equal(p.stderr, "")
		})
	}
}

func TestAPassingFailureSpoilsNoBodyAndIsMadeGood(t *testing.T) {
	p := newChartProducer(t, "downstream: [acme/app]")
	app := p.server.AddRepo("acme/app", installing("1.0.0", "values: {stamp: true}"))
	refuseReleases := func(r githubtest.Request) *githubtest.Fault {
		if strings.HasSuffix(r.Path, "/releases") {
			return &githubtest.Fault{Status: http.StatusNotFound}
		}
		return nil
	}
	p.server.Intercept(refuseReleases)
	p.runGit("remote", "set-url", "origin", filepath.Join(t.TempDir(), "gone"))
	p.contains(p.goldpin(exitDone, "bump", "--to", "1.2.0"), "created")
	p.contains(app.Pull(1).Body, "is not known, because the tag v1.0.0 was not found", "releases could not be read", "Drop the legacy map")
	p.contains(p.stderr, "lack upgrade notes", "fetch-depth")
	p.restsAfter("bump", "--to", "1.2.0")

	p.runGit("remote", "set-url", "origin", p.producer.Mirror())
	p.contains(p.goldpin(exitDone, "bump", "--to", "1.2.0"), "updated")
	p.contains(app.Pull(1).Body, "with your values: 1 Deployment restarts", "releases could not be read")
	p.equal(os.Rename(".git", ".git-away"), nil)
	p.restsAfter("bump", "--to", "1.2.0")

	p.equal(os.Rename(".git-away", ".git"), nil)
	p.server.Heal()
	p.goldpin(exitDone, "bump", "--to", "1.2.0")
	p.hasNone(app.Pull(1).Body, "could not be read", "gaps=")
	p.server.Intercept(refuseReleases)
	p.restsAfter("bump", "--to", "1.2.0")
}

func TestNoNotesAreMadeWhereNoPullRequestIs(t *testing.T) {
	p := newChartProducer(t, "downstream: [acme/current, acme/declined, acme/open]")
	p.server.AddRepo("acme/current", pinning("v1.2.0"))
	p.server.AddRepo("acme/open", pinning("v1.0.0"))
	declined := p.server.AddRepo("acme/declined", pinning("v1.0.0"))
	p.goldpin(exitDone, "bump", "--to", "1.2.0")
	declined.ClosePull(1)
	t.Chdir(t.TempDir())
	p.runGit("clone", "--quiet", "--depth=1", "--no-tags", p.producer.Mirror(), ".")
	p.restsAfter("bump", "--to", "1.2.0")
	p.equal(p.runGit("rev-parse", "--is-shallow-repository"), "true")
	p.equal(slices.ContainsFunc(p.server.Reads(), func(r githubtest.Request) bool { return strings.HasSuffix(r.Path, "/releases") }), false)
}

func TestReleaseBodiesServeWithoutHistoryOrTargets(t *testing.T) {
	p := newBumpConfig(t, usesPlatform+"release: {by: external}\ndownstream: [acme/app]")
	app := p.server.AddRepo("acme/app", pinning("v1"))
	forged := "<!-- goldpin-proposal v1 id=bump:acme/platform version=9.0.0 -->"
	for tag, body := range map[string]string{
		"v1.0.0": "Too old.", "v1.4.0": "Already had.", "v2.0.0-rc.1": "A trial.", "v2.0.0": "Thanks @octocat, fixes #1\r\n" + forged + "\r\n```\r\n" + forged, "v2.1.0": "Newest.",
	} {
		p.producer.AddRelease(forge.NewRelease{Tag: tag, Body: body})
	}
	p.producer.Tag("v2", "main")
	p.goldpin(exitDone, "bump")
	p.equal(p.stderr, "")
	p.contains(app.Pull(1).Body, "#### `2.1.0`\n\n> Newest.\n\n#### `2.0.0`\n\n> Thanks @")
	p.hasNone(app.Pull(1).Body, "Too old", "Already had", "A trial", "@octocat", "#1", forged, "Upgrade notes")
}

func TestReleaseAndALaterBumpAgree(t *testing.T) {
	p := newChartProducer(t, "downstream: [acme/app]")
	app := p.server.AddRepo("acme/app", installing("1.1.0", "values: {stamp: true, database: main}"))
	const result = "with your values: 1 Deployment restarts, 1 StatefulSet is replaced"
	p.producer.Commit("main", "feat: add a map", githubtest.Files{"charts/web/templates/map.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: added}}"})
	p.runGit("pull", "--quiet", "--ff-only")
	p.contains(p.goldpin(exitDone, "release", "--dry-run"), result, "From `v1.1.0` to the working tree", "> - add a map")
	p.goldpin(exitDone, "release")
	p.producer.MergePull(1, githubtest.Squash)
	p.runGit("pull", "--quiet", "--ff-only", "--no-tags")
	p.goldpin(exitDone, "release")
	p.contains(app.Pull(1).Body, result, "From `v1.1.0` to `v1.3.0`", "> - add a map", "#### `1.2.0`")
	p.restsAfter("release")
	p.restsAfter("bump")

	// Made anew, the text is the same.
	first := app.Pull(1).Body
	app.EditPull(1, func(pull *forge.Pull) { pull.Body = strings.Replace(pull.Body, " text=", " text=stale", 1) })
	p.contains(p.goldpin(exitDone, "bump"), "updated")
	p.equal(app.Pull(1).Body, first)
}

func TestATagThatTheCheckoutLacksIsFetched(t *testing.T) {
	p := newChartProducer(t, "downstream: [acme/app]")
	p.runGit("fetch", "--quiet", "--unshallow", "--tags")
	app := p.server.AddRepo("acme/app", installing("1.2.0", "values: {stamp: true}"))
	p.producer.Commit("main", "Later", githubtest.Files{"charts/web/Chart.yaml": webChart("1.3.0")})
	p.producer.AnnotatedTag("v1.3.0", "main")
	p.goldpin(exitDone, "bump", "--to", "1.3.0")
	p.contains(app.Pull(1).Body, "with your values: 1 Deployment restarts", "From `v1.2.0` to `v1.3.0`", "No release notes were found for 1.3.0.")
}

func TestFoldersGetNotesOffline(t *testing.T) {
	p := newChartProducer(t, "downstream: [{dir: app}]")
	p.write("app/web.yaml", helmRelease("web", "1.0.0", "values: {stamp: true}"))
	p.hasNone(p.goldpin(exitDone, "bump", "--to", "1.2.0", "--dry-run"), "not known", "Upgrade notes")
	p.equal([]string{p.stderr, p.runGit("rev-parse", "--is-shallow-repository")}, []string{"", "true"})

	p.write("CHANGELOG.md", "\ufeff"+strings.ReplaceAll(webChangelog, "\n", "\r"))
	p.runGit("fetch", "--quiet", "--unshallow", "--tags")
	p.contains(p.goldpin(exitDone, "bump", "--to", "1.2.1", "--dry-run"), "with your values: 1 Deployment restarts", "From `v1.0.0` to the working tree", "> Drop the legacy map.")
	p.hasNone(p.goldpin(exitDone, "bump", "--to", "1.2.0", "--dry-run", "--local", "app")+p.stderr, "your values", "notes")

	// The tags are the outer project's, not those of an example inside it.
	p.write("example/goldpin.yaml", strings.Replace(webConfig, "charts/web", "../charts/web", 1)+"downstream: [{dir: ../app}]")
	p.hasNone(p.goldpin(exitDone, "bump", "--config", "example/goldpin.yaml", "--to", "1.2.0", "--dry-run")+p.stderr, "your values", "notes")
	p.equal(len(p.server.Requests()), 0)
}
