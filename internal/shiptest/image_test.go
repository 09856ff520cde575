package shiptest

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/testtool"
)

// store is a buildah store in a temporary folder. It needs no engine and pulls nothing.
type store string

func (s store) buildah(t *testing.T, args ...string) string {
	t.Helper()
	global := []string{"--root", string(s) + "/root", "--runroot", string(s) + "/run", "--storage-driver", "vfs", "--log-level", "error"}
	return strings.TrimSpace(shell{env: []string{"BUILDAH_ISOLATION=chroot"}}.run(t, "buildah", append(global, args...)...))
}

// copyPrograms puts this machine's programs in a folder of the tree at dir, and their libraries where they belong.
func copyPrograms(t *testing.T, dir, folder string, programs ...string) {
	t.Helper()
	for _, program := range programs {
		path, err := exec.LookPath(program)
		check(t, err)
		write(t, filepath.Join(dir, folder, program), read(t, path))
		for _, library := range regexp.MustCompile(`/\S+`).FindAllString(shell{}.run(t, "ldd", path), -1) {
			write(t, filepath.Join(dir, library), read(t, library))
		}
	}
}

// base makes an image from a shell and the files in dir.
func (s store) base(t *testing.T, name, dir string, env ...string) {
	t.Helper()
	copyPrograms(t, dir, "bin", "sh")
	shell{dir: dir}.run(t, "mkdir", "-m", "1777", "tmp")
	container := s.buildah(t, "from", "--pull-never", "scratch")
	s.buildah(t, "copy", "-q", container, dir, "/")
	for _, variable := range env {
		s.buildah(t, "config", "--env", variable, container)
	}
	s.buildah(t, "commit", "-q", "--rm", container, name)
}

// apk stands in for Alpine's: the base has git and certificates only if the Dockerfile asks for them.
const apk = `#!/bin/sh
for package; do
  case $package in
    git) cp /packages/git /bin/git ;;
    ca-certificates) mkdir -p /etc/ssl/certs && echo certificates >/etc/ssl/certs/ca-certificates.crt ;;
  esac
done
`

func TestTheImage(t *testing.T) {
	const version = "0.9.8"
	testtool.Slow(t)
	testtool.Need(t, "buildah", "git", "ldd")
	if !testtool.InLoopbackOnly(t) {
		return
	}
	s, goRoot := store(t.TempDir()), goEnv(t, "GOROOT")
	s.base(t, "localhost/build", t.TempDir(), append(offlineGo(t), "GOTOOLCHAIN=local", "PATH=/bin:"+goRoot+"/bin")...)
	alpine := t.TempDir()
	write(t, filepath.Join(alpine, "bin/apk"), apk)
	copyPrograms(t, alpine, "bin", "cp", "id", "mkdir")
	copyPrograms(t, alpine, "packages", "git")
	s.base(t, "localhost/runtime", alpine, "PATH=/usr/local/bin:/bin")

	mount := func(dir, mode string) string { return "--volume=" + dir + ":" + dir + ":" + mode }
	s.buildah(t, "build", "--pull-never", "--tag=localhost/goldpin", "--build-arg=VERSION="+version,
		"--build-arg=BUILD_IMAGE=localhost/build", "--build-arg=RUNTIME_IMAGE=localhost/runtime",
		mount(goRoot, "ro"), mount(goEnv(t, "GOMODCACHE"), "ro"), mount(goEnv(t, "GOCACHE"), "rw"), testtool.Root())

	producer := copyStory(t)
	shell{producer, noForge(t)}.run(t, testtool.Binary(t), "update")
	commit(t, producer, "acme/platform")
	run := []string{"run", "--volume=" + filepath.Dir(producer) + ":/repo:ro"}
	for _, variable := range noForge(t) {
		run = append(run, "--env="+variable)
	}
	run = append(run, s.buildah(t, "from", "--pull-never", "localhost/goldpin"), "--")
	inside := func(command ...string) string { return s.buildah(t, slices.Concat(run, command)...) }
	entrypoint := s.buildah(t, "inspect", "--type=image", "--format={{index .OCIv1.Config.Entrypoint 0}}", "localhost/goldpin")

	hasVersion(t, inside(entrypoint, "--version"), version)
	contains(t, inside(entrypoint, "-C", "platform", "bump", "--to", "0.17.1", "--dry-run"), "schema-version: 0.17.1")
	const asUser = "test -s /etc/ssl/certs/ca-certificates.crt && id -u && git -C platform log --format=%s"
	if got := inside("/bin/sh", "-c", asUser); got != "65532\nStart" {
		t.Errorf("the user and its view of another user's checkout: %q", got)
	}
}
