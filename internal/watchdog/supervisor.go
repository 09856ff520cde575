package watchdog

import (
	"context"
	"sync"
	"time"
)

// supervisor is what only a whole program can give: its memory is all goldpin's, and it can end.
type supervisor struct {
	abort    func(error)
	runaways sync.Map // Task.Input → true
}

type supervisorKey struct{}

// Supervise adds the limit on memory to the renders under the context that it returns.
// abort gets the Fault of one that takes ever more and cannot be stopped, and must end the process.
func Supervise(ctx context.Context, abort func(error)) context.Context {
	var once sync.Once
	return context.WithValue(ctx, supervisorKey{}, &supervisor{abort: func(fault error) { once.Do(func() { abort(fault) }) }})
}

func supervisorOf(ctx context.Context) *supervisor {
	s, _ := ctx.Value(supervisorKey{}).(*supervisor)
	return s
}

// timeFor is short for files that have run away before, since a plan may render them hundreds of times.
func (s *supervisor) timeFor(task Task) time.Duration {
	if s != nil {
		if _, again := s.runaways.Load(task.Input); again {
			return TimeLimit / 16
		}
	}
	return TimeLimit
}

func (s *supervisor) noteRunaway(task Task) {
	if s != nil && task.Input != "" {
		s.runaways.Store(task.Input, true)
	}
}
