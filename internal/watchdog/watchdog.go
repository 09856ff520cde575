// Package watchdog holds one render to limits on processor time and memory, within the process.
//
// Go cannot end a goroutine, so the work is asked to stop. Work that does not is left behind, and if it goes on taking
// memory, only the program's Supervisor can end it.
package watchdog

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/goldpin/goldpin/internal/diag"
)

// TimeLimit is the processor time that a render starts with. Only tests change it.
var TimeLimit = 4 * time.Second

const (
	interval = 10 * time.Millisecond
	// grace is the processor time in which work that was asked to stop has to.
	grace = 500 * time.Millisecond
)

// Fault is the error of a render that passed a limit on time or memory.
type Fault struct {
	diag.List
	// Slow is set for a limit on time.
	Slow bool
}

func (f Fault) Unwrap() error { return f.List }

// IsFault reports whether err tells of a render that passed a limit.
func IsFault(err error) bool { return errors.As(err, new(Fault)) }

// Task describes a render.
type Task struct {
	At     diag.Position
	Target string
	// Input is the path on disk of what is rendered, which other tasks may share. It may be empty.
	Input string
	// Remedy says what to look for when a limit is passed.
	Remedy string
}

type targetKey struct{}

// WithTarget notes which target is being rendered, for a Task that is only a step of it, as one app is of a Flux target.
func WithTarget(ctx context.Context, label string) context.Context {
	return context.WithValue(ctx, targetKey{}, label)
}

// TargetOf returns what WithTarget noted, or "".
func TargetOf(ctx context.Context) string {
	label, _ := ctx.Value(targetKey{}).(string)
	return label
}

// Fault words a problem, which is a clause that follows the target's name.
func (t Task) Fault(at diag.Position, problem string) Fault {
	return Fault{List: diag.List{{Position: at, Code: "limit", Problem: fmt.Sprintf("target %q %s", t.Target, problem), Remedy: t.Remedy}}}
}

// Watch is how work and its watchdog talk. A nil Watch never stops anything.
type Watch struct {
	stopped     atomic.Bool
	paused      atomic.Int32
	left, limit atomic.Int64 // nanoseconds of processor time
	earnable    time.Duration
}

// Stopped reports whether the work should return.
func (w *Watch) Stopped() bool { return w != nil && w.stopped.Load() }

// Allow raises the limit on time, for work whose input is large.
func (w *Watch) Allow(more time.Duration) {
	if w != nil {
		w.limit.Add(int64(more))
		w.left.Add(int64(more))
	}
}

// Earn is Allow for work that has yielded a result. An endless loop can yield results too, so in all it gives
// no more than the render started with. Only the work may call it.
func (w *Watch) Earn(more time.Duration) {
	if w != nil {
		more = min(more, w.earnable)
		w.earnable -= more
		w.Allow(more)
	}
}

// Pause stops the clock for a step that has limits of its own.
func (w *Watch) Pause() (resume func()) {
	if w == nil {
		return func() {}
	}
	w.paused.Add(1)
	return func() { w.paused.Add(-1) }
}

// Run returns the error of work, or a Fault if it passed a limit. Work may still be running after any error.
func Run(ctx context.Context, task Task, work func(*Watch) error) error {
	supervisor := supervisorOf(ctx)
	allowed := supervisor.timeFor(task)
	watch := &Watch{earnable: allowed}
	watch.Allow(allowed)
	done, verdict := make(chan error, 1), make(chan error, 2)
	running.Add(1)
	go func() {
		defer running.Add(-1)
		growStack()
		done <- Recovering(task.At, task.Target, func() error { return work(watch) })
	}()
	go func() { verdict <- watch.follow(task, supervisor, done, verdict) }()
	select {
	case err := <-verdict:
		return err
	case <-ctx.Done():
		watch.stopped.Store(true)
		return ctx.Err()
	}
}

// follow watches work until it is done. If the work ignores a request to stop, its fault is sent to early.
func (w *Watch) follow(task Task, supervisor *supervisor, done <-chan error, early chan<- error) error {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	clock, memory := startClock(), startGauge()
	var fault *Fault
	var sinceStop time.Duration
	for {
		select {
		case err := <-done:
			if fault == nil {
				return err
			}
			collect() // or the next render would take this one's garbage for memory in use
			return fault.placed(err)
		case <-ticker.C:
		}
		spent, level := clock.lap(), fine
		if supervisor != nil {
			level = memory.level()
		}
		switch {
		case level == critical:
			supervisor.abort(task.tooLarge())
		case fault != nil:
			if sinceStop += spent; sinceStop > grace && early != nil {
				early <- *fault
				early = nil
			}
		case level == exceeded:
			fault = new(task.tooLarge())
		case w.paused.Load() == 0 && w.left.Add(-int64(spent)) < 0:
			fault = new(task.tooSlow(time.Duration(w.limit.Load())))
		}
		if fault != nil && !w.stopped.Swap(true) {
			supervisor.noteRunaway(task)
		}
	}
}

// Stopped is what work may return when it heeds its Watch, to say where it was.
type Stopped struct{ At diag.Position }

func (Stopped) Error() string { return "the render was stopped" }

func (f Fault) placed(err error) Fault {
	if stopped, ok := errors.AsType[Stopped](err); ok {
		f.List = diag.List{f.List[0]}
		f.List[0].Position = stopped.At
	}
	return f
}

func (t Task) tooSlow(limit time.Duration) Fault {
	problem := fmt.Sprintf("takes longer to render than the limit of %s of processor time", limit.Round(time.Second))
	if limit < TimeLimit {
		problem = "is given up, as an earlier render of the same files passed the limit on time or memory"
	}
	fault := t.Fault(t.At, problem)
	fault.Slow = true
	return fault
}

func (t Task) tooLarge() Fault {
	return t.Fault(t.At, fmt.Sprintf("takes more memory to render than the limit of %d MiB", MemoryLimit>>20))
}
