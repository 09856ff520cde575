package shiptest

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/testtool"
)

// The release workflow's second job starts from these outputs, and the installer from this version.
func TestGoldpinDraftsItsOwnRelease(t *testing.T) {
	const name = "goldpin/goldpin"
	testtool.Need(t, "git")
	github := githubtest.New(t, githubtest.Options{})
	repo := github.AddRepo(name, githubtest.Files{
		"goldpin.yaml":      read(t, inRoot("goldpin.yaml")),
		"action/install.sh": releaseLine.ReplaceAllString(read(t, inRoot("action/install.sh")), "release=0.0.0"),
	})
	token := github.NewToken(githubtest.Grant{Kind: githubtest.Actions, Scope: name})
	onPush := func() (checkout string, outputs map[string]string) {
		checkout, file := t.TempDir(), filepath.Join(t.TempDir(), "outputs")
		shell{}.run(t, "git", "clone", "-q", "--depth=1", "--no-tags", repo.Mirror(), checkout)
		shell{checkout, []string{
			"GITHUB_ACTIONS=true", "GITHUB_API_URL=" + github.URL, "GITHUB_REPOSITORY=" + name, "GITHUB_REF=refs/heads/main",
			"GITHUB_EVENT_PATH=", "GITHUB_STEP_SUMMARY=", "GITHUB_OUTPUT=" + file, "INPUT_COMMAND=release", "INPUT_TOKEN=" + token,
		}}.run(t, testtool.Binary(t), "action")
		outputs = map[string]string{}
		for _, output := range regexp.MustCompile(`(?m)^(\S+)<<.*\n(.*)`).FindAllStringSubmatch(read(t, file), -1) {
			outputs[output[1]] = output[2]
		}
		return checkout, outputs
	}

	if _, outputs := onPush(); outputs["released"] != "false" || len(repo.OpenPulls()) != 1 {
		t.Fatalf("before the merge: outputs %v, pull requests %v", outputs, repo.Pulls())
	}
	repo.MergePull(1, githubtest.Squash)
	checkout, outputs := onPush()
	tag, releases := "v"+releaseOf(t, checkout), repo.Releases()
	if outputs["released"] != "true" || outputs["tag"] != tag || repo.Head(tag) != repo.Head("main") {
		t.Errorf("the installer wants %s; outputs %v, tags %v", tag, outputs, repo.Tags())
	}
	if len(releases) != 1 || !releases[0].Draft {
		t.Errorf("releases = %+v, want one draft", releases)
	}
	if _, outputs := onPush(); outputs["released"] != "false" {
		t.Errorf("a rerun would publish again: %v", outputs)
	}
}
