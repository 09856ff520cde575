//go:build unix

package exec

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
	"github.com/goldpin/goldpin/internal/render/source"
)

func render(t *testing.T, tree *source.Tree, entry string) map[string]any {
	t.Helper()
	output, err := new(Renderer).Render(t.Context(), tree, rendertest.Target(t, tree.Root, entry))
	if err != nil {
		t.Fatal(err)
	}
	return output.Objects[0].Map()
}

func link(t *testing.T, target, dir, name string) {
	t.Helper()
	if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
		t.Fatal(err)
	}
}

const repository = `
-- .gitignore --
modules/
*.local
-- modules/library --
installed
-- settings.local --
mine
-- VERSION --
1.2.3
-- deploy/golden/app/a.yaml --
-- deploy/render.sh --
#!/bin/sh
cat <<END
version: $(cat ../VERSION) $(cat relative) $(cat absolute) $GOLDPIN_VERSION
ignored: $(cat ../modules/library) $(cat ../settings.local) $(test -L ../modules && echo linked)
absent: $(test -e ../.git || echo git) $(test -e golden || echo golden)
argument: '$1'
END
echo written > litter
`

func TestGoldensRunInACopyOfTheWorkTree(t *testing.T) {
	dir, err := filepath.EvalSymlinks(rendertest.Unpack(t, repository))
	if err != nil {
		t.Fatal(err)
	}
	link(t, "../VERSION", dir, "deploy/relative")
	link(t, filepath.Join(dir, "VERSION"), dir, "deploy/absolute")
	rendertest.Run(t, dir, "git", "init", "-q")
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	tree := rendertest.Golden(filepath.Join(dir, "deploy"))
	tree.Overlay, tree.Generated = map[string][]byte{"../VERSION": []byte("S")}, []string{"golden"}
	want := map[string]any{
		"version": "S S S " + rendertest.StandIn, "ignored": "installed mine linked", "absent": "git golden", "argument": "$HOME; *",
	}
	if diff := cmp.Diff(want, render(t, tree, "{exec: [./render.sh, '$HOME; *']}")); diff != "" {
		t.Error(diff)
	}
	if _, err := os.Stat(filepath.Join(dir, "deploy/litter")); err == nil || rendertest.Read(t, dir, "VERSION") != "1.2.3\n" {
		t.Error("the work tree was touched")
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 || rendertest.Read(t, dir, "modules/library") != "installed\n" {
		t.Errorf("cleaning up left %v", left)
	}
	actual := render(t, &source.Tree{Root: tree.Root, Version: "1.2.3"}, "{exec: [./render.sh]}")
	if actual["version"] != "1.2.3 1.2.3 1.2.3 1.2.3" {
		t.Errorf("a real render gave %v", actual)
	}
}

func TestStandInIsNeverWrittenThroughALink(t *testing.T) {
	dir := rendertest.Unpack(t, repository, "-- modules/library --\na: 1.2.3")
	rendertest.Run(t, dir, "git", "init", "-q")
	tree := rendertest.Golden(dir)
	tree.Overlay = map[string][]byte{"modules/library": []byte("a: S")}
	if got := render(t, tree, "{exec: [cat, modules/library]}"); got["a"] != "S" || rendertest.Read(t, dir, "modules/library") != "a: 1.2.3\n" {
		t.Errorf("got %v", got)
	}
}

func TestPlainFolderKeepsItsLinks(t *testing.T) {
	outer := rendertest.Unpack(t, "-- modules/a --\na: 1\n-- extracted/b --\nb: 2")
	link(t, filepath.Join(outer, "modules"), outer, "extracted/absolute")
	link(t, "../modules", outer, "extracted/relative")
	got := render(t, rendertest.Golden(filepath.Join(outer, "extracted")), "{exec: [cat, absolute/a, relative/a, b]}")
	if diff := cmp.Diff(map[string]any{"a": int64(1), "b": int64(2)}, got); diff != "" {
		t.Error(diff)
	}
}

func TestProgramGetsNoCredential(t *testing.T) {
	withheld := strings.Fields(`GITHUB_TOKEN GH_TOKEN GH_ENTERPRISE_TOKEN GOLDPIN_DOWNSTREAM_TOKEN GOLDPIN_APP_ID GOLDPIN_APP_PRIVATE_KEY INPUT_TOKEN
		INPUT_COMMAND ACTIONS_RUNTIME_TOKEN ACTIONS_ID_TOKEN_REQUEST_TOKEN GITHUB_OUTPUT GITHUB_ENV GITHUB_PATH GITHUB_STEP_SUMMARY`)
	for _, name := range withheld {
		t.Setenv(name, "value-of-"+name)
	}
	t.Setenv("COPY", "value-of-GH_TOKEN")
	t.Setenv("REMOTE", "https://x:value-of-INPUT_TOKEN@example.com")
	t.Setenv("NPM_TOKEN", "value-of-NPM_TOKEN")
	dir := rendertest.Unpack(t, "-- env.sh --\n#!/bin/sh\nenv | grep value-of- | sed 's/=/: /'")
	for _, tree := range []*source.Tree{rendertest.Golden(dir), {Root: dir}} {
		if diff := cmp.Diff(map[string]any{"NPM_TOKEN": "value-of-NPM_TOKEN"}, render(t, tree, "{exec: [./env.sh]}")); diff != "" {
			t.Error(diff)
		}
	}
}

func TestTimeLimitEndsChildrenToo(t *testing.T) {
	dir := rendertest.Unpack(t, "-- slow.sh --\n#!/bin/sh\nsleep 60 > held &\nwait")
	if err := syscall.Mkfifo(filepath.Join(dir, "held"), 0o600); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { // the pipe ends when the child that holds it does
		held, err := os.Open(filepath.Join(dir, "held"))
		if err == nil {
			_, err = io.ReadAll(held)
			err = errors.Join(err, held.Close())
		}
		ended <- err
	}()
	_, err := new(Renderer).Render(t.Context(), &source.Tree{Root: dir}, rendertest.Target(t, dir, "{exec: [./slow.sh], timeout: 1s}"))
	rendertest.WantProblem(t, err, "time limit of 1s")
	select {
	case err := <-ended:
		if err != nil {
			t.Fatal(err)
		}
	case <-time.After(30 * time.Second):
		t.Error("the child outlived the limit")
	}
}

func TestBadInput(t *testing.T) {
	tree := rendertest.Golden(rendertest.Unpack(t, "-- plain.txt --\ntext"))
	for command, want := range map[string][]string{
		`[sh, -c, "echo no such key >&2; exit 3"]`: {"exit status 3", "| no such key"},
		`["node render.js"]`:                       {"was not found", "no shell"},
		`[./gone]`:                                 {"was not found"},
		`[./plain.txt]`:                            {"permission denied"},
		`[printf, 'a: 1\nb: c: d']`:                {"line 2 of what printf printed", "invalid YAML"},
		`[echo, building]`:                         {"plain text"},
		`[cat, /dev/zero]`:                         {"128 MiB"},
	} {
		_, err := new(Renderer).Render(t.Context(), tree, rendertest.Target(t, tree.Root, "{exec: "+command+"}"))
		rendertest.WantProblem(t, err, append(want, "goldpin.yaml:2:15: ")...)
	}
}

func TestJSONOutput(t *testing.T) {
	got := render(t, rendertest.Golden(t.TempDir()), `{exec: [echo, '[{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}]']}`)
	if manifest.Text(got, "metadata", "name") != "a" {
		t.Errorf("got %v", got)
	}
}
