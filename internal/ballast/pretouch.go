package ballast

import (
	"runtime"
	"sync"
)

// The libraries are initialised on one processor. Meanwhile another takes the page faults for the memory that a command
// uses first, as they are much of a short run.
//
// It writes to goroutines' stacks of a mebibyte each, because Go gives a stack back to the heap when its goroutine ends.
// Any other memory would take a collection to free, which costs much of what is gained.
func init() {
	const stacks = 24
	if runtime.GOMAXPROCS(0) > 1 {
		go pretouch(stacks)
	}
}

// pretouch takes all the stacks before it gives one back, or each would be the same memory.
func pretouch(stacks int) {
	if stacks == 0 {
		return
	}
	largeFrame(false)
	var others sync.WaitGroup
	others.Go(func() { pretouch(stacks - 1) })
	others.Wait()
	largeFrame(true)
}

// largeFrame needs room for the result of zeros, so any call grows the stack. Only with fill is that room written to.
// The waiting is done outside it, since Go sizes new stacks by how deep the goroutines were at the last collection.
//
//go:noinline
func largeFrame(fill bool) {
	if fill {
		_ = zeros()
	}
}

// zeros returns just under a mebibyte. A result of any size lies on the stack, where a large variable would not.
//
//go:noinline
func zeros() (block [1<<20 - 8<<10]byte) { return block }
