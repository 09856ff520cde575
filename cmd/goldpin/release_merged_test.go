package main

import (
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/testtool"
)

func TestAPullRequestMergedWhileOutOfDateOwnsUpToWhatItLeftOut(t *testing.T) {
	for _, method := range testtool.Sample(githubtest.MergeMethods, 1) {
		t.Run(string(method), func(t *testing.T) {
			t.Parallel()
			w, _ := newStory(t, "")
			w.release()
			w.producer.Commit(releaseBranch, "explain", githubtest.Files{"UPGRADING.md": "by hand\n"})
			late := w.producer.Commit("main", "feat!: too late", githubtest.Files{"README.md": "x"})
			w.producer.MergePull(1, method)
			w.producer.Commit("main", "feat: for the next one", githubtest.Files{"README.md": "y"})
			w.holds(w.release(), "tagged v0.17.1", "[late-commits]", "created the release pull request acme/platform#2 for 0.17.2")
			_, also, _ := strings.Cut(w.producer.Releases()[0].Body, "### Also in this release")
			w.holds(also, "too late ("+late[:7])
			wantSame(t, strings.Count(also, "\n- "), 1)
			wantSame(t, strings.Contains(w.rests(), "late-commits"), false)
		})
	}
}

func TestAVersionThatAPersonTookOutOfAPullRequestCanBeProposedAgain(t *testing.T) {
	for written, tags := range map[string][]string{"0.17.0": {"v0.17.0"}, "0.16.0": {"v0.17.0"}, "0.17.1": {"v0.17.0", "v0.17.1"}} {
		t.Run(written, func(t *testing.T) {
			t.Parallel()
			w, _ := newStory(t, "")
			w.release("--to", "0.18.0")
			w.edit(releaseBranch, "Not yet", storyJob, "0.18.0", written)
			w.merge()
			w.edit("main", "Rename it", storyJob, "name: provisioner", "name: setup")
			w.holds(w.release(), "created the release pull request acme/platform#2 for 0.18.0")
			wantSame(t, w.producer.Tags(), tags)
			w.merge()
			w.holds(w.release(), "tagged v0.18.0", "no release is due")
		})
	}
}

func TestARenamedProducerKeepsItsOneReleasePullRequest(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, "")
	w.release()
	w.producer.Rename("acme/base")
	w.rests()
	w.env["GITHUB_REPOSITORY"] = "acme/base"
	w.rests()
	w.env["GITHUB_REPOSITORY"] = "acme/platform"
	released := w.merge()
	w.holds(w.release(), "tagged v0.17.1", "no release is due")
	wantSame(t, w.producer.Head("v0.17.1"), released)
	w.holds(w.runIn(w.checkout("main"), exitDone, "bump"), "unchanged acme/mail-provisioner#1")
}

func TestTheWorkflowsTokenReleasesABranchWhoseWorkflowsDiffer(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, `release: {branches: [old], stopAfter: release}`)
	w.producer.SetBranch("old", "main")
	w.producer.Commit("old", "ci: as it was", githubtest.Files{".github/workflows/ci.yml": "on: push\n"})
	w.env["GITHUB_TOKEN"] = w.server.NewToken(githubtest.Grant{Kind: githubtest.Actions, Scope: "acme/platform"})
	w.runIn(w.checkout("old"), exitDone, "release")
	released := w.merge()
	w.holds(w.runIn(w.checkout("old"), exitDone, "release"), "published the release v0.17.1")
	wantSame(t, w.producer.Head("v0.17.1"), released)
}

func TestAReleaseMarkedAsAPrereleaseMovesNoConsumer(t *testing.T) {
	t.Parallel()
	w, consumer := newStory(t, "")
	w.release()
	w.producer.AddRelease(forge.NewRelease{Tag: "v0.17.1", Commit: w.merge(), Prerelease: true})
	w.holds(w.release(), "is yours to promote")
	w.runIn(w.checkout("main"), exitDone, "bump")
	w.action(w.checkout("main"), exitDone, "release", `{"action": "published", "release": {"tag_name": "v0.17.1", "prerelease": true}}`)
	wantSame(t, consumer.Pulls(), nil)
}

func TestWhatAPersonWritesInTheEntryMovesWithTheVersion(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, "")
	w.producer.Commit("main", "Start a changelog", githubtest.Files{"CHANGELOG.md": "\ufeff# Log\r\n\r\n## [0.17.0] - 2026-01-02\r\n\r\n- old\r\n"})
	w.release()
	const theirs = "\r\n\r\n### Needs 1.29.0\r\n\r\nUpgrade the cluster first.\r\n"
	w.edit(releaseBranch, "explain", "CHANGELOG.md", "## 0.17.1\r\n", "## 0.17.1 - Maple"+theirs)
	w.edit("main", "Rename it", storyJob, "name: provisioner", "name: setup")
	w.release()
	w.rests()
	w.release("--to", "1.0.0")
	w.rests()
	w.merge()
	changelog := w.producer.Files("main")["CHANGELOG.md"]
	w.holds(changelog, "\ufeff# Log\r\n\r\n## 1.0.0 - Maple"+theirs, "- old\r\n")
	wantSame(t, strings.Count(changelog, "\n## "), 2)
	w.release()
	w.holds(w.producer.Releases()[0].Body, "Upgrade the cluster first.", "- Rename it")
}

func TestAVersionThatAPersonRaisedOnThePullRequestIsNotLowered(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, "")
	w.release()
	w.edit(releaseBranch, "Call it one", storyJob, "0.17.1", "1.0.0")
	w.edit("main", "Rename it", storyJob, "name: provisioner", "name: setup")
	w.release()
	wantSame(t, w.openPull().Title, "chore: release 1.0.0")
	w.holds(w.openPull().Body, "a commit on the release pull request asks for 1.0.0")
	w.rests()
	w.merge()
	w.holds(w.producer.Files("main")["CHANGELOG.md"], "## 1.0.0\n")
	w.holds(w.release(), "tagged v1.0.0")
}
