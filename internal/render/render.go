// Package render turns targets into objects.
package render

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/exec"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/kustomize"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Options say how a run renders.
type Options struct {
	// StandIn, if set, takes the place of the repository's version, and makes random and time functions repeatable.
	StandIn string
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
		done     int
	)
	defer run.charts.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, job := range jobs {
		group.Go(func() error {
			output, err := run.render(ctx, job)
			if err == nil {
				results[i], err = use(job, output)
			}
			mutex.Lock()
			defer mutex.Unlock()
			if done++; options.Progress != nil {
				options.Progress(done, len(jobs))
			}
			return problems.Collect(err)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return results, problems.Err()
}

// run holds what the jobs of one call share.
type run struct {
	views  map[*schema.Config]*view
	charts helm.Renderer
}

func newRun(jobs []Job, options Options) *run {
	r := &run{views: map[*schema.Config]*view{}}
	for _, job := range jobs {
		if r.views[job.Config] == nil {
			r.views[job.Config] = newView(job.Config, options.StandIn)
		}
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
	output, err := r.dispatch(ctx, tree, job.Target)
	switch {
	case err != nil:
		return output, err
	case len(output.Objects) == 0:
		return output, rendersNothing(job, output.Sources)
	case len(output.Objects) > manifest.MaxObjects:
		return output, manifest.TooManyObjects(job.Target.At(""))
	}
	return output, manifest.Duplicates(output.Objects).Err()
}

func (r *run) dispatch(ctx context.Context, tree *source.Tree, target schema.Target) (source.Output, error) {
	switch {
	case target.Workload != "":
		return renderWorkload(tree, target)
	case target.Helm != "":
		return r.charts.Render(ctx, tree, target)
	case target.Kustomize != "":
		return kustomize.Render(ctx, tree, target)
	case len(target.Exec) > 0:
		return exec.Render(ctx, tree, target)
	}
	return renderFiles(tree, target)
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
