package baseline

import (
	"context"
	"iter"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/schema"
)

// FieldSearch looks in git for the objects that stale digests were taken from, to show how they have changed.
type FieldSearch struct {
	Checkout *git.Repo
	Root     *schema.Config
	// Base, if set, is the revision that the branch is based on. It is tried last, as it may have to be fetched.
	Base string
	// Progress, if set, is told of each finished unit, by one goroutine at a time.
	Progress func(done, total int)
}

// LacksFields reports whether a target has a changed object of which only a digest is known.
func LacksFields(target golden.Target) bool {
	return slices.ContainsFunc(target.Differences, func(d golden.Difference) bool { return d.State == golden.Changed && len(d.Fields) == 0 })
}

// WithFields adds the fields that can be found. It cannot fail: a commit that does not render has nothing to show.
func (s FieldSearch) WithFields(ctx context.Context, result golden.Result) golden.Result {
	result.Targets = slices.Clone(result.Targets)
	lacking := map[string]*golden.Target{}
	for i, target := range result.Targets {
		if LacksFields(target) {
			lacking[target.Name] = &result.Targets[i]
		}
	}
	units := slices.DeleteFunc(slices.Clone(s.Root.Units()), func(unit *schema.Config) bool {
		return !slices.ContainsFunc(unit.TargetNames(), func(name string) bool { return lacking[unit.Label(name)] != nil })
	})
	forkPoint := sync.OnceValue(func() string {
		commit, _ := s.Checkout.ForkPoint(ctx, s.Base) // no base, no commit
		return commit
	})
	var (
		group errgroup.Group
		mutex sync.Mutex
		done  int
	)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, unit := range units {
		group.Go(func() error {
			s.fill(ctx, unit, lacking, s.commits(ctx, unit, forkPoint))
			mutex.Lock()
			defer mutex.Unlock()
			if done++; s.Progress != nil {
				s.Progress(done, len(units))
			}
			return nil
		})
	}
	_ = group.Wait() // none fails
	return result
}

// commits yields those at which a unit's goldens may have held, the likeliest first.
func (s FieldSearch) commits(ctx context.Context, unit *schema.Config, forkPoint func() string) iter.Seq[string] {
	return func(yield func(string) bool) {
		tried := map[string]bool{"": true}
		for _, find := range []func() string{
			func() string { return git.LastChange(ctx, s.Checkout, s.Checkout.FromTop(unit.Golden.Dir)) },
			func() string { return s.Checkout.Resolve(ctx, "HEAD") },
			forkPoint,
		} {
			commit := find()
			if !tried[commit] && !yield(commit) {
				return
			}
			tried[commit] = true
		}
	}
}

// fill changes the unit's own targets among lacking, which holds all units' by their labels.
func (s FieldSearch) fill(ctx context.Context, unit *schema.Config, lacking map[string]*golden.Target, commits iter.Seq[string]) {
	names := slices.DeleteFunc(unit.TargetNames(), func(name string) bool { return lacking[unit.Label(name)] == nil })
	read := render.ReadSources(ctx, unit)
	for commit := range commits {
		earlier := renderCommit(ctx, Request{Checkout: s.Checkout, Root: s.Root, Unit: unit, Sources: read, Name: commit, Commit: commit, Offline: true}, names)
		for name, output := range earlier {
			*lacking[unit.Label(name)] = lacking[unit.Label(name)].WithFields(output.Objects)
		}
		if names = slices.DeleteFunc(names, func(name string) bool { return !LacksFields(*lacking[unit.Label(name)]) }); len(names) == 0 {
			return
		}
	}
}

// renderCommit returns those of the named targets that render at a commit, in the form of its goldens.
func renderCommit(ctx context.Context, request Request, names []string) outputs {
	snapshot, err := Export(ctx, request)
	if err != nil {
		return nil
	}
	defer snapshot.Close()
	if snapshot.Unit == nil {
		return nil
	}
	var targets []schema.Target
	for _, name := range names {
		if target, existed := snapshot.Unit.Targets[name]; existed {
			targets = append(targets, target)
		}
	}
	rendered, _, _ := renderWith(ctx, withTargets(snapshot.Unit, targets...), render.Options{StandIn: pin.StandIn})
	for name, output := range rendered {
		output.Objects = asGoldens(snapshot.Unit, name, output.Objects)
		rendered[name] = output
	}
	return rendered
}
