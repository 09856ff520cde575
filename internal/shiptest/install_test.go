package shiptest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/testtool"
)

// job is a runner that has a copy of the action and a tool cache.
type job struct {
	action, cache string
	env           []string
}

func newJob(t testing.TB, action string) *job {
	t.Helper()
	testtool.Need(t, "bash", "curl", "tar", "unzip")
	system := map[string]string{"linux": "Linux", "darwin": "macOS"}[runtime.GOOS]
	arch := map[string]string{"amd64": "X64", "arm64": "ARM64"}[runtime.GOARCH]
	if system == "" || arch == "" {
		testtool.Missing(t, "Linux or macOS, on amd64 or arm64")
	}
	cache := filepath.Join(t.TempDir(), "tool cache")
	env := append(offlineGo(t), "RUNNER_OS="+system, "RUNNER_ARCH="+arch, "RUNNER_TOOL_CACHE="+cache, "no_proxy=*")
	return &job{action, cache, env}
}

// install runs the action's first step and returns its output and its log.
func (j *job) install(t testing.TB, from *releaseServer) (binary, log string, err error) {
	t.Helper()
	outputs := filepath.Join(t.TempDir(), "outputs")
	write(t, outputs, "")
	step := shell{t.TempDir(), append([]string{"GOLDPIN_DOWNLOAD_URL=" + from.URL, "GITHUB_OUTPUT=" + outputs}, j.env...)}
	log, err = step.try("bash", filepath.Join(j.action, "action/install.sh"))
	return strings.TrimSpace(strings.TrimPrefix(read(t, outputs), "binary=")), log, err
}

// installs returns what the installed binary prints, and the step's log.
func (j *job) installs(t testing.TB, from *releaseServer) (printed, log string) {
	t.Helper()
	binary, log, err := j.install(t, from)
	if err != nil || !strings.HasPrefix(binary, j.cache) {
		t.Fatalf("installed %q: %v\n%s", binary, err, log)
	}
	return shell{}.run(t, binary), log
}

func (j *job) refuses(t *testing.T, from *releaseServer, message string) {
	t.Helper()
	binary, log, err := j.install(t, from)
	if err == nil || binary != "" {
		t.Errorf("installed %q with error %v", binary, err)
	}
	contains(t, log, "::error title=goldpin::", message)
	if left := (shell{}).run(t, "find", j.cache, "-type", "f"); left != "" {
		t.Errorf("the cache holds %s", left)
	}
}

const smallRelease = "1.2.3"

// smallAction returns the action's scripts around a program that compiles at once.
func smallAction(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "the action")
	for name, content := range map[string]string{
		"action/install.sh":   releaseLine.ReplaceAllString(read(t, inRoot("action/install.sh")), "release="+smallRelease),
		"action/source.sh":    read(t, inRoot("action/source.sh")),
		"go.mod":              "module example.invalid/small\n\ngo 1.21\n",
		"cmd/goldpin/main.go": "package main\n\nvar version string\n\nfunc main() { print(\"built \", version) }\n",
		"go.sum":              "", "golden/doc": "", "internal/doc": "", "release/doc": "", "schema/doc": "",
	} {
		write(t, filepath.Join(dir, name), content)
	}
	return dir
}

func printing(text string) string {
	return "#!/bin/sh\nprintf %s '" + text + "'\n"
}

func TestEachRunnerGetsItsOwnBinaryOnce(t *testing.T) {
	runners := map[string][]string{
		"linux_amd64.tar.gz":  {"RUNNER_OS=Linux", "RUNNER_ARCH=X64"},
		"linux_arm64.tar.gz":  {"RUNNER_OS=Linux", "RUNNER_ARCH=ARM64"},
		"darwin_amd64.tar.gz": {"RUNNER_OS=macOS", "RUNNER_ARCH=X64"},
		"darwin_arm64.tar.gz": {"RUNNER_OS=macOS", "RUNNER_ARCH=ARM64"},
		"windows_amd64.zip":   {"RUNNER_OS=Windows", "RUNNER_ARCH=X64"},
		"windows_arm64.zip":   {"RUNNER_OS=Windows", "RUNNER_ARCH=ARM64"},
	}
	binaries := map[string]string{}
	for ending := range runners {
		binaries[ending] = printing(ending)
	}
	j := newJob(t, smallAction(t))
	server := serve(t, smallRelease, publish(t, j.action, binaries))
	for ending, runner := range runners {
		j.env = append(j.env, runner...)
		for _, wantRequests := range []int32{2, 0} {
			printed, log := j.installs(t, server)
			if requests := server.requests.Swap(0); printed != ending || requests != wantRequests || strings.Contains(log, "::") {
				t.Errorf("%s got %s in %d requests, want %d\n%s", runner, printed, requests, wantRequests, log)
			}
		}
	}
}

func TestABadChecksumFails(t *testing.T) {
	j := newJob(t, smallAction(t))
	release := publish(t, j.action, map[string]string{hostArchive: printing("released")})
	release["goldpin_"+smallRelease+"_"+hostArchive] = archive(t, hostArchive, printing("swapped"))
	j.refuses(t, serve(t, smallRelease, release), "does not match its checksum")
}

func TestWithNoReleaseToUseItBuildsFromSource(t *testing.T) {
	for reason, prepare := range map[string]func(t *testing.T, action string, release assets) *releaseServer{
		"Release v1.2.3 is absent": func(t *testing.T, _ string, release assets) *releaseServer {
			return serve(t, "1.2.2", release)
		},
		"out of reach": func(t *testing.T, _ string, release assets) *releaseServer {
			server := serve(t, smallRelease, release)
			server.Close()
			return server
		},
		"tar.gz is absent": func(t *testing.T, _ string, release assets) *releaseServer {
			return serve(t, smallRelease, assets{"checksums.txt": release["checksums.txt"]})
		},
		"has no binary for": func(t *testing.T, action string, _ assets) *releaseServer {
			return serve(t, smallRelease, publish(t, action, nil))
		},
	} {
		t.Run(reason, func(t *testing.T) {
			j := newJob(t, smallAction(t))
			release := publish(t, j.action, map[string]string{hostArchive: printing("released")})
			printed, log := j.installs(t, prepare(t, j.action, release))
			contains(t, printed, "built 1.2.3+source.")
			contains(t, log, "::warning title=goldpin::", reason)
		})
	}
}

func TestALaterCommitGetsNeitherTheReleaseNorItsCacheEntry(t *testing.T) {
	j := newJob(t, smallAction(t))
	server := serve(t, smallRelease, publish(t, j.action, map[string]string{hostArchive: printing("released")}))
	if printed, _ := j.installs(t, server); printed != "released" {
		t.Fatalf("the release's own source got %q", printed)
	}
	write(t, filepath.Join(j.action, "cmd/goldpin/new.go"), "package main\n\nfunc init() { print(\"newly \") }\n")
	printed, log := j.installs(t, server)
	contains(t, printed, "newly built")
	contains(t, log, "::warning title=goldpin::This ref's source is not that of release v1.2.3")
	if again, log := j.installs(t, server); again != printed || log != "" {
		t.Errorf("the build was not kept: %q\n%s", again, log)
	}
}

func TestWithNoReleaseAndNoGoItNamesBothRemedies(t *testing.T) {
	j, bin := newJob(t, smallAction(t)), t.TempDir()
	for name := range strings.FieldsSeq("awk bash curl cut dirname find mkdir mktemp rm sed sha256sum shasum sort tr xargs") {
		if path, err := exec.LookPath(name); err == nil {
			check(t, os.Symlink(path, filepath.Join(bin, name)))
		}
	}
	j.env = append(j.env, "PATH="+bin)
	j.refuses(t, serve(t, smallRelease, nil), "Use a release's tag or commit, or set up Go")
}

func TestAFailedBuildLeavesNothingInTheCache(t *testing.T) {
	j := newJob(t, smallAction(t))
	write(t, filepath.Join(j.action, "cmd/goldpin/main.go"), "not Go")
	j.refuses(t, serve(t, smallRelease, nil), "The build failed")
}
