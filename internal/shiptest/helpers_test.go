package shiptest

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/goldpin/goldpin/internal/testtool"
)

const module = "github.com/goldpin/goldpin"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func inRoot(path string) string {
	return filepath.Join(testtool.Root(), path)
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func readYAML[T any](t testing.TB, path string) T {
	t.Helper()
	var value T
	check(t, yaml.Unmarshal([]byte(read(t, path)), &value))
	return value
}

// write makes an executable file, and the folders above it.
func write(t testing.TB, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o755))
}

func contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

// shell runs programs in a folder, with variables added to the environment.
type shell struct {
	dir string
	env []string
}

func (s shell) try(program string, args ...string) (string, error) {
	command := exec.Command(program, args...)
	command.Dir = s.dir
	command.Env = append(command.Environ(), s.env...)
	out, err := command.CombinedOutput()
	return string(out), err
}

func (s shell) run(t testing.TB, program string, args ...string) string {
	t.Helper()
	out, err := s.try(program, args...)
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return out
}

func goEnv(t testing.TB, name string) string {
	t.Helper()
	return strings.TrimSpace(shell{}.run(t, "go", "env", name))
}

// offlineGo holds a build to the modules, and the compiled packages, of this test run.
func offlineGo(t testing.TB) []string {
	t.Helper()
	return []string{"GOPROXY=off", "CGO_ENABLED=0", "GOCACHE=" + goEnv(t, "GOCACHE"), "GOMODCACHE=" + goEnv(t, "GOMODCACHE")}
}

// copyCheckout copies the files that git would commit.
func copyCheckout(t testing.TB) string {
	t.Helper()
	testtool.Need(t, "git")
	files, err := shell{dir: testtool.Root()}.try("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		testtool.Missing(t, "a git checkout")
	}
	dir := t.TempDir()
	for name := range strings.SplitSeq(files, "\x00") {
		if info, err := os.Lstat(inRoot(name)); err == nil && info.Mode().IsRegular() && !strings.Contains(name, "/testdata/") {
			write(t, filepath.Join(dir, name), read(t, inRoot(name)))
		}
	}
	return dir
}

// commit makes dir a repository with one commit, whose origin is repo on GitHub.
func commit(t testing.TB, dir, repo string, tags ...string) {
	t.Helper()
	testtool.Need(t, "git")
	git := shell{dir, []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}}
	git.run(t, "git", "init", "-q", "-b", "main")
	git.run(t, "git", "remote", "add", "origin", "https://github.com/"+repo+".git")
	git.run(t, "git", "add", ".")
	git.run(t, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "Start")
	for _, tag := range tags {
		git.run(t, "git", "tag", tag)
	}
}

// noForge returns variables that point goldpin at a server that it must not call.
func noForge(t testing.TB) []string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("unexpected request: %s %s", r.Method, r.URL)
		http.NotFound(w, r)
	}))
	t.Cleanup(server.Close)
	return []string{"GITHUB_API_URL=" + server.URL, "GITHUB_REPOSITORY=acme/platform", "GITHUB_TOKEN=", "GH_TOKEN=", "GITHUB_ACTIONS="}
}

// copyStory returns a producer's folder, which has a consumer's beside it.
func copyStory(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/story")))
	return filepath.Join(dir, "platform")
}

// doesTheMainJob holds an installed goldpin to its version, and has it check goldens and bump a consumer.
func doesTheMainJob(t *testing.T, binary, version string) {
	t.Helper()
	producer := shell{copyStory(t), noForge(t)}
	hasVersion(t, producer.run(t, binary, "--version"), version)
	producer.run(t, binary, "update")
	producer.run(t, binary, "bump", "--to", "0.17.1")
	contains(t, read(t, filepath.Join(producer.dir, "../consumer/.github/workflows/release.yml")), "schema-version: 0.17.1")
}

func hasVersion(t *testing.T, out, version string) {
	t.Helper()
	if got := strings.TrimSpace(out); !strings.HasSuffix(got, " "+version) {
		t.Errorf("--version printed %q, want %s", got, version)
	}
}
