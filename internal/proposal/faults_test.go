package proposal

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/testtool"
)

// situations each set the scene for a run that has something to write.
var situations = map[string]func(*world){
	"create": func(*world) {},
	"update": func(w *world) { w.run(bump("1.1.0"), Created) },
	"mend": func(w *world) {
		w.run(bump("1.1.0"), Created)
		w.repo.Commit(ours, "Adapt", files{"x": "1"})
		catchUp(w, "1.0.5")
	},
	"after a squash": func(w *world) {
		w.run(bump("1.1.0"), Created)
		w.repo.MergePull(1, githubtest.Squash)
	},
	"withdraw": func(w *world) {
		w.run(bump("1.1.0"), Created)
		catchUp(w, "1.2.0")
	},
}

func labelled() Request {
	request := bump("1.2.0")
	request.Triage = forge.Triage{Labels: []string{"deps"}, Reviewers: []string{"octo"}}
	return request
}

func scene(t *testing.T, setUp func(*world)) *world {
	w := newWorld(t)
	setUp(w)
	w.server.ResetLog()
	return w
}

// finish runs once more and describes the end state.
func (w *world) finish() string {
	w.Helper()
	if _, err := w.try(labelled()); err != nil {
		w.Fatal(err)
	}
	return w.describe()
}

func (w *world) describe() string {
	var state strings.Builder
	for _, name := range w.repo.Branches() {
		fmt.Fprintln(&state, name, len(w.repo.Log("", name)), w.repo.Files(name))
	}
	for _, pull := range w.repo.Pulls() {
		fmt.Fprintln(&state, pull.State, pull.Title, pull.Body, pull.Triage)
	}
	return state.String()
}

func TestARunKilledAtAnyRequestIsFinishedByTheNext(t *testing.T) {
	for name, setUp := range situations {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clean := scene(t, setUp)
			want := clean.finish()
			for _, request := range testtool.Sample(clean.server.Requests(), 3) {
				for _, when := range []githubtest.When{githubtest.Before, githubtest.After} {
					w := scene(t, setUp)
					before := w.describe()
					w.server.Kill(request.N, when)
					if _, err := w.try(labelled()); err == nil {
						t.Fatalf("killed %s %s, and no error", when, request)
					}
					if request.N < clean.server.Writes()[0].N { // a failed read closes nothing
						w.equal(w.describe(), before)
					}
					w.server.Heal()
					w.equal(w.finish(), want)
					w.server.ResetLog()
					w.finish()
					w.equal(len(w.server.Writes()), 0)
				}
			}
		})
	}
}

// A second run overtakes the first at each of its requests in turn.
func TestTwoRunsAtOnceEndAsOneDoes(t *testing.T) {
	for name, setUp := range situations {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clean := scene(t, setUp)
			want := clean.finish()
			for _, request := range testtool.Sample(clean.server.Requests(), 3) {
				if name == "after a squash" && request.Method == http.MethodDelete {
					continue // see TestARaceToReplaceASpentBranchLeavesOneOpenPull
				}
				w := scene(t, setUp)
				w.overtakeAt(request.N)
				w.equal(w.finish(), want)
			}
		})
	}
}

func (w *world) overtakeAt(n int) {
	var once sync.Once
	w.server.Intercept(func(r githubtest.Request) *githubtest.Fault {
		if r.N == n {
			once.Do(func() {
				if _, err := w.try(labelled()); err != nil {
					w.Error(err)
				}
			})
		}
		return nil
	})
}

// GitHub cannot delete a branch conditionally, so a run that stalls between its look and its delete
// removes the other's new branch. It then proposes the same again.
func TestARaceToReplaceASpentBranchLeavesOneOpenPull(t *testing.T) {
	clean := scene(t, situations["after a squash"])
	clean.finish()
	w := scene(t, situations["after a squash"])
	w.overtakeAt(clean.server.Writes()[0].N)
	w.finish()
	w.equal(len(w.repo.OpenPulls()), 1)
	w.run(labelled(), Unchanged)
}

func TestAPushDuringTheRunIsNotLost(t *testing.T) {
	for _, name := range []string{"update", "withdraw"} {
		w := scene(t, situations[name])
		var theirs string
		w.server.Intercept(func(r githubtest.Request) *githubtest.Fault {
			if r.Write() && theirs == "" {
				theirs = w.repo.Commit(ours, "Just now", files{"x": "1"})
			}
			return nil
		})
		w.finish()
		w.equal(w.onBranch(theirs), true)
	}
}

func TestAReviewerWithoutAccessIsAWarning(t *testing.T) {
	w, request := newWorld(t), bump("1.1.0")
	request.Triage.Reviewers = []string{githubtest.Outsider}
	for i, want := range []Outcome{Created, Unchanged} {
		report, err := w.try(request)
		if err != nil || report.Outcome != want || len(report.Warnings) != 1-i {
			t.Errorf("got %+v, %v", report, err)
		}
	}
}
