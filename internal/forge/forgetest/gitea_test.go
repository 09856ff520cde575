package forgetest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
)

func TestWhatGiteaCannotDoIsRefused(t *testing.T) {
	t.Parallel()
	onGitea(t, func(w *world) {
		ctx := w.Context()
		app, someone := w.add("app", files{"a": "1", "large": strings.Repeat("x", 10<<20+1)})
		base := got(w.client.Branch(ctx, app, "main"))
		w.fails(failureOf(w.client.Blob(ctx, app, got(w.client.Tree(ctx, app, base)).Entries[1])), nil, "large", "DEFAULT_MAX_BLOB_SIZE")
		w.equal(w.writesOf(func() {
			for _, file := range []forge.File{{Path: "a", Mode: forge.Executable}, {Path: "new", Mode: forge.Executable}, {Path: "new", Mode: forge.Symlink}} {
				w.fails(failureOf(w.start(w.client, app, "topic", file)), nil, "the mode")
			}
		}), []string(nil))

		got(w.client.CreateRelease(ctx, app, forge.NewRelease{Tag: "v1", Commit: base.SHA}))
		w.fails(failureOf(w.client.MoveTag(ctx, app, forge.Tag{Name: "v1", Commit: strings.Repeat("1", 40)})), forge.ErrNotFound)
		w.fails(failureOf(w.client.MoveTag(ctx, app, forge.Tag{Name: "v1", Commit: base.SHA})), nil, "it has a release")
		w.equal(someone.Head("v1"), base.SHA)

		clone := someone.(*giteaPerson)
		clone.git("checkout", "-q", "--orphan", "unrelated")
		w.fails(failureOf(w.client.Compare(ctx, app, base.SHA, clone.commit("unrelated", "Start anew", nil))), forge.ErrNotFound, "no history")
	})
}

func TestGiteaNeverTakesBackWhatTheBaseGained(t *testing.T) {
	t.Parallel()
	onGitea(t, func(w *world) {
		ctx := w.Context()
		app, someone := w.add("app", files{"a": "1", "b": "1"})
		seen := got(w.client.Branch(ctx, app, "main"))
		someone.Commit("main", "Later", files{"b": "2"})
		start := forge.Change{Branch: "topic", Base: "main", Parent: seen, Message: "Start", Files: []forge.File{write("b", "ours")}}
		w.fails(failureOf(w.client.CommitFiles(ctx, app, start)), nil, "have changed on main")
		start.Files = []forge.File{write("a", "ours")}
		head := got(w.client.CommitFiles(ctx, app, start))
		w.equal(someone.Files("topic"), files{"a": "ours", "b": "2"})

		someone.Commit("main", "Conflict", files{"a": "theirs"})
		merge := after(head, "topic", write("a", "ours"))
		merge.Merge = &seen
		w.fails(failureOf(w.client.CommitFiles(ctx, app, merge)), forge.ErrCannotMerge, "only through a pull request")
		merge.Pull = got(w.client.CreatePull(ctx, app, forge.NewPull{Branch: "topic", Base: "main", Title: "T"})).Number
		w.fails(failureOf(w.client.CommitFiles(ctx, app, merge)), nil, "main has moved")
		merge.Merge = new(got(w.client.Branch(ctx, app, "main")))
		w.fails(failureOf(w.client.CommitFiles(ctx, app, merge)), forge.ErrCannotMerge, "by hand")
		w.equal(someone.Head("topic"), head.SHA)

		merge.Undo = forge.Undo{Message: "Undo", Files: []forge.File{write("a", "1")}}
		w.onWrites(func(n int, out http.ResponseWriter, r *http.Request, next http.Handler) {
			if n == 2 {
				someone.Commit("main", "Just before the merge", files{"b": "3"})
			}
			next.ServeHTTP(out, r)
		})
		w.fails(failureOf(w.client.CommitFiles(ctx, app, merge)), nil, "main has moved")
		w.equal(someone.Files("topic")["b"], "3")
		w.fails(w.client.Triage(ctx, app, merge.Pull, forge.Triage{Reviewers: []string{"nobody"}}), forge.ErrInvalid, "nobody")
	})
}

func TestAForksBranchOfTheSameNameIsNotOurs(t *testing.T) {
	t.Parallel()
	onGitea(t, func(w *world) {
		app, _ := w.add("app", files{"a": "1"})
		fork := forge.Repo{Owner: "tester", Name: w.owner}
		api("POST", "repos/"+app.String()+"/forks", object{"name": fork.Name})
		got(w.start(w.client, fork, "topic", write("a", "2")))
		api("POST", "repos/"+app.String()+"/pulls", object{"head": "tester:topic", "base": "main", "title": "Theirs"})
		w.equal(len(got(w.client.Pulls(w.Context(), app, "topic"))), 0)
		w.contains(fmt.Sprint(got(w.client.Discover(w.Context(), "tester", ""))), fork.String())
	})
}

// The scopes are those that the manual names.
func TestTheDocumentedScopesSuffice(t *testing.T) {
	t.Parallel()
	onGitea(t, func(w *world) {
		ctx := w.Context()
		app, _ := w.add("app", files{"a": "1"})
		c := w.connect(newToken("write:repository", "write:issue", "read:organization", "read:user"))
		w.equal(len(got(c.Discover(ctx, w.owner, ""))), 1)
		got(c.Discover(ctx, "tester", ""))
		head := got(w.start(c, app, "topic", write("a", "2")))
		number := got(c.CreatePull(ctx, app, forge.NewPull{Branch: "topic", Base: "main", Title: "T"})).Number
		must(c.Triage(ctx, app, number, forge.Triage{Labels: []string{"deps"}, Reviewers: []string{w.owner + "/owners"}}))
		got(c.CreateComment(ctx, app, number, "x"))
		got(c.CreateRelease(ctx, app, forge.NewRelease{Tag: "v1.0.0", Commit: head.SHA}))
		w.fails(failureOf(w.connect(newToken("write:repository")).CreateComment(ctx, app, number, "x")), forge.ErrPermission, "write:issue")
	})
}
