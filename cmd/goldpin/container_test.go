package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/goldpin/goldpin/internal/render/rendertest"
)

func TestAWorkspaceOfAnotherUserIsTrustedAndNothingElse(t *testing.T) {
	t.Parallel()
	w, _ := newStory(t, "")
	workspace, elsewhere, home := t.TempDir(), t.TempDir(), t.TempDir()
	nested := filepath.Join(elsewhere, "source")
	for _, dir := range []string{workspace, nested} {
		rendertest.Run(t, home, "git", "clone", "-q", w.producer.Mirror(), dir)
	}
	config := rendertest.Read(t, workspace, ".git/config")
	run := func(workspace, dir string) (string, error) {
		command := exec.Command("goldpin", "action") // TestMain puts it on PATH
		command.Dir, command.Env = workspace, []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GIT_TEST_ASSUME_DIFFERENT_OWNER=1",
			"GITHUB_ACTIONS=true", "GITHUB_WORKSPACE=" + workspace, "INPUT_COMMAND=release", "INPUT_WORKING_DIRECTORY=" + dir,
		}
		for name, value := range w.env {
			command.Env = append(command.Env, name+"="+value)
		}
		out, err := command.CombinedOutput()
		return string(out), err
	}
	for _, test := range []struct {
		workspace, dir, want string
		works                bool
	}{
		{workspace, "", "created the release pull request", true},
		{elsewhere, "source", "unchanged the release pull request", true},
		{workspace, nested, "dubious ownership", false},
	} {
		out, err := run(test.workspace, test.dir)
		w.holds(out, test.want)
		wantSame(t, err == nil, test.works)
	}
	wantSame(t, rendertest.Read(t, workspace, ".git/config"), config)
	written, err := os.ReadDir(home)
	w.must(err)
	wantSame(t, len(written), 0)
}
