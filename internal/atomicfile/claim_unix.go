//go:build unix

package atomicfile

import (
	"errors"
	"os"
	"syscall"
)

// claim tells other runs that files are being staged under dir, until release is called or the process dies. Any number
// may hold a claim, and none waits. Where it cannot be had, a write stages again what another has swept away.
func claim(dir string) (release func()) {
	release, _ = lock(dir, syscall.LOCK_SH)
	return release
}

func isClaimed(dir string) bool {
	release, err := lock(dir, syscall.LOCK_EX)
	release()
	return errors.Is(err, syscall.EWOULDBLOCK)
}

func lock(dir string, kind int) (release func(), err error) {
	folder, err := os.Open(dir)
	if err != nil {
		return func() {}, err
	}
	return func() {
		// A child that is being started holds a copy of the descriptor, so closing alone may not unlock.
		_, _ = syscall.Flock(int(folder.Fd()), syscall.LOCK_UN), folder.Close()
	}, syscall.Flock(int(folder.Fd()), kind|syscall.LOCK_NB)
}
