package watchdog

import "runtime"

// growStack gives a new goroutine the stack that a render needs, while it is still empty. Go would double it four times
// on the way, and copy every frame each time.
//
//go:noinline
func growStack() {
	var frame [24 << 10]byte
	runtime.KeepAlive(&frame)
}
