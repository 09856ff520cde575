// Package rendertest sets up small repositories for the tests of renderers.
package rendertest

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/testtool"
	"github.com/goldpin/goldpin/schema"
)

// StandIn is the version of the trees that Golden makes.
const StandIn = "0.0.0-stand-in"

// Unpack writes txtar archives to a new folder; a later file replaces an earlier one. Scripts are executable.
func Unpack(t testing.TB, archives ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "a checkout")
	for _, archive := range archives {
		for _, file := range txtar.Parse([]byte(archive)).Files {
			Write(t, dir, file.Name, string(file.Data))
		}
	}
	return dir
}

// Write writes one file below dir.
func Write(t testing.TB, dir, name, content string) {
	t.Helper()
	file, mode := filepath.Join(dir, name), os.FileMode(0o666)
	if strings.HasPrefix(content, "#!") {
		mode = 0o777
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(content), mode)); err != nil {
		t.Fatal(err)
	}
}

// Read returns one file below dir.
func Read(t testing.TB, dir, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Golden returns dir as goldens see it.
func Golden(dir string) *source.Tree { return &source.Tree{Root: dir, Version: StandIn, StandIn: true} }

// Target reads one entry of a config's targets, which is named app and stands on line 2.
func Target(t testing.TB, dir, entry string) schema.Target {
	t.Helper()
	config, err := schema.Parse(filepath.Join(dir, schema.ConfigFile), []byte("targets:\n  app: "+entry))
	if err != nil {
		t.Fatal(err)
	}
	return config.Targets["app"]
}

// Run runs a real program in dir, with no settings of the user's, and returns what it prints.
func Run(t testing.TB, dir, program string, args ...string) []byte {
	t.Helper()
	testtool.Need(t, program)
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com"}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s%s", program, strings.Join(args, " "), err, out, &stderr)
	}
	return out
}

// Printed is Run for a program that prints manifests.
func Printed(t testing.TB, dir, program string, args ...string) []manifest.Object {
	t.Helper()
	objects, err := manifest.Parse(program, Run(t, dir, program, args...))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

// YAML writes objects in the canonical form, in their order.
func YAML(objects []manifest.Object) string {
	var out []byte
	for _, object := range objects {
		out = manifest.AppendYAML(append(out, "---\n"...), object.Tree)
	}
	return string(out)
}

// Find returns the object of a name.
func Find(t testing.TB, objects []manifest.Object, name string) manifest.Object {
	t.Helper()
	i := slices.IndexFunc(objects, func(object manifest.Object) bool { return object.ID().Name == name })
	if i < 0 {
		t.Fatalf("no object named %s in:\n%s", name, YAML(objects))
	}
	return objects[i]
}

// WantProblem checks that err is bad input, with a remedy, and that its text holds each of the parts.
func WantProblem(t testing.TB, err error, parts ...string) {
	t.Helper()
	problems, ok := errors.AsType[diag.List](err)
	if !ok || problems[0].Remedy == "" {
		t.Fatalf("got %v, want a diagnostic with a remedy", err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q is missing from:\n%v", part, err)
		}
	}
}
