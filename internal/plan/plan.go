// Package plan works out what a unit's changes do to a cluster, and the version that follows from that.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"
	"golang.org/x/sync/errgroup"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// Request says what to plan.
type Request struct {
	Config   *schema.Config
	Units    []*schema.Config
	Checkout *git.Repo
	// Base is a git revision. Empty means each unit's last release.
	Base string
	// To overrides the next version; AllowLower lets it be below what the impact needs.
	To         *semver.Version
	AllowLower bool
	// ByHand says that the version in the files is under test, and so no floor for the next one.
	ByHand   bool
	Progress func(done, total int)
}

// Plan is what a unit's changes do to a cluster, and the version that follows from that.
type Plan struct {
	Component string
	// Base names what the working tree is compared with. It is empty before the first release.
	Base   string
	Impact impact.Plan
	// Current is nil before the first release. Next equals it unless a release is Due.
	Current, Next *semver.Version
	Due           bool
	Reasons       []Reason
	Commits       []conventional.Commit
	// Stated is the version in the working tree's files, if they have one, and StatedAt its place.
	Stated   *semver.Version
	StatedAt diag.Position
	Warnings diag.List

	retracted bool
}

// IsRetracted reports whether a plan's current version is. It is no method, since that would be a promise.
func IsRetracted(p Plan) bool { return p.retracted }

// Understated returns what is wrong if the files state a version below Next, or nil.
func (p Plan) Understated() *diag.Diagnostic {
	if p.Stated == nil || !p.Stated.LessThan(p.Next) || p.Due && p.Current != nil && p.Stated.GreaterThan(p.Current) && !core(p.Stated).LessThan(p.Next) {
		return nil
	}
	why := fmt.Sprintf("the base has %s", p.Current)
	if len(p.Reasons) > 0 {
		why = p.Reasons[0].Why
	}
	return &diag.Diagnostic{
		Position: p.StatedAt, Code: "version-too-low",
		Problem: fmt.Sprintf("you wrote %s; this needs %s, because %s", p.Stated, p.Next, why), Remedy: "write " + p.Next.String(),
	}
}

// Make plans each unit. It fetches history if the checkout is shallow, and writes nothing else.
// Bad input in one unit is an error that comes with the plans of the others.
func Make(ctx context.Context, request Request) ([]Plan, error) {
	checkout := git.Remembering(request.Checkout)
	history := git.OpenHistory(ctx, checkout)
	if history.Head == "" {
		return nil, diag.New(diag.Position{}, "no-base", "the repository has no commit to compare with", "commit first")
	}
	base, err := findBase(ctx, checkout, request.Base)
	if err != nil {
		return nil, err
	}
	if base.Commit != "" && len(request.Units) > mostAtOnce {
		done, err := git.Share(ctx, checkout, base.Commit)
		if err != nil {
			return nil, err
		}
		defer done()
	}
	readTags := sync.OnceValues(func() (map[string]string, error) { return checkout.Tags(ctx) })
	var (
		planned  = make([]*Plan, len(request.Units))
		faults   = make([]diag.List, len(request.Units))
		failed   = make([]error, len(request.Units)) // fetches, each of which stops only its own app
		progress sync.Mutex
		done     int
	)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0)+1, mostAtOnce)) // one more, since each also waits for git
	for i, unit := range request.Units {
		group.Go(func() error {
			result, err := ForUnit(ctx, UnitRequest{
				Root: request.Config, Unit: unit, Checkout: checkout, History: history, Base: base,
				To: request.To, AllowLower: request.AllowLower, ByHand: request.ByHand,
				ReadTags: func() (versiontag.List, error) {
					tags, err := readTags()
					return versiontag.Local(unit, tags), err
				},
			})
			if err == nil || result.IsPartial {
				planned[i] = &result.Plan
			}
			progress.Lock()
			defer progress.Unlock()
			if done++; request.Progress != nil {
				request.Progress(done, len(request.Units))
			}
			if err = faults[i].Collect(err); result.IsPartial {
				failed[i], err = err, nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var plans []Plan
	for _, plan := range planned {
		if plan != nil {
			plans = append(plans, *plan)
		}
	}
	return plans, cmp.Or(errors.Join(failed...), slices.Concat(faults...).Err())
}

// mostAtOnce bounds memory: each unit in work holds several renders of all its targets.
const mostAtOnce = 8

// findBase returns where HEAD left a revision. With none named, it makes sure that the checkout has its releases.
func findBase(ctx context.Context, checkout *git.Repo, revision string) (Revision, error) {
	if revision == "" {
		return Revision{}, checkout.Complete(ctx)
	}
	commit, err := checkout.ForkPoint(ctx, revision)
	return Revision{Name: revision, Commit: commit}, err
}
