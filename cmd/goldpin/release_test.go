package main

import (
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

func TestTheReleasePullRequestIsKeptCurrentAndKeepsPeoplesCommits(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, "")
	w.release()
	changelog := w.producer.Files(releaseBranch)["CHANGELOG.md"]
	theirs := w.producer.Commit(releaseBranch, "explain", githubtest.Files{
		"UPGRADING.md": "by hand\n", "CHANGELOG.md": strings.Replace(changelog, "# Changelog\n", "# Changelog\n\nNewest first.\n", 1),
	})
	w.rests()

	w.edit("main", "Rename it for @everyone, fixes #7", storyJob, "name: provisioner", "name: setup")
	w.holds(w.release(), "updated the release pull request acme/platform#1 for 0.18.0")
	wantSame(t, w.openPull().Title, "chore: release 0.18.0")
	w.holds(w.openPull().Body, "@&#8203;everyone, fixes&#8203; #7", "mail/provisioner")
	w.holds(logOf(w.producer, releaseBranch), theirs)
	w.rests()

	w.merge()
	merged := w.producer.Files("main")
	w.holds(merged["CHANGELOG.md"], "Newest first.", "## 0.18.0")
	w.holds(merged[storyJob], "schemaVersion: 0.18.0", "name: setup")
	wantSame(t, merged["UPGRADING.md"], "by hand\n")
	wantSame(t, strings.Contains(merged["CHANGELOG.md"], "0.17.1"), false)
	w.release()

	w.edit("main", "fix: newer image", storyJob, "1.4.0", "1.4.1")
	w.holds(w.release(), "created the release pull request acme/platform#2 for 0.18.1")
	w.holds(w.producer.Files(releaseBranch)["CHANGELOG.md"], "Newest first.\n\n## 0.18.1\n", "\n\n## 0.18.0\n")
}

func logOf(repo *githubtest.Repo, branch string) string {
	var text strings.Builder
	for _, commit := range repo.Log("", branch) {
		text.WriteString(commit.SHA + "\n" + commit.Message + "\n")
	}
	return text.String()
}

func TestARevertedChangeWithdrawsTheReleasePullRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, filesOf(storyFiles))
	w.producer.Tag("v0.17.0", "main")
	w.holds(w.rests(), "no release is due")
	w.edit("main", "Try a newer image", storyJob, "1.4.0", "1.5.0")
	w.release()
	w.edit("main", "Go back", storyJob, "1.5.0", "1.4.0")
	w.holds(w.release(), "closed the release pull request")
	wantSame(t, w.producer.Branches(), []string{"main"})
	w.rests()
}

func TestAReleasePullRequestChangesNoGolden(t *testing.T) {
	for name, test := range map[string]struct {
		files string
		want  []string
	}{
		"helm": {`
-- goldpin.yaml --
targets: {app: {helm: chart}}
version: [{files: [chart/Chart.yaml], path: appVersion}]
release: {changelog: chart/CHANGES.md}
-- chart/Chart.yaml --
{apiVersion: v2, name: app, version: 1.2.0, appVersion: v1.2.0}
-- chart/templates/a.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {sum: {{ cat .Chart.Version .Chart.AppVersion (len .Files) | sha256sum }}}}
`, []string{"chart/CHANGES.md", "chart/Chart.yaml"}},
		"kustomize": {`
-- goldpin.yaml --
targets: {app: {kustomize: base}}
version: [{files: [base/kustomization.yaml], match: "VERSION={version}"}, {image: ghcr.io/acme/app}]
release: {changelog: false}
-- base/kustomization.yaml --
resources: [pod.yaml]
configMapGenerator: [{name: a, literals: [VERSION=1.2.0]}]
-- base/pod.yaml --
{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: "ghcr.io/acme/app:1.2.0"}]}}
`, []string{"base/kustomization.yaml", "base/pod.yaml"}},
		"nothing to write the version in": {`
-- goldpin.yaml --
targets: {app: {files: [a.yaml]}}
release: {changelog: false}
-- a.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
`, []string{".goldpin-version"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, filesOf(test.files))
			w.producer.Tag("v1.2.0", "main")
			w.producer.Commit("main", "fix: hidden behind a switch", githubtest.Files{"README.md": "x"})
			w.release()
			wantSame(t, changedFiles(w.producer, "main", releaseBranch), test.want)
			w.runIn(w.checkout(releaseBranch), exitDone, "check")
			w.merge()
			w.holds(w.release(), "tagged v1.2.1", "no release is due")
			w.holds(w.producer.Releases()[0].Body, "- hidden behind a switch")
		})
	}
}

func TestWhatStopsARelease(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, "")
	dir := w.checkout("main")
	w.producer.SetBranch("topic", "main")
	w.holds(w.runIn(w.checkout("topic"), exitBadInput, "release"), "releases are made from main")
	w.holds(w.runIn(dir, exitBadInput, "release", "--to", "0.16.0"), "not above the current version")
	rendertest.Write(t, dir, "goldpin.yaml", rendertest.Read(t, dir, "goldpin.yaml")+"# a note\n")
	w.holds(w.runIn(dir, exitBadInput, "release"), "not committed")
	rendertest.Run(t, dir, "git", "commit", "-qam", "local")
	w.holds(w.runIn(dir, exitBadInput, "release"), "push it first")

	behind := w.checkout("main")
	w.producer.Commit("main", "fix: no update", githubtest.Files{storyJob: strings.Replace(w.producer.Files("main")[storyJob], "1.4.0", "1.5.0", 1)})
	w.holds(w.runIn(behind, exitDone, "release"), "main has moved on")
	w.holds(w.runIn(w.checkout("main"), exitFinding, "release"), "stale goldens")
	wantSame(t, w.server.Writes(), nil)
}

func TestAVersionAskedForOutlivesTheNextPush(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, "release: {signoff: true}")
	dir := w.checkout("main")
	rendertest.Run(t, dir, "git", "config", "user.name", "release-bot")
	rendertest.Run(t, dir, "git", "config", "user.email", "bot@example.invalid")
	w.runIn(dir, exitDone, "release", "--to", "1.0.0")
	w.holds(logOf(w.producer, releaseBranch), "\nSigned-off-by: release-bot <bot@example.invalid>\n")
	w.rests()
	w.edit("main", "fix: newer image", storyJob, "1.4.0", "1.4.1")
	w.release()
	wantSame(t, w.openPull().Title, "chore: release 1.0.0")
	w.merge()
	w.holds(w.release("--to", "1.0.0"), "tagged v1.0.0")
	w.rests("--to", "1.0.0")
}

func TestTheTagNamesTheVersionThatWasMerged(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, "")
	w.release()
	w.edit(releaseBranch, "Call it one", storyJob, "0.17.1", "1.0.0")
	w.edit(releaseBranch, "Say why", "CHANGELOG.md", "## 0.17.1\n", "## 0.17.1\n\nStable at last.\n")
	w.merge()
	w.holds(w.release(), "tagged v1.0.0", "no release is due")
	w.holds(w.producer.Releases()[0].Body, "Stable at last.")
	w.rests()
}

func TestTheFirstReleaseAndPrereleases(t *testing.T) {
	t.Parallel()
	files := filesOf(storyFiles)
	files["goldpin.yaml"] += `release: {prerelease: rc, tag: "platform/v{version}", floatingTags: [major]}`
	w := newWorld(t, files)
	w.server.AddRepo("acme/mail-provisioner", githubtest.Files{"README.md": "x"})
	w.producer.Tag("v9.0.0", "main")
	cycle := func(want string) {
		t.Helper()
		w.release()
		w.merge()
		w.holds(w.release(), "tagged platform/v"+want+" ")
	}
	cycle("0.17.0-rc.1")
	w.edit("main", "fix: newer image", storyJob, "1.4.0", "1.4.1")
	cycle("0.17.0-rc.2")
	w.rests()
	wantSame(t, w.producer.Releases()[1].Prerelease, true)
	wantSame(t, w.producer.Head("platform/v0"), "")
	w.producer.Commit("main", "chore: it is ready\n\nRelease-As: 0.17.0", githubtest.Files{"README.md": "ready"})
	cycle("0.17.0")
	wantSame(t, w.producer.Latest(), "platform/v0.17.0")
	wantSame(t, w.producer.Head("platform/v0"), w.producer.Head("main"))
}

func TestStopAfter(t *testing.T) {
	for stop, want := range map[string]struct{ tags, releases int }{"pr": {1, 0}, "tag": {2, 0}, "draft": {2, 1}, "release": {2, 1}} {
		t.Run(stop, func(t *testing.T) {
			t.Parallel()
			w, consumer := newStory(t, "release: {stopAfter: "+stop+"}")
			w.release()
			w.merge()
			w.release()
			w.rests()
			wantSame(t, []int{len(w.producer.Tags()), len(w.producer.Releases()), len(w.producer.OpenPulls()), len(consumer.Pulls())}, []int{want.tags, want.releases, 0, 0})
			wantSame(t, w.producer.Latest() != "", stop == "release")
		})
	}
}

func TestAnExistingTagOrReleaseIsReusedAndNeverMoved(t *testing.T) {
	t.Parallel()
	w, consumer := newStory(t, "")
	w.release()
	w.merge()
	w.producer.AnnotatedTag("v0.17.1", "main")
	w.producer.AddRelease(forge.NewRelease{Tag: "v0.17.1", Body: "theirs"})
	w.release()
	wantSame(t, w.producer.Releases()[0].Body, "theirs")
	wantSame(t, []int{len(w.producer.Releases()), len(consumer.Pulls())}, []int{1, 1})

	w.edit("main", "fix: newer image", storyJob, "1.4.0", "1.4.1")
	w.release()
	w.producer.Tag("v0.17.2", "main")
	w.merge()
	w.server.ResetLog()
	w.holds(w.runIn(w.checkout("main"), exitFailure, "release"), "the tag v0.17.2 is at commit", "never moves a tag")
	wantSame(t, w.server.Writes(), nil)
}

func TestSomebodyElsesDraftIsNotPublished(t *testing.T) {
	t.Parallel()
	w, consumer := newStory(t, "")
	w.release()
	w.merge()
	w.producer.AddRelease(forge.NewRelease{Tag: "v0.17.1", Body: "not ready", Draft: true})
	w.holds(w.release(), "the release v0.17.1 is yours to publish")
	wantSame(t, []int{len(w.producer.Releases()), len(consumer.Pulls())}, []int{1, 0})
}

func TestABackportIsNotLatestAndMovesOnlyItsOwnLine(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, `release: {branches: ["release/*"], floatingTags: [major, minor]}`)
	w.release("--to", "0.18.0")
	newest := w.merge()
	w.release()
	w.producer.SetBranch("release/0.17", "v0.17.0")
	w.edit("release/0.17", "fix: backport", storyJob, "never", "7200")
	w.runIn(w.checkout("release/0.17"), exitDone, "release")
	wantSame(t, w.openPull().Base, "release/0.17")
	backport := w.merge()
	w.runIn(w.checkout("release/0.17"), exitDone, "release")
	wantSame(t, []string{w.producer.Latest(), w.producer.Head("v0"), w.producer.Head("v0.17"), w.producer.Head("v0.17.1")}, []string{"v0.18.0", newest, backport, backport})
	w.rests()
}

func TestADryRunNeedsNoTokenWhereConsumersAreFolders(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, "")
	w.producer.Commit("main", "Use a folder", githubtest.Files{
		"goldpin.yaml":              strings.Replace(w.producer.Files("main")["goldpin.yaml"], "acme/mail-provisioner", "{dir: consumer}", 1),
		"consumer/" + storyWorkflow: storyConsumer("0.17.0", strings.Repeat("a", 40))[storyWorkflow],
	})
	dryRun := func(phrases ...string) {
		t.Helper()
		dir := w.checkout("main")
		w.server.ResetLog()
		delete(w.env, "GITHUB_TOKEN")
		w.holds(w.runIn(dir, exitDone, "release", "--dry-run"), append(phrases, "would tag v0.17.1", "+      schema-version: 0.17.1")...)
		w.holds(w.runIn(dir, exitBadInput, "release"), "there is no token")
		wantSame(t, len(w.server.Requests()), 0)
		wantSame(t, string(rendertest.Run(t, dir, "git", "status", "--porcelain")), "")
		w.env["GITHUB_TOKEN"] = githubtest.Token
	}
	dryRun("+schemaVersion: 0.17.1", "+## 0.17.1")
	w.release()
	w.merge()
	dryRun("no release is due")
}
