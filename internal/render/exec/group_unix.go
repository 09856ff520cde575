//go:build unix

package exec

import (
	"os/exec"
	"syscall"
)

// runAsGroup runs cmd, and leaves none of the processes that it started running.
func runAsGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() { _ = cmd.Cancel() }() // fails when the group is already empty
	return cmd.Wait()
}
