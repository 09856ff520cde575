package ballast

import "runtime"

// The libraries are initialised on one processor. Meanwhile another takes the page faults for the memory that a command
// uses first, as they are much of a short run.
func init() {
	if runtime.GOMAXPROCS(0) > 1 {
		go pretouch()
	}
}

func pretouch() {
	const size, page = 20 << 20, 4 << 10
	block := make([]byte, size)
	for i := 0; i < size; i += page {
		block[i] = 1
	}
	runtime.GC() // frees the block, for the heap to use next
}
