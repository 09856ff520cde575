package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

// newStable is the platform at 1.2.0, with nothing to release.
func newStable(t *testing.T, config string) *world {
	files := filesOf(strings.Replace(storyFiles, "0.17.0", "1.2.0", 1))
	files["goldpin.yaml"] += config
	w := newWorld(t, files)
	w.producer.AnnotatedTag("v1.2.0", "main")
	w.server.AddRepo("acme/mail-provisioner", storyConsumer("1.2.0", w.producer.Head("main")))
	return w
}

func TestAMergeCommitAsksForWhatItsPullRequestsTitleDoes(t *testing.T) {
	t.Parallel()
	w := newStable(t, "")
	for _, titles := range [][3]string{{"work", "feat: by its title", "NOTES"}, {"fix: said twice", "fix: said twice", "README"}, {"tidy", "Plain title", "TODO"}} {
		w.producer.SetBranch(titles[2], "main")
		w.producer.Commit(titles[2], titles[0], githubtest.Files{titles[2]: "x"})
		w.producer.MergePull(w.producer.OpenPull(titles[2], titles[1], ""), githubtest.MergeCommit)
	}
	w.release()
	body := w.openPull().Body
	wantSame(t, w.openPull().Title, "chore: release 1.3.0")
	wantSame(t, []int{strings.Count(body, "- by its title"), strings.Count(body, "- said twice"), strings.Count(body, "Plain title")}, []int{1, 1, 0})

	merge := w.producer.MergePull(w.openPull().Number, githubtest.MergeCommit)
	delete(w.env, "GITHUB_TOKEN")
	w.holds(w.release("--dry-run"), "would tag v1.3.0 at "+merge[:7])
}

func TestACommitThatAsksForAReleaseIsNotTakenForOne(t *testing.T) {
	t.Parallel()
	w := newStable(t, "")
	w.producer.Commit("main", "chore: release 2.0.0\n\nRelease-As: 2.0.0", nil)
	w.holds(w.runIn(w.checkout("main"), exitBadInput, "release", "--to", "1.2.0"), "not above the current version")
	delete(w.env, "GITHUB_TOKEN")
	w.holds(w.release("--dry-run"), "would create the release pull request for 2.0.0")
}

func TestFilesThatGitDoesNotTrackMakeNoReleaseDue(t *testing.T) {
	t.Parallel()
	w := newStable(t, "release: {paths: [src]}")
	dir := w.checkout("main")
	rendertest.Write(t, dir, "src/built.js", "an earlier step made this")
	w.holds(w.runIn(dir, exitDone, "release"), "no release is due")
	wantSame(t, w.server.Writes(), nil)
}

func TestPlanFindsTheLastReleaseInAnyCheckout(t *testing.T) {
	t.Parallel()
	w := newStable(t, "")
	w.edit("main", "fix: let the Job expire", storyJob, "Finished: never", "Finished: 3600")
	withoutTags := t.TempDir()
	rendertest.Run(t, withoutTags, "git", "clone", "-q", "--no-tags", w.producer.Mirror(), ".")
	w.producer.AnnotatedTag("deployed", "main")
	flattened := w.checkout("main")
	rendertest.Run(t, flattened, "git", "tag", "deployed") // as a workflow's checkout of an annotated tag leaves it
	for _, dir := range []string{withoutTags, flattened} {
		w.holds(w.runIn(dir, exitDone, "plan", "--format", "json"), `"current": "1.2.0"`, `"next": "1.2.1"`)
	}
}

func TestConfigsInOneRepositoryKeepToTheirOwnPullRequests(t *testing.T) {
	t.Parallel()
	w := newWorld(t, filesOf(storyFiles))
	files := githubtest.Files{}
	for name, text := range w.producer.Files("main") {
		files["edge/"+name] = text
	}
	files["edge/goldpin.yaml"] = strings.Replace(files["edge/goldpin.yaml"], "{key: schema-version}, {uses: acme/platform}", "{key: edge}", 1) + `release: {tag: "edge-{version}"}`
	w.producer.Commit("main", "Add the edge", files)
	w.producer.Tag("v0.17.0", "main")
	w.producer.Tag("edge-0.17.0", "main")
	pins := storyConsumer("0.17.0", w.producer.Head("main"))
	pins[storyWorkflow] += "      edge: 0.17.0\n"
	consumer := w.server.AddRepo("acme/mail-provisioner", pins)
	edge := func(args ...string) string {
		return w.runIn(filepath.Join(w.checkout("main"), "edge"), exitDone, args...)
	}

	w.edit("main", "fix: let the Job expire", storyJob, "Finished: never", "Finished: 3600")
	w.release()
	w.holds(edge("release"), "no release is due")
	w.merge()
	edge("release")
	w.release()
	wantSame(t, w.producer.Tags(), []string{"edge-0.17.0", "v0.17.0", "v0.17.1"})

	edge("release", "--to", "0.18.0")
	wantSame(t, changedFiles(w.producer, "main", releaseBranch+"--edge"), []string{"edge/CHANGELOG.md", "edge/" + storyJob})
	w.merge()
	w.holds(edge("release"), "tagged edge-0.18.0")
	wantSame(t, len(consumer.OpenPulls()), 2)
}

func TestAReleaseThatLowersAPlaceSaysSo(t *testing.T) {
	t.Parallel()
	files := filesOf(storyFiles)
	files["goldpin.yaml"] += "version: [{files: [package.json], path: version}]"
	files["package.json"] = `{"version": "5.0.0"}`
	w := newWorld(t, files)
	w.holds(w.runIn(w.checkout("main"), exitDone, "plan"), "package.json:1", "this says 5.0.0, and the release lowers it to 0.17.0")
}
