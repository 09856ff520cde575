package ballast

import (
	"runtime"
	"syscall"
)

// The garbage that the ballast allows would take thousands of page faults, a seventh of a short run. Many systems give
// huge pages only where they are asked for. So this asks for them on a block, and frees it for the heap to use next.
func init() {
	const tooSmallToStartACollection = size * 2 / 3
	_ = syscall.Madvise(make([]byte, tooSmallToStartACollection), syscall.MADV_HUGEPAGE) // where it fails, the pages stay small
	runtime.GC()
}
