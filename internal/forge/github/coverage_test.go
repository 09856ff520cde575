package github

import (
	"reflect"
	"slices"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
)

// The server checks only the requests that it sees, so this sends it every kind, read-backs included.
func TestEveryMethodAndEndpointMeetsTheOpenAPIDescription(t *testing.T) {
	server, repo, _ := setUp(t, githubtest.Options{})
	server.InstallApp(githubtest.Installation{Scope: "acme", User: true})
	c := got(New(Options{URL: server.URL, Tokens: newApp(server, nil).Or(app, nil)}))
	repo.AnnotatedTag("v0.1.0", "main")
	tried := map[string]bool{}
	server.Intercept(func(r githubtest.Request) *githubtest.Fault {
		if key := r.String() + r.Body; r.Write() && !tried[key] {
			tried[key] = true
			return &githubtest.Fault{}
		}
		return nil
	})

	ctx := t.Context()
	var base, head forge.Commit
	var tree forge.Tree
	var comment forge.Comment
	var draft forge.Release
	steps := []struct {
		method string
		call   func()
	}{
		{"Repository", func() { got(c.Repository(ctx, app)) }},
		{"Discover", func() {
			got(c.Discover(ctx, "acme", "topic"))
			wantError(t, failureOf(connect(server, githubtest.Token).Discover(ctx, "nobody", "")), forge.ErrNotFound)
		}},
		{"Branch", func() { base = got(c.Branch(ctx, app, "main")) }},
		{"Commit", func() { got(c.Commit(ctx, app, base.SHA)) }},
		{"Tree", func() { tree = got(c.Tree(ctx, app, base)) }},
		{"Blob", func() { got(c.Blob(ctx, app, tree.Entries[0])) }},
		{"File", func() { got(c.File(ctx, app, base.SHA, "dir/b c#.txt")) }},
		{"CommitFiles", func() {
			head = got(c.CommitFiles(ctx, app, forge.Change{Branch: "topic/x", Parent: base, Message: "Start", Files: []forge.File{
				{Path: "a.txt", Delete: true}, {Path: "text", Content: []byte("x")}, {Path: "bytes", Mode: forge.Executable, Content: []byte{0xff}},
			}}))
			head = got(c.CommitFiles(ctx, app, forge.Change{Branch: "topic/x", Head: head.SHA, Parent: head, Merge: &base, Message: "Merge",
				Files: []forge.File{{Path: "copy", Blob: tree.Entries[1].Blob}}}))
		}},
		{"Compare", func() { got(c.Compare(ctx, app, base.SHA, head.SHA)) }},
		{"CreatePull", func() {
			got(c.CreatePull(ctx, app, forge.NewPull{Branch: "topic/x", Base: "main", Title: "T", Draft: true}))
		}},
		{"RecentPulls", func() { got(c.RecentPulls(ctx, app)) }},
		{"Pulls", func() { got(c.Pulls(ctx, app, "topic/x")) }},
		{"Triage", func() {
			equal(t, c.Triage(ctx, app, 1, forge.Triage{Labels: []string{"deps"}, Reviewers: []string{"octo", "acme/ops"}}), nil)
			equal(t, c.Triage(ctx, app, 1, forge.Triage{Reviewers: []string{"acme/dev"}}), nil)
		}},
		{"PastTriage", func() { got(c.PastTriage(ctx, app, 1)) }},
		{"CreateComment", func() { comment = got(c.CreateComment(ctx, app, 1, "first")) }},
		{"EditComment", func() { got(c.EditComment(ctx, app, comment.ID, "second")) }},
		{"Comments", func() { got(c.Comments(ctx, app, 1)) }},
		{"Checks", func() {
			repo.AddCheckRun(head.SHA, githubtest.CheckRun{Name: "test", Conclusion: "cancelled"})
			repo.AddCheckRun(head.SHA, githubtest.CheckRun{Name: "test", Conclusion: "success", Run: 2})
			got(c.Checks(ctx, app, repo.Pull(1)))
		}},
		{"Readiness", func() {
			repo.AllowMethods(forge.MergeCommit)
			got(c.Readiness(ctx, app, 1))
		}},
		{"EditPull", func() { got(c.EditPull(ctx, app, 1, forge.PullEdit{Title: "T", Body: "B", Close: true})) }},
		{"Merge", func() { got(c.Merge(ctx, app, repo.OpenPull("topic/x", "T", ""), head.SHA, forge.MergeCommit)) }},
		{"FileHistory", func() { got(c.FileHistory(ctx, app, base.SHA, "dir/b c#.txt")) }},
		{"BranchTree", func() { got(c.BranchTree(ctx, app, "topic/x")) }},
		{"CreateTag", func() { got(c.CreateTag(ctx, app, forge.Tag{Name: "app/v1", Commit: base.SHA})) }},
		{"MoveTag", func() { got(c.MoveTag(ctx, app, forge.Tag{Name: "app/v1", Commit: head.SHA})) }},
		{"Tag", func() { got(c.Tag(ctx, app, "v0.1.0")) }},
		{"Tags", func() { got(c.Tags(ctx, app, "")) }},
		{"TagNames", func() { got(c.TagNames(ctx, app, "app/")) }},
		{"CreateRelease", func() {
			wanted := forge.NewRelease{Tag: "app/v1.0.0", Commit: head.SHA, Draft: true}
			equal(t, failureOf(c.CreateRelease(ctx, app, wanted)) != nil, true) // a draft is sent only once
			draft = got(c.CreateRelease(ctx, app, wanted))
		}},
		{"PublishRelease", func() { got(c.PublishRelease(ctx, app, draft.ID, true)) }},
		{"EditRelease", func() { got(c.EditRelease(ctx, app, draft.ID, "Notes")) }},
		{"MarkLatest", func() { equal(t, c.MarkLatest(ctx, app, draft.ID), nil) }},
		{"LatestRelease", func() { got(c.LatestRelease(ctx, app)) }},
		{"Release", func() { got(c.Release(ctx, app, "app/v1.0.0")) }},
		{"PublishedRelease", func() { got(c.PublishedRelease(ctx, app, "app/v1.0.0")) }},
		{"ReleasePage", func() {
			_, more, err := c.ReleasePage(ctx, app, 1)
			equal(t, got(more, err), false)
		}},
		{"Refs", func() { got(c.Refs(ctx, app, "heads/")) }},
		{"OpenPulls", func() { got(c.OpenPulls(ctx, app)) }},
		{"Releases", func() { got(c.Releases(ctx, app)) }},
		{"DeleteBranch", func() { equal(t, c.DeleteBranch(ctx, app, "topic/x", head.SHA), nil) }},
	}
	var called, methods []string
	for _, step := range steps {
		step.call()
		called = append(called, step.method)
	}
	for method := range reflect.TypeFor[*Client]().Methods() {
		methods = append(methods, method.Name)
	}
	equal(t, slices.Sorted(slices.Values(called)), methods)
	equal(t, server.Unvisited(), nil)
}
