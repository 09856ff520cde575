package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// leastHeapGoal is about how far the heap may grow between collections while little of it is live. Rendering makes
// much garbage and keeps little, so Go's default would collect every few megabytes. A large heap gets that default.
const leastHeapGoal = 56 << 20

// paceCollector sets the next collection's goal, and does so again after each one.
func paceCollector() {
	const least = 4 << 20 // Go's own floor, which it scales by the percentage too
	scaled := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(scaled)
	size := max(scaled[0].Value.Uint64()+scaled[1].Value.Uint64(), least)
	debug.SetGCPercent(max(100, int(100*leastHeapGoal/size)-100))
	runtime.AddCleanup(new([64]byte), func(struct{}) { paceCollector() }, struct{}{})
}
