package followup

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/schema"
)

const (
	onlyFirst  = usesRule + "downstream: [acme/first]\n"
	retracting = "release: {retract: [{version: 1.2.0, why: 'it leaks, @acme/ops'}]}\n"
)

func TestTheWayBackOutranksEarlierAnswersButNotItsOwnRefusal(t *testing.T) {
	for name, answer := range map[string]func(*githubtest.Repo){
		"merged":   func(r *githubtest.Repo) { r.MergePull(1, githubtest.Squash) },
		"declined": func(r *githubtest.Repo) { r.ClosePull(1) },
	} {
		t.Run(name, func(t *testing.T) {
			f, repo, _ := newWaves(t, onlyFirst, "1.1.0", "1.2.0")
			f.bump("1.1.0")
			answer(repo)
			f.bump("1.2.0")
			repo.MergePull(2, githubtest.MergeCommit)
			f.write("goldpin.yaml", onlyFirst+retracting)
			f.expect("1.0.0", "up-to-date acme/first") // a late run
			f.expect("1.1.0", "created acme/first")
			f.equal(repo.Files(bumpBranch), using("v1.1.0"))
			f.equal([]bool{strings.Contains(repo.Pull(3).Body, "1.2.0 is retracted:** it leaks"), strings.Contains(repo.Pull(3).Body, "@acme")}, []bool{true, false})
			f.expect("1.1.0", "unchanged acme/first")
			repo.ClosePull(3)
			f.expect("1.1.0", "declined acme/first")
		})
	}
}

func TestAnOpenFollowUpOfARetractedVersionDoesNotStand(t *testing.T) {
	note := func(r *githubtest.Repo) {
		r.Commit(bumpBranch, "A note", githubtest.Files{consumerWorkflow: "# Note.\n" + using("v1.2.0")[consumerWorkflow]})
	}
	for name, test := range map[string]struct {
		before, after func(*githubtest.Repo)
		good, outcome string
		holds         string // the version on its branch, if that stays
	}{
		"moved back":               {good: "1.1.0", outcome: "updated", holds: "v1.1.0"},
		"moved back, with a note":  {after: note, good: "1.1.0", outcome: "updated", holds: "v1.1.0"},
		"moved on":                 {good: "1.3.0", outcome: "updated", holds: "v1.3.0"},
		"nothing to offer":         {good: "1.0.0", outcome: "closed"},
		"closed, with a note":      {after: note, good: "1.0.0", outcome: "closed", holds: "v1.2.0"},
		"the good one is declined": {before: func(r *githubtest.Repo) { r.ClosePull(1) }, good: "1.1.0", outcome: "closed"},
	} {
		t.Run(name, func(t *testing.T) {
			f, repo, _ := newWaves(t, onlyFirst, test.good, "1.2.0")
			if test.before != nil {
				f.bump("1.1.0")
				test.before(repo)
			}
			if f.bump("1.2.0"); test.after != nil {
				test.after(repo)
			}
			f.write("goldpin.yaml", onlyFirst+retracting)
			f.expect(test.good, test.outcome+" acme/first")
			f.equal(len(repo.OpenPulls()) == 1, test.outcome == "updated")
			if test.holds == "" {
				f.equal(repo.Branches(), []string{"main"})
			} else {
				f.equal(strings.HasSuffix(repo.Files(bumpBranch)[consumerWorkflow], "@"+test.holds+"\n"), true)
			}
			f.bump(test.good)
			f.equal(len(f.server.Writes()), 0)
		})
	}
}

func TestALaterWaveLosesItsRetractedFollowUpWhileItWaits(t *testing.T) {
	f, first, second := newWaves(t, twoWaves, "1.2.0", "1.3.0")
	first.Commit("main", "By hand", using("v1.2.0"))
	f.expect("1.2.0", "up-to-date acme/first", "created acme/second")
	f.write("goldpin.yaml", twoWaves+retracting)
	f.expect("1.3.0", "created acme/first", "closed acme/second")
	f.equal(second.Pull(1).State, forge.Closed)
	f.expect("1.3.0", "unchanged acme/first", "waiting acme/second")
}

func TestARangeIsReportedUntilItAdmitsANewerGoodVersion(t *testing.T) {
	f, repo := newEnvs(t, "downstream: [acme/fleet]\n"+retracting)
	repo.Commit("main", "Ranges", githubtest.Files{staging: "platform: ^1.0.0\n", prod: "platform: ~1.1.0\n"})
	problems := f.expect("1.1.0", "up-to-date acme/fleet").Consumers[0].Problems
	f.equal([]any{len(problems), problems[0].File, problems[0].Code}, []any{1, staging, "retracted"})
	f.equal(len(f.bump("1.3.0").Consumers[0].Problems), 0)
}

func TestARetractedPinIsFoundBesideAFollowUpThatHasLanded(t *testing.T) {
	f, repo, _ := newWaves(t, onlyFirst+"followUps: {automerge: update}\n", "1.1.0", "1.2.0")
	f.bump("1.1.0")
	repo.MergePull(1, githubtest.Squash)
	repo.Commit("main", "Another pin", githubtest.Files{".github/workflows/new.yml": using("v1.2.0")[consumerWorkflow]})
	f.write("goldpin.yaml", onlyFirst+retracting)
	f.expect("1.1.0", "created acme/first")
	repo.MergePull(2, githubtest.Squash)
	f.expectReason("1.1.0", "as #2 left them", "up-to-date acme/first")
}

func TestAPrereleaseDoesNotBarTheWayBack(t *testing.T) {
	f, repo, _ := newWaves(t, onlyFirst+strings.Replace(retracting, "{", "{prerelease: rc, ", 1), "1.1.0", "1.2.0", "2.0.0-rc.1")
	repo.Commit("main", "By hand", using("v1.2.0"))
	f.expect("1.1.0", "created acme/first")
}

func TestALockOnARetractedVersionIsFlagged(t *testing.T) {
	for locked, want := range map[string]bool{"1.1.0": false, "1.2.0": true} {
		t.Run(locked, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, githubtest.Options{}, "pins: [{chart: web}]\ndownstream: [{dir: app}]\n"+retracting)
			f.write("app/Chart.yaml", "apiVersion: v2\nname: app\nversion: 0.1.0\ndependencies: [{name: web, version: ^1.0.0}]\n")
			f.write("app/Chart.lock", "dependencies: [{name: web, version: "+locked+"}]\n")
			config, err := schema.Load(filepath.Join(f.dir, schema.ConfigFile))
			f.equal(err, nil)
			standings, err := Status(t.Context(), Audience{Config: config}, config.Units(), []string{"v1.1.0", "v1.2.0", "v1.3.0"}, nil)
			s := standings.Consumers[0]
			warned := slices.ContainsFunc(s.Problems, func(problem diag.Diagnostic) bool { return problem.Code == "retracted" })
			f.equal([]any{err, s.Retracted, warned}, []any{nil, want, want})
		})
	}
}

func TestAPullRequestSaysThatItsRangeAdmitsARetractedVersion(t *testing.T) {
	f, repo := newEnvs(t, "downstream: [acme/fleet]\n"+retracting)
	for i, operator := range []string{"~", "^"} {
		repo.Commit("main", "A range", githubtest.Files{staging: "platform: " + operator + "0.9.0\n"})
		f.bump("1.1.0")
		f.equal(strings.Count(repo.Pull(1).Body, "admits 1.2.0, which is retracted"), i)
	}
	f.equal(strings.Contains(repo.Pull(1).Body, "@acme"), false)
}

func TestARetractedVersionOpensNoWaveForTheOneThatItSkipped(t *testing.T) {
	const config = twoWaves + "followUps: {soak: 24h}\n"
	f, first, _ := newWaves(t, config, "1.1.0", "1.2.0")
	f.bump("1.2.0")
	first.MergePull(1, githubtest.Squash)
	f.pass(25 * time.Hour)
	f.write("goldpin.yaml", config+retracting)
	f.expectReason("1.1.0", "acme/first has #2 open", "created acme/first", "waiting acme/second")
	first.MergePull(2, githubtest.Squash)
	f.expectReason("1.1.0", "the soak of 1.1.0", "up-to-date acme/first", "waiting acme/second")
	f.pass(25 * time.Hour)
	f.expect("1.1.0", "up-to-date acme/first", "created acme/second")
}
