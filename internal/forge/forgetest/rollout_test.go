package forgetest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
)

const (
	chartTemplate = "chart/templates/all.yaml"
	chartConfig   = "targets: {web: {helm: chart}}\ngolden: {store: none}\npins: [{chart: web}, {uses: OWNER/platform}]\n"
)

// webTemplate restarts every installation when its image changes, and replaces the database of one that has it.
func webTemplate(image string) string {
	return strings.ReplaceAll(`apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "web:IMAGE"}]}
{{- if .Values.database }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db-IMAGE
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: db}]}
{{- end }}
`, "IMAGE", image)
}

func installing(version, more string) string {
	return "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web, namespace: apps}\n" +
		"spec:\n  chart:\n    spec:\n      chart: web\n      version: " + version + "\n      sourceRef: {kind: HelmRepository, name: acme}\n  " + more + "\n"
}

// rollout is the producer of a chart.
type rollout struct {
	*world
	repo       forge.Repo
	maintainer person
}

func (w *world) newRollout() rollout {
	r := rollout{world: w}
	r.repo, r.maintainer = w.add("platform", files{"README.md": ""})
	r.configure("")
	return r
}

// configure commits chartConfig and more, with OWNER filled in.
func (r rollout) configure(more string) {
	r.maintainer.Commit("main", "chore: configure", files{"goldpin.yaml": strings.ReplaceAll(chartConfig+more, "OWNER", r.owner)})
}

func (r rollout) tag(version, template string) string {
	commit := r.maintainer.Commit("main", "chore: release "+version, files{
		"chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: " + version + "\n", chartTemplate: template,
	})
	r.maintainer.AnnotatedTag("v"+version, "main")
	return commit
}

func (r rollout) publish(version, template string) {
	commit := r.tag(version, template)
	got(r.client.CreateRelease(r.Context(), r.repo, forge.NewRelease{Tag: "v" + version, Commit: commit, Body: "Notes of " + version, Latest: true}))
}

// row is one consumer in a command's JSON.
type row struct {
	Consumer, Env, Version, Outcome, Reason, Impact, Pinned string
	Wave                                                    int
	Retracted                                               bool
	PullRequest                                             struct {
		Number        int
		State, Checks string
	}
}

// rows runs a command, and returns its consumers by NAME or NAME#ENV, without the owner.
func (p producer) rows(args ...string) map[string]row {
	p.Helper()
	out, err := p.try(append(args, "--format", "json")...)
	var result struct{ Consumers []row }
	if _, encoded, _ := strings.Cut("\n"+out, "\n{"); err != nil || json.NewDecoder(strings.NewReader("{"+encoded)).Decode(&result) != nil {
		p.Fatalf("%v: %v\n%s", args, err, out)
	}
	rows := map[string]row{}
	for _, one := range result.Consumers {
		rows[strings.TrimSuffix(strings.TrimPrefix(one.Consumer, p.owner+"/")+"#"+one.Env, "#")] = one
	}
	return rows
}

// outcomes is rows, with only the outcome of each.
func (p producer) outcomes(args ...string) map[string]string {
	p.Helper()
	outcomes := map[string]string{}
	for name, one := range p.rows(args...) {
		outcomes[name] = one.Outcome
	}
	return outcomes
}

// awaitMergeable waits for the forge to have looked for conflicts in the first pull request, which Gitea does in the background.
func (w *world) awaitMergeable(repo forge.Repo) {
	eventually(func() error {
		if ready := got(w.client.Readiness(w.Context(), repo, 1)); ready.Obstacle != "" {
			return fmt.Errorf("%s#1: %s", repo, ready.Obstacle)
		}
		return nil
	})
}

func TestARolloutFromThePreviewToTheWayBack(t *testing.T) {
	onEach(t, func(w *world) {
		const staging, prod = "staging.yaml", "prod.yaml"
		const config = `impact: {probe: false}
followUps: {preview: true, automerge: restart, settle: 0s, soak: %s}
downstream:
  - {repo: OWNER/fleet, env: staging, files: [staging.yaml]}
  - OWNER/shop
  - {repo: OWNER/fleet, env: prod, files: [prod.yaml], wave: 2}
release: {floatingTags: [major], retract: [%s]}
`
		ctx, r := w.Context(), w.newRollout()
		fleetRepo, fleet := w.add("fleet", files{staging: installing("1.0.0", ""), prod: installing("1.0.0", "")})
		shopRepo, shop := w.add("shop", files{"web.yaml": installing("1.0.0", "values: {database: true}")})
		fleet.setTopics(forge.AutomergeTopic)
		shop.setTopics(forge.AutomergeTopic)
		r.configure(fmt.Sprintf(config, "1h", ""))
		r.publish("1.0.0", webTemplate("1"))
		branch := "goldpin/bump/" + r.repo.String()
		run := func(args ...string) map[string]string { return w.checkOut(r.maintainer).outcomes(args...) }
		versions := func() []string {
			held := fleet.Files("main")
			return []string{held[staging], held[prod]}
		}

		r.maintainer.Commit("main", "fix: a new image", files{chartTemplate: webTemplate("2")})
		run("release")
		body := got(w.client.Pulls(ctx, r.repo, "goldpin/release/"+r.repo.String()))[0].Body
		w.contains(body, "1 replace, 2 restart.", "---|\n| `"+shopRepo.String()+"` | replace |", "`"+fleetRepo.String()+"#prod` | restart |")
		r.maintainer.MergePull(1, githubtest.Squash)
		w.equal(run("release"), map[string]string{"fleet#staging": "created", "shop": "created", "fleet#prod": "waiting"})
		told := got(w.client.Release(ctx, r.repo, "v1.0.1")).Body + r.maintainer.Files("main")["CHANGELOG.md"]
		w.equal(strings.Contains(told, "shop"), false)

		// The safe one merges, and the unsafe one holds up the second wave until a person merges it.
		fleet.AddStatus(branch+"--env-staging", "ci", "success")
		shop.AddStatus(branch, "ci", "success")
		w.awaitMergeable(fleetRepo)
		w.equal(w.writesOf(func() { w.equal(run("bump", "--dry-run")["fleet#staging"], "would merge") }), []string(nil))
		w.equal(run("bump"), map[string]string{"fleet#staging": "automerged", "shop": "unchanged", "fleet#prod": "waiting"})
		w.equal(versions(), []string{installing("1.0.1", ""), installing("1.0.0", "")})
		status := w.checkOut(r.maintainer).rows("status")
		w.equal([]string{status["shop"].Impact, status["shop"].PullRequest.Checks, status["fleet#prod"].Reason},
			[]string{"replace", "passing", "wave 1 is not through with 1.0.1: " + shopRepo.String() + " has #1 open"})
		shop.MergePull(1, githubtest.MergeCommit)
		w.contains(w.checkOut(r.maintainer).rows("bump")["fleet#prod"].Reason, "the soak of 1.0.1")

		r.configure(fmt.Sprintf(config, "1ms", ""))
		time.Sleep(time.Millisecond)
		w.equal(run("bump"), map[string]string{"fleet#staging": "up-to-date", "shop": "up-to-date", "fleet#prod": "created"})

		// The retraction closes prod's pull request, and takes the others back; people merge that.
		r.configure(fmt.Sprintf(config, "1h", "{version: 1.0.1, why: it drops your replicas}"))
		w.equal(w.checkOut(r.maintainer).rows("status")["shop"].Retracted, true)
		w.equal(run("release"), map[string]string{"fleet#staging": "created", "shop": "created", "fleet#prod": "closed"})
		w.contains(got(w.client.Release(ctx, r.repo, "v1.0.1")).Body, "**1.0.1 is retracted:** it drops your replicas", "a new image")
		w.equal(r.maintainer.Head("v1"), r.maintainer.Head("v1.0.0"))
		run("release") // Gitea may close a new pull request for the deletion of its earlier branch, and a run reopens it
		back := got(w.client.Pulls(ctx, fleetRepo, branch+"--env-staging"))[0]
		w.contains(back.Body, "**1.0.1 is retracted:** it drops your replicas")
		fleet.AddStatus(branch+"--env-staging", "ci", "success")
		w.equal(w.checkOut(r.maintainer).rows("bump")["fleet#staging"].Reason, "not merged: it goes back from 1.0.1 to 1.0.0")
		fleet.MergePull(back.Number, githubtest.Squash)
		shop.MergePull(2, githubtest.Squash)
		w.equal(w.writesOf(func() {
			w.equal(run("release"), map[string]string{"fleet#staging": "up-to-date", "shop": "up-to-date", "fleet#prod": "up-to-date"})
		}), []string(nil))
		w.equal(versions(), []string{installing("1.0.0", ""), installing("1.0.0", "")})
	})
}
