package watchdog

import (
	"sync/atomic"
	"time"
)

// running counts the renders that share the process's time.
var running atomic.Int64

// clock estimates one render's processor time, so that waiting for a busy machine or for the network costs it nothing.
type clock struct {
	wall      time.Time
	processor time.Duration
}

func startClock() clock { return clock{time.Now(), processorTime()} }

// lap returns the time spent since the last.
func (c *clock) lap() time.Duration {
	before := *c
	*c = startClock()
	return min(c.wall.Sub(before.wall), (c.processor-before.processor)/time.Duration(max(running.Load(), 1)))
}
