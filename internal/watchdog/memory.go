package watchdog

import (
	"math"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
)

// MemoryLimit is how far the process may grow during one render, beyond what large input and output account for.
const MemoryLimit = 384 << 20

const (
	// criticalMemory leaves a render room to stop, and the process under 1 GiB.
	criticalMemory = 640 << 20
	// criticalStack is well short of the 1 GB at which Go prints every stack and dies.
	criticalStack = 192 << 20
)

// Go does not tell whose memory is whose. So whatever is about to take much says so, and the rest counts against the renders.
var expected, settled atomic.Int64

// Expect accounts for memory that the size of some input or output calls for. Call done when it has been taken.
func Expect(bytes int) (done func()) {
	expected.Add(int64(bytes))
	return func() { settled.Add(int64(bytes)) }
}

type level int

const (
	fine level = iota
	exceeded
	critical
)

// gauge measures the growth of the process since a render began.
type gauge struct {
	settled  int64
	least    int64 // the smallest heap seen
	cycles   int64 // the collections before the heap passed the limit
	suspects bool
}

func startGauge() gauge { return gauge{settled: settled.Load(), least: math.MaxInt64} }

func (g *gauge) level() level {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"},
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/cycles/total:gc-cycles"},
	}
	metrics.Read(samples)
	value := func(i int) int64 { return int64(samples[i].Value.Uint64()) } //nolint:gosec // far below 2^63
	heap, stacks, live, cycles := value(0), value(1), value(2), value(3)
	g.least = min(g.least, heap)
	accounted := g.least + expected.Load() - g.settled
	switch {
	case stacks > criticalStack, heap > 2*accounted+criticalMemory: // Go lets garbage grow as large as what is live
		return critical
	case heap <= accounted+MemoryLimit:
		g.suspects = false
		return fine
	case !g.suspects:
		g.suspects, g.cycles = true, cycles
	case cycles > g.cycles && live > accounted+MemoryLimit:
		return exceeded
	}
	go collect()
	return fine
}

var collecting atomic.Bool

// collect frees the garbage, unless that is under way.
func collect() {
	if collecting.CompareAndSwap(false, true) {
		defer collecting.Store(false)
		runtime.GC()
	}
}
