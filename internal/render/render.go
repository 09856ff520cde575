// Package render turns targets into objects.
package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/watchdog"
	"github.com/goldpin/goldpin/schema"
)

// Options say how a run renders.
type Options struct {
	// StandIn, if set, takes the place of the repository's version, and makes random and time functions repeatable.
	StandIn string
	// Modelled is as in source.Tree.
	Modelled bool
	// Replaced gives other content to files, in a render with a StandIn.
	Replaced map[string][]byte
	// Newest takes the newest version in a fetched chart's range, whatever the goldens record.
	Newest bool
	// Past is set for an earlier commit. A chart that its repository no longer has is then a fault of the input, and no failure.
	// And targets are still started after one has passed a limit on time or memory.
	Past bool
	// Progress, if set, is told of each finished target, by one goroutine at a time.
	Progress func(done, total int)
}

// Each renders the jobs in parallel and hands each output to use, which may be called concurrently. What use returns
// comes back in the jobs' order, so a caller holds only as much of a large run as it needs.
// Bad input in any job, or from use, comes back as one diag.List.
func Each[T any](ctx context.Context, jobs []Job, options Options, use func(Job, source.Output) (T, error)) ([]T, error) {
	var (
		run      = newRun(jobs, options)
		results  = make([]T, len(jobs))
		mutex    sync.Mutex
		problems diag.List
		failed   []error // fetches, each of which stops only its own app
		done     int
		ranAway  atomic.Bool
	)
	defer run.renderers.close()
	group, ctx := errgroup.WithContext(chartfetch.WithSession(ctx, nil))
	group.SetLimit(runtime.GOMAXPROCS(0))
	do := func(i int) error {
		if ranAway.Load() {
			return nil
		}
		output, err := run.render(ctx, jobs[i])
		if options.Past {
			err = goneAsFault(err)
		} else if watchdog.IsFault(err) {
			ranAway.Store(true)
		}
		if err == nil {
			results[i], err = use(jobs[i], output)
		}
		mutex.Lock()
		defer mutex.Unlock()
		if done++; options.Progress != nil {
			options.Progress(done, len(jobs))
		}
		if err := problems.Collect(output.Incomplete); err != nil {
			failed = append(failed, err)
		}
		return problems.Collect(err)
	}
	for start, end := range batches(jobs, runtime.GOMAXPROCS(0)) {
		group.Go(func() (err error) {
			for i := start; i < end && err == nil; i++ {
				err = do(i)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if failed != nil {
		return results, errors.New(errors.Join(append(failed, problems.Err())...).Error())
	}
	return results, problems.Err()
}

// batches groups neighbouring jobs that share an input, such as a chart, so that one worker parses it and not every worker.
// A batch stays a small part of the run, or the other workers would wait for it.
func batches(jobs []Job, workers int) iter.Seq2[int, int] {
	longest := len(jobs) / (4 * workers)
	return func(yield func(start, end int) bool) {
		for start, end := 0, 0; start < len(jobs); start = end {
			input := sharedInput(jobs[start].Target)
			for end++; end < len(jobs) && end-start < longest && input != "" && sharedInput(jobs[end].Target) == input; {
				end++
			}
			if !yield(start, end) {
				return
			}
		}
	}
}

// run holds what the jobs of one call share.
type run struct {
	views     map[*schema.Config]*view
	renderers renderers
	// waiting counts each shared input's jobs that are still to render, so that it can be let go after the last.
	waiting map[inputKey]*atomic.Int64
}

type inputKey struct {
	config *schema.Config
	kind   *kind
	name   string
}

func inputOf(job Job) inputKey {
	return inputKey{job.Config, kindOf(job.Target), sharedInput(job.Target)}
}

func newRun(jobs []Job, options Options) *run {
	r := &run{views: map[*schema.Config]*view{}, renderers: newRenderers(), waiting: map[inputKey]*atomic.Int64{}}
	for _, job := range jobs {
		if r.views[job.Config] == nil {
			r.views[job.Config] = newView(job.Config, options)
		}
		input := inputOf(job)
		r.waiting[input] = cmp.Or(r.waiting[input], new(atomic.Int64))
		r.waiting[input].Add(1)
	}
	return r
}

func (r *run) render(ctx context.Context, job Job) (source.Output, error) {
	if err := ctx.Err(); err != nil {
		return source.Output{}, err
	}
	tree, err := r.views[job.Config].treeFor(job.Target)
	if err != nil {
		return source.Output{}, err
	}
	renderer := r.renderers.of(job.Target)
	output, err := renderTarget(ctx, renderer, tree, job)
	output.ReadsRemote = output.ReadsRemote || !tree.Charts.Recorded(output.Resolved)
	if r.waiting[inputOf(job)].Add(-1) == 0 {
		renderer.Forget(tree, job.Target)
	}
	switch {
	case err != nil:
		return output, err
	case len(output.Objects) == 0 && output.Incomplete == nil && (!IsFleet(job.Target) || !fleet.LacksCharts(output)):
		return output, rendersNothing(job, output.Sources)
	case len(output.Objects) > manifest.MaxObjects:
		return output, manifest.TooManyObjects(job.Target.At(""))
	case IsFleet(job.Target): // two apps may apply one object
		return output, nil
	}
	return output, manifest.Duplicates(output.Objects).Err()
}

// renderTarget turns a panic into a diagnostic, and names the target in that of a limit.
func renderTarget(ctx context.Context, renderer source.Renderer, tree *source.Tree, job Job) (output source.Output, err error) {
	err = watchdog.Recovering(job.Target.At(""), job.Label(), func() (err error) {
		output, err = renderer.Render(watchdog.WithTarget(ctx, job.Label()), tree, job.Target)
		return err
	})
	if problems, ok := err.(diag.List); ok { //nolint:errorlint // a watchdog.Fault, which wraps one, names its target
		problems, named := slices.Clone(problems), fmt.Sprintf("target %q", job.Label())
		for i, problem := range problems {
			if problem.Code == "limit" && !strings.Contains(problem.Problem, named) {
				problems[i].Problem += ", in " + named
			}
		}
		return output, problems
	}
	return output, err
}

func rendersNothing(job Job, sources []string) error {
	const mostNamed = 10
	if len(sources) > mostNamed {
		sources = append(sources[:mostNamed:mostNamed], fmt.Sprintf("and %d more", len(sources)-mostNamed))
	}
	if len(job.Target.Exec) > 0 {
		sources = []string{strings.Join(job.Target.Exec, " ")}
	}
	return diag.New(job.Target.At(""), "empty-target",
		fmt.Sprintf("target %q renders nothing from %s", job.Label(), strings.Join(sources, ", ")),
		"a golden of nothing checks nothing: add what is missing there, or remove the target")
}
