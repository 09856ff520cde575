package main

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/testtool"
)

var idleCharts = flag.Int("charts", max(testtool.Rounds(20), 4), "how many charts the requests of an idle run are counted for")

// newCharts is a monorepo whose charts c0, c1 and so on have no release yet.
func newCharts(t *testing.T, count int, config string) *world {
	files := githubtest.Files{"goldpin.yaml": "components: [charts/*]\n" + config}
	for i := range count {
		files[fmt.Sprintf("charts/c%d/Chart.yaml", i)] = fmt.Sprintf("{apiVersion: v2, name: c%d, version: 1.0.0}\n", i)
		files[fmt.Sprintf("charts/c%d/templates/a.yaml", i)] = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: one}}\n"
	}
	return newWorld(t, files)
}

// mergeAll also deletes the branches, as GitHub can.
func (w *world) mergeAll() {
	for _, pull := range w.producer.OpenPulls() {
		w.producer.MergePull(pull.Number, githubtest.Squash)
		w.producer.DeleteBranch(pull.Branch)
	}
}

// buryPulls opens and closes more pull requests than a page of the list holds.
func (w *world) buryPulls() {
	for range 101 {
		w.producer.ClosePull(w.producer.OpenPull("main", "Other", ""))
	}
}

// idleRequests counts the requests of the run for a push that touches no component.
func (w *world) idleRequests() int {
	w.Helper()
	w.producer.Commit("main", "docs: more", githubtest.Files{"README.md": w.producer.Head("main")})
	w.rests()
	return len(w.server.Requests())
}

func TestAPushThatTouchesNoComponentCostsFewRequests(t *testing.T) {
	t.Parallel()
	w := newCharts(t, *idleCharts, "")
	w.release()
	wantSame(t, w.idleRequests(), 5) // with every release pull request open
	w.mergeAll()
	w.release()
	wantSame(t, len(w.producer.Releases()), *idleCharts)
	wantSame(t, w.idleRequests(), 6)

	w.edit("main", "fix: two", "charts/c3/templates/a.yaml", "one", "two")
	w.release()
	w.buryPulls()
	for i := range forge.MaxListedReleases {
		w.producer.AddRelease(forge.NewRelease{Tag: fmt.Sprint("nightly-", i), Draft: true})
	}
	wantSame(t, w.idleRequests(), 12)
}

func TestBranchesThatMayNotBeDeletedCostNoRequestsOfTheirOwn(t *testing.T) {
	t.Parallel()
	w := newCharts(t, 4, "")
	w.producer.Forbid(githubtest.NoDeletion, "heads/goldpin/*/*/*")
	w.release()
	for number := 1; number <= 4; number++ {
		w.producer.MergePull(number, githubtest.Squash)
	}
	w.release()
	w.buryPulls()
	wantSame(t, w.idleRequests(), 7)

	w.edit("main", "fix: two", "charts/c1/templates/a.yaml", "one", "two")
	w.holds(w.release(), "created the release pull request of c1")
	released := w.merge()
	w.buryPulls()
	w.holds(w.release(), "tagged c1-1.0.1 at "+released[:7])

	w.edit("main", "fix: two", "charts/c2/templates/a.yaml", "one", "two")
	w.release()
	w.producer.ClosePull(w.openPull().Number)
	w.buryPulls()
	wantSame(t, w.idleRequests(), 8) // one more, to learn that a person closed it
}

func TestALaterPushFinishesWhatACancelledRunLeft(t *testing.T) {
	for _, stoppedAt := range []string{"/git/refs", "/releases"} {
		for _, laterReleases := range testtool.Sample([]int{0, forge.MaxListedReleases}, 1) {
			t.Run(fmt.Sprint(stoppedAt, "/", laterReleases), func(t *testing.T) {
				t.Parallel()
				w := newCharts(t, 3, "")
				w.release()
				w.mergeAll()
				w.release()
				w.edit("main", "fix: two", "charts/c1/templates/a.yaml", "one", "two")
				w.release()
				w.mergeAll()
				released := w.producer.Head("main")
				w.server.Intercept(func(request githubtest.Request) *githubtest.Fault {
					if request.Write() && strings.HasSuffix(request.Path, stoppedAt) {
						return &githubtest.Fault{}
					}
					return nil
				})
				w.runIn(w.checkout("main"), exitFailure, "release")
				w.server.Heal()
				w.buryPulls()
				for i := range laterReleases {
					w.producer.AddRelease(forge.NewRelease{Tag: fmt.Sprint("nightly-", i), Draft: true})
				}
				w.producer.Commit("main", "docs: more", githubtest.Files{"README.md": "x"})
				w.holds(w.release(), "published the release c1-1.0.1")
				wantSame(t, w.producer.Head("c1-1.0.1"), released)
				w.quiet()

				w.producer.DeleteRelease("c1-1.0.1")
				w.holds(w.rests(), "the tag c1-1.0.1 was deleted")
			})
		}
	}
}

func TestRunsInARowFinishOnASmallBudget(t *testing.T) {
	t.Parallel()
	const charts, budget = 8, 24
	w := newCharts(t, charts, "")
	w.server.Intercept(func(request githubtest.Request) *githubtest.Fault {
		if request.N <= budget {
			return nil
		}
		return &githubtest.Fault{Status: http.StatusForbidden, Message: "API rate limit exceeded", Header: http.Header{"Retry-After": {"3600"}}}
	})
	runsUntilDone := func() int {
		dir := w.checkout("main")
		for runs := 1; runs <= charts; runs++ {
			w.server.ResetLog()
			exit, out := w.try(dir, "release")
			if exit == exitDone {
				return runs
			}
			wantSame(t, exit, exitFailure)
			w.holds(out, "rate limit")
		}
		return -1
	}
	wantSame(t, []int{runsUntilDone(), len(w.producer.OpenPulls())}, []int{4, charts})
	w.mergeAll()
	wantSame(t, []int{runsUntilDone(), len(w.producer.Releases())}, []int{3, charts})
}

func TestAConsumerOfManyComponentsCostsFewRequests(t *testing.T) {
	t.Parallel()
	w := newCharts(t, 6, "downstream: [acme/fleet]\n")
	fleet := w.server.AddRepo("acme/fleet", githubtest.Files{"README.md": "x"})
	w.release()
	w.mergeAll()
	w.release()
	w.buryPulls()
	wantSame(t, w.idleRequests(), 11)
	fleet.Commit("main", "Use it", githubtest.Files{"app/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: c2, version: 0.9.0}]}\n"})
	w.holds(w.release(), "created acme/fleet#1")
	wantSame(t, w.idleRequests(), 15) // the file, the follow-up's commit and tree, and the releases again
}
