package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
)

const (
	cacheRelease  = releaseBranch + "--web-cache"
	workerRelease = releaseBranch + "--worker"
	webRelease    = releaseBranch + "--web"
	cacheFollowUp = followUpBranch + "--web-cache"
	unfetched     = "dependencies: [{name: redis, version: 1.0.0, repository: 'oci://registry.invalid/charts'}]\n"
)

func newMonorepo(t *testing.T) setUp {
	return newSetUp(t, "chart-monorepo", "web-1.4.0", "web-cache-2.0.0", "worker/v0.3.0")
}

func (s setUp) newImage(chart string) githubtest.Files {
	return s.replaced("main", "charts/"+chart+"/values.yaml", "2.3.0", "2.4.0")
}

func (s setUp) folderDeleted(folder string) githubtest.Files {
	files := githubtest.Files{}
	for name := range s.producer.Files("main") {
		if strings.HasPrefix(name, folder+"/") {
			files[name] = githubtest.Deleted
		}
	}
	return files
}

func TestMonorepoComponentsAreReleasedEachOnItsOwn(t *testing.T) {
	s := newMonorepo(t)
	s.holds(s.rests(), "no release is due")
	s.edit("main", "feat: cache more", "charts/web-cache/values.yaml", "2.3.0", "2.4.0")
	s.edit("main", "fix: retry jobs", "charts/worker/values.yaml", "2.3.0", "2.3.1")
	s.onPush(exitDone)
	wantSame(t, s.openTitles(), map[string]string{
		cacheRelease: "chore(web-cache): release web-cache 2.1.0", workerRelease: "chore(worker): release worker 0.3.1",
		webRelease: "chore(web): release web 1.5.0", // which packages web-cache
	})
	cache, worker := s.pullOf(cacheRelease), s.pullOf(workerRelease)
	wantSame(t, changedFiles(s.producer, "main", cacheRelease), []string{"charts/web-cache/CHANGELOG.md", "charts/web-cache/Chart.yaml"})
	s.holds(s.producer.Pull(cache).Body, "id=release:acme/platform:web-cache ")
	s.holds(s.producer.Pull(worker).Body, "id=release:acme/platform:worker ")
	s.holds(s.onPull(cache, exitDone).log, "the goldens of 3 targets hold") // web's too

	cacheCommit, workerCommit := s.producer.MergePull(cache, githubtest.Squash), s.producer.MergePull(worker, githubtest.MergeCommit)
	wantSame(t, s.onPush(exitDone).outputs["tag"], "web-cache-2.1.0 worker/v0.3.1")
	wantSame(t, []string{s.producer.Head("web-cache-2.1.0"), s.producer.Head("worker/v0.3.1")}, []string{cacheCommit, workerCommit})
	files := s.producer.Files("main")
	s.holds(files["charts/web-cache/CHANGELOG.md"], "2.1.0", "cache more")
	s.lacks(files["charts/web-cache/CHANGELOG.md"], "retry jobs")
	s.holds(files["charts/worker/CHANGELOG.md"], "0.3.1", "retry jobs")
	s.lacks(files["charts/worker/CHANGELOG.md"], "cache more")
	s.rests()

	wantSame(t, changedFiles(s.producer, "main", cacheFollowUp), []string{"charts/web/Chart.yaml"})
	s.holds(s.producer.Files(cacheFollowUp)["charts/web/Chart.yaml"], "version: 1.4.0\n", "    version: 2.1.0\n")
	s.lacks(s.onPull(s.pullOf(cacheFollowUp), exitDone).log, "cannot be rendered")
	s.producer.MergePull(s.pullOf(cacheFollowUp), githubtest.Squash)
	s.onPush(exitDone)
	s.producer.MergePull(s.pullOf(webRelease), githubtest.Squash)
	wantSame(t, s.onPush(exitDone).outputs["tag"], "web-1.5.0")
	wantSame(t, s.openTitles(), map[string]string{})
	s.holds(s.rests(), "no release is due")
}

func TestMonorepoPullRequestsCoverTheirChartsAndDependents(t *testing.T) {
	s := newMonorepo(t)
	number := s.proposeWithGoldens("topic", "Cache more", s.newImage("web-cache"))
	outdated := s.pullRequestEvent(number)
	s.edit("main", "Retry jobs", "charts/worker/values.yaml", "2.3.0", "2.3.1")
	log := s.action(s.mergeCheckout(number), exitDone, "pull_request", outdated, s.inputs...).log
	s.holds(log, "of web-cache: 2.0.0 -> 2.0.1", "of web: 1.4.0 -> 1.4.1", "(restart) in web/ci.scaled, web/default\n")
	s.lacks(log, "worker")
	s.lacks(s.onPull(number, exitDone, "INPUT_SHARD=1/2").log, "of web-cache")
	s.lacks(s.onPull(number, exitDone, "INPUT_SHARD=2/2").log, "of web:")
}

func TestChangedHasABaseOnEveryEvent(t *testing.T) {
	s := newMonorepo(t)
	before := s.producer.Head("main")
	s.producer.Commit("main", "Stale", s.newImage("worker"))
	s.producer.Commit("topic", "Reword", githubtest.Files{"charts/web/README.md": "web\n"})
	const payload = `{"ref": "refs/heads/%s", "before": %q, "merge_group": {"base_sha": %q}, "repository": {"default_branch": "main"}}`
	for _, test := range []struct {
		event, branch, before, group, want string
		exit                               int
	}{
		{"push", "main", before, "", "in 1 of 1 target", exitFinding},
		{"push", "main", strings.Repeat("0", 40), "", "in 1 of 4 targets", exitFinding},
		{"push", "main", strings.Repeat("1", 40), "", "in 1 of 4 targets", exitFinding}, // forced
		{"schedule", "main", "", "", "in 1 of 4 targets", exitFinding},
		{"push", "topic", before, "", "of 2 targets hold", exitDone},
		{"merge_group", "topic", "", before, "in 1 of 3 targets", exitFinding},
	} {
		event := fmt.Sprintf(payload, test.branch, test.before, test.group)
		s.holds(s.action(s.checkout(test.branch), test.exit, test.event, event, "INPUT_COMMAND=check", "INPUT_CHANGED=true").log, test.want)
	}
}

func TestMonorepoChartsComeAndGo(t *testing.T) {
	s := newMonorepo(t)
	added := githubtest.Files{}
	for name, text := range s.producer.Files("main") {
		if rest, ok := strings.CutPrefix(name, "charts/web-cache/"); ok {
			added["charts/queue/"+rest] = strings.ReplaceAll(text, "web-cache", "queue")
		}
	}
	s.holds(s.onPull(s.proposeWithGoldens("add", "Add a queue", added), exitDone, "INPUT_CHECK_VERSION=true").log, "Next version of queue: 2.0.0\n")

	removal := s.propose("remove", "Drop the worker", s.folderDeleted("charts/worker"))
	s.holds(s.onPull(removal, exitFinding, "INPUT_SHARD=1/2").log, "worker/default")
	s.onPull(removal, exitDone, "INPUT_SHARD=2/2")
	s.onPull(removal, exitDone, "INPUT_COMPONENT=web")
	s.onPull(removal, exitDone, "INPUT_COMMIT=true")
	s.lacks(fmt.Sprint(s.producer.Files("remove")), "golden/worker")

	needed := s.propose("needed", "Drop the cache", s.folderDeleted("charts/web-cache"), s.folderDeleted("golden/web-cache"))
	s.holds(s.onPull(needed, exitBadInput).log, "the dependency web-cache is not in charts/web-cache")
}

func TestAChartThatFailsStopsNoOther(t *testing.T) {
	s := newMonorepo(t)
	s.edit("main", "Scale up", "charts/web/values.yaml", "replicas: 1", "replicas: 2")
	s.edit("main", "Retry jobs", "charts/worker/values.yaml", "2.3.0", "2.3.1")
	s.producer.Commit("main", "Stale", s.newImage("web"))
	s.holds(s.onPush(exitFinding).log, "the goldens of web/default are stale")
	wantSame(t, s.openTitles(), map[string]string{workerRelease: "chore(worker): release worker 0.3.1"})

	s.producer.Commit("main", "Use redis", githubtest.Files{"charts/web/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.4.0\n" + unfetched})
	s.producer.MergePull(s.pullOf(workerRelease), githubtest.Squash)
	pushed := s.onPush(exitBadInput)
	s.holds(pushed.log, "helm dependency build charts/web")
	wantSame(t, pushed.outputs["tag"], "worker/v0.3.1")

	number := s.propose("other", "Document the worker", githubtest.Files{"charts/worker/README.md": "worker\n"})
	s.onPull(number, exitDone)
	s.producer.Commit("other", "Stale", s.replaced("other", "charts/worker/values.yaml", "2.3.1", "2.3.2"))
	s.producer.Commit("other", "Document the web", githubtest.Files{"charts/web/README.md": "web\n"})
	s.holds(s.onPull(number, exitBadInput).log, "stale goldens in 1 of 1 target", " update --component worker`", "of worker: 0.3.1 -> 0.3.2")
	s.holds(fmt.Sprint(s.producer.Comments(number)), "the dependency redis is not in", "of worker")
}

func TestEveryCommandCoversComponents(t *testing.T) {
	s := newMonorepo(t)
	dir := s.checkout("main")
	for _, command := range []string{"render", "hash"} {
		s.holds(s.runIn(dir, exitDone, command), "worker", "web-cache")
		s.lacks(s.runIn(dir, exitDone, command, "--component", "worker"), "web")
	}
	s.producer.AddRelease(forge.NewRelease{Tag: "web-cache-2.2.0", Commit: s.producer.Head("main")})
	s.holds(s.runIn(dir, exitDone, "status"), "web-cache", "2.0.0")
	s.runIn(dir, exitDone, "bump")
	wantSame(t, s.openTitles(), map[string]string{cacheFollowUp: "chore(deps): bump web-cache to 2.2.0"})
}

func TestASiblingFollowsAnotherReleaser(t *testing.T) {
	s := newMonorepo(t)
	s.edit("main", "Leave releases to another tool", "goldpin.yaml", "components:", "release: {by: external}\ncomponents:")
	s.producer.AddRelease(forge.NewRelease{Tag: "web-cache-2.0.0"})
	readOnly := "INPUT_TOKEN=" + s.server.NewToken(githubtest.Grant{Kind: githubtest.Actions, Scope: "acme/platform", ReadOnly: true})
	s.lacks(s.onPush(exitDone, readOnly).log, "skipped")

	s.producer.Commit("main", "Stale", s.newImage("worker"))
	s.producer.AddRelease(forge.NewRelease{Tag: "web-cache-2.1.0", Commit: s.producer.Commit("main", "Raise", s.replaced("main", "charts/web-cache/Chart.yaml", "2.0.0", "2.1.0"))})
	s.holds(s.onPush(exitFailure, readOnly).log, "contents: write")
	s.holds(s.runIn(s.checkout("main"), exitFinding, "bump"), "the goldens of worker/default are stale")
	wantSame(t, s.openTitles(), map[string]string{cacheFollowUp: "chore(deps): bump web-cache to 2.1.0"})
}

func TestHandWrittenVersionsAreHeldToTheImpact(t *testing.T) {
	s := newSetUp(t, "hand-versions", "api-8.4.0")
	const chart, deployment = "charts/api/Chart.yaml", "charts/api/templates/deployment.yaml"
	number := s.proposeWithGoldens("topic", "Rename a label", s.replaced("main", deployment, "app: ", "name: "), s.replaced("main", chart, "8.4.0", "8.4.1"))
	log := s.onPull(number, exitFinding).log
	s.holds(log, "you wrote 8.4.1; this needs 9.0.0, because the selector of Deployment/api changes")
	if !slices.ContainsFunc(strings.Split(log, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "::error") && strings.Contains(line, "file="+chart) && strings.Contains(line, "line=3")
	}) {
		t.Errorf("no annotation marks the version:\n%s", log)
	}
	s.producer.Commit("topic", "Make it a major", s.replaced("topic", chart, "8.4.1", "9.0.0"))
	s.holds(s.onPull(number, exitDone).log, "8.4.0 -> 9.0.0")

	s.producer.MergePull(number, githubtest.Squash)
	forgotten := s.proposeWithGoldens("image", "Newer image", s.newImage("api"))
	s.holds(s.onPull(forgotten, exitFinding).log, "you wrote 9.0.0; this needs 9.0.1") // though 9.0.0 has no tag yet

	s.env["GITHUB_TOKEN"] = s.server.NewToken(githubtest.Grant{Kind: githubtest.Actions, Scope: "acme/platform", ReadOnly: true})
	s.server.ResetLog()
	s.onPush(exitDone)
	wantSame(t, len(s.server.Requests()), 0)
}

func TestTestValuesAreNoChangeToACluster(t *testing.T) {
	s := newSetUp(t, "hand-versions")
	const values, template = "charts/api/ci/extra-values.yaml", "charts/api/templates/extra.yaml"
	const extra = "{{ with .Values.extra }}{apiVersion: v1, kind: Service, metadata: {name: {{ . | lower }}}}{{ end }}\n"
	s.producer.MergePull(s.proposeWithGoldens("base", "Offer a service", githubtest.Files{template: extra}), githubtest.Squash)
	for i, test := range []struct {
		change githubtest.Files
		want   string
	}{
		{githubtest.Files{values: "extra: one\n"}, "this needs 8.4.1"},
		{githubtest.Files{values: "extra: two\n"}, "this needs 8.4.1"},
		{githubtest.Files{values: "more: two\n", template: strings.Replace(extra, "extra", "more", 1)}, "this needs 9.0.0, because Service/two is deleted"},
		{githubtest.Files{values: "more: {name: two}\n", template: strings.NewReplacer("extra", "more", ". | lower", ".name").Replace(extra)}, "no longer renders with what this file held"},
		{githubtest.Files{values: githubtest.Deleted}, "this needs 8.4.1"},
	} {
		number := s.proposeWithGoldens(fmt.Sprint("topic", i), "Test more", test.change)
		s.holds(s.onPull(number, exitFinding).log, test.want)
		s.producer.MergePull(number, githubtest.Squash)
	}
}
