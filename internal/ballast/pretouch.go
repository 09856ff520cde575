package ballast

import "runtime"

// The libraries take 20 ms to initialise, on one processor. Another uses that time to have the system map the memory that
// a command takes first, since page faults are a fifth of a short run.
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
