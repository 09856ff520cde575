package helm

import (
	"slices"
	"sync"

	"github.com/goldpin/goldpin/internal/render/helm/executor"
)

// runner is an executor whose functions serve one pass after another.
type runner struct {
	*executor.Executor
	pass *pass
	// chart is the name of the one that it ran last, whose templates it still has loaded.
	chart string
}

// runners keeps those that are idle, since their functions take long to set up and a chart's templates to load.
type runners struct {
	standIn bool
	mutex   sync.Mutex
	idle    []*runner // the one used last is last
}

// idleRunners holds those for trees without a stand-in, and those for trees with one.
var idleRunners = map[bool]*runners{false: {}, true: {standIn: true}}

// chartsAtOnce is about how many charts a plan on a small machine turns between.
const chartsAtOnce = 6

// take prefers a runner that has the chart loaded.
func (r *runners) take(chart string) *runner {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	at := slices.IndexFunc(r.idle, func(run *runner) bool { return run.chart == chart })
	if at < 0 && len(r.idle) < chartsAtOnce {
		p := new(pass)
		return &runner{executor.New(ownFuncs(p, r.standIn)), p, chart}
	}
	at = max(at, 0)
	run := r.idle[at]
	run.chart, r.idle = chart, slices.Delete(r.idle, at, at+1)
	return run
}

func (r *runners) put(run *runner) {
	*run.pass = pass{} // what it printed may be large
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.idle = append(r.idle, run)
}
