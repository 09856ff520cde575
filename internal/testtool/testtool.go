// Package testtool gives tests the real programs they run against. A missing
// program skips the test on a laptop and fails it when CI is set, so that CI
// never passes by doing less.
package testtool

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// Missing ends a test that lacks what, such as "helm on PATH".
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("needs %s; .ci/run provides it", what)
	}
	t.Skipf("needs %s", what)
}

// Need ends the test unless every program is on PATH.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, program+" on PATH")
		}
	}
}

// Slow skips a test that takes long against a real program, unless CI or GOLDPIN_MEASURE is set.
func Slow(t testing.TB) {
	t.Helper()
	if !measuring() {
		t.Skip("is slow; set GOLDPIN_MEASURE=1")
	}
}

// NeedEnv returns an environment variable, and ends the test if it is empty.
func NeedEnv(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		Missing(t, "$"+name)
	}
	return value
}

// NeedRoot ends the test unless it runs as root on Linux.
func NeedRoot(t testing.TB) {
	t.Helper()
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		Missing(t, "root on Linux")
	}
}

// Root returns the top folder of the checkout.
func Root() string {
	return root
}

// It is found at start-up, before any test changes the working directory.
var root = findRoot()

func findRoot() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}

// Script returns the path of a script in .ci/tools.
func Script(t testing.TB, name string) string {
	t.Helper()
	Need(t, "bash")
	path := filepath.Join(root, ".ci", "tools", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatal(err)
	}
	return path
}

// ControlPlane starts a Kubernetes control plane on loopback for the length of
// the test and returns the path of its kubeconfig.
func ControlPlane(t testing.TB) string {
	t.Helper()
	Need(t, "etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "openssl", "python3", "ps")
	script, dir := Script(t, "control-plane"), t.TempDir()
	t.Cleanup(func() {
		if out, err := exec.Command(script, "down", dir).CombinedOutput(); err != nil {
			t.Errorf("control-plane down: %v\n%s", err, out)
		}
	})
	if out, err := exec.Command(script, "up", dir).CombinedOutput(); err != nil {
		t.Fatalf("control-plane up: %v\n%s", err, out)
	}
	return filepath.Join(dir, "kubeconfig")
}

// Gitea starts a Gitea on loopback for the length of the test. It returns its address, and a token of the user "tester".
func Gitea(t testing.TB) (url, token string) {
	t.Helper()
	Need(t, "gitea", "git", "curl", "ps")
	script := Script(t, "gitea-server")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "gitea") // the test's own is closed to the user that Gitea runs as
	if err := errors.Join(err, listener.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		out, err := exec.Command(script, "down", dir).CombinedOutput()
		if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
			t.Errorf("gitea-server down: %v\n%s", err, out)
		}
	})
	up := exec.Command(script, "up", dir)
	up.Env = append(os.Environ(), fmt.Sprint("PORT=", listener.Addr().(*net.TCPAddr).Port))
	out, err := up.CombinedOutput()
	secret, readErr := os.ReadFile(filepath.Join(dir, "token"))
	if err := errors.Join(err, readErr); err != nil {
		t.Fatalf("gitea-server up: %v\n%s", err, out)
	}
	return "http://" + listener.Addr().String(), strings.TrimSpace(string(secret))
}

// Binary returns the path of cmd/goldpin, built once per test process.
func Binary(t testing.TB) string {
	t.Helper()
	Need(t, "go")
	path, err := buildOnce()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// A test may change HOME or PATH before it asks for the binary.
var startEnv = os.Environ()

var buildOnce = sync.OnceValues(func() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	// go test removes the test binary's folder, and this build with it.
	path := filepath.Join(filepath.Dir(self), "built", "goldpin")
	if strings.HasSuffix(self, ".exe") {
		path += ".exe"
	}
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "./cmd/goldpin")
	build.Dir, build.Env = root, startEnv
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build goldpin: %w\n%s", err, out)
	}
	return path, nil
})
