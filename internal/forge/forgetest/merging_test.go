package forgetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
)

// candidate is an open pull request in a repository of its own.
type candidate struct {
	*world
	person
	repo forge.Repo
	pull forge.Pull
}

func (w *world) newCandidate(name string) candidate {
	repo, someone := w.add(name, files{"a": "1", "b": "1"})
	got(w.start(w.client, repo, "topic/x", write("a", "2")))
	return candidate{w, someone, repo, got(w.client.CreatePull(w.Context(), repo, forge.NewPull{Branch: "topic/x", Base: "main", Title: "T"}))}
}

func (c candidate) checks() forge.Checks { return got(c.client.Checks(c.Context(), c.repo, c.pull)) }

func (c candidate) readiness() forge.Readiness {
	return got(c.client.Readiness(c.Context(), c.repo, c.pull.Number))
}

// awaitObstacle allows for what Gitea works out in the background. The empty phrase stands for no obstacle.
func (c candidate) awaitObstacle(phrase string) {
	eventually(func() error {
		if obstacle := c.readiness().Obstacle; !strings.Contains(obstacle, phrase) || phrase == "" && obstacle != "" {
			return fmt.Errorf("the obstacle is %q, want %q", obstacle, phrase)
		}
		return nil
	})
}

func (c candidate) merge(method forge.MergeMethod) (forge.Pull, error) {
	return c.client.Merge(c.Context(), c.repo, c.pull.Number, c.pull.Head, method)
}

func (w *world) isRecent(times ...time.Time) {
	w.Helper()
	for _, t := range times {
		if age := time.Since(t); age < 0 || age > time.Hour {
			w.Errorf("%v is not recent", t)
		}
	}
}

func TestEveryStatusCountsByItsLastReport(t *testing.T) {
	onEach(t, func(w *world) {
		c := w.newCandidate("app")
		c.AddStatus("main", "elsewhere", "failure")
		w.equal(c.checks(), forge.Checks{State: forge.ChecksNone})
		if w.kind == "gitea" {
			c.AddStatus(c.pull.Head, "optional", "warning")
			c.AddStatus(c.pull.Head, "deploy", "skipped")
			w.equal(c.checks(), forge.Checks{State: forge.ChecksNone})
		}
		c.AddStatus(c.pull.Head, "first", "error")
		for i := range 7 {
			c.AddStatus(c.pull.Head, fmt.Sprint("job ", i), "pending")
			c.AddStatus(c.pull.Head, fmt.Sprint("job ", i), "success")
		}
		c.AddStatus(c.pull.Head, "last", "failure")
		w.equal(c.checks(), forge.Checks{State: forge.ChecksFailing, Failing: []string{"first", "last"}, Succeeded: 7})
		c.AddStatus(c.pull.Head, "first", "pending")
		c.AddStatus(c.pull.Head, "last", "success")
		w.equal(c.checks(), forge.Checks{State: forge.ChecksPending, Pending: []string{"first"}, Succeeded: 8})
		c.AddStatus(c.pull.Head, "first", "success")
		w.equal(c.checks(), forge.Checks{State: forge.ChecksPassing, Succeeded: 9})

		w.fails(failureOf(w.connect("wrong-token").Checks(w.Context(), c.repo, c.pull)), forge.ErrPermission, "expired")
		c.makePrivate()
		hidden := got(w.connect("").Checks(w.Context(), c.repo, c.pull))
		w.equal(hidden.State, forge.ChecksUnreadable)
		w.contains(hidden.Reason, "reading commit statuses needs")
	})
}

func TestARequestForChangesStandsUntilItsReviewerDecidesAgain(t *testing.T) {
	onEach(t, func(w *world) {
		c := w.newCandidate("app")
		w.equal(c.readiness().ChangesRequested, false)
		for range 3 {
			c.AddReview(1, "one", githubtest.Commented)
		}
		c.AddReview(1, "one", githubtest.ChangesRequested)
		c.AddReview(1, "one", githubtest.Commented)
		c.AddReview(1, "other", githubtest.Approved)
		w.equal(c.readiness().ChangesRequested, true)
		c.AddReview(1, "one", githubtest.Approved)
		w.equal(c.readiness().ChangesRequested, false)
		c.AddReview(1, "other", githubtest.ChangesRequested)
		w.equal(c.readiness().ChangesRequested, true)
		c.DismissReviews(1, "other")
		w.equal(c.readiness().ChangesRequested, false)
	})
}

// The token is an admin's.
func TestEachUnmetRuleIsAnObstacle(t *testing.T) {
	onEach(t, func(w *world) {
		c := w.newCandidate("app")
		c.awaitObstacle("")
		w.equal(c.readiness(), forge.Readiness{Pull: c.pull, Methods: []forge.MergeMethod{forge.Squash, forge.MergeCommit, forge.Rebase}})

		c.protect("main", githubtest.Protection{Checks: []string{"ci/test"}})
		c.AddStatus(c.pull.Head, "other", "success")
		w.contains(c.readiness().Obstacle, "a rule of the base branch is not met")
		c.AddStatus(c.pull.Head, "ci/test", "pending")
		w.contains(c.readiness().Obstacle, "a rule of the base branch is not met")
		c.AddStatus(c.pull.Head, "ci/test", "success")
		w.equal(c.readiness().Obstacle, "")

		c.protect("main", githubtest.Protection{Approvals: 2})
		c.AddReview(1, "one", githubtest.Approved)
		c.AddReview(1, "one", githubtest.Approved)
		w.contains(c.readiness().Obstacle, "a rule of the base branch is not met")
		c.AddReview(1, "other", githubtest.Approved)
		w.equal(c.readiness().Obstacle, "")

		c.allowMethods(forge.Rebase, forge.MergeCommit)
		w.equal(c.readiness().Methods, []forge.MergeMethod{forge.MergeCommit, forge.Rebase})
		w.fails(failureOf(c.merge(forge.Squash)), forge.ErrNotMergeable, "405")

		c.Commit("main", "Conflict", files{"a": "3"})
		c.awaitObstacle("conflicts with its base")
		w.fails(failureOf(c.merge(forge.MergeCommit)), forge.ErrNotMergeable)
		c.ClosePull(1)
		w.equal(c.readiness().Obstacle, "the pull request is closed")
		w.fails(failureOf(c.merge(forge.MergeCommit)), forge.ErrNotMergeable)

		got(w.start(w.client, c.repo, "draft", write("b", "2")))
		c.pull = got(w.client.CreatePull(w.Context(), c.repo, forge.NewPull{Branch: "draft", Base: "main", Title: "T", Draft: true}))
		w.equal(c.readiness().Obstacle, "the pull request is a draft")
		w.fails(failureOf(c.merge(forge.MergeCommit)), forge.ErrNotMergeable)
		w.equal(c.Files("main"), files{"a": "3", "b": "1"})
	})
}

func TestMergingByEachMethod(t *testing.T) {
	onEach(t, func(w *world) {
		for method, parents := range map[forge.MergeMethod]int{forge.Squash: 1, forge.MergeCommit: 2, forge.Rebase: 1} {
			c := w.newCandidate(string(method))
			merged := got(c.merge(method))
			w.isRecent(merged.CreatedAt, merged.MergedAt)
			want := c.pull
			want.State, want.MergeCommit, want.MergedAt = forge.Merged, c.Head("main"), merged.MergedAt
			w.equal(merged, want)
			w.equal(got(w.client.Pulls(w.Context(), c.repo, want.Branch)), []forge.Pull{want})
			w.equal([]any{c.Files("main")["a"], len(got(w.client.Branch(w.Context(), c.repo, "main")).Parents)}, []any{"2", parents})
			w.equal(c.readiness().Obstacle, "the pull request is merged")
			w.fails(failureOf(c.merge(method)), forge.ErrNotMergeable)
		}
	})
}

func TestOnlyTheJudgedHeadIsMerged(t *testing.T) {
	onEach(t, func(w *world) {
		c := w.newCandidate("app")
		base := c.Head("main")
		c.awaitObstacle("")
		w.equal(w.writesOf(func() {
			w.fails(failureOf(w.client.Merge(w.Context(), c.repo, 1, "", forge.Squash)), forge.ErrInvalid)
			w.fails(failureOf(c.merge("")), forge.ErrInvalid)
		}), []string(nil))
		w.fails(failureOf(w.connect(w.readOnlyToken()).Merge(w.Context(), c.repo, 1, c.pull.Head, forge.Squash)), forge.ErrPermission,
			map[string]string{"github": "Contents", "gitea": "write:repository"}[w.kind])

		// The push comes in after every look that the client could take.
		w.onWrites(func(n int, out http.ResponseWriter, r *http.Request, next http.Handler) {
			if n == 1 {
				c.Commit(c.pull.Branch, "Quicker", files{"b": "theirs"})
			}
			next.ServeHTTP(out, r)
		})
		for range 2 {
			w.fails(failureOf(c.merge(forge.Squash)), forge.ErrNotFastForward)
		}
		w.equal(c.Head("main"), base)
	})
}

func TestAMergeWhoseReplyIsLostHappensOnce(t *testing.T) {
	onEach(t, func(w *world) {
		for arrival, writes := range map[string]int{"at-once": 1, "late": 2, "never": 2} {
			c := w.newCandidate(arrival)
			base := c.Head("main")
			c.awaitObstacle("")
			w.onWrites(func(n int, out http.ResponseWriter, r *http.Request, next http.Handler) {
				switch {
				case n == 1 && arrival == "at-once":
					next.ServeHTTP(httptest.NewRecorder(), r)
				case n == 2 && arrival == "late":
					c.MergePull(1, forge.Squash)
				}
				if n == 1 {
					http.Error(out, "<html>Bad Gateway</html>", http.StatusBadGateway)
				} else {
					next.ServeHTTP(out, r)
				}
			})
			var merged forge.Pull
			w.equal(len(w.writesOf(func() { merged = got(c.merge(forge.Squash)) })), writes)
			w.onWrites(nil)
			w.isRecent(merged.MergedAt)
			tip := got(w.client.Branch(w.Context(), c.repo, "main"))
			w.equal([]any{merged.State, merged.MergeCommit, tip.Parents}, []any{forge.Merged, tip.SHA, []string{base}})
		}
	})
}

func TestGiteaHoldsAnAdminToEveryRule(t *testing.T) {
	t.Parallel()
	onGitea(t, func(w *world) {
		c := w.newCandidate("app")
		c.awaitObstacle("")
		c.protect("main", githubtest.Protection{Checks: []string{"ci / *"}})
		w.fails(failureOf(c.merge(forge.Squash)), forge.ErrNotMergeable, "status checks")
		c.AddStatus(c.pull.Head, "ci / test (a/b)", "success")
		w.equal(c.readiness().Obstacle, "")
		c.AddStatus(c.pull.Head, "ci / lint", "failure")
		w.contains(c.readiness().Obstacle, "a required check has not passed")

		c.protect("main", githubtest.Protection{Approvals: 1})
		w.fails(failureOf(c.merge(forge.Squash)), forge.ErrNotMergeable, "approvals")

		c.protect("main", githubtest.Protection{})
		api("PATCH", "repos/"+c.repo.String()+"/branch_protections/main", object{"enable_merge_whitelist": true})
		w.contains(c.readiness().Obstacle, "does not let the token's account merge")
		w.fails(failureOf(c.merge(forge.Squash)), forge.ErrPermission, "Settings > Branches")
	})
}

func TestABranchThatMustBeUpToDateIsHeldOnceItsBaseMoves(t *testing.T) {
	onEach(t, func(w *world) {
		c := w.newCandidate("app")
		got(w.start(w.client, c.repo, "late", write("c", "1")))
		c.protect("main", githubtest.Protection{UpToDate: true})
		c.awaitObstacle("")
		base := c.Commit("main", "Later", files{"b": "2"})
		if c.readiness().Obstacle == "" {
			w.Error("no obstacle in the moment after the push")
		}
		c.awaitObstacle("behind its base")

		if w.kind == "gitea" {
			// Its own refusal lags behind a push, so it is asked of a pull request that was behind from the start.
			c.pull = got(w.client.CreatePull(w.Context(), c.repo, forge.NewPull{Branch: "late", Base: "main", Title: "T"}))
			c.awaitObstacle("behind its base")
			w.fails(failureOf(c.merge(forge.Squash)), forge.ErrNotMergeable, "behind")
			w.equal(c.Head("main"), base)
		}

		c.protect("main", githubtest.Protection{})
		c.awaitObstacle("")
	})
}

func TestGiteasRulesAreReadAsFarAsTheAccountMay(t *testing.T) {
	t.Parallel()
	onGitea(t, func(w *world) {
		c := w.newCandidate("app")
		api("POST", "repos/"+c.repo.String()+"/branch_protections", object{"rule_name": "{ma*,release/**}", "enable_push": true, "block_on_outdated_branch": true})
		c.Commit("main", "Later", files{"b": "2"})
		w.client = w.connect(newToken("write:repository"))
		c.awaitObstacle("behind its base")

		writer := c.person.(*giteaPerson).account("writer")
		w.client = w.connect(api("POST", "users/"+writer+"/tokens", object{"name": "t", "scopes": []string{"write:repository"}})["sha1"].(string))
		c.awaitObstacle("")
	})
}

func TestGiteaIsAskedAgainOnlyWhileTheBaseStays(t *testing.T) {
	t.Parallel()
	onGitea(t, func(w *world) {
		c := w.newCandidate("app")
		c.awaitObstacle("")
		refuseOnce := func(meanwhile func()) {
			w.onWrites(func(n int, out http.ResponseWriter, r *http.Request, next http.Handler) {
				if n > 1 {
					next.ServeHTTP(out, r)
					return
				}
				meanwhile()
				http.Error(out, `{"message": "Please try again later"}`, http.StatusMethodNotAllowed)
			})
		}
		refuseOnce(func() { c.Commit("main", "Later", files{"b": "2"}) })
		w.fails(failureOf(c.merge(forge.Squash)), forge.ErrNotFastForward, "branch main has new commits")
		refuseOnce(func() {})
		merged := got(w.connect(newToken("write:repository")).Merge(w.Context(), c.repo, 1, c.pull.Head, forge.Squash))
		w.equal(merged.MergeCommit, c.Head("main"))
	})
}
