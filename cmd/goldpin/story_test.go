package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/testtool"
)

const (
	storyJob      = "deploy/provisioner.yaml"
	storyWorkflow = ".github/workflows/release.yml"
	storyFiles    = `
-- goldpin.yaml --
targets:
  provisioner: {workload: deploy/provisioner.yaml}
pins: [{key: schema-version}, {uses: acme/platform}]
downstream: [acme/mail-provisioner]
-- deploy/provisioner.yaml --
schemaVersion: 0.17.0
context: {namespace: mail, reconcileInterval: 10m, healthCheckWindow: 5m}
workloads:
  - name: provisioner
    kind: job
    image: ghcr.io/acme/provisioner:1.4.0
    ttlSecondsAfterFinished: never
`
)

func storyConsumer(version, sha string) githubtest.Files {
	return githubtest.Files{storyWorkflow: fmt.Sprintf(`on: push
jobs:
  deploy:
    uses: acme/platform/.github/workflows/deploy.yml@%s # v%s
    with:
      schema-version: %[2]s
`, sha, version)}
}

// newStory is the platform at 0.17.0, just after the change that lets its Job expire.
func newStory(t *testing.T, config string) (*world, *githubtest.Repo) {
	files := filesOf(storyFiles)
	files["goldpin.yaml"] += config
	w := newWorld(t, files)
	w.producer.AnnotatedTag("v0.17.0", "main")
	consumer := w.server.AddRepo("acme/mail-provisioner", storyConsumer("0.17.0", w.producer.Head("main")))
	w.edit("main", "feat: let the Job expire", storyJob, "    ttlSecondsAfterFinished: never\n", "")
	return w, consumer
}

func TestTheStory(t *testing.T) {
	for _, method := range githubtest.MergeMethods {
		t.Run(string(method), func(t *testing.T) {
			t.Parallel()
			w, consumer := newStory(t, "")
			w.holds(w.rests("--dry-run"), "would create the release pull request for 0.17.1", "+schemaVersion: 0.17.1", "would tag v0.17.1",
				"would create acme/mail-provisioner", "+      schema-version: 0.17.1")

			w.holds(w.release(), "created the release pull request acme/platform#1 for 0.17.1")
			w.holds(w.rests(), "unchanged the release pull request")
			wantSame(t, w.openPull().Title, "chore: release 0.17.1")
			wantSame(t, changedFiles(w.producer, "main", releaseBranch), []string{"CHANGELOG.md", storyJob})
			wantSame(t, w.runIn(w.checkout(releaseBranch), exitDone, "hash"), w.runIn(w.checkout("main"), exitDone, "hash"))
			w.runIn(w.checkout(releaseBranch), exitDone, "check")
			wantSame(t, len(consumer.Pulls()), 0)

			released := w.producer.MergePull(1, method)
			w.producer.Commit("main", "docs: a later commit", githubtest.Files{"README.md": "later"})
			w.holds(w.release(), "tagged v0.17.1", "published the release v0.17.1", "no release is due", "created acme/mail-provisioner#1")
			wantSame(t, w.producer.Head("v0.17.1"), released)
			wantSame(t, w.producer.Latest(), "v0.17.1")
			w.holds(w.producer.Releases()[0].Body, "### Features\n\n- let the Job expire")
			wantSame(t, consumer.Files(followUpBranch), storyConsumer("0.17.1", released))
			wantSame(t, w.producer.Branches(), []string{"main"})
			w.rests()

			w.server.ResetLog()
			w.runIn(w.checkout("main"), exitDone, "bump")
			wantSame(t, len(w.server.Writes()), 0)
		})
	}
}

func changedFiles(repo *githubtest.Repo, base, head string) []string {
	before := repo.Files(base)
	var names []string
	for name, text := range repo.Files(head) {
		if before[name] != text {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// endState describes all that people can see, without the ids of commits.
func endState(w *world, consumer *githubtest.Repo) string {
	state := fmt.Sprintln(w.producer.Tags(), w.producer.Branches(), consumer.Branches(), w.producer.Latest())
	for _, release := range w.producer.Releases() {
		state += fmt.Sprintln("release", release.Tag, release.Draft, w.producer.Head(release.Tag) == w.producer.Head("main"))
	}
	for _, repo := range []*githubtest.Repo{w.producer, consumer} {
		for _, pull := range repo.Pulls() {
			state += fmt.Sprintln(pull.Title, pull.State, strings.Count(pull.Body, "\n"))
			if repo.Head(pull.Branch) != "" {
				state += fmt.Sprintln(changedFiles(repo, "main", pull.Branch), len(repo.Log("main", pull.Branch)))
			}
		}
	}
	return state
}

// storyRuns are the story's two runs: each function brings a new world to the point just before one.
var storyRuns = map[string]func(*world){
	"pull request": func(*world) {},
	"release":      func(w *world) { w.release(); w.merge() },
}

func TestARunKilledAtAnyRequestIsFinishedByTheNext(t *testing.T) {
	for name, reach := range storyRuns {
		w, consumer := newStory(t, "release: {floatingTags: [minor]}")
		reach(w)
		w.server.ResetLog()
		w.release()
		want, requests := endState(w, consumer), w.server.Requests()
		for _, request := range testtool.Sample(requests, 3) {
			for _, when := range []githubtest.When{githubtest.Before, githubtest.After} {
				t.Run(fmt.Sprintf("%s/%d %s", name, request.N, when), func(t *testing.T) {
					t.Parallel()
					w, consumer := newStory(t, "release: {floatingTags: [minor]}")
					reach(w)
					dir := w.checkout("main")
					w.server.ResetLog()
					w.server.Kill(request.N, when)
					if exit, out := w.try(dir, "release"); exit != exitFailure {
						t.Errorf("killed at %s: exit %d\n%s", request, exit, out)
					}
					w.server.Heal()
					w.runIn(dir, exitDone, "release")
					wantSame(t, endState(w, consumer), want)
					w.server.ResetLog()
					w.runIn(dir, exitDone, "release")
					wantSame(t, w.server.Writes(), nil)
				})
			}
		}
	}
}

func TestAWriteThatFailsOnceIsNotMadeTwice(t *testing.T) {
	for name, reach := range storyRuns {
		for _, when := range []githubtest.When{githubtest.Before, githubtest.After} {
			t.Run(name+"/"+when.String(), func(t *testing.T) {
				t.Parallel()
				var states []string
				for _, flaky := range []bool{false, true} {
					w, consumer := newStory(t, "")
					reach(w)
					var failed sync.Map
					w.server.Intercept(func(request githubtest.Request) *githubtest.Fault {
						if _, again := failed.LoadOrStore(request.Method+request.Path, true); flaky && request.Write() && !again {
							return &githubtest.Fault{When: when}
						}
						return nil
					})
					w.release()
					states = append(states, endState(w, consumer))
				}
				wantSame(t, states[1], states[0])
			})
		}
	}
}

func TestTwoRunsAtOnceEndAsOneDoes(t *testing.T) {
	for name, reach := range storyRuns {
		w, consumer := newStory(t, "")
		reach(w)
		w.release()
		want := endState(w, consumer)
		for round := range testtool.Rounds(4) {
			t.Run(fmt.Sprint(name, "/", round), func(t *testing.T) {
				w, consumer := newStory(t, "")
				reach(w)
				var runs sync.WaitGroup
				for _, dir := range []string{w.checkout("main"), w.checkout("main")} {
					runs.Go(func() {
						if exit, out := w.try(dir, "release"); exit != exitDone {
							t.Errorf("exit %d\n%s", exit, out)
						}
					})
				}
				runs.Wait()
				wantSame(t, endState(w, consumer), want)
				w.rests()
			})
		}
	}
}
