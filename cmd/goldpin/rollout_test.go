package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/testtool"
)

const (
	rolloutTemplate = "chart/templates/web.yaml"
	rolloutFiles    = `
-- goldpin.yaml --
targets: {web: {helm: chart}}
golden: {store: none}
impact: {probe: false}
pins: [{chart: web}]
release: {floatingTags: [major], retract: []}
-- chart/Chart.yaml --
apiVersion: v2
name: web
version: 1.0.0
-- chart/templates/web.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}
`
	twoEnvironments = `followUps: {automerge: restart, settle: 0s, requireChecks: false}
downstream:
  - {repo: acme/fleet, env: staging, files: [staging.yaml]}
  - {repo: acme/fleet, env: prod, files: [prod.yaml], wave: 2}
`
)

// newRollout has released 1.0.0, and has a new image since.
func newRollout(t *testing.T, config string) *world {
	files := filesOf(rolloutFiles)
	files["goldpin.yaml"] += config
	w := newWorld(t, files)
	w.producer.AddRelease(forge.NewRelease{Tag: "v1.0.0", Commit: w.producer.Head("main"), Body: "The first.", Latest: true})
	w.change(rolloutTemplate, "web:1", "web:2")
	return w
}

func (w *world) change(name, old, replacement string) {
	w.producer.Commit("main", "Change "+name, githubtest.Files{name: strings.Replace(w.producer.Files("main")[name], old, replacement, 1)})
}

func (w *world) retract(version string) {
	w.change("goldpin.yaml", "retract: [", "retract: [{version: "+version+", why: it leaks}, ")
}

func (w *world) addInstallation(name, version string) *githubtest.Repo {
	return w.server.AddRepo(name, githubtest.Files{"web.yaml": helmRelease("web", version, "")})
}

func TestThePreviewNamesNoPrivateConsumerInPublic(t *testing.T) {
	t.Parallel()
	w := newRollout(t, "followUps: {preview: true}\ndownstream: [acme/current, acme/open, acme/ranged, acme/gone, {org: hidden}]\n")
	w.addInstallation("acme/open", "1.0.0")
	w.addInstallation("acme/current", "1.5.0")
	w.addInstallation("acme/ranged", "^1.0.0")
	w.addInstallation("hidden/vault", "1.0.0").Private()
	w.addInstallation("hidden/inner", "1.0.0").Internal()
	dir, named := w.checkout("main"), regexp.MustCompile(`vault|inner|gone`)

	local := w.runIn(dir, exitDone, "plan", "--consumers")
	w.holds(local, "Consumers: 1 unreadable, 4 restart, 1 left alone\n  unreadable  acme/gone ", "restart     hidden/vault", "with no pull request", "left alone  acme/current")
	number := w.producer.OpenPull("main", "A change", "")
	event := fmt.Sprintf(`{"pull_request": {"number": %d, "base": {"ref": "v1.0.0", "sha": %q}}}`, number, w.producer.Head("v1.0.0"))
	text := w.action(dir, exitDone, "pull_request", event, "INPUT_COMMAND=plan", "INPUT_CONSUMERS=true")
	encoded := w.action(dir, exitDone, "pull_request", event, "INPUT_COMMAND=plan", "INPUT_CONSUMERS=true", "INPUT_FORMAT=json")
	w.holds(encoded.log, `"consumer": "acme/open"`, `"impact": "restart"`, `"restart": 2`)
	w.producer.ClosePull(number)
	w.release()
	for _, output := range []string{text.log, text.summary, w.producer.Comments(number)[0].Body, w.openPull().Body} {
		w.holds(output, "acme/open", "private: 1 unreadable, 2 restart")
		wantSame(t, named.FindString(output+encoded.log), "")
	}
	w.rests()

	w.producer.Private()
	w.release()
	w.holds(w.openPull().Body, "hidden/vault", "acme/gone")
}

func TestARetractedReleaseSaysSoAndItsNumberIsSpent(t *testing.T) {
	t.Parallel()
	w := newRollout(t, "downstream: [acme/app]\n")
	app := w.addInstallation("acme/app", "1.0.0")
	w.release()
	w.merge()
	w.release()
	app.MergePull(1, githubtest.Squash)
	notes := w.producer.Releases()[1].Body

	w.retract("1.0.1")
	w.holds(w.rests("--dry-run"), "would mark as retracted the release v1.0.1", "would move the floating tag v1", "would create acme/app")
	w.holds(w.release(), "marked as retracted the release v1.0.1", "marked as the latest the release v1.0.0", "1.0.1 -> 1.0.0")
	wantSame(t, w.producer.Releases()[1].Body, "<!-- goldpin-retracted v1 -->\n> [!WARNING]\n> **1.0.1 is retracted:** it leaks\n\n"+notes)
	wantSame(t, []string{w.producer.Latest(), w.producer.Head("v1")}, []string{"v1.0.0", w.producer.Head("v1.0.0")})
	w.holds(w.rests(), "no release is due: 1.0.1 is retracted")
	dir := w.checkout("main")
	w.holds(w.runIn(dir, exitDone, "status"), "1.0.1   1.0.0   retracted", "1.0.1 is retracted: it leaks")
	for _, command := range []string{"bump", "release", "plan"} {
		w.holds(w.runIn(dir, exitBadInput, command, "--to", "1.0.1"), "1.0.1 is retracted: it leaks [retracted]")
	}

	w.producer.DeleteRelease("v1.0.1")
	w.holds(w.runIn(w.checkout("main"), exitDone, "plan"), "-> 1.0.2")
	w.change(rolloutTemplate, "web:2", "web:3")
	w.release()
	wantSame(t, w.openPull().Title, "chore: release 1.0.2")
	w.merge()
	w.holds(w.release(), "updated acme/app#2", "1.0.1 -> 1.0.2")
	wantSame(t, []string{w.producer.Latest(), w.producer.Head("v1")}, []string{"v1.0.2", w.producer.Head("v1.0.2")})
	w.rests()
}

func TestAVersionRetractedBeforeItsTagIsNeverPublished(t *testing.T) {
	t.Parallel()
	w := newRollout(t, "")
	w.release()
	w.merge()
	w.retract("1.0.1")
	w.release()
	w.rests()
	wantSame(t, w.producer.Tags(), []string{"v1.0.0"})
}

func TestStatusFlagsAVersionThatWasNeverReleased(t *testing.T) {
	t.Parallel()
	w := newRollout(t, "downstream: [acme/ahead, acme/ancient]\n")
	w.addInstallation("acme/ahead", "1.0.2")
	w.addInstallation("acme/ancient", "0.1.0")
	out := strings.Join(strings.Fields(w.runIn(w.checkout("main"), exitDone, "status")), " ")
	w.holds(out, "acme/ahead 1.0.2 1.0.0 unknown - 1.0.2 was never released", "acme/ancient 0.1.0 1.0.0 1 release behind")
}

func TestAPinInTwoEnvironmentsIsBadInput(t *testing.T) {
	t.Parallel()
	w := newRollout(t, strings.Replace(twoEnvironments, "prod.yaml", "'*.yaml'", 1))
	w.server.AddRepo("acme/fleet", githubtest.Files{"staging.yaml": helmRelease("web", "0.9.0", "")})
	w.holds(w.runIn(w.checkout("main"), exitBadInput, "bump"), "staging.yaml is in both staging and prod")
}

// rolloutRuns each bring a new world to the point just before a run, and name its command.
var rolloutRuns = map[string]func(*world) string{
	"merge staging, open prod": func(*world) string { return "bump" },
	"retract": func(w *world) string {
		w.runIn(w.checkout("main"), exitDone, "bump")
		w.retract("1.0.1")
		return "release"
	},
}

func newOpenRollout(t *testing.T) (*world, *githubtest.Repo) {
	w := newRollout(t, strings.Replace(twoEnvironments, "wave: 2", "wave: 2, automerge: off", 1))
	installed := helmRelease("web", "1.0.0", "")
	fleet := w.server.AddRepo("acme/fleet", githubtest.Files{"staging.yaml": installed, "prod.yaml": installed}).Topics(forge.AutomergeTopic)
	w.change("chart/Chart.yaml", "1.0.0", "1.0.1")
	w.producer.AddRelease(forge.NewRelease{Tag: "v1.0.1", Commit: w.producer.Head("main"), Body: "The second.", Latest: true})
	w.producer.Tag("v1", "main")
	w.runIn(w.checkout("main"), exitDone, "bump")
	return w, fleet
}

func rolloutState(w *world, fleet *githubtest.Repo) string {
	state := endState(w, fleet) + fmt.Sprintln(fleet.Files("main"), len(fleet.Log("", "main")), w.producer.Head("v1") == w.producer.Head("v1.0.0"))
	for _, release := range w.producer.Releases() {
		state += release.Body
	}
	return state
}

// Each run is cut off at one request, before or after that takes effect, and the next one must end as a whole run does.
func TestARolloutKilledAtAnyRequestIsFinishedByTheNext(t *testing.T) {
	for name, reach := range rolloutRuns {
		w, fleet := newOpenRollout(t)
		command := reach(w)
		w.server.ResetLog()
		w.runIn(w.checkout("main"), exitDone, command)
		want := rolloutState(w, fleet)
		for _, request := range w.server.Requests() {
			for _, when := range []githubtest.When{githubtest.Before, githubtest.After} {
				for fault, cut := range map[string]func(*githubtest.Server, int, githubtest.When){"killed": (*githubtest.Server).Kill, "failed once": (*githubtest.Server).Fail} {
					if !request.Write() && when == githubtest.After {
						continue // a read has no effect
					}
					t.Run(fmt.Sprintf("%s/%s %d %s", name, fault, request.N, when), func(t *testing.T) {
						if !strings.HasSuffix(request.Path, "/merge") {
							testtool.Slow(t)
						}
						t.Parallel()
						w, fleet := newOpenRollout(t)
						reach(w)
						dir := w.checkout("main")
						w.server.ResetLog()
						cut(w.server, request.N, when)
						w.try(dir, command)
						w.server.Heal()
						w.runIn(dir, exitDone, command)
						wantSame(t, rolloutState(w, fleet), want)
						w.server.ResetLog()
						w.runIn(dir, exitDone, command)
						wantSame(t, w.server.Writes(), nil)
					})
				}
			}
		}
	}
}

func TestInitSchedulesARolloutAndNothingElse(t *testing.T) {
	for config, scheduled := range map[string]bool{"": false, twoEnvironments: true} {
		p := newInitProject(t, strings.Replace(rolloutFiles, "pins:", config+"pins:", 1))
		p.goldpin(exitDone, "init")
		workflow := p.files()[initWorkflow]
		wantSame(t, []bool{strings.Contains(workflow, "\n  schedule:\n"), strings.Contains(workflow, "downstream-token:")}, []bool{scheduled, scheduled})
		p.wantIn(workflow, "cron: ")
		p.wantIn(workflow, "concurrency: goldpin-${{ github.event_name }}")
	}
}
