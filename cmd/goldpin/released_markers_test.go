package main

import (
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

// releasedTexts returns the commit messages, bodies and files that an earlier release left on a forge.
func releasedTexts(t *testing.T) githubtest.Files {
	return filesOf(rendertest.Read(t, "testdata/released", "markers.txtar"))
}

// newReleasedWorld is the producer at the moment when the samples were made, and its consumer.
func newReleasedWorld(t *testing.T) (w *world, app *githubtest.Repo) {
	w = newWorld(t, filesOf(strings.Replace(releasedProducer, ", acme/gone", "", 1)))
	w.producer.Tag("v1.0.0", "main")
	w.edit("main", "Update the image", "chart/templates/web.yaml", "web:1", "web:2")
	return w, w.server.AddRepo("acme/app", pinning("v1.0.0"))
}

func (w *world) openReleasedPull(texts githubtest.Files, title, body string) {
	w.producer.SetBranch(releaseBranch, "main")
	w.producer.Commit(releaseBranch, texts["release/commit"], githubtest.Files{
		"CHANGELOG.md": texts["release/files/CHANGELOG.md"], "chart/Chart.yaml": texts["release/files/chart/Chart.yaml"],
	})
	w.producer.OpenPull(releaseBranch, title, texts[body])
}

func TestAReleasedPullRequestKeepsItsVersionAndIsTagged(t *testing.T) {
	t.Parallel()
	for body, version := range map[string]string{"release/body": "3.0.0", "raised/body": "4.0.0"} {
		w, _ := newReleasedWorld(t)
		w.openReleasedPull(releasedTexts(t), "chore: release "+version, body)
		w.holds(w.release(), "the release pull request acme/platform#1 for "+version)
		w.merge()
		w.holds(w.release(), "tagged v"+version)
	}
}

func TestAReleasedDraftIsPublished(t *testing.T) {
	t.Parallel()
	w, _ := newReleasedWorld(t)
	texts := releasedTexts(t)
	w.openReleasedPull(texts, "chore: release 3.0.0", "release/body")
	commit := w.merge()
	w.producer.Tag("v3.0.0", "main")
	w.producer.AddRelease(forge.NewRelease{Tag: "v3.0.0", Name: "v3.0.0", Commit: commit, Draft: true, Body: texts["notes"]})
	w.holds(w.release(), "published the draft of v3.0.0")
}

func TestAReleasedFollowUpIsStillOurs(t *testing.T) {
	t.Parallel()
	texts := releasedTexts(t)
	open := func(body string) (*world, *githubtest.Repo) {
		w, app := newReleasedWorld(t)
		app.SetBranch(followUpBranch, "main")
		app.Commit(followUpBranch, texts["follow-up/commit"], pinning("v4.0.0"))
		app.OpenPull(followUpBranch, "chore(deps): bump acme/platform to 4.0.0", texts[body])
		return w, app
	}
	bump := func(w *world) string { return w.runIn(w.checkout("main"), exitDone, "bump", "--to", "4.0.0") }

	// A branch with a commit that is not recognised would be kept.
	w, app := open("follow-up/body")
	app.Commit("main", "Catch up", pinning("v4.0.0"))
	w.holds(bump(w), "closed acme/app#1")
	wantSame(t, app.Branches(), []string{"main"})

	for body, want := range map[string]string{"follow-up/body": "declined acme/app#1", "withdrawn/body": "created acme/app#2"} {
		w, app = open(body)
		app.ClosePull(1)
		w.holds(bump(w), want)
	}
}

func TestAReleasedCommentIsEdited(t *testing.T) {
	s, number := newBotPull(t)
	s.producer.AddComment(number, releasedTexts(t)["comment"])
	s.onPull(number, exitDone)
	wantSame(t, len(s.producer.Comments(number)), 1)
}

func TestAReleasedCommitOfGoldensIsNotRepeated(t *testing.T) {
	s, number := newBotPull(t)
	s.producer.Commit("bot", releasedTexts(t)["goldens/commit"], s.replaced("bot", webGolden, "2.3.0", "9.9.9"))
	s.holds(s.onPull(number, exitFinding).log, "golden/web was updated already")
}
