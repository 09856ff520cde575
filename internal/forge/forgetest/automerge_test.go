package forgetest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
)

const mergingConfig = "followUps: {automerge: restart, settle: 0s}\n"

// mergeCase is a consumer that differs in one way from one that merges.
type mergeCase struct {
	entry string // further keys of its entry
	files files
	// check is the state of its one check; "none" for no check.
	check string
	// then is done once its pull request is open.
	then func(someone person, branch string)
	// stops is in the reason. Without it, the pull request merges.
	stops string
}

func mergeCases(w *world) map[string]mergeCase {
	const web = "web.yaml"
	return map[string]mergeCase{
		"plain":        {},
		"off":          {entry: "automerge: off", stops: "-"},
		"no-topic":     {then: func(p person, _ string) { p.setTopics("other") }, stops: "lacks the topic goldpin-automerge"},
		"above-limit":  {entry: "automerge: update", stops: "its impact is restart, and automerge allows update"},
		"replace":      {entry: "automerge: create", files: files{web: installing("1.0.0", "values: {database: true}")}, stops: "its impact is replace"},
		"finding":      {files: files{web: installing("1.0.0", "values: {note: hello}")}, stops: "its impact is breaking"},
		"unseen":       {files: files{web: installing("1.0.0", "valuesFrom: [{kind: Secret, name: elsewhere}]")}, stops: "its impact is unseen"},
		"pin-left":     {files: files{"other.yaml": strings.Replace(installing(`">=0.1.0 <1.0.1"`, ""), "name: web", "name: other", 1)}, stops: "a pin in other.yaml is left behind"},
		"possible-pin": {files: files{"other.yaml": "install: helm install web oci://example.test/charts/web --version 1.0.0\n"}, stops: "a possible pin in other.yaml"},
		"major":        {files: files{web: installing("0.9.0", "")}, stops: "0.9.0 to 1.0.1 is a major step"},
		"commit":       {then: func(p person, branch string) { p.Commit(branch, "Add a note", files{"NOTE": "x"}) }, stops: "someone else's commit"},
		"copied-marker": {stops: "someone else's commit", then: func(p person, branch string) {
			ours := got(w.client.Branch(w.Context(), forge.Repo{Owner: w.owner, Name: "copied-marker"}, branch))
			p.Commit(branch, ours.Message, files{"NOTE": "x"})
		}},
		"commits-that-cancel": {stops: "someone else's commit", then: func(p person, branch string) {
			p.Commit(branch, "Add a note", files{"NOTE": "x"})
			p.Commit(branch, "Remove it", files{"NOTE": githubtest.Deleted})
		}},
		"base-moved-on": {then: func(p person, _ string) {
			p.Commit("main", "Comment", files{web: "# The shop.\n" + installing("1.0.0", "")})
		}},
		"values-since": {stops: "-", then: func(p person, _ string) {
			p.Commit("main", "Add a database", files{web: installing("1.0.0", "values: {database: true}")})
		}},
		"young":   {entry: "settle: 1h", stops: "has to settle"},
		"draft":   {entry: "draft: true", stops: "it is a draft"},
		"changes": {then: func(p person, _ string) { p.AddReview(1, "reviewer", githubtest.ChangesRequested) }, stops: "requested changes"},
		"failing": {check: "failure", entry: "requireChecks: false", stops: "checks have failed: ci"},
		"pending": {check: "pending", entry: "requireChecks: false", stops: "checks are pending: ci"},
		"failing-among-many": {stops: "checks have failed: job-4", then: func(p person, branch string) {
			for i := range 9 {
				p.AddStatus(branch, fmt.Sprint("job-", i), map[bool]string{true: "error", false: "success"}[i == 4])
			}
		}},
		"no-check":        {check: "none", stops: "no check has succeeded"},
		"no-check-needed": {check: "none", entry: "requireChecks: false"},
		"needs-approval":  {then: func(p person, _ string) { p.protect("main", githubtest.Protection{Approvals: 1}) }, stops: "not merged"},
		"needs-a-check":   {then: func(p person, _ string) { p.protect("main", githubtest.Protection{Checks: []string{"late"}}) }, stops: "not merged"},
		"other-method":    {then: func(p person, _ string) { p.allowMethods(forge.Rebase) }},
		"method-off":      {entry: "mergeMethod: squash", then: func(p person, _ string) { p.allowMethods(forge.Rebase) }, stops: "does not allow the mergeMethod squash"},
	}
}

func TestEachConditionAloneStopsAMerge(t *testing.T) {
	onEach(t, func(w *world) {
		const readsNote = "{{- if .Values.note }}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {note: {{ .Values.note }}}}\n{{- end }}\n"
		r, cases, people := w.newRollout(), mergeCases(w), map[string]person{}
		names, config := slices.Sorted(maps.Keys(cases)), mergingConfig+"impact: {probe: false}\ndownstream:\n"
		for _, name := range names {
			content := files{"web.yaml": installing("1.0.0", "")}
			maps.Copy(content, cases[name].files)
			_, people[name] = w.add(name, content)
			people[name].setTopics(forge.AutomergeTopic)
			config += "  - {repo: OWNER/" + name + ", " + cases[name].entry + "}\n"
		}
		r.configure(config)
		r.publish("0.9.0", webTemplate("1"))
		r.publish("1.0.0", webTemplate("1")+readsNote)
		r.publish("1.0.1", webTemplate("2")+strings.ReplaceAll(readsNote, ".note", ".text"))
		checkout, branch := w.checkOut(r.maintainer), "goldpin/bump/"+r.repo.String()

		first := checkout.rows("bump")
		w.equal(first["no-check-needed"].Reason, "not merged: only a later run may merge what this one writes")
		for _, name := range names {
			w.equal(first[name].Outcome, "created")
			one := cases[name]
			if one.then != nil {
				one.then(people[name], branch)
			}
			if one.check != "none" {
				people[name].AddStatus(branch, "ci", cmp.Or(one.check, "success"))
			}
			if one.stops == "" {
				w.awaitMergeable(forge.Repo{Owner: w.owner, Name: name})
			}
		}
		checkout.rows("bump") // it rewrites what the changes to the bases have outdated, and may merge the rest
		last := checkout.rows("bump")
		for _, name := range names {
			stops := cases[name].stops
			state := got(w.client.Pulls(w.Context(), forge.Repo{Owner: w.owner, Name: name}, branch))[0].State
			if (state == forge.Merged) != (stops == "") || !strings.Contains(last[name].Reason, strings.TrimPrefix(stops, "-")) {
				w.Errorf("%s is %s, because %q; want %q", name, state, last[name].Reason, stops)
			}
		}
		w.contains(last["values-since"].Reason, "its impact is replace")
	})
}

func TestAPinWithNothingToRenderMergesOnlyOnTrust(t *testing.T) {
	onEach(t, func(w *world) {
		r, workflow := w.newRollout(), files{".github/workflows/ci.yml": "jobs: {ci: {steps: [{uses: " + w.owner + "/platform@v1.0.0}]}}\n"}
		trusting, first := w.add("trusting", workflow)
		_, second := w.add("wary", workflow)
		first.setTopics(forge.AutomergeTopic)
		second.setTopics(forge.AutomergeTopic)
		r.configure(mergingConfig + "downstream: [{repo: OWNER/trusting, trustRelease: true, requireChecks: false}, {repo: OWNER/wary, requireChecks: false}]\n")
		for i := range 2 {
			r.publish(fmt.Sprint("1.0.", i), fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {level: l%d}}\n", i))
		}
		checkout := w.checkOut(r.maintainer)
		checkout.rows("bump")
		w.awaitMergeable(trusting)
		rows := checkout.rows("bump")
		w.equal([]string{rows["trusting"].Outcome, rows["trusting"].Impact, rows["wary"].Outcome, rows["wary"].Impact}, []string{"automerged", "update", "unchanged", "unseen"})
	})
}

// newMergeable opens a pull request that the next run would merge.
func (w *world) newMergeable() (r rollout, app person, branch string) {
	r = w.newRollout()
	repo, app := w.add("app", files{"web.yaml": installing("1.0.0", "")})
	app.setTopics(forge.AutomergeTopic)
	r.configure(mergingConfig + "downstream: [OWNER/app]\n")
	r.publish("1.0.0", webTemplate("1"))
	r.publish("1.0.1", webTemplate("2"))
	w.equal(w.checkOut(r.maintainer).outcomes("bump")["app"], "created")
	branch = "goldpin/bump/" + r.repo.String()
	app.AddStatus(branch, "ci", "success")
	w.awaitMergeable(repo)
	return r, app, branch
}

func TestOnlyTheCurrentConfigMergesAndOnlyAPublishedRelease(t *testing.T) {
	onEach(t, func(w *world) {
		r, app, branch := w.newMergeable()
		const stale = "not merged: this run's goldpin.yaml is not the current one on main"
		edited, old := w.checkOut(r.maintainer), w.checkOut(r.maintainer)
		config := filepath.Join(edited.dir, "goldpin.yaml")
		must(os.WriteFile(config, append(got(os.ReadFile(config)), "# Edited.\n"...), 0o666))
		w.equal(edited.rows("bump")["app"].Reason, stale)
		r.configure(mergingConfig + "downstream: [OWNER/app] # Newer.\n")
		w.equal(old.rows("bump")["app"].Reason, stale)

		commit := r.tag("1.0.2", webTemplate("3"))
		checkout := w.checkOut(r.maintainer)
		w.equal(checkout.outcomes("bump", "--to", "1.0.2")["app"], "updated")
		app.AddStatus(branch, "ci", "success")
		w.equal(checkout.rows("bump", "--to", "1.0.2")["app"].Reason, "not merged: v1.0.2 is not a published release")
		got(w.client.CreateRelease(w.Context(), r.repo, forge.NewRelease{Tag: "v1.0.2", Commit: commit, Body: "Notes"}))
		w.equal(checkout.outcomes("bump")["app"], "updated") // with the notes
		w.awaitMergeable(forge.Repo{Owner: w.owner, Name: "app"})
		w.equal(checkout.outcomes("bump")["app"], "automerged")
	})
}

func TestAPushBetweenTheVerdictAndTheMergeStopsIt(t *testing.T) {
	for name, moment := range map[string]struct{ request, pushTo string }{
		"to the branch, as it merges":      {"/pulls/1/merge", ""},
		"to the branch, after the verdict": {"/status", ""},
		"to the base, after the verdict":   {"/status", "main"},
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(w *world) {
				r, app, branch := w.newMergeable()
				var once sync.Once
				w.mu.Lock()
				w.intercept = func(out http.ResponseWriter, request *http.Request, next http.Handler) {
					if strings.Contains(request.URL.Path, moment.request) {
						once.Do(func() { app.Commit(cmp.Or(moment.pushTo, branch), "Just now", files{"NOTE": "x"}) })
					}
					next.ServeHTTP(out, request)
				}
				w.mu.Unlock()
				result := w.checkOut(r.maintainer).rows("bump")["app"]
				w.equal(app.Files(cmp.Or(moment.pushTo, branch))["NOTE"], "x")
				w.equal([]string{result.Outcome, app.Files("main")["web.yaml"]}, []string{"unchanged", installing("1.0.0", "")})
				w.contains(result.Reason, "not merged: ")
			})
		})
	}
}

func TestLeavingARetractedVersionSkipsAWaveButDoesNotMerge(t *testing.T) {
	onEach(t, func(w *world) {
		r, app, branch := w.newMergeable()
		w.add("canary", files{"web.yaml": installing("1.0.0", "")})
		r.configure(mergingConfig + "downstream: [OWNER/canary, {repo: OWNER/app, wave: 2}]\nrelease: {retract: [{version: 1.0.0, why: it leaks}]}\n")
		checkout := w.checkOut(r.maintainer)
		w.equal(checkout.outcomes("bump"), map[string]string{"canary": "created", "app": "updated"})
		app.AddStatus(branch, "ci", "success")
		w.contains(checkout.rows("bump")["app"].Reason, "not merged: it would skip a wave: wave 1 is not through with 1.0.1")
	})
}
