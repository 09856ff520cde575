package followup

import (
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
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
