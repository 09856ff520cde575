package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/testtool"
)

const taggedMarker = "<!-- goldpin-tagged v1 -->"

// quiet requires that one more run neither writes nor warns.
func (w *world) quiet() {
	w.Helper()
	if out := w.rests(); strings.Contains(out, "fix:") {
		w.Errorf("a rerun warns:\n%s", out)
	}
}

func (w *world) useToken(grant githubtest.Grant) { w.env["GITHUB_TOKEN"] = w.server.NewToken(grant) }

func TestAMergedPullRequestThatIsListedAsOpenIsLeftAlone(t *testing.T) {
	for _, method := range testtool.Sample(githubtest.MergeMethods, 1) {
		for _, changelog := range []string{"CHANGELOG.md", "false"} {
			t.Run(fmt.Sprint(method, "/", changelog), func(t *testing.T) {
				t.Parallel()
				w, _ := newStory(t, "release: {changelog: "+changelog+"}")
				w.release()
				w.producer.Lag(true)
				released := w.producer.MergePull(1, method)
				w.edit("main", "fix: newer image", storyJob, "1.4.0", "1.4.1")
				w.server.ResetLog()
				for range 2 {
					w.holds(w.runIn(w.checkout("main"), exitFailure, "release"), "cannot tag v0.17.1 yet", "run again")
					w.producer.DeleteBranch(releaseBranch)
				}
				wantSame(t, w.server.Writes(), nil)
				w.producer.Lag(false)
				w.holds(w.release(), "tagged v0.17.1", "created the release pull request acme/platform#2 for 0.17.2")
				wantSame(t, w.producer.Head("v0.17.1"), released)
			})
		}
	}
}

func TestAMergedPullRequestThatIsTaggedAndListedAsOpenIsLeftAlone(t *testing.T) {
	for _, method := range testtool.Sample(githubtest.MergeMethods, 1) {
		t.Run(string(method), func(t *testing.T) {
			t.Parallel()
			w, _ := newStory(t, "")
			w.release()
			w.producer.Lag(true)
			w.producer.Tag("v0.17.1", w.producer.MergePull(1, method)) // as by a run that was told the truth
			w.edit("main", "fix: newer image", storyJob, "1.4.0", "1.4.1")
			w.server.ResetLog()
			w.holds(w.runIn(w.checkout("main"), exitFailure, "release"), "v0.17.1 is at the merge of #1", "run again")
			wantSame(t, w.server.Writes(), nil)
			w.producer.Lag(false)
			w.holds(w.release(), "published the release v0.17.1", "acme/platform#2 for 0.17.2")
		})
	}
}

func TestAPullRequestThatWasCopiedAndTaggedByHandIsClosed(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, "release: {stopAfter: pr}")
	w.release()
	w.producer.Tag("v0.17.1", w.producer.Commit("main", w.producer.Log("main", releaseBranch)[0].Message, w.producer.Files(releaseBranch)))
	w.release()
	wantSame(t, w.producer.Pull(1).State, forge.Closed)
}

func TestARewordedSquashIsKnownByItsChangelogEntry(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, "")
	w.release()
	w.producer.Commit("main", "docs: answer a question (#1)", githubtest.Files{"README.md": "x"})
	w.release()
	w.producer.Commit("main", "Ship it", w.producer.Files(releaseBranch))
	w.holds(w.runIn(w.checkout("main"), exitFailure, "release"), "cannot tag v0.17.1 yet")
}

func TestACommitThatOnlyResemblesTheMergeHoldsUpNothing(t *testing.T) {
	const changelog, entry = "charts/c0/CHANGELOG.md", "# Changelog\n\n## 1.0.0\n\n- The first one\n"
	for name, history := range map[string]func(*world){
		"another repository's number": func(w *world) {
			w.edit("main", "Describe the chart (#1)", "charts/c0/Chart.yaml", "name: c0", "name: c0, description: x")
			w.release()
		},
		"an entry from before": func(w *world) {
			w.producer.Commit("main", "Start a changelog", githubtest.Files{changelog: entry})
			w.release()
			w.release()
			w.producer.Commit("main", "Tell the past", githubtest.Files{changelog: entry + "\n## 0.9.0\n\n- A trial\n"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newCharts(t, 1, "")
			history(w)
			w.release()
			w.producer.Lag(true)
			released := w.merge()
			w.holds(w.runIn(w.checkout("main"), exitFailure, "release"), "cannot tag c0-1.0.0 yet", released[:7])
			w.producer.Lag(false)
			w.holds(w.release(), "tagged c0-1.0.0 at "+released[:7])
		})
	}
}

func TestAPullRequestMergedDuringARunGetsNoCommit(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, "")
	w.release()
	w.edit("main", "fix: newer image", storyJob, "1.4.0", "1.4.1")
	dir := w.checkout("main")
	w.producer.Lag(true)
	w.server.ResetLog()
	w.server.Intercept(func(request githubtest.Request) *githubtest.Fault {
		if request.N == 3 {
			w.merge()
		}
		return nil
	})
	w.holds(w.runIn(dir, exitDone, "release"), "main has moved on")
	wantSame(t, w.server.Writes(), nil)
}

func TestADeletedReleaseIsNotMadeAgain(t *testing.T) {
	for _, marked := range []bool{true, false} {
		t.Run(fmt.Sprint("marked=", marked), func(t *testing.T) {
			t.Parallel()
			w, consumer := newStory(t, "release: {changelog: false}")
			w.release()
			w.merge()
			w.producer.DeleteBranch(releaseBranch)
			w.holds(w.release(), "tagged v0.17.1")
			w.holds(w.producer.Pull(1).Body, taggedMarker)
			w.producer.DeleteRelease("v0.17.1")
			if !marked {
				w.producer.EditPull(1, func(pull *forge.Pull) { pull.Body = strings.Replace(pull.Body, taggedMarker, "", 1) })
				w.holds(w.release(), "tagged v0.17.1", "published the release v0.17.1")
				return
			}
			consumer.ClosePull(1)
			w.holds(w.rests(), "the tag v0.17.1 was deleted")
			w.edit("main", "fix: newer image", storyJob, "1.4.0", "1.4.1")
			w.holds(w.release(), "created the release pull request acme/platform#2 for 0.17.2")
			w.rests()
			w.merge()
			out := w.release()
			w.holds(out, "created acme/mail-provisioner#2")
			if told := out + w.producer.Releases()[0].Body; strings.Contains(told, "landed after") {
				w.Errorf("the deleted release's commits are called late:\n%s", told)
			}
			wantSame(t, w.producer.Tags(), []string{"v0.17.0", "v0.17.2"})
			w.quiet()
		})
	}
}

func TestANumberStaysSpentWhenItsCommitIsRemovedToo(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, "")
	changed := w.producer.Head("main")
	w.release("--to", "0.18.0")
	w.merge()
	w.release()
	w.producer.DeleteRelease("v0.18.0")
	w.producer.SetBranch("main", "v0.17.0")
	w.holds(w.rests(), "no release is due")
	w.producer.SetBranch("main", changed)
	w.holds(w.release(), "acme/platform#2 for 0.18.1")
	w.holds(w.openPull().Body, "the deletion of v0.18.0")
	w.quiet()
	w.merge()
	w.release()
	wantSame(t, w.producer.Tags(), []string{"v0.17.0", "v0.18.1"})
	w.quiet()
}

func TestADraftThatIsNotListedYetIsNotMadeTwice(t *testing.T) {
	for _, when := range []githubtest.When{githubtest.Before, githubtest.After} {
		t.Run(when.String(), func(t *testing.T) {
			t.Parallel()
			w, _ := newStory(t, "release: {stopAfter: draft, changelog: false}")
			w.release()
			w.merge()
			w.producer.Lag(true)
			w.server.Intercept(func(request githubtest.Request) *githubtest.Fault {
				if request.Write() && strings.HasSuffix(request.Path, "/releases") {
					return &githubtest.Fault{When: when, Status: http.StatusBadGateway}
				}
				return nil
			})
			w.holds(w.runIn(w.checkout("main"), exitFailure, "release"), "502")
			w.holds(w.producer.Pull(1).Body, taggedMarker)
			w.server.Heal()
			w.producer.Lag(false)
			w.release()
			wantSame(t, len(w.producer.Releases()), 1)
			wantSame(t, strings.Contains(w.producer.Releases()[0].Body, taggedMarker), false)
		})
	}
}

func TestADraftCanBePublishedAfterWorkflowsHaveChanged(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, "release: {stopAfter: draft}")
	w.producer.Commit("main", "ci: start", githubtest.Files{storyWorkflow: "on: push\n"})
	w.useToken(githubtest.Grant{Kind: githubtest.Actions, Scope: "acme/platform"})
	w.release()
	w.merge()
	w.release()
	w.producer.Commit("main", "ci: more", githubtest.Files{storyWorkflow: "on: [push]\n"})
	w.edit("main", "ci: publish", "goldpin.yaml", "stopAfter: draft", "stopAfter: release")
	w.holds(w.release(), "published the draft of v0.17.1")
}

func TestARefusedLabelOrTeamOnlyWarns(t *testing.T) {
	t.Parallel()
	w, consumer := newStory(t, "followUps: {labels: [new, known], reviewers: [acme/ops, octo]}")
	consumer.AddLabels("known")
	w.useToken(githubtest.Grant{Kind: githubtest.FineGrained, Workflows: true, NoIssues: true, NoMembers: true})
	w.release()
	w.merge()
	w.holds(w.release(), "created acme/mail-provisioner#1", "with new", "Issues: write", "acme/ops", "Members: read")
	wantSame(t, consumer.Pull(1).Triage, forge.Triage{Labels: []string{"known"}, Reviewers: []string{"octo"}})
	w.quiet()

	consumer.AddLabels("new")
	w.edit("main", "fix: newer image", storyJob, "1.4.0", "1.4.1")
	w.release()
	w.merge()
	w.holds(w.release(), "updated acme/mail-provisioner#1", "Members: read")
	wantSame(t, consumer.Pull(1).Triage.Labels, []string{"known", "new"})
	w.quiet()
}

func TestABranchThatMayNotBeDeletedOnlyWarns(t *testing.T) {
	for _, method := range testtool.Sample(githubtest.MergeMethods, 1) {
		t.Run(string(method), func(t *testing.T) {
			t.Parallel()
			w, consumer := newStory(t, "")
			w.producer.Forbid(githubtest.NoDeletion, "heads/goldpin/*/*/*")
			consumer.Forbid(githubtest.NoDeletion, "heads/goldpin/*/*/*")
			for number := 1; number <= 2; number++ {
				version := fmt.Sprint("0.17.", number)
				w.holds(w.release(), fmt.Sprintf("created the release pull request acme/platform#%d for %s", number, version))
				w.quiet()
				released := w.producer.MergePull(number, method)
				w.holds(w.release(), "tagged v"+version, "cannot delete branch "+releaseBranch, "ruleset", fmt.Sprint("created acme/mail-provisioner#", number))
				w.quiet()
				wantSame(t, strings.Count(w.producer.Files("main")["CHANGELOG.md"], "\n## "), number)
				consumer.MergePull(number, method)
				wantSame(t, consumer.Files("main"), storyConsumer(version, released))
				w.quiet()
				w.edit("main", "fix: newer image", storyJob, fmt.Sprint("1.4.", number-1), fmt.Sprint("1.4.", number))
			}
		})
	}
}

func TestAFloatingTagThatCannotMoveHoldsUpNothing(t *testing.T) {
	for cause, forbid := range map[string]func(*world){
		"ruleset": func(w *world) { w.producer.Forbid(githubtest.NoUpdate, "tags/v0") },
		"Workflows": func(w *world) {
			w.producer.Commit("main", "ci: start", githubtest.Files{storyWorkflow: "on: push\n"})
			w.env[downstreamTokenVariable] = githubtest.Token
			w.useToken(githubtest.Grant{Kind: githubtest.Actions, Scope: "acme/platform"})
		},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			w, _ := newStory(t, "release: {floatingTags: [major, minor]}")
			w.producer.Tag("v0", "v0.17.0")
			forbid(w)
			w.release()
			released := w.merge()
			w.edit("main", "fix: newer image", storyJob, "1.4.0", "1.4.1")
			w.holds(w.release(), "cannot move tag v0", "[floating-tag]", cause, "created acme/mail-provisioner#1", "acme/platform#2 for 0.17.2")
			wantSame(t, []string{w.producer.Head("v0"), w.producer.Head("v0.17")}, []string{w.producer.Head("v0.17.0"), released})
			w.merge()
			w.holds(w.release(), "published the release v0.17.2", "updated acme/mail-provisioner#1")
		})
	}
}

func TestARuleAgainstTheTagStopsTheFollowUps(t *testing.T) {
	t.Parallel()
	w, consumer := newStory(t, "")
	w.producer.Forbid(githubtest.NoCreation, "tags/v*")
	w.release()
	w.merge()
	w.holds(w.runIn(w.checkout("main"), exitFailure, "release"), "cannot create tag v0.17.1", "fix: a ruleset", "bypass")
	wantSame(t, []int{len(consumer.Pulls()), len(w.producer.Releases()), strings.Count(w.producer.Pull(1).Body, taggedMarker)}, []int{0, 0, 0})
	w.producer.Forbid(githubtest.NoCreation, "")
	w.holds(w.release(), "tagged v0.17.1", "created acme/mail-provisioner#1")
}

func TestABranchInTheWayIsNamed(t *testing.T) {
	t.Parallel()
	for _, other := range []string{"goldpin", "goldpin/release", releaseBranch + "/old"} {
		w, _ := newStory(t, "")
		w.producer.SetBranch(other, "main")
		w.holds(w.runIn(w.checkout("main"), exitFailure, "release"), "fix: rename or delete the branch "+other+",")
	}
}

func TestMoreReleasesThanGitHubLists(t *testing.T) {
	t.Parallel()
	w, consumer := newStory(t, "")
	w.producer.AddRelease(forge.NewRelease{Tag: "v0.17.0"})
	bury := func(prefix string) {
		for i := range forge.MaxListedReleases + 1 {
			w.producer.AddRelease(forge.NewRelease{Tag: fmt.Sprint(prefix, i), Draft: true})
		}
	}
	bury("nightly-")
	w.release()
	w.merge()
	w.holds(w.release(), "published the release v0.17.1", "created acme/mail-provisioner#1")
	bury("weekly-")
	w.producer.Tag("v0.18.0", "main") // no release, so not the latest
	w.holds(w.runIn(w.checkout("main"), exitDone, "bump"), "unchanged acme/mail-provisioner#1")
	w.holds(strings.Join(strings.Fields(w.runIn(w.checkout("main"), exitDone, "status")), " "), "0.17.0 0.17.1 1 release behind")
	wantSame(t, len(consumer.Pulls()), 1)
}
