package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/helm/executor"
	"github.com/goldpin/goldpin/internal/watchdog"
)

// timeLimit ends a render by the wall clock, whatever time it has earned by its size.
var timeLimit = 3 * time.Minute

// What each of a chart's values earns it, since Helm copies them all several times.
const (
	timePerValue   = 20 * time.Microsecond
	memoryPerValue = 512
)

func (r *rendering) withinLimits(ctx context.Context, render func() error) error {
	r.task = watchdog.Task{
		At: r.target.At("helm"), Target: cmp.Or(watchdog.TargetOf(ctx), r.target.Name), Input: r.tree.DiskPath(r.target.Helm),
		Remedy: "look for a loop or a count that is far too large, and for a template or a dict that refers to itself",
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, errTimeLimit)
	defer cancel()
	err := watchdog.Run(ctx, r.task, func(watch *watchdog.Watch) error {
		r.watch = watch
		return render()
	})
	if err != nil && errors.Is(context.Cause(ctx), errTimeLimit) {
		fault := r.task.Fault(r.target.At("helm"), fmt.Sprintf("takes longer to render than the limit of %s", timeLimit))
		fault.Slow = true
		return fault
	}
	return err
}

var errTimeLimit = errors.New("the time limit has passed")

// readValues keeps the reading off the clock, and allows for the number of values.
func (r *rendering) readValues(read func() (map[string]any, error)) (map[string]any, error) {
	defer r.watch.Pause()()
	values, err := read()
	count := executor.CountValues(values)
	for _, c := range withSubcharts(r.chart) {
		count += executor.CountValues(c.Values)
	}
	r.watch.Allow(time.Duration(count) * timePerValue)
	watchdog.Expect(count * memoryPerValue)()
	return values, err
}

// passError words the reason why the templates failed.
func (r *rendering) passError(cause error, lookedUp []manifest.Object) error {
	limit, ok := errors.AsType[*executor.Limit](cause)
	if !ok {
		defer r.watch.Pause()()
		return r.templateError(cause, lookedUp)
	}
	at := r.target.At("helm")
	if from, known := r.origins()[limit.Template]; known {
		at = diag.Position{File: from.name, Line: limit.Line, Col: limit.Col}
	}
	if limit.Problem == "" {
		return watchdog.Stopped{At: at}
	}
	fault := r.task.Fault(at, limit.Problem)
	fault.Slow = limit.Slow
	return fault
}
