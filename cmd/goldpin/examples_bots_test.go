package main

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

const webGolden, workerGolden = "golden/web/deployment-apps_web.yaml", "golden/worker/deployment-apps_worker.yaml"

// newBotPull has a bot's pull request open, which makes the goldens of both targets stale.
func newBotPull(t *testing.T) (setUp, int) {
	s := newSetUp(t, "update-bots", "v1.0.0")
	return s, s.propose("bot", "Update images", s.replaced("main", "apps/web.yaml", "2.3.0", "2.4.0"), s.replaced("main", "apps/worker.yaml", "1.1.0", "1.2.0"))
}

func (s setUp) commitsOn(branch string) int { return len(s.producer.Log("main", branch)) }

func TestABotsPullRequestGetsItsGoldensOnce(t *testing.T) {
	s, number := newBotPull(t)
	s.edit("main", "Scale up", "apps/web.yaml", "replicas: 1", "replicas: 2")
	s.env["GITHUB_TOKEN"] = s.server.NewToken(githubtest.Grant{Kind: githubtest.Actions, Scope: "acme/platform"})
	bots, event, rerun := s.producer.Head("bot"), s.pullRequestEvent(number), s.mergeCheckout(number)
	s.holds(s.onPull(number, exitDone).log, "committed the goldens to bot", "will not run by themselves", "2 to restart")
	wantSame(t, changedFiles(s.producer, bots, "bot"), []string{webGolden, workerGolden})

	s.action(rerun, exitDone, "pull_request", event, s.inputs...)
	s.onPull(number, exitDone)
	wantSame(t, s.commitsOn("bot"), 2)
	s.merge()
	s.runIn(s.checkout("main"), exitDone, "check")
}

func TestStepsAndShardsEachCommitTheirOwnGoldens(t *testing.T) {
	s, number := newBotPull(t)
	event, first, second := s.pullRequestEvent(number), s.mergeCheckout(number), s.mergeCheckout(number)
	s.action(first, exitDone, "pull_request", event, "INPUT_COMMAND=update web", "INPUT_COMMIT=true")

	var race sync.Once
	s.server.Intercept(func(request githubtest.Request) *githubtest.Fault {
		if request.Method == http.MethodPatch {
			race.Do(func() {
				s.producer.Commit("bot", "chore: update goldens\n\nGoldpin-Goldens: v1", githubtest.Files{"other/golden/a/b.yaml": "a third shard's\n"})
			})
		}
		return nil
	})
	s.action(second, exitDone, "pull_request", event, "INPUT_COMMAND=update worker", "INPUT_COMMIT=true")
	wantSame(t, s.commitsOn("bot"), 4)
	s.runIn(s.checkout("bot"), exitDone, "check")
}

func TestATargetThatNeverSettlesGetsOneCommit(t *testing.T) {
	s := newSetUp(t, "update-bots")
	number := s.propose("bot", "Add a generator", githubtest.Files{
		"goldpin.yaml": "targets: {own: {exec: [sh, render.sh]}}\n",
		"render.sh":    `echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: run-$$}}"`,
	})
	s.onPull(number, exitDone)
	s.holds(s.onPull(number, exitFinding).log, "golden/own was updated already")
	wantSame(t, s.commitsOn("bot"), 2)
}

func TestWhereGoldensAreNotCommitted(t *testing.T) {
	s, number := newBotPull(t)
	event, dir := s.pullRequestEvent(number), s.mergeCheckout(number)
	s.producer.Commit("main", "Stale", s.replaced("main", "apps/web.yaml", "replicas: 1", "replicas: 2"))
	refused := func(dir, name, event, why string) {
		t.Helper()
		s.server.ResetLog()
		s.holds(s.action(dir, exitFinding, name, event, "INPUT_COMMAND=update", "INPUT_COMMIT=true").log, why, "stale goldens")
		wantSame(t, len(s.server.Writes()), 0)
	}
	at := strings.LastIndex(event, "acme/")
	refused(dir, "pull_request", event[:at]+"fork"+event[at+len("acme"):], "comes from a fork")
	refused(s.checkout("main"), "pull_request_target", event, "neither the pull request's head nor its merge")
	refused(s.checkout("main"), "push", pushTo("main"), "main is the default branch")
	edited := s.checkout("bot")
	rendertest.Write(t, edited, "apps/web.yaml", s.replaced("bot", "apps/web.yaml", "2.4.0", "2.5.0")["apps/web.yaml"])
	refused(edited, "push", pushTo("bot"), "apps/web.yaml has changes that are not committed")
	s.producer.Commit("bot", "A newer push", githubtest.Files{"README.md": "x\n"})
	refused(dir, "pull_request", event, "bot is not at the commit that was rendered")

	s.env["GITHUB_TOKEN"] = s.server.NewToken(githubtest.Grant{Kind: githubtest.Actions, Scope: "acme/platform", ReadOnly: true})
	s.holds(s.onPull(number, exitFailure).log, "contents: write")
}

func TestWithNoGoldensStoredThePlanIsTheReview(t *testing.T) {
	s := newSetUp(t, "update-bots")
	s.edit("main", "Store nothing", "goldpin.yaml", "targets:", "golden: {store: none}\npins: [{uses: acme/platform}]\ndownstream: [acme/app]\ntargets:")
	s.producer.Tag("v1.0.0", "main")
	app := s.server.AddRepo("acme/app", pinning("v1.0.0"))
	number := s.propose("bot", "Update an image", s.replaced("main", "apps/web.yaml", "2.3.0", "2.4.0"))
	s.holds(s.onPull(number, exitDone).log, "Deployment web (restart)", "1.0.0 -> 1.0.1")
	s.merge()
	s.onPush(exitDone)
	s.merge()
	wantSame(t, s.onPush(exitDone).outputs["tag"], "v1.0.1")
	wantSame(t, app.Files(followUpBranch), pinning("v1.0.1"))
	s.holds(s.runIn(s.checkout("main"), exitDone, "bump"), "unchanged acme/app#1")
	wantSame(t, s.folderDeleted("golden"), githubtest.Files{})
}
