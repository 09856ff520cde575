// Package shutdown lets the program exit in the middle of any work, and leave no temporary file behind.
package shutdown

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
)

// ErrInterrupted ends work that the exit is waiting for.
var ErrInterrupted = errors.New("interrupted")

var (
	delayed sync.RWMutex
	begun   atomic.Bool
	folders sync.Map // the paths that TempDir has made
)

// Delay holds off the exit until done is called. Work that takes long asks Err on the way. Calls must not nest.
func Delay() (done func()) {
	delayed.RLock()
	return delayed.RUnlock
}

// Err returns ErrInterrupted once the exit is waiting.
func Err() error {
	if begun.Load() {
		return ErrInterrupted
	}
	return nil
}

// TempDir makes a temporary folder, which Prepare removes if RemoveTempDir has not.
func TempDir(prefix string) (string, error) {
	defer Delay()()
	dir, err := os.MkdirTemp("", prefix)
	if err == nil {
		folders.Store(dir, true)
	}
	return dir, err
}

// RemoveTempDir removes a folder that TempDir made.
func RemoveTempDir(dir string) {
	_ = os.RemoveAll(dir) // one that stays harms nothing
	folders.Delete(dir)
}

// Prepare waits for the work that delays the exit, lets no more begin, and removes the temporary folders. The program must exit next.
func Prepare() {
	begun.Store(true)
	delayed.Lock()
	for dir := range folders.Range {
		RemoveTempDir(dir.(string))
	}
}
