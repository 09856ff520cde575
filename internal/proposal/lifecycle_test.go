package proposal

import (
	"errors"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
)

var every = githubtest.MergeMethods

func TestANewerVersionUpdatesTheSamePull(t *testing.T) {
	w := newWorld(t)
	w.repo.Chmod("main", "b.yaml", forge.Executable)
	w.equal(w.run(bump("1.1.0"), Created).Pull, w.repo.Pull(1))
	w.equal(len(w.repo.Log("main", ours)), 1)
	w.repo.Commit("main", "Unrelated", files{"c.yaml": "none\n"})
	w.run(bump("1.1.0"), Unchanged)
	w.equal(w.run(bump("1.2.0"), Updated).Pull.Title, "Bump to 1.2.0")
	w.equal(len(w.repo.Pulls()), 1)
	w.equal(w.repo.Mode(ours, "b.yaml"), forge.Executable)
	w.merges(files{"a.yaml": pinFile("1.2.0"), "b.yaml": "pin: 1.2.0\n", "c.yaml": "none\n"}, every...)
}

func TestPeoplesCommitsSurvive(t *testing.T) {
	theirs := files{"a.yaml": pinFile("1.1.0", "below", "theirs"), "new.txt": "new\n", "notes.txt": githubtest.Deleted}
	for name, act := range map[string]func(*githubtest.Repo) string{
		"added":   func(r *githubtest.Repo) string { return r.Commit(ours, "Adapt", theirs) },
		"amended": func(r *githubtest.Repo) string { return r.Amend(ours, theirs) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.run(bump("1.1.0"), Created)
			commit := act(w.repo)
			w.run(bump("1.1.0"), Unchanged)
			for _, version := range []string{"1.2.0", "1.3.0"} {
				w.run(bump(version), Updated)
				w.merges(files{"a.yaml": pinFile(version, "below", "theirs"), "new.txt": "new\n", "notes.txt": ""}, every...)
			}
			w.equal(w.onBranch(commit), true)

			w.repo.Commit("main", "By hand", files{"a.yaml": pinFile("1.3.0"), "b.yaml": "pin: 1.3.0\n"})
			w.run(bump("1.3.0"), Kept)
			w.run(Request{ID: id, Withdraw: true}, Kept)
		})
	}
}

func TestAPinThatAPersonPutBackStaysForThatVersion(t *testing.T) {
	w := newWorld(t)
	w.run(bump("1.1.0"), Created)
	w.repo.Amend(ours, files{"b.yaml": "pin: 1.0.0\n"})
	w.run(bump("1.1.0"), Unchanged)
	w.run(bump("1.2.0"), Updated)
	w.merges(files{"b.yaml": "pin: 1.2.0\n"}, every...)
}

func TestOnlyARealConflictMakesAMergeCommit(t *testing.T) {
	for name, test := range map[string]struct {
		base, want files
		merges     int
	}{
		"far from the pin": {files{"a.yaml": pinFile("1.0.0", "top", "TOP")}, files{"a.yaml": pinFile("1.2.0", "top", "TOP")}, 0},
		"next to the pin":  {files{"a.yaml": pinFile("1.0.0", "above", "ABOVE")}, files{"a.yaml": pinFile("1.2.0", "above", "ABOVE")}, 1},
		"the pin itself":   {files{"a.yaml": pinFile("1.0.5")}, files{"a.yaml": pinFile("1.2.0")}, 1},
		"a higher pin":     {files{"a.yaml": pinFile("2.0.0")}, files{"a.yaml": pinFile("2.0.0"), "b.yaml": "pin: 1.2.0\n"}, 1},
		"a new pin":        {files{"c.yaml": "pin: 1.0.0\n"}, files{"c.yaml": "pin: 1.2.0\n"}, 1},
		"a rename":         {files{"b.yaml": githubtest.Deleted, "c.yaml": "pin: 1.0.0\n"}, files{"b.yaml": "", "c.yaml": "pin: 1.2.0\n"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			first := w.run(bump("1.1.0"), Created).Commit
			w.repo.Commit("main", "Move on", test.base)
			w.run(bump("1.2.0"), Updated)
			w.equal(w.mergeCommits(), test.merges)
			w.equal(w.onBranch(first), true)
			w.merges(test.want, every[:len(every)-test.merges]...)
		})
	}
}

func TestOurConflictIsMendedAroundPeoplesChanges(t *testing.T) {
	w := newWorld(t)
	w.run(bump("1.1.0"), Created)
	w.repo.Amend(ours, files{"a.yaml": pinFile("1.1.0", "bottom", "theirs"), "notes.txt": "one\n2\n3\n", "logo.png": "\x00\xff"})
	w.repo.Commit("main", "Move on", files{"a.yaml": pinFile("1.0.5", "above", "ABOVE"), "notes.txt": "1\n2\nthree\n"})
	w.equal(len(w.run(bump("1.1.0"), Updated).Conflicts), 0)
	want := files{"a.yaml": pinFile("1.1.0", "bottom", "theirs", "above", "ABOVE"), "notes.txt": "one\n2\nthree\n", "logo.png": "\x00\xff"}
	w.merges(want, githubtest.Squash)

	w.run(bump("1.2.0"), Updated)
	want["a.yaml"] = strings.Replace(want["a.yaml"], "1.1.0", "1.2.0", 1)
	w.merges(want, githubtest.Squash)
}

func TestAConflictInSomeoneElsesChangeIsReported(t *testing.T) {
	w := newWorld(t)
	w.run(bump("1.1.0"), Created)
	w.repo.Commit(ours, "Adapt", files{"notes.txt": "theirs\n"})
	w.repo.Commit("main", "Move on", files{"notes.txt": "base\n"})
	w.equal(w.run(bump("1.1.0"), Unchanged).Conflicts, []string{"notes.txt"})
	w.equal(w.run(bump("1.2.0"), Updated).Conflicts, []string{"notes.txt"})
	w.equal(w.repo.Files(ours), files{"a.yaml": pinFile("1.2.0"), "b.yaml": "pin: 1.2.0\n", "notes.txt": "theirs\n"})
}

func TestWhatLacksOurMarkerIsNeverTouched(t *testing.T) {
	for name, setUp := range map[string]func(*world){
		"a branch":             func(w *world) { w.repo.Commit(ours, "Mine", files{"x": "1"}) },
		"a branch at the base": func(w *world) { w.repo.SetBranch(ours, "main") },
		"a pull request": func(w *world) {
			w.run(bump("1.1.0"), Created)
			w.repo.EditPull(1, func(p *forge.Pull) { p.Body = "Mine now" })
		},
		"another producer's marker": func(w *world) {
			other := ID{Purpose: FollowUp, Producer: "acme/other"}
			w.repo.Commit(ours, other.markMessage("Bump", marker{version: bump("1.1.0").Version}), files{"x": "1"})
		},
		"a later format": func(w *world) {
			w.repo.Commit(ours, "Bump\n\nGoldpin-Proposal: v2 id=bump:acme/platform version=1.1.0", files{"x": "1"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			setUp(w)
			w.run(bump("1.2.0"), Foreign)
			w.server.ResetLog()
			if _, err := w.try(Request{ID: id, Withdraw: true}); err != nil || len(w.server.Writes()) > 0 {
				t.Errorf("withdrawing made %v: %v", w.server.Writes(), err)
			}
		})
	}
}

func TestAClosedPullStaysClosedForThatVersion(t *testing.T) {
	for _, deleteBranch := range []bool{false, true} {
		w := newWorld(t)
		w.run(bump("1.2.0"), Created)
		w.repo.ClosePull(1)
		if deleteBranch {
			w.repo.DeleteBranch(ours)
		}
		w.run(bump("1.2.0"), Declined)
		w.run(bump("1.1.0"), Superseded)
		w.equal(w.run(bump("1.3.0"), Created).Pull.Number, 2)
		w.merges(files{"a.yaml": pinFile("1.3.0")}, every...)
	}
}

func TestALateRunLowersNothing(t *testing.T) {
	w := newWorld(t)
	w.run(bump("1.2.0"), Created)
	for _, version := range []string{"1.1.0", "1.0.0", "2.0.0-rc.1"} {
		w.run(bump(version), Superseded)
	}
}

func TestAfterAMergeTheNextPullStartsClean(t *testing.T) {
	for _, method := range every {
		w := newWorld(t)
		w.run(bump("1.1.0"), Created)
		w.repo.MergePull(1, method)
		w.run(bump("1.1.0"), UpToDate)
		w.run(bump("1.2.0"), Created)
		w.equal(len(w.repo.Log("main", ours)), 1)
		w.merges(files{"a.yaml": pinFile("1.2.0")}, every...)

		w.repo.MergePull(2, method)
		w.repo.Commit("main", "Revert", files{"a.yaml": pinFile("1.1.0")})
		w.run(bump("1.2.0"), Merged)
	}
}

func catchUp(w *world, version string) {
	w.repo.Commit("main", "By hand", files{"a.yaml": pinFile(version), "b.yaml": "pin: " + version + "\n"})
}

func TestANeedlessPullIsClosedAndThatIsNoRefusal(t *testing.T) {
	w := newWorld(t)
	w.run(bump("1.1.0"), Created)
	catchUp(w, "1.1.0")
	unsure := bump("1.1.0")
	unsure.Unsure = true
	w.run(unsure, Kept)
	w.equal(w.run(bump("1.1.0"), Withdrawn).Pull.State, forge.Closed)
	w.equal(w.repo.Branches(), []string{"main"})
	catchUp(w, "1.0.0")
	w.run(bump("1.1.0"), Created)
}

func TestBringingTheBranchUpToDateLeavesItOurs(t *testing.T) {
	for name, update := range map[string]func(*world){
		"merge": func(w *world) { w.repo.UpdateBranch(1) },
		"rebase": func(w *world) {
			w.repo.Commit("scratch", w.repo.Log("main", ours)[0].Message, files{"a.yaml": pinFile("1.1.0"), "b.yaml": "pin: 1.1.0\n"})
			w.repo.SetBranch(ours, "scratch")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.run(bump("1.1.0"), Created)
			w.repo.Commit("main", "Unrelated", files{"x": "1"})
			update(w)
			w.run(bump("1.1.0"), Unchanged)
			catchUp(w, "1.1.0")
			w.run(bump("1.1.0"), Withdrawn)
		})
	}
}

func TestARequestThatNoLongerEditsClosesNothing(t *testing.T) {
	w := newWorld(t)
	w.run(bump("1.1.0"), Created)
	request := bump("1.1.0")
	request.Edit = func(Files) (Files, error) { return nil, nil }
	w.run(request, Kept)
}

func TestPeoplesEditsToThePullStay(t *testing.T) {
	w := newWorld(t)
	request := bump("1.1.0")
	request.Draft, request.Triage = true, forge.Triage{Labels: []string{"deps"}, Reviewers: []string{"octo", "acme/ops"}}
	w.run(request, Created)
	w.equal(w.repo.Pull(1).Triage, request.Triage)
	w.equal(w.repo.Pull(1).Draft, true)
	w.repo.EditPull(1, func(p *forge.Pull) {
		p.Title, p.Body, p.Triage = "Better", strings.ReplaceAll("Note\n"+p.Body+"\n", "\n", "\r\n"), forge.Triage{}
	})
	w.run(request, Unchanged)
	w.repo.EditPull(1, func(p *forge.Pull) { p.Base = "other" })
	w.run(bump("1.2.0"), Kept)
}

func TestLongTextsAreCutAndKeepTheMarker(t *testing.T) {
	w := newWorld(t)
	request := bump("1.1.0")
	request.Title, request.Body = strings.Repeat("é", 300), strings.Repeat("a line\n", 20_000)
	pull := w.run(request, Created).Pull
	w.equal(len([]rune(pull.Title)), forge.MaxTitle)
	w.equal(id.InPull(pull).String(), "1.1.0")
}

func TestAReleaseFollowsTheBaseUpAndDown(t *testing.T) {
	w := newWorld(t)
	w.run(release("2.0.0", "- a"), Created)
	w.repo.Commit("main", "More", files{"x": "1"})
	w.run(release("1.0.1", "- a", "- b"), Updated)
	w.merges(files{"a.yaml": pinFile("1.0.1"), changelog: "## 1.0.1\n- a\n- b\n\n"}, every...)

	w.repo.Commit("main", "Add history", files{changelog: "## 1.0.0\n"})
	w.run(release("1.0.1", "- a", "- b"), Updated)
	w.merges(files{changelog: "## 1.0.1\n- a\n- b\n\n## 1.0.0\n"}, githubtest.Squash)
	w.run(Request{ID: id, Withdraw: true}, Withdrawn)
}

func TestPeoplesWordingInAGeneratedFileIsKept(t *testing.T) {
	theirs := files{changelog: "## 1.0.1\n- a, reworded\n- b\n\n", "a.yaml": pinFile("1.0.1", "below", "theirs")}
	for name, act := range map[string]func(*githubtest.Repo) string{
		"added":   func(r *githubtest.Repo) string { return r.Commit(ours, "Reword", theirs) },
		"amended": func(r *githubtest.Repo) string { return r.Amend(ours, theirs) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.run(release("1.0.1", "- a", "- b"), Created)
			act(w.repo)
			w.run(release("1.0.1", "- a", "- b"), Unchanged)
			w.equal(len(w.run(release("1.1.0", "- a", "- b", "- c"), Updated).Warnings), 0)
			w.merges(files{changelog: "## 1.1.0\n- a, reworded\n- b\n- c\n\n", "a.yaml": pinFile("1.1.0", "below", "theirs")}, every...)

			w.equal(len(w.run(release("1.1.0", "- A", "- b", "- c"), Updated).Warnings), 1)
			w.merges(files{changelog: "## 1.1.0\n- a, reworded\n- b\n- c\n\n"}, every...)
		})
	}
}

func TestZeroValuesAreRefused(t *testing.T) {
	_, prepareErr := Prepare(State{})
	_, applyErr := Prepared{}.Apply(t.Context(), nil)
	_, reportErr := Applied{}.Report()
	if !errors.Is(prepareErr, ErrNotRead) || !errors.Is(applyErr, ErrNotPrepared) || !errors.Is(reportErr, ErrNotApplied) {
		t.Error(prepareErr, applyErr, reportErr)
	}
}

func TestBranchNames(t *testing.T) {
	for want, id := range map[string]ID{
		"goldpin/bump/acme/platform":                         {FollowUp, "Acme/Platform", "", "", ""},
		"goldpin/release/acme/charts--app--into-release-1.x": {Release, "acme/charts", "app", "release/1.x", ""},
		"goldpin/bump/acme/charts--app--env-prod--into-live": {FollowUp, "acme/charts", "app", "live", "prod"},
		"goldpin/bump/acme/_github--a_b__c_lock":             {FollowUp, "acme/.github", "a b..c.lock", "", ""},
	} {
		if got := id.Branch(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
