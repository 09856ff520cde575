package github

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
)

type run = githubtest.CheckRun

func withPull(t *testing.T, options githubtest.Options) (*githubtest.Server, *githubtest.Repo, *Client, forge.Pull) {
	server, repo, c := setUp(t, options)
	repo.Commit("topic", "Edit", githubtest.Files{"a.txt": "2\n"})
	return server, repo, c, repo.Pull(repo.OpenPull("topic", "T", ""))
}

func refuse(server *githubtest.Server, part string, fault githubtest.Fault) {
	server.Intercept(func(r githubtest.Request) *githubtest.Fault {
		if strings.Contains(r.String(), part) {
			return &fault
		}
		return nil
	})
}

func TestCheckRuns(t *testing.T) {
	failed := run{Name: "test", Conclusion: "failure"}
	passing := forge.Checks{State: forge.ChecksPassing, Succeeded: 1}
	stillFailing := forge.Checks{State: forge.ChecksFailing, Failing: []string{"test"}, Succeeded: 1}
	failing := forge.Checks{State: forge.ChecksFailing, Failing: []string{"test"}}
	type test struct {
		runs []run
		want forge.Checks
	}
	tests := map[string]test{
		"nothing ran":            {[]run{{Name: "a", Conclusion: "skipped"}, {Name: "b", Conclusion: "neutral"}}, forge.Checks{State: forge.ChecksNone}},
		"running":                {[]run{{Name: "a"}, {Name: "b", Conclusion: "success"}}, forge.Checks{State: forge.ChecksPending, Pending: []string{"a"}, Succeeded: 1}},
		"a re-run":               {[]run{failed, {Name: "test", Conclusion: "success"}}, passing},
		"a second run":           {[]run{failed, {Name: "test", Conclusion: "success", Run: 2}}, passing},
		"a second run under way": {[]run{failed, {Name: "test", Run: 2}}, forge.Checks{State: forge.ChecksPending, Pending: []string{"test"}}},
		"a second run skips it":  {[]run{failed, {Name: "test", Conclusion: "skipped", Run: 2}}, failing},
		"a second run fails":     {[]run{{Name: "test", Conclusion: "success"}, {Name: "test", Conclusion: "failure", Run: 2}}, stillFailing},
		"another workflow":       {[]run{failed, {Name: "test", Conclusion: "success", Workflow: "docs"}}, stillFailing},
		"another event":          {[]run{failed, {Name: "test", Conclusion: "success", Event: "push"}}, stillFailing},
		"another job":            {[]run{failed, {Name: "lint", Conclusion: "success", Run: 2}}, stillFailing},
	}
	for _, conclusion := range []string{"failure", "cancelled", "timed_out", "action_required", "stale", "something_new"} {
		tests[conclusion] = test{[]run{{Name: "test", Conclusion: conclusion}}, failing}
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			_, repo, c, pull := withPull(t, githubtest.Options{PageLimit: 1})
			for _, run := range test.runs {
				repo.AddCheckRun(pull.Head, run)
			}
			equal(t, got(c.Checks(t.Context(), app, pull)), test.want)
		})
	}
}

func TestAStatusAndARunOfOneNameBothCount(t *testing.T) {
	server, repo, c, pull := withPull(t, githubtest.Options{})
	repo.AddStatus(pull.Head, "test", "failure")
	repo.AddCheckRun(pull.Head, run{Name: "test", Conclusion: "success"})
	equal(t, got(c.Checks(t.Context(), app, pull)), forge.Checks{State: forge.ChecksFailing, Failing: []string{"test"}, Succeeded: 1})
	equal(t, len(server.Requests()), 2)
}

func TestARunThatRestartsBetweenTwoPagesIsNotMissed(t *testing.T) {
	server, repo, c, pull := withPull(t, githubtest.Options{PageLimit: 1})
	repo.AddCheckRun(pull.Head, run{Name: "test", Conclusion: "failure"})
	repo.AddCheckRun(pull.Head, run{Name: "lint", Conclusion: "success"})
	server.Intercept(func(r githubtest.Request) *githubtest.Fault {
		if strings.Contains(r.Query, "&page=2") {
			repo.AddCheckRun(pull.Head, run{Name: "test"})
		}
		return nil
	})
	equal(t, got(c.Checks(t.Context(), app, pull)).State, forge.ChecksPending)
}

func TestChecksThatCannotBeRead(t *testing.T) {
	server, repo, c, pull := withPull(t, githubtest.Options{})
	as := func(grant githubtest.Grant) forge.Checks {
		return got(connect(server, server.NewToken(grant)).Checks(t.Context(), app, pull))
	}
	repo.Internal().AddStatus(pull.Head, "ci", "success")
	equal(t, as(githubtest.Grant{Kind: githubtest.FineGrained}), forge.Checks{State: forge.ChecksUnreadable, Succeeded: 1, Reason: runsHidden})
	equal(t, as(githubtest.Grant{Kind: githubtest.App, NoStatuses: true}), forge.Checks{State: forge.ChecksUnreadable, Reason: statusesHidden})

	repo.AddCheckRun(pull.Head, run{Name: "test", Conclusion: "cancelled"})
	repo.AddCheckRun(pull.Head, run{Name: "test", Conclusion: "success", Run: 2})
	equal(t, as(githubtest.Grant{Kind: githubtest.App}).State, forge.ChecksPassing)
	equal(t, as(githubtest.Grant{Kind: githubtest.App, NoActions: true}).Failing, []string{"test"})
	repo.AddStatus(pull.Head, "ci", "failure")
	equal(t, as(githubtest.Grant{Kind: githubtest.App, NoChecks: true}), forge.Checks{State: forge.ChecksFailing, Failing: []string{"ci"}})

	refuse(server, "check-runs", githubtest.Fault{})
	wantError(t, failureOf(c.Checks(t.Context(), app, pull)), nil, "500")
	refuse(server, "check-runs", githubtest.Fault{Status: http.StatusForbidden, Header: http.Header{"Retry-After": {"3600"}}})
	wantError(t, failureOf(c.Checks(t.Context(), app, pull)), forge.ErrBudget)
}

func TestObstacles(t *testing.T) {
	for want, arrange := range map[string]func(*githubtest.Repo){
		"a rule of the base branch is not met": func(r *githubtest.Repo) { r.Protect("main", githubtest.Protection{Approvals: 1, Classic: true}) },
		"the branch is behind its base, and a rule requires it to be up to date": func(r *githubtest.Repo) {
			r.Protect("main", githubtest.Protection{UpToDate: true}).Commit("main", "Later", githubtest.Files{"b": "1"})
		},
		"a check has not passed":                             func(r *githubtest.Repo) { r.AddCheckRun("topic", run{Name: "test"}) },
		"the base branch has a merge queue":                  func(r *githubtest.Repo) { r.Protect("main", githubtest.Protection{Queue: true}) },
		"GitHub has not yet worked out whether it can merge": func(r *githubtest.Repo) { r.Undecided(1, undecidedTries) },
		"the checks of GitHub's trial merge are failing":     func(r *githubtest.Repo) { r.AddStatus(r.TrialMerge(1), "ci", "error") },
		"the checks of GitHub's trial merge are pending":     func(r *githubtest.Repo) { r.AddCheckRun(r.TrialMerge(1), run{Name: "test"}) },
		"the repository allows no squash, merge commit or rebase on the base branch": func(r *githubtest.Repo) {
			r.AllowMethods(forge.Squash).Protect("main", githubtest.Protection{Methods: []forge.MergeMethod{forge.Rebase}})
		},
		"": func(r *githubtest.Repo) { r.Undecided(1, undecidedTries-1) },
	} {
		t.Run(want, func(t *testing.T) {
			_, repo, c, pull := withPull(t, githubtest.Options{})
			arrange(repo)
			ready := got(c.Readiness(t.Context(), app, 1))
			equal(t, ready.Obstacle, want)
			equal(t, ready.Queue, strings.Contains(want, "queue"))
			if len(ready.Methods) > 0 { // GitHub itself would not have stopped this token
				got(c.Merge(t.Context(), app, 1, pull.Head, forge.Squash))
			}
		})
	}
}

func TestTheMethodsThatRulesLeave(t *testing.T) {
	server, repo, c, _ := withPull(t, githubtest.Options{PageLimit: 1})
	methods := func(c *Client) string { return fmt.Sprint(got(c.Readiness(t.Context(), app, 1)).Methods) }
	repo.Protect("main", githubtest.Protection{Methods: []forge.MergeMethod{forge.Rebase, forge.MergeCommit}})
	equal(t, methods(c), "[merge rebase]")
	repo.Protect("main", githubtest.Protection{Approvals: 1, LinearHistory: true})
	equal(t, methods(c), "[squash rebase]")
	repo.Protect("main", githubtest.Protection{LinearHistory: true, Classic: true})
	equal(t, methods(c), "[squash rebase]")

	repo.Protect("main", githubtest.Protection{}).AllowMethods(forge.Rebase)
	equal(t, methods(connect(server, server.NewToken(githubtest.Grant{Kind: githubtest.App, ReadOnly: true}))), "[squash merge rebase]")
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound} {
		refuse(server, "/rules/", githubtest.Fault{Status: status})
		equal(t, methods(c), "[rebase]")
	}
	refuse(server, "/rules/", githubtest.Fault{})
	wantError(t, failureOf(c.Readiness(t.Context(), app, 1)), nil, "500")
}

func TestARefusedMergeIsSentOnce(t *testing.T) {
	server, repo, _, pull := withPull(t, githubtest.Options{})
	c := connect(server, server.NewToken(githubtest.Grant{Kind: githubtest.App}))
	refused := func(kind error, phrases ...string) {
		t.Helper()
		server.ResetLog()
		wantError(t, failureOf(c.Merge(t.Context(), app, 1, repo.Head(pull.Branch), forge.Squash)), kind, phrases...)
		equal(t, len(server.Requests()), 1)
	}
	repo.Protect("main", githubtest.Protection{Queue: true})
	refused(forge.ErrNotMergeable, "through the merge queue")
	repo.Protect("main", githubtest.Protection{Methods: []forge.MergeMethod{forge.Rebase}})
	refused(forge.ErrNotMergeable, "rule violations")
	repo.Protect("main", githubtest.Protection{}).Commit(pull.Branch, "Edit", githubtest.Files{workflow: "on: pull_request\n"})
	refused(forge.ErrWorkflowPermission, "Workflows")
	refuse(server, "PUT", githubtest.Fault{Status: http.StatusMethodNotAllowed, Message: "Base branch was modified. Review and try the merge again."})
	refused(forge.ErrNotFastForward, "Base branch was modified")
	equal(t, repo.Pull(1).State, forge.Open)
}

func TestAMergeCountsThoughThePullRequestStillReadsAsOpen(t *testing.T) {
	clock := &githubtest.Clock{}
	server, repo, _, pull := withPull(t, githubtest.Options{Clock: clock})
	c := got(New(Options{URL: server.URL, Tokens: forge.StaticToken(githubtest.Token), Clock: clock}))
	repo.Lag(true)
	equal(t, clock.SleepUntil(t.Context(), pull.CreatedAt.Add(time.Hour)), nil)
	merged := got(c.Merge(t.Context(), app, 1, pull.Head, forge.Squash))
	equal(t, merged, repo.Pull(1))
	equal(t, merged.MergedAt.Sub(merged.CreatedAt), time.Hour)
}

func TestAMergeIsNotSentAfterALongWait(t *testing.T) {
	for seconds, want := range map[string]forge.PullState{"30": forge.Merged, "120": forge.Open} {
		clock := &githubtest.Clock{}
		server, repo, _, pull := withPull(t, githubtest.Options{Clock: clock})
		c := got(New(Options{URL: server.URL, Tokens: forge.StaticToken(githubtest.Token), Clock: clock}))
		server.Intercept(func(r githubtest.Request) *githubtest.Fault {
			if r.N > 1 {
				return nil
			}
			return &githubtest.Fault{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {seconds}}}
		})
		if _, err := c.Merge(t.Context(), app, 1, pull.Head, forge.Squash); want == forge.Open {
			wantError(t, err, forge.ErrNotMergeable, "over a minute")
		}
		equal(t, repo.Pull(1).State, want)
	}
}

func TestAMergeOfAnotherHeadIsNotOurs(t *testing.T) {
	server, repo, c, pull := withPull(t, githubtest.Options{})
	server.Intercept(func(r githubtest.Request) *githubtest.Fault {
		if r.N != 1 {
			return nil
		}
		repo.Commit(pull.Branch, "Theirs", githubtest.Files{"b": "1"})
		repo.MergePull(1, forge.Squash)
		return &githubtest.Fault{}
	})
	wantError(t, failureOf(c.Merge(t.Context(), app, 1, pull.Head, forge.Squash)), forge.ErrNotMergeable)
}

func TestABranchsTreeTakesOneRequestOrFails(t *testing.T) {
	server, _, c := setUp(t, githubtest.Options{TreeLimit: 2})
	wantError(t, failureOf(c.BranchTree(t.Context(), app, "main")), forge.ErrTruncated)
	equal(t, len(server.Requests()), 1)
}

func TestARepositoryIsPrivateUnlessGitHubSaysOtherwise(t *testing.T) {
	equal(t, toRepository(&gh.Repository{}, app).Private, true)
	equal(t, toRepository(&gh.Repository{Private: new(false), Visibility: new("internal")}, app).Private, true)
	equal(t, toRepository(&gh.Repository{Private: new(false)}, app).Private, false)
}
