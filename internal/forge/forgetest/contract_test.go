package forgetest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

func write(path, content string) forge.File { return forge.File{Path: path, Content: []byte(content)} }

// start commits to a new branch.
func (w *world) start(client forge.Forge, repo forge.Repo, branch string, changes ...forge.File) (forge.Commit, error) {
	base := got(client.Branch(w.Context(), repo, "main"))
	return client.CommitFiles(w.Context(), repo, forge.Change{Branch: branch, Base: "main", Parent: base, Message: "Start " + branch, Files: changes})
}

func after(head forge.Commit, branch string, changes ...forge.File) forge.Change {
	return forge.Change{Branch: branch, Base: "main", Head: head.SHA, Parent: head, Message: "Go on from " + head.SHA, Files: changes}
}

func shas(commits []forge.Commit) []string {
	return sorted(rest.Convert(commits, func(c forge.Commit) string { return c.SHA })...)
}

func sorted(items ...string) []string { return slices.Sorted(slices.Values(items)) }

func TestRepositories(t *testing.T) {
	onEach(t, func(w *world) {
		ctx := w.Context()
		app, someone := w.add("app", files{"a": "1"})
		for i := range 4 {
			_, other := w.add(fmt.Sprint("r", i), nil)
			other.setTopics(fmt.Sprint("t", i%2))
		}
		names := func(topic string) []string {
			return rest.Convert(got(w.client.Discover(ctx, w.owner, topic)), func(r forge.Repository) string { return r.Repo.Name })
		}
		w.equal(names("T1"), []string{"r1", "r3"})
		w.equal(names(""), []string{"app", "r0", "r1", "r2", "r3"})
		w.fails(failureOf(w.client.Discover(ctx, "nobody", "")), forge.ErrNotFound)
		absent := forge.Repo{Owner: w.owner, Name: "absent"}
		w.fails(failureOf(w.client.Repository(ctx, absent)), forge.ErrNotFound, "check the name")
		w.fails(failureOf(w.client.TagNames(ctx, absent, "v")), forge.ErrNotFound)
		w.fails(failureOf(w.client.Branch(ctx, forge.Repo{Owner: w.owner, Name: "r0"}, "main")), forge.ErrNotFound)

		w.fails(failureOf(w.start(w.connect(w.readOnlyToken()), app, "x", write("x", ""))), forge.ErrPermission, "GITHUB_TOKEN")
		w.fails(failureOf(w.start(w.connect(""), app, "x", write("x", ""))), forge.ErrPermission, "set GITHUB_TOKEN")
		w.fails(failureOf(w.connect("wrong-token").Repository(ctx, app)), forge.ErrPermission, "expired")

		renamed := forge.Repo{Owner: w.owner, Name: "renamed"}
		someone.Rename(renamed.String())
		someone.archive()
		present := got(w.client.Repository(ctx, app))
		w.contains(present.URL, renamed.String())
		w.equal(present, forge.Repository{Repo: renamed, DefaultBranch: "main", URL: present.URL, Archived: true})
		w.fails(failureOf(w.start(w.client, renamed, "x", write("x", ""))), forge.ErrArchived)
	})
}

func TestFilesKeepTheirBytesAndModes(t *testing.T) {
	onEach(t, func(w *world) {
		ctx, odd, latin1 := w.Context(), "dir/b c#%é.txt", "caf\xe9\r\n\x00"
		app, someone := w.add("app", files{"a": "a\n", odd: "b\n", "run": "1\n", "z": ""})
		someone.Chmod("main", "run", forge.Executable)
		base := got(w.client.Branch(ctx, app, "main"))
		entries := got(w.client.Tree(ctx, app, base)).Entries
		w.equal(entries[1:3], []forge.Entry{
			{Path: odd, Mode: forge.Regular, Blob: forge.BlobID([]byte("b\n"), ""), Size: 2},
			{Path: "run", Mode: forge.Executable, Blob: forge.BlobID([]byte("1\n"), ""), Size: 2},
		})
		w.equal(rest.Convert(got(forge.ReadAll(ctx, w.client, app, entries)), func(b []byte) string { return string(b) }), []string{"a\n", "b\n", "1\n", ""})
		w.equal(string(got(w.client.File(ctx, app, base.SHA, odd))), "b\n")
		w.fails(failureOf(w.client.File(ctx, app, base.SHA, "absent")), forge.ErrNotFound)

		made := got(w.start(w.client, app, "topic/x", forge.File{Path: "a", Delete: true}, write(odd, ""), write("new/bytes", latin1),
			forge.File{Path: "copy", Blob: entries[0].Blob}, forge.File{Path: "run", Mode: forge.Executable, Content: []byte("2\r\n")}))
		w.equal(someone.Files("topic/x"), files{odd: "", "new/bytes": latin1, "copy": "a\n", "run": "2\r\n", "z": ""})
		w.equal(someone.Mode("topic/x", "run"), forge.Executable)
		w.equal([]string{someone.Head("topic/x"), someone.Head("main")}, []string{made.SHA, base.SHA})
		read := got(w.client.Commit(ctx, app, made.SHA))
		w.equal([]string{strings.TrimSpace(read.Message), read.Parents[0]}, []string{"Start topic/x", base.SHA})
		w.fails(failureOf(w.client.Commit(ctx, app, strings.Repeat("1", 40))), forge.ErrNotFound)
		w.fails(failureOf(w.client.Branch(ctx, app, "topic")), forge.ErrNotFound)
	})
}

func TestABranchThatMovedIsNotOverwritten(t *testing.T) {
	onEach(t, func(w *world) {
		ctx := w.Context()
		app, someone := w.add("app", files{"a": "1"})
		seen := got(w.start(w.client, app, "topic", write("a", "2")))
		w.fails(failureOf(w.start(w.client, app, "topic", write("a", "3"))), forge.ErrExists)
		theirs := someone.Commit("topic", "Theirs", files{"b": "1"})
		w.fails(failureOf(w.client.CommitFiles(ctx, app, after(seen, "topic", write("a", "3")))), forge.ErrNotFastForward)
		w.fails(w.client.DeleteBranch(ctx, app, "topic", seen.SHA), forge.ErrNotFastForward)
		w.equal(someone.Head("topic"), theirs)

		// The person's push comes in after every look that the client could take.
		for _, path := range []string{"a", "other"} {
			seen = got(w.client.Branch(ctx, app, "topic"))
			w.onWrites(func(n int, out http.ResponseWriter, r *http.Request, next http.Handler) {
				if n == 1 {
					someone.Commit("topic", "Quicker", files{path: "theirs"})
				}
				next.ServeHTTP(out, r)
			})
			w.fails(failureOf(w.client.CommitFiles(ctx, app, after(seen, "topic", write("a", "3")))), forge.ErrNotFastForward)
			w.equal(someone.Files("topic")[path], "theirs")
		}
		w.onWrites(nil)
		last := someone.Head("topic")
		for range 2 {
			must(w.client.DeleteBranch(ctx, app, "topic", last))
		}
		w.equal(someone.Head("topic"), "")
	})
}

func TestMergingTheBase(t *testing.T) {
	onEach(t, func(w *world) {
		ctx := w.Context()
		app, someone := w.add("app", files{"pin": "1\n", "gone": "1\n"})
		fork := someone.Head("main")
		head := got(w.start(w.client, app, "topic", write("pin", "2\n"), write("stale", "1\n")))
		pull := got(w.client.CreatePull(ctx, app, forge.NewPull{Branch: "topic", Base: "main", Title: "T"}))
		someone.Commit("main", "Conflict", files{"pin": "1.5\n", "gone": githubtest.Deleted, "theirs": "1\n"})
		base := got(w.client.Branch(ctx, app, "main"))
		before := got(w.client.Compare(ctx, app, base.SHA, head.SHA))
		w.equal([]any{before.MergeBase.SHA, shas(before.Ahead)}, []any{fork, []string{head.SHA}})

		change := after(head, "topic", write("pin", "2\n"))
		change.Merge, change.Pull, change.Undo = &base, pull.Number, forge.Undo{Message: "Undo", Files: []forge.File{write("pin", "1\n")}}
		merged := got(w.client.CommitFiles(ctx, app, change))
		w.equal(someone.Head("topic"), merged.SHA)
		w.equal(someone.Files("topic"), files{"pin": "2\n", "theirs": "1\n"})
		since := got(w.client.Compare(ctx, app, base.SHA, merged.SHA))
		w.equal(since.MergeBase.SHA, base.SHA)
		w.contains(fmt.Sprint(shas(since.Ahead)), head.SHA, merged.SHA)

		// Once it is wholly merged, the branch starts again from the base.
		landed := someone.MergePull(pull.Number, "merge")
		base = got(w.client.Branch(ctx, app, "main"))
		w.equal(got(w.client.Compare(ctx, app, landed, merged.SHA)), forge.Comparison{MergeBase: got(w.client.Commit(ctx, app, merged.SHA))})
		change = after(base, "topic", write("pin", "3\n"))
		change.Head = merged.SHA
		w.equal(got(w.client.CommitFiles(ctx, app, change)).Parents, []string{landed})
	})
}

func TestPullsAndComments(t *testing.T) {
	onEach(t, func(w *world) {
		ctx := w.Context()
		app, someone := w.add("app", files{"a": "1"})
		first := got(w.start(w.client, app, "topic/x", write("a", "2")))
		got(w.start(w.client, app, "topic/x2", write("b", "1")))
		request := forge.NewPull{Branch: "topic/x", Base: "main", Title: "T", Body: "B\n\n<!-- c -->", Draft: true}
		opened := got(w.client.CreatePull(ctx, app, request))
		w.contains(opened.URL, app.String())
		want := forge.Pull{Number: 1, URL: opened.URL, State: forge.Open, Draft: true, Title: "T", Body: request.Body, Branch: "topic/x", Base: "main", Head: first.SHA}
		want.CreatedAt = opened.CreatedAt
		w.equal(opened, want)
		w.fails(failureOf(w.client.CreatePull(ctx, app, request)), forge.ErrExists)
		want.Title, want.Body, want.State = "T2", "B2", forge.Closed
		w.equal(got(w.client.EditPull(ctx, app, 1, forge.PullEdit{Title: "T2", Body: "B2", Close: true})), want)
		for range 2 {
			someone.ClosePull(got(w.client.CreatePull(ctx, app, forge.NewPull{Branch: "topic/x2", Base: "main", Title: "Other"})).Number)
		}

		second := got(w.client.CommitFiles(ctx, app, after(first, "topic/x", write("a", "3"))))
		request.Draft = false
		number := got(w.client.CreatePull(ctx, app, request)).Number
		triage := forge.Triage{Labels: []string{"a", "b", "c", "d é"}, Reviewers: []string{w.owner + "/Owners"}}
		must(w.client.Triage(ctx, app, number, triage))
		w.equal(triage.Without(got(w.client.PastTriage(ctx, app, number))).Empty(), true)
		w.equal(got(w.client.Pulls(ctx, app, "topic/x"))[0].Triage.Labels, triage.Labels)

		var comments []forge.Comment
		for i := range 4 {
			comments = append(comments, got(w.client.CreateComment(ctx, app, number, fmt.Sprint("comment ", i))))
		}
		comments[1].Body = "edited"
		w.equal(got(w.client.EditComment(ctx, app, comments[1].ID, "edited")), comments[1])
		w.equal(got(w.client.Comments(ctx, app, number)), comments)

		landed := someone.MergePull(number, "squash")
		must(w.client.DeleteBranch(ctx, app, "topic/x", second.SHA))
		all := got(w.client.Pulls(ctx, app, "topic/x"))
		w.equal(slices.ContainsFunc(got(w.client.RecentPulls(ctx, app)), func(pull forge.Pull) bool { return pull.Number == all[0].Number }), true)
		w.equal([]any{len(all), all[0].State, all[0].Head, all[0].MergeCommit}, []any{2, forge.Merged, second.SHA, landed})
		w.equal(all[1], want)
	})
}

func TestTagsAndReleases(t *testing.T) {
	onEach(t, func(w *world) {
		ctx := w.Context()
		app, someone := w.add("app", files{"a": "1"})
		first := someone.Head("main")
		w.equal(len(got(w.client.Tags(ctx, app, "v"))), 0)
		someone.AnnotatedTag("v1.0.0", first)
		second := someone.Commit("main", "Edit", files{"a": "2"})
		got(w.client.CreateTag(ctx, app, forge.Tag{Name: "v1", Commit: second}))
		got(w.client.CreateTag(ctx, app, forge.Tag{Name: "apple", Commit: second}))
		w.fails(failureOf(w.client.CreateTag(ctx, app, forge.Tag{Name: "v1", Commit: first})), forge.ErrExists)
		w.equal(someone.Head("v1"), second)
		got(w.client.MoveTag(ctx, app, forge.Tag{Name: "v1", Commit: first}))
		w.equal(got(w.client.Tags(ctx, app, "v")), []forge.Tag{{Name: "v1", Commit: first}, {Name: "v1.0.0", Commit: first}})
		w.equal(got(w.client.Tag(ctx, app, "v1.0.0")).Commit, first)
		w.fails(failureOf(w.client.Tag(ctx, app, "v1.0")), forge.ErrNotFound)
		w.fails(failureOf(w.client.Release(ctx, app, "v1.0.0")), forge.ErrNotFound)

		draft := got(w.client.CreateRelease(ctx, app, forge.NewRelease{Tag: "app/v2.0.0", Name: "Two", Body: "Notes", Commit: first, Draft: true}))
		w.equal(got(w.client.Release(ctx, app, "app/v2.0.0")), draft)
		w.equal([]any{len(got(w.client.Releases(ctx, app))), someone.Head("app/v2.0.0")}, []any{0, ""})
		published := got(w.client.PublishRelease(ctx, app, draft.ID, true))
		w.equal(published, forge.Release{ID: draft.ID, URL: published.URL, Tag: "app/v2.0.0", Name: "Two", Body: "Notes"})
		w.equal(someone.Head("app/v2.0.0"), first)
		w.equal(got(w.client.TagNames(ctx, app, "app/")), []string{"app/v2.0.0"})
		for _, tag := range []string{"v1.0.0", "v3.0.0-rc.1", "v3.0.0-rc.2"} {
			prerelease := strings.Contains(tag, "-")
			w.equal(got(w.client.CreateRelease(ctx, app, forge.NewRelease{Tag: tag, Commit: second, Prerelease: prerelease})).Prerelease, prerelease)
		}
		w.equal(someone.Head("v1.0.0"), first)
		w.fails(failureOf(w.client.CreateRelease(ctx, app, forge.NewRelease{Tag: "v1.0.0"})), forge.ErrExists)
		listed := rest.Convert(got(w.client.Releases(ctx, app)), func(r forge.Release) string { return r.Tag })
		w.equal(sorted(listed...), []string{"app/v2.0.0", "v1.0.0", "v3.0.0-rc.1", "v3.0.0-rc.2"})
	})
}

func TestAFailedWriteIsReadBackAndTakesEffectOnce(t *testing.T) {
	onEach(t, func(w *world) {
		for _, arrives := range []bool{true, false} {
			ctx := w.Context()
			app, someone := w.add(fmt.Sprint("arrives-", arrives), files{"a": "1"})
			failed := map[string]bool{}
			w.onWrites(func(_ int, out http.ResponseWriter, r *http.Request, next http.Handler) {
				body := got(io.ReadAll(r.Body))
				r.Body = io.NopCloser(bytes.NewReader(body))
				key := fmt.Sprint(r.Method, r.URL, string(body))
				if failed[key] {
					next.ServeHTTP(out, r)
					return
				}
				if failed[key] = true; arrives {
					next.ServeHTTP(httptest.NewRecorder(), r)
				}
				http.Error(out, "<html>Bad Gateway</html>", http.StatusBadGateway)
			})
			first := got(w.start(w.client, app, "topic", write("a", "2")))
			last := got(w.client.CommitFiles(ctx, app, after(first, "topic", write("a", "3"))))
			w.equal(shas(got(w.client.Compare(ctx, app, someone.Head("main"), someone.Head("topic"))).Ahead), sorted(first.SHA, last.SHA))
			number := got(w.client.CreatePull(ctx, app, forge.NewPull{Branch: "topic", Base: "main", Title: "T", Body: "B"})).Number
			must(w.client.Triage(ctx, app, number, forge.Triage{Labels: []string{"deps"}, Reviewers: []string{w.owner + "/Owners"}}))
			comment := got(w.client.EditComment(ctx, app, got(w.client.CreateComment(ctx, app, number, "first")).ID, "second"))
			got(w.client.EditPull(ctx, app, number, forge.PullEdit{Title: "T", Body: "done", Close: true}))
			got(w.client.CreateTag(ctx, app, forge.Tag{Name: "v1", Commit: first.SHA}))
			got(w.client.MoveTag(ctx, app, forge.Tag{Name: "v1", Commit: last.SHA}))
			draft := forge.NewRelease{Tag: "v1.0.0", Commit: last.SHA, Draft: true}
			if w.kind == "github" && !arrives { // GitHub would take a draft twice, so it is left to the next run
				w.fails(failureOf(w.client.CreateRelease(ctx, app, draft)), nil, "502")
			}
			got(w.client.PublishRelease(ctx, app, got(w.client.CreateRelease(ctx, app, draft)).ID, true))
			must(w.client.DeleteBranch(ctx, app, "topic", last.SHA))

			pulls := got(w.client.Pulls(ctx, app, "topic"))
			w.equal([]any{len(pulls), pulls[0].State, pulls[0].Body, pulls[0].Triage.Labels}, []any{1, forge.Closed, "done", []string{"deps"}})
			w.equal(got(w.client.Comments(ctx, app, number)), []forge.Comment{{ID: comment.ID, URL: comment.URL, Body: "second"}})
			w.equal([]any{len(got(w.client.Releases(ctx, app))), someone.Head("v1"), someone.Head("topic")}, []any{1, last.SHA, ""})
		}
	})
}

func TestTheTokenStaysWithItsServer(t *testing.T) {
	onEach(t, func(w *world) {
		app, _ := w.add("app", nil)
		other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { w.Errorf("%s went to another server", r.URL) }))
		defer other.Close()
		w.onWrites(func(_ int, out http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(out, r, other.URL+r.URL.Path, http.StatusTemporaryRedirect)
		})
		w.fails(failureOf(w.client.CreateComment(w.Context(), app, 1, "x")), nil, "another server")
		w.fails(w.client.Triage(w.Context(), app, 1, forge.Triage{Labels: []string{"x"}}), nil, "another server")

		w.onWrites(func(_ int, out http.ResponseWriter, _ *http.Request, _ http.Handler) {
			http.Error(out, `{"message": "echo `+w.token()+`"}`, http.StatusBadRequest)
		})
		w.fails(failureOf(w.client.CreateComment(w.Context(), app, 1, "x")), nil, "400 echo ***")
	})
}
