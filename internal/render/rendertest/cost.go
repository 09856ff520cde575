package rendertest

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// Cost is the total time of several runs of a program, for a benchmark.
type Cost struct {
	// Status is what each run must exit with.
	Status    int
	Wall, CPU time.Duration
}

// Run adds one run.
func (c *Cost) Run(b *testing.B, dir, stdin, program string, args ...string) *os.ProcessState {
	b.Helper()
	var stderr strings.Builder
	command := exec.Command(program, args...)
	command.Dir, command.Stdin, command.Stderr = dir, strings.NewReader(stdin), &stderr
	start := time.Now()
	if err := command.Run(); command.ProcessState.ExitCode() != c.Status {
		b.Fatalf("%s: want exit status %d, got %v\n%s", command, c.Status, err, &stderr)
	}
	c.Wall += time.Since(start)
	c.CPU += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	return command.ProcessState
}
