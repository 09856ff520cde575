package forgetest

import (
	"errors"
	"fmt"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/rest"
)

func TestVisibilityAndConsent(t *testing.T) {
	onEach(t, func(w *world) {
		app, someone := w.add("app", nil)
		want := func(private, automerge bool) {
			w.Helper()
			repository := got(w.client.Repository(w.Context(), app))
			w.equal([]bool{repository.Private, repository.Automerge}, []bool{private, automerge})
			w.equal(got(w.client.Discover(w.Context(), w.owner, "")), []forge.Repository{repository})
		}
		someone.setTopics("goldpin-automerge-not")
		want(false, false)
		someone.setTopics("other", forge.AutomergeTopic)
		want(false, true)
		if w.kind == "gitea" {
			for _, visibility := range []string{"limited", "private", "public"} {
				api("PATCH", "orgs/"+w.owner, object{"visibility": visibility})
				want(visibility != "public", true)
			}
		}
		someone.makePrivate()
		want(true, true)
	})
}

func TestAFilesHistory(t *testing.T) {
	onEach(t, func(w *world) {
		const path = "dir/b c#.txt"
		ctx := w.Context()
		app, someone := w.add("app", files{"a": "1"})
		added := someone.Commit("main", "Add", files{path: "1"})
		between := someone.Commit("main", "Other", files{"a": "2"})
		changed := got(w.start(w.client, app, "topic", write(path, "2")))
		landed := someone.MergePull(got(w.client.CreatePull(ctx, app, forge.NewPull{Branch: "topic", Base: "main", Title: "T"})).Number, forge.MergeCommit)
		history := func(sha, path string) []string {
			return rest.Convert(got(w.client.FileHistory(ctx, app, sha, path)), func(commit forge.Commit) string {
				w.equal(commit, got(w.client.Commit(ctx, app, commit.SHA)))
				w.isRecent(commit.Time)
				return commit.SHA
			})
		}
		w.equal(history(landed, path), []string{changed.SHA, added})
		w.equal(history(between, path), []string{added})
		w.equal(history(landed, "absent"), []string(nil))
		w.fails(failureOf(w.client.FileHistory(ctx, app, fmt.Sprintf("%040d", 1), path)), nil, "the history of")
		w.fails(failureOf(w.client.FileHistory(ctx, forge.Repo{Owner: w.owner, Name: "absent"}, landed, path)), forge.ErrNotFound)
		w.isRecent(changed.Time, got(w.client.Branch(ctx, app, "main")).Time, got(w.client.Compare(ctx, app, between, landed)).Ahead[0].Time)
	})
}

func TestABranchsTreeByItsName(t *testing.T) {
	onEach(t, func(w *world) {
		const branch = "release/1.x#é"
		ctx := w.Context()
		app, someone := w.add("app", files{"a": "1", "dir/b": "1"})
		someone.Commit(branch, "Edit", files{"dir/b": "2"})
		want := got(w.client.Tree(ctx, app, got(w.client.Branch(ctx, app, branch))))
		someone.AnnotatedTag(branch, "main")
		w.equal(len(want.Entries), 2)
		w.equal(got(w.client.BranchTree(ctx, app, branch)), want)
		w.fails(failureOf(w.client.BranchTree(ctx, app, "release")), forge.ErrNotFound)
		if w.kind == "gitea" { // a page holds three entries here
			someone.Commit("main", "Add", files{"c": "1"})
			w.fails(failureOf(w.client.BranchTree(ctx, app, "main")), forge.ErrTruncated)
		}
	})
}

func TestEditingAReleaseAndChoosingTheLatest(t *testing.T) {
	onEach(t, func(w *world) {
		ctx := w.Context()
		app, someone := w.add("app", files{"a": "1"})
		w.fails(failureOf(w.client.LatestRelease(ctx, app)), forge.ErrNotFound)
		first := got(w.client.CreateRelease(ctx, app, forge.NewRelease{Tag: "v1.0.0", Name: "One", Body: "Notes", Commit: someone.Head("main"), Latest: true}))
		later := someone.Commit("main", "Edit", files{"a": "2"})
		second := got(w.client.CreateRelease(ctx, app, forge.NewRelease{Tag: "v1.1.0", Commit: later, Latest: true}))
		preview := got(w.client.CreateRelease(ctx, app, forge.NewRelease{Tag: "v2.0.0-rc.1", Commit: later, Prerelease: true}))
		for _, release := range []*forge.Release{&first, &preview} {
			release.Body = "Retracted"
			w.equal(got(w.client.EditRelease(ctx, app, release.ID, release.Body)), *release)
			w.equal(got(w.client.Release(ctx, app, release.Tag)), *release)
		}
		w.equal(got(w.client.LatestRelease(ctx, app)), second)
		w.fails(failureOf(w.connect(w.readOnlyToken()).EditRelease(ctx, app, first.ID, "x")), forge.ErrPermission)
		if w.kind == "gitea" {
			w.equal(w.writesOf(func() { w.fails(w.client.MarkLatest(ctx, app, first.ID), errors.ErrUnsupported) }), []string(nil))
			return
		}
		must(w.client.MarkLatest(ctx, app, first.ID))
		w.equal(got(w.client.LatestRelease(ctx, app)), first)
	})
}
