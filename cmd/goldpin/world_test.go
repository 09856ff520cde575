package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/goldpin/goldpin/internal/atomicfile"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
	"github.com/goldpin/goldpin/internal/render/rendertest"
)

const releaseBranch = "goldpin/release/acme/platform"

// world is a producer on an in-memory GitHub. Runs happen in fresh shallow checkouts, as in a workflow.
type world struct {
	*testing.T
	server   *githubtest.Server
	producer *githubtest.Repo
	env      map[string]string
}

func filesOf(archive string) githubtest.Files {
	files := githubtest.Files{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

func newWorld(t *testing.T, files githubtest.Files) *world {
	w := &world{T: t, server: githubtest.New(t, githubtest.Options{})}
	w.env = map[string]string{"GITHUB_API_URL": w.server.URL, "GITHUB_REPOSITORY": "acme/platform", "GITHUB_TOKEN": githubtest.Token}
	w.producer = w.server.AddRepo("acme/platform", w.withGoldens(files))
	return w
}

// withGoldens returns the files as they are after `goldpin update`.
func (w *world) withGoldens(files githubtest.Files) githubtest.Files {
	dir := w.TempDir()
	for name, text := range files {
		w.must(atomicfile.Write(dir, name, []byte(text)))
	}
	w.runIn(dir, exitDone, "update")
	updated := githubtest.Files{}
	w.must(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			updated[name] = rendertest.Read(w, dir, name)
		}
		return err
	}))
	return updated
}

// edit commits a change of one file, with its goldens.
func (w *world) edit(branch, message, name, old, replacement string) {
	w.Helper()
	before := w.producer.Files(branch)
	if !strings.Contains(before[name], old) {
		w.Fatalf("%s does not hold %q", name, old)
	}
	after := maps.Clone(before)
	after[name] = strings.Replace(before[name], old, replacement, 1)
	after = w.withGoldens(after)
	for name := range before {
		if _, kept := after[name]; !kept {
			after[name] = githubtest.Deleted
		}
	}
	w.producer.Commit(branch, message, after)
}

func (w *world) checkout(branch string) string {
	dir := w.TempDir()
	rendertest.Run(w, dir, "git", "clone", "-q", "--depth=1", "--no-tags", "--template=", "--branch", branch, w.producer.Mirror(), ".")
	return dir
}

// try runs goldpin without changing directory, so that tests can run side by side.
func (w *world) try(dir string, args ...string) (int, string) {
	var out bytes.Buffer
	if args[0] != "action" {
		args = append(args, "--config", filepath.Join(dir, "goldpin.yaml"))
	}
	return newApp(func(name string) string { return w.env[name] }, &out, &out).run(w.Context(), args), out.String()
}

func (w *world) runIn(dir string, wantExit int, args ...string) string {
	w.Helper()
	exit, out := w.try(dir, args...)
	if exit != wantExit {
		w.Fatalf("goldpin %v: exit %d, want %d\n%s", args, exit, wantExit, out)
	}
	return out
}

func (w *world) release(args ...string) string {
	w.Helper()
	return w.runIn(w.checkout("main"), exitDone, append([]string{"release"}, args...)...)
}

// rests requires that one more run makes no write.
func (w *world) rests(args ...string) string {
	w.Helper()
	w.server.ResetLog()
	out := w.release(args...)
	if writes := w.server.Writes(); len(writes) > 0 {
		w.Errorf("a run with nothing to do wrote %v\n%s", writes, out)
	}
	return out
}

func (w *world) openPull() forge.Pull {
	w.Helper()
	open := w.producer.OpenPulls()
	if len(open) != 1 {
		w.Fatalf("%d pull requests are open, want 1", len(open))
	}
	return open[0]
}

func (w *world) merge() string {
	w.Helper()
	return w.producer.MergePull(w.openPull().Number, githubtest.Squash)
}

// step is what a run of the action left for the runner.
type step struct {
	log, summary string
	outputs      map[string]string
}

var outputRecord = regexp.MustCompile(`(?m)^([\w-]+)<<\S+\n(.*)\n\S+$`)

// action runs the action on an event, whose payload is given as JSON.
func (w *world) action(dir string, wantExit int, event, payload string, inputs ...string) step {
	w.Helper()
	files, kept := w.TempDir(), maps.Clone(w.env)
	defer func() { w.env = kept }()
	w.must(atomicfile.WriteAll(files, map[string][]byte{"event": []byte(payload), "output": nil, "summary": nil}))
	var ref struct{ Ref string }
	w.must(json.Unmarshal([]byte(payload), &ref))
	maps.Copy(w.env, map[string]string{
		"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": event, "GITHUB_REF": ref.Ref, "GITHUB_EVENT_PATH": filepath.Join(files, "event"),
		"GITHUB_OUTPUT": filepath.Join(files, "output"), "GITHUB_STEP_SUMMARY": filepath.Join(files, "summary"), "GITHUB_WORKSPACE": dir,
		"INPUT_CONFIG": filepath.Join(dir, "goldpin.yaml"), "INPUT_TOKEN": w.env["GITHUB_TOKEN"], "GITHUB_TOKEN": "",
	})
	for _, input := range inputs {
		name, value, _ := strings.Cut(input, "=")
		w.env[name] = value
	}
	done := step{log: w.runIn(dir, wantExit, "action"), summary: rendertest.Read(w, files, "summary"), outputs: map[string]string{}}
	for _, record := range outputRecord.FindAllStringSubmatch(rendertest.Read(w, files, "output"), -1) {
		done.outputs[record[1]] = record[2]
	}
	return done
}

func pushTo(branch string) string {
	return fmt.Sprintf(`{"ref": "refs/heads/%s", "repository": {"default_branch": "main"}}`, branch)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) holds(text string, phrases ...string) {
	w.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			w.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

func wantSame[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
