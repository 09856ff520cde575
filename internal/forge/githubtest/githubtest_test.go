package githubtest

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/forge"
)

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestMirrorIsARealRepository(t *testing.T) {
	repo := New(t, Options{}).AddRepo("acme/app", Files{"a/b": "1\n", "a.b": "2\n", "a0": "3\n", "run": "#!/bin/sh\n"})
	url, clone := repo.Mirror(), t.TempDir()
	repo.Chmod("main", "run", forge.Executable)
	repo.AnnotatedTag("v1.0.0", "main")
	repo.Commit("topic/x", "Add c", Files{"c": "4\n", "a0": Deleted})
	head := repo.MergePull(repo.OpenPull("topic/x", "Add c", ""), MergeCommit)

	git(t, clone, "clone", "-q", "--depth", "1", url, ".")
	if got := git(t, clone, "rev-parse", "HEAD"); got != head {
		t.Errorf("cloned %s, want %s", got, head)
	}
	if got := git(t, clone, "ls-files"); got != "a.b\na/b\nc\nrun" {
		t.Errorf("files: %q", got)
	}
	git(t, clone, "fetch", "-q", "--unshallow", "--tags")
	git(t, clone, "fsck", "--strict")
	if got := git(t, clone, "rev-parse", "v1.0.0^{commit}"); got != repo.Head("v1.0.0") {
		t.Errorf("the tag leads to %s", got)
	}
}

func TestMergeMethods(t *testing.T) {
	for method, commits := range map[MergeMethod]int{MergeCommit: 3, Squash: 1, Rebase: 2} {
		repo := New(t, Options{}).AddRepo("acme/app", Files{"f": "1\n2\n3\n"})
		repo.Commit("topic", "One", Files{"f": "one\n2\n3\n"})
		repo.Commit("topic", "Add g", Files{"g": "g"})
		repo.Commit("rival", "Uno", Files{"f": "uno\n2\n3\n"})
		before := repo.Commit("main", "Three", Files{"f": "1\n2\nthree\n"})
		repo.MergePull(repo.OpenPull("topic", "Topic", ""), method)
		if files := repo.Files("main"); files["f"] != "one\n2\nthree\n" || files["g"] != "g" || len(repo.Log(before, "main")) != commits {
			t.Errorf("%s: %q after %v", method, files, repo.Log(before, "main"))
		}
		if _, err := repo.TryMerge(repo.OpenPull("rival", "Rival", ""), method); err == nil {
			t.Errorf("%s: no conflict", method)
		}
	}
}

func TestLimitsAreEnforced(t *testing.T) {
	for _, limits := range []Limits{{RequestsPerHour: 2}, {PointsPerMinute: 10}, {WritesPerMinute: 2}, {WritesPerHour: 2}} {
		server := New(t, Options{Limits: limits})
		server.AddRepo("acme/app", Files{"f": ""})
		for _, want := range []int{http.StatusCreated, http.StatusCreated, http.StatusForbidden} {
			request, _ := http.NewRequest(http.MethodPost, server.URL+"/repos/acme/app/git/blobs", strings.NewReader(`{"content":"x"}`))
			request.Header.Set("Authorization", "Bearer "+Token)
			response, err := http.DefaultClient.Do(request)
			if err != nil || response.Body.Close() != nil || response.StatusCode != want {
				t.Fatalf("%+v: got %v, %v; want %d", limits, response, err, want)
			}
		}
		if server.Limited() != 1 {
			t.Errorf("%+v: counted %d refusals", limits, server.Limited())
		}
	}
}
