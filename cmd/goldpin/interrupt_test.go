//go:build unix

package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestOneSignalEndsARunThatWaitsOnAPipe(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			var stderr bytes.Buffer
			command := exec.CommandContext(t.Context(), "goldpin", "diff", "-", t.TempDir())
			command.Env, command.Stderr = []string{"GITHUB_API_URL=http://127.0.0.1:9", "PATH=" + os.Getenv("PATH")}, &stderr
			stdin, err := command.StdinPipe()
			if err != nil || command.Start() != nil {
				t.Fatal("it did not start", err)
			}
			defer time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }).Stop()
			// More than a pipe holds, so that goldpin is reading by the time this returns.
			if _, err := io.Copy(stdin, bytes.NewReader(bytes.Repeat([]byte("#\n"), 1<<20))); err != nil || command.Process.Signal(signal) != nil {
				t.Fatal("it ended early", err)
			}
			if _ = command.Wait(); command.ProcessState.ExitCode() != exitFailure || stderr.String() != "goldpin: interrupted\n" {
				t.Errorf("%s: %s", command.ProcessState, &stderr)
			}
		})
	}
}

func TestASignalLeavesNoTemporaryFolder(t *testing.T) {
	t.Parallel()
	dir, temporary := t.TempDir(), t.TempDir()
	config := "targets: {a: {exec: [sh, -c, 'kill -TERM $PPID; sleep 60']}}"
	if err := os.WriteFile(filepath.Join(dir, "goldpin.yaml"), []byte(config), 0o666); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "goldpin", "-C", dir, "update")
	command.Env = []string{"GITHUB_API_URL=http://127.0.0.1:9", "PATH=" + os.Getenv("PATH"), "TMPDIR=" + temporary}
	out, _ := command.CombinedOutput()
	left, _ := os.ReadDir(temporary)
	if written, _ := os.ReadDir(dir); command.ProcessState.ExitCode() != exitFailure || len(left) > 0 || len(written) != 1 {
		t.Errorf("%s, left %v and %v: %s", command.ProcessState, left, written, out)
	}
}
