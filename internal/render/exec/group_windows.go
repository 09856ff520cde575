package exec

import (
	"os/exec"
	"strconv"
)

// runAsGroup runs cmd. If it must be stopped, so are the processes that it started.
func runAsGroup(cmd *exec.Cmd) error {
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd.Run()
}
