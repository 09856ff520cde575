package github

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

const workflow = ".github/workflows/ci.yml"

var app = forge.Repo{Owner: "acme", Name: "app"}

// got unwraps a result that must not fail; the panic carries the line.
func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failureOf[T any](_ T, err error) error { return err }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func wantError(t *testing.T, err, kind error, phrases ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got %v, want %v", err, kind)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q is not in: %v", phrase, err)
		}
	}
}

func connect(server *githubtest.Server, token string) *Client {
	return got(New(Options{URL: server.URL, Tokens: forge.StaticToken(token)}))
}

func setUp(t *testing.T, options githubtest.Options) (*githubtest.Server, *githubtest.Repo, *Client) {
	server := githubtest.New(t, options)
	repo := server.AddRepo("acme/app", githubtest.Files{"a.txt": "a\n", "dir/b c#.txt": "b\n", workflow: "on: push\n"})
	return server, repo, connect(server, githubtest.Token)
}

func commitTo(t *testing.T, c *Client, branch string, files ...forge.File) error {
	base := got(c.Branch(t.Context(), app, "main"))
	return failureOf(c.CommitFiles(t.Context(), app, forge.Change{Branch: branch, Parent: base, Message: "Edit", Files: files}))
}

func TestCommitFiles(t *testing.T) {
	_, repo, c := setUp(t, githubtest.Options{Prefix: "/api/v3"})
	ctx, latin1 := t.Context(), "caf\xe9\r\n"
	equal(t, commitTo(t, c, "topic/x",
		forge.File{Path: "a.txt", Delete: true},
		forge.File{Path: "empty"},
		forge.File{Path: "new/run", Mode: forge.Executable, Content: []byte(latin1)}), nil)
	equal(t, repo.Files("topic/x"), githubtest.Files{"dir/b c#.txt": "b\n", "empty": "", "new/run": latin1, workflow: "on: push\n"})
	equal(t, repo.Mode("topic/x", "new/run"), forge.Executable)
	wantError(t, commitTo(t, c, "topic/x", forge.File{Path: "x"}), forge.ErrExists)

	seen := got(c.Branch(ctx, app, "topic/x"))
	theirs := repo.Commit("topic/x", "Theirs", githubtest.Files{"theirs": "1"})
	change := forge.Change{Branch: "topic/x", Head: seen.SHA, Parent: seen, Message: "Late", Files: []forge.File{{Path: "x"}}}
	wantError(t, failureOf(c.CommitFiles(ctx, app, change)), forge.ErrNotFastForward)
	wantError(t, c.DeleteBranch(ctx, app, "topic/x", seen.SHA), forge.ErrNotFastForward)
	equal(t, repo.Head("topic/x"), theirs)

	comparison := got(c.Compare(ctx, app, repo.Head("main"), theirs))
	equal(t, comparison, forge.Comparison{MergeBase: got(c.Commit(ctx, app, repo.Head("main"))), Ahead: repo.Log("main", "topic/x")})
	for range 2 {
		equal(t, c.DeleteBranch(ctx, app, "topic/x", theirs), nil)
	}
	equal(t, repo.Branches(), []string{"main"})
}

func TestFile(t *testing.T) {
	_, repo, c := setUp(t, githubtest.Options{})
	large := strings.Repeat("x", 1<<20+1)
	head := repo.Commit("main", "Add", githubtest.Files{"a..b": large})
	equal(t, string(got(c.File(t.Context(), app, head, "dir/b c#.txt"))), "b\n")
	equal(t, string(got(c.File(t.Context(), app, head, "a..b"))) == large, true)
	wantError(t, failureOf(c.File(t.Context(), app, head, "absent")), forge.ErrNotFound)
}

func TestTruncatedTrees(t *testing.T) {
	list := func(limit int) (forge.Tree, error) {
		_, _, c := setUp(t, githubtest.Options{TreeLimit: limit})
		return c.Tree(t.Context(), app, got(c.Branch(t.Context(), app, "main")))
	}
	whole := got(list(0))
	equal(t, len(whole.Entries), 3)
	equal(t, got(list(3)), forge.Tree{Entries: whole.Entries, Walked: true})
	wantError(t, failureOf(list(2)), forge.ErrTruncated, "--local")
}

func TestRepositories(t *testing.T) {
	server, repo, c := setUp(t, githubtest.Options{PageLimit: 2})
	ctx := t.Context()
	for i := range 5 {
		server.AddRepo(fmt.Sprint("acme/r", i), nil).Topics(fmt.Sprint("t", i%2))
	}
	names := rest.Convert(got(c.Discover(ctx, "acme", "t0")), func(r forge.Repository) string { return r.Repo.Name })
	equal(t, names, []string{"r0", "r2", "r4"})
	wantError(t, failureOf(c.Discover(ctx, "nobody", "")), forge.ErrNotFound)
	wantError(t, failureOf(c.Tags(ctx, forge.Repo{Owner: "acme", Name: "r0"}, "v")), forge.ErrEmpty)

	repo.Archive().Rename("other/renamed")
	present := got(c.Repository(ctx, app))
	equal(t, present, forge.Repository{Repo: forge.Repo{Owner: "other", Name: "renamed"}, DefaultBranch: "main", URL: "https://github.test/other/renamed", Archived: true})
	wantError(t, commitTo(t, c, "x", forge.File{Path: "x"}), forge.ErrArchived)
}

func TestPermissionErrorsNameTheToken(t *testing.T) {
	server, repo, _ := setUp(t, githubtest.Options{})
	as := func(grant githubtest.Grant) *Client { return connect(server, server.NewToken(grant)) }
	for _, kind := range []githubtest.Kind{githubtest.Actions, githubtest.App, githubtest.Classic, githubtest.FineGrained} {
		c := as(githubtest.Grant{Kind: kind, Scope: "acme/app"})
		wantError(t, commitTo(t, c, "x", forge.File{Path: workflow}), forge.ErrPermission, "GITHUB_TOKEN", "Workflows", "workflow scope", "GitHub App")
	}
	elsewhere := as(githubtest.Grant{Kind: githubtest.Actions, Scope: "acme/platform"})
	wantError(t, commitTo(t, elsewhere, "x", forge.File{Path: "x"}), forge.ErrPermission, "another repository", "GOLDPIN_DOWNSTREAM_TOKEN")
	wantError(t, commitTo(t, connect(server, ""), "x", forge.File{Path: "x"}), forge.ErrPermission, "set GITHUB_TOKEN")
	wantError(t, failureOf(connect(server, "wrong-token").Repository(t.Context(), app)), forge.ErrPermission, "expired")

	repo.Private().ForbidActionsPulls()
	wantError(t, failureOf(elsewhere.Repository(t.Context(), app)), forge.ErrNotFound, "personal access token")
	own := as(githubtest.Grant{Kind: githubtest.Actions, Scope: "acme/app"})
	equal(t, commitTo(t, own, "x", forge.File{Path: "x"}), nil)
	wantError(t, failureOf(own.CreatePull(t.Context(), app, forge.NewPull{Branch: "x", Base: "main", Title: "X"})), forge.ErrPermission, "Allow GitHub Actions")
}

func TestPulls(t *testing.T) {
	_, repo, c := setUp(t, githubtest.Options{PageLimit: 1})
	ctx, request := t.Context(), forge.NewPull{Branch: "topic", Base: "main", Title: "T", Body: "B", Draft: true}
	repo.Commit("topic", "Edit", githubtest.Files{"x": "1"})
	got(c.EditPull(ctx, app, got(c.CreatePull(ctx, app, request)).Number, forge.PullEdit{Title: "T2", Body: "B2", Close: true}))
	got(c.CreatePull(ctx, app, request))
	wantError(t, failureOf(c.CreatePull(ctx, app, request)), forge.ErrExists)
	triage := forge.Triage{Labels: []string{"deps"}, Reviewers: []string{"octo", "acme/ops"}}
	equal(t, c.Triage(ctx, app, 2, triage), nil)
	equal(t, got(c.PastTriage(ctx, app, 2)), triage)
	repo.MergePull(2, githubtest.Squash)
	repo.Commit("unrelated", "Edit", githubtest.Files{"y": "1"})
	repo.OpenPull("unrelated", "U", "")
	equal(t, got(c.Pulls(ctx, app, "topic")), []forge.Pull{repo.Pull(2), repo.Pull(1)})
	equal(t, repo.Pull(1).State, forge.Closed)
}

func TestTagsAndReleases(t *testing.T) {
	_, repo, c := setUp(t, githubtest.Options{PageLimit: 1})
	ctx, first := t.Context(), repo.Head("main")
	repo.AnnotatedTag("v1.0.0", first)
	repo.Tag("other/v1", first)
	second := repo.Commit("main", "Edit", githubtest.Files{"x": "1"})
	got(c.CreateTag(ctx, app, forge.Tag{Name: "v1", Commit: second}))
	wantError(t, failureOf(c.CreateTag(ctx, app, forge.Tag{Name: "v1", Commit: first})), forge.ErrExists)
	got(c.MoveTag(ctx, app, forge.Tag{Name: "v1", Commit: first}))
	equal(t, got(c.Tags(ctx, app, "v")), []forge.Tag{{Name: "v1", Commit: first}, {Name: "v1.0.0", Commit: first}})
	equal(t, got(c.TagNames(ctx, app, "other/")), []string{"other/v1"})
	wantError(t, failureOf(c.Tag(ctx, app, "v1.0")), forge.ErrNotFound)

	wantError(t, failureOf(c.Release(ctx, app, "app/v2.0.0")), forge.ErrNotFound)
	draft := got(c.CreateRelease(ctx, app, forge.NewRelease{Tag: "app/v2.0.0", Commit: second, Draft: true}))
	equal(t, got(c.Release(ctx, app, "app/v2.0.0")), draft)
	equal(t, len(got(c.Releases(ctx, app))), 0)
	published := got(c.PublishRelease(ctx, app, draft.ID, true))
	backport := got(c.CreateRelease(ctx, app, forge.NewRelease{Tag: "v1.0.0"}))
	wantError(t, failureOf(c.CreateRelease(ctx, app, forge.NewRelease{Tag: "v1.0.0"})), forge.ErrExists)
	equal(t, got(c.Releases(ctx, app)), []forge.Release{backport, published})
	equal(t, got(c.Release(ctx, app, "app/v2.0.0")), published)
	equal(t, repo.Latest(), "app/v2.0.0")
}

// everyWrite makes each kind of write once.
func everyWrite(t *testing.T, c *Client) {
	ctx := t.Context()
	equal(t, commitTo(t, c, "topic", forge.File{Path: "x"}), nil)
	head := got(c.Branch(ctx, app, "topic"))
	last := got(c.CommitFiles(ctx, app, forge.Change{Branch: "topic", Head: head.SHA, Parent: head, Message: "More", Files: []forge.File{{Path: "y"}}}))
	pull := got(c.CreatePull(ctx, app, forge.NewPull{Branch: "topic", Base: "main", Title: "T", Body: "B"}))
	equal(t, c.Triage(ctx, app, pull.Number, forge.Triage{Labels: []string{"deps"}, Reviewers: []string{"octo"}}), nil)
	got(c.EditComment(ctx, app, got(c.CreateComment(ctx, app, pull.Number, "first")).ID, "second"))
	got(c.EditPull(ctx, app, pull.Number, forge.PullEdit{Title: "T", Body: "done", Close: true}))
	got(c.CreateTag(ctx, app, forge.Tag{Name: "v1.0.0", Commit: last.SHA}))
	draft, err := c.CreateRelease(ctx, app, forge.NewRelease{Tag: "v1.0.0", Draft: true})
	if err != nil { // a draft that did not land is left to the next run
		draft = got(c.CreateRelease(ctx, app, forge.NewRelease{Tag: "v1.0.0", Draft: true}))
	}
	got(c.PublishRelease(ctx, app, draft.ID, true))
	equal(t, c.DeleteBranch(ctx, app, "topic", last.SHA), nil)
}

func TestAFailedWriteIsReadBackAndTakesEffectOnce(t *testing.T) {
	clean, _, c := setUp(t, githubtest.Options{})
	everyWrite(t, c)
	for _, request := range clean.Requests() {
		for _, when := range []githubtest.When{githubtest.Before, githubtest.After} {
			server, repo, c := setUp(t, githubtest.Options{})
			server.Fail(request.N, when)
			everyWrite(t, c)
			want := len(clean.Writes())
			makesObject := slices.Contains([]string{"trees", "commits"}, request.Path[strings.LastIndex(request.Path, "/")+1:])
			if request.Write() && (when == githubtest.Before || makesObject) {
				want++
			}
			state := fmt.Sprint(len(server.Writes()), len(repo.Pulls()), len(repo.Comments(1)), repo.Comments(1)[0].Body, len(repo.Releases()), repo.Latest(), repo.Branches())
			if state != fmt.Sprint(want, 1, 1, "second", 1, "v1.0.0", []string{"main"}) {
				t.Errorf("%s failing %s: %s", request, when, state)
			}
		}
	}
}
