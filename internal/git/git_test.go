package git_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

func newRepo(t *testing.T) *git.Repo {
	dir := rendertest.Unpack(t, "-- a b/größe/x.yaml --\nx: 1\n-- run.sh --\n#!/bin/sh\n-- .gitattributes --\n* export-ignore\n")
	rendertest.Run(t, dir, "git", "init", "-q", "-b", "main")
	rendertest.Run(t, dir, "git", "add", ".")
	rendertest.Run(t, dir, "git", "commit", "-qm", "/first\n\n/body")
	rendertest.Run(t, dir, "git", "commit", "-q", "--allow-empty", "-m", "second")
	repo, err := git.Open(t.Context(), filepath.Join(dir, "a b", "größe"))
	if err != nil {
		t.Fatal(err)
	}
	return repo
}

func TestLogAndExtract(t *testing.T) {
	repo := newRepo(t)
	log, err := repo.Log(t.Context(), "", "HEAD")
	want := []git.Commit{
		{SHA: repo.Resolve(t.Context(), "HEAD"), Message: "second"},
		{SHA: repo.Resolve(t.Context(), "HEAD~"), Message: "/first\n\n/body", Files: []string{".gitattributes", "a b/größe/x.yaml", "run.sh"}},
	}
	if diff := cmp.Diff(want, log); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if got := [2]string{repo.FromFolder("a b/größe/x.yaml"), repo.FromFolder("run.sh")}; got != [2]string{"x.yaml", "../../run.sh"} {
		t.Error(got)
	}
	dir := t.TempDir()
	entries, err := repo.List(t.Context(), "HEAD")
	if err != nil || repo.Extract(t.Context(), entries, dir) != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(filepath.Join(dir, "run.sh")); err != nil || info.Mode()&0o100 == 0 || rendertest.Read(t, dir, "a b/größe/x.yaml") != "x: 1\n" {
		t.Error(info, err)
	}
}

func TestExtractWritesWhatWasCommittedWhateverTheWorkingTreeHas(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		names := []string{"same", "edited", "crlf", "deleted", "now-a-link", "now-a-folder", "in/a-link"}
		top := t.TempDir()
		for _, name := range names {
			rendertest.Write(t, top, name, name+": 1\n")
		}
		for _, command := range []string{"init -q --object-format=" + format, "add .", "commit -qm first", "update-index --assume-unchanged edited"} {
			rendertest.Run(t, top, "git", strings.Fields(command)...)
		}
		for _, name := range []string{"deleted", "now-a-link", "now-a-folder", "in"} {
			if err := os.RemoveAll(filepath.Join(top, name)); err != nil {
				t.Fatal(err)
			}
		}
		for name, content := range map[string]string{"edited": "edited: 2\n", "crlf": "crlf: 1\r\n", "now-a-folder/a": "", "other/a-link": "other"} {
			rendertest.Write(t, top, name, content)
		}
		if err := errors.Join(os.Symlink("same", filepath.Join(top, "now-a-link")), os.Symlink("other", filepath.Join(top, "in"))); err != nil {
			t.Fatal(err)
		}
		// Only the working tree has this content now, which shows that git is not asked for it.
		id := strings.TrimSpace(string(rendertest.Run(t, top, "git", "rev-parse", "HEAD:same")))
		if err := os.Remove(filepath.Join(top, ".git", "objects", id[:2], id[2:])); err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		if _, err := git.Export(t.Context(), &git.Repo{Top: top, Prefix: "."}, "HEAD", []string{"."}, dir, false); err != nil {
			t.Fatal(format, err)
		}
		for _, name := range names {
			if got := rendertest.Read(t, dir, name); got != name+": 1\n" {
				t.Errorf("%s: %s holds %q", format, name, got)
			}
		}
	}
}

func TestRemoteName(t *testing.T) {
	repo := newRepo(t)
	for address, want := range map[string]string{
		"https://user:secret@github.test/acme/platform.git": "acme/platform", "git@github.test:acme/platform.js.git": "acme/platform.js",
		"ssh://git@git.test:2222/sub/acme/platform/": "acme/platform", "/srv/acme/platform.git": "", "file:///srv/acme/platform": "",
	} {
		rendertest.Run(t, repo.Top, "git", "config", "remote.origin.url", address)
		if got := repo.RemoteName(t.Context()); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestAShallowCheckoutFindsAnotherBranchAndWritesNone(t *testing.T) {
	remote, dir := newRepo(t), t.TempDir()
	rendertest.Run(t, remote.Top, "git", "branch", "base", "HEAD~")
	rendertest.Run(t, dir, "git", "clone", "-q", "--depth=1", "file://"+remote.Top, ".")
	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := repo.ForkPoint(t.Context(), "origin/base"); err != nil || got != remote.Resolve(t.Context(), "base") {
		t.Error(got, err)
	}
	for _, revision := range []string{"base:made", "--upload-pack=false"} {
		if _, err := repo.ForkPoint(t.Context(), revision); err == nil || repo.Resolve(t.Context(), "made") != "" {
			t.Errorf("%s was taken for a revision", revision)
		}
	}
}

func TestASharedCommitGivesGitsOwnAnswers(t *testing.T) {
	alone := newRepo(t)
	for _, name := range []string{"a", "a b-c/x", "a b0", "run.sh.d/x"} {
		rendertest.Write(t, alone.Top, name, name)
	}
	rendertest.Run(t, alone.Top, "git", "add", ".")
	rendertest.Run(t, alone.Top, "git", "commit", "-qm", "third")
	sharing := git.Remembering(alone)
	done, err := git.Share(t.Context(), sharing, "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	defer done()
	for _, paths := range [][]string{{"a"}, {"a b"}, {"a b/größe/", "a b", "run.sh"}, {"absent"}, {"."}} {
		want, wantErr := alone.Files(t.Context(), "HEAD", paths...)
		got, err := sharing.Files(t.Context(), "HEAD", paths...)
		if diff := cmp.Diff(want, got); err != nil || wantErr != nil || diff != "" {
			t.Error(paths, err, wantErr, diff)
		}
	}
}

func TestExportOfManyPathsTakesThoseAndTheLinksOnTheWay(t *testing.T) {
	repo := newRepo(t)
	paths, want := []string{"apps/link/x.yaml", "apps/missing", "run.sh"}, []string{"apps/link", "run.sh"}
	for i := range 120 {
		name := "apps/" + strconv.Itoa(i%3) + "/" + strconv.Itoa(i) + ".yaml"
		rendertest.Write(t, repo.Top, name, name)
		if i > 9 {
			paths, want = append(paths, name), append(want, name)
		}
	}
	if err := os.Symlink("../elsewhere", filepath.Join(repo.Top, "apps", "link")); err != nil {
		t.Fatal(err)
	}
	rendertest.Run(t, repo.Top, "git", "add", ".")
	rendertest.Run(t, repo.Top, "git", "commit", "-qm", "many")
	dir := t.TempDir()
	if _, err := git.Export(t.Context(), repo, "HEAD", paths, dir, false); err != nil {
		t.Fatal(err)
	}
	slices.Sort(want)
	if diff := cmp.Diff(want, glob.Files(dir, []string{"**"})); diff != "" || rendertest.Read(t, dir, "apps/2/119.yaml") != "apps/2/119.yaml" {
		t.Error(diff)
	}
}
