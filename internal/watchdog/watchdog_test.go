package watchdog

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func shortLimit(t *testing.T) {
	t.Helper()
	limit := TimeLimit
	t.Cleanup(func() { TimeLimit = limit })
	TimeLimit = 32 * time.Millisecond
}

func spin(w *Watch) error {
	for !w.Stopped() {
		runtime.Gosched()
	}
	return errors.New("stopped")
}

func problemOf(err error) string {
	if fault, ok := errors.AsType[Fault](err); ok {
		return fault.List[0].Problem
	}
	return fmt.Sprint("no fault: ", err)
}

func TestOnlyProcessorTimeCounts(t *testing.T) {
	shortLimit(t)
	if err := Run(t.Context(), Task{}, func(*Watch) error { time.Sleep(4 * TimeLimit); return nil }); err != nil {
		t.Errorf("waiting: %v", err)
	}
	if got := problemOf(Run(t.Context(), Task{Target: "a"}, spin)); !strings.HasPrefix(got, `target "a" takes longer`) {
		t.Errorf("spinning: %s", got)
	}
}

func TestWorkThatIsAllowedMoreOrIsPausedGoesOn(t *testing.T) {
	shortLimit(t)
	for name, step := range map[string]func(*Watch){"allow": func(w *Watch) { w.Allow(time.Millisecond) }, "pause": func(w *Watch) { w.Pause() }} {
		err := Run(t.Context(), Task{}, func(w *Watch) error {
			w.Allow(TimeLimit)
			for start := processorTime(); processorTime()-start < 4*TimeLimit; {
				step(w)
			}
			return nil
		})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWorkEarnsAtMostItsTimeAgain(t *testing.T) {
	_ = Run(t.Context(), Task{}, func(w *Watch) error {
		for _, want := range []time.Duration{7 * time.Second, 8 * time.Second, 8 * time.Second} {
			if w.Earn(3 * time.Second); time.Duration(w.limit.Load()) != want {
				t.Errorf("the limit is %s, want %s", time.Duration(w.limit.Load()), want)
			}
		}
		return nil
	})
}

func TestWorkThatDoesNotStopIsLeftBehind(t *testing.T) {
	shortLimit(t)
	var over atomic.Bool
	defer over.Store(true)
	err := Run(t.Context(), Task{}, func(*Watch) error {
		for !over.Load() {
			runtime.Gosched()
		}
		return nil
	})
	if !IsFault(err) {
		t.Errorf("got %v", err)
	}
}

func TestFilesThatRanAwayGetLessTime(t *testing.T) {
	shortLimit(t)
	ctx := Supervise(t.Context(), func(err error) { t.Error(err) })
	for i, input := range []string{"a", "b", "a"} {
		if got := problemOf(Run(ctx, Task{Input: input}, spin)); strings.Contains(got, "is given up") != (i == 2) {
			t.Errorf("render %d: %s", i, got)
		}
	}
}

func TestMemoryCountsUnlessItIsExpected(t *testing.T) {
	for _, isExpected := range []bool{false, true} {
		runtime.GC()
		err := Run(Supervise(context.Background(), func(err error) { t.Error(err) }), Task{Target: "a"}, func(w *Watch) error {
			time.Sleep(5 * interval)
			if isExpected {
				defer Expect(MemoryLimit)()
			}
			held := make([]byte, MemoryLimit+32<<20) // never touched, so it costs the machine nothing
			for i := 0; !w.Stopped() && (i < 10 || !isExpected && i < 1000); i++ {
				time.Sleep(interval)
			}
			runtime.KeepAlive(held)
			return nil
		})
		if got := problemOf(err); isExpected && err != nil || !isExpected && got != `target "a" takes more memory to render than the limit of 384 MiB` {
			t.Errorf("expected = %t: %s", isExpected, got)
		}
	}
}

func TestPanicIsADiagnosticWithoutItsValue(t *testing.T) {
	err := Run(t.Context(), Task{Target: "a"}, func(*Watch) error { panic("hunter2") })
	if want := `rendering target "a" crashed: a panic of type string [crash]`; !strings.HasPrefix(fmt.Sprint(err), want) {
		t.Errorf("got %v", err)
	}
}
