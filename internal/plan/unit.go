package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"
	"golang.org/x/sync/errgroup"

	"github.com/goldpin/goldpin/internal/baseline"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// UnitRequest asks for the plan of one unit.
type UnitRequest struct {
	Root, Unit *schema.Config
	Checkout   *git.Repo
	History    *git.History
	// ReadTags is called only if the plan needs the unit's tags.
	ReadTags func() (versiontag.List, error)
	// Base is zero for the unit's last release.
	Base Revision

	// To, AllowLower and ByHand are as in Request.
	To         *semver.Version
	AllowLower bool
	ByHand     bool
	// Remembered is a version that the open release pull request was asked for.
	Remembered Override
	// TrackedOnly leaves out the files that git does not track. No release holds them, so one would be due again after each.
	TrackedOnly bool
}

// Result is a unit's plan, and what a release pull request needs besides.
type Result struct {
	Plan     Plan
	Places   *render.Places
	Override Override
	// Last is the last release.
	Last Revision
	// IsPartial is set if the plan comes with an error, and lacks only the apps of a fleet that do not render.
	IsPartial bool
}

// ForUnit renders the working tree, finds the base, compares the two and decides the next version.
func ForUnit(ctx context.Context, request UnitRequest) (Result, error) {
	ctx, done := render.WalkingOnce(helm.ReadingOnce(ctx))
	defer done()
	now, err := baseline.Render(ctx, request.Unit)
	if err != nil {
		return Result{}, err
	}
	files, err := ReadFiles(ctx, request.Checkout, request.Root, request.Unit)
	if err != nil {
		return Result{}, err
	}
	from, err := findStart(ctx, request, files)
	if err != nil {
		return Result{}, err
	}
	changes, err := compare(ctx, request, files, from, now)
	if err != nil {
		return Result{}, err
	}
	stated := files.Places.First()
	e := evidence{
		from: cmp.Or(changes.baseVersion, from.base.Version), current: cmp.Or(changes.baseVersion, from.last.Version),
		stated: stated.Version, keepStated: request.Base.Commit == "" && !request.ByHand,
		impact: changes.Impact, commits: from.commits, changedFile: changes.file, changedSinceCurrent: from.newCommits || changes.sinceLast,
		prerelease: request.Unit.Release.Prerelease, override: from.override, allowLower: request.AllowLower, retracted: versiontag.RetractionsOf(request.Unit),
	}
	decided, err := decide(e)
	plan := Plan{
		Component: request.Unit.Name, Base: from.base.Name, Impact: changes.Impact, Commits: from.commits,
		Current: e.current, Next: decided.next, Due: decided.due, Reasons: decided.reasons, Stated: stated.Version, StatedAt: stated.Position,
		Warnings: slices.Concat(from.warnings, now.Warnings, changes.Warnings), retracted: e.retracted.Has(e.current),
	}
	if plan.Due && e.keepStated {
		plan.Warnings = append(plan.Warnings, loweredPlaces(files.Places, plan.Next)...)
	}
	return Result{Plan: plan, Places: files.Places, Override: from.override, Last: from.last, IsPartial: err == nil && changes.Incomplete != nil}, cmp.Or(err, changes.Incomplete)
}

// changes is how the working tree differs from where a plan starts.
type changes struct {
	baseline.Comparison
	// baseVersion is set for a base that the request names, if it has a version.
	baseVersion *semver.Version
	// file is a source that has changed since the last release. sinceLast tells whether that or any object has.
	file      string
	sinceLast bool
}

func compare(ctx context.Context, request UnitRequest, files Files, from start, now baseline.Rendered) (c changes, err error) {
	if from.base.Commit == "" {
		c.Comparison, err = baseline.Compare(ctx, nil, now)
		return c, err
	}
	base, err := baseline.Export(ctx, baseline.Request{
		Checkout: request.Checkout, Root: request.Root, Unit: request.Unit, Sources: files.targets, Name: from.base.Name, Commit: from.base.Commit,
	})
	if err != nil {
		return c, err
	}
	defer base.Close()
	// What follows from git alone is asked while the two sides are compared.
	var asking errgroup.Group
	asking.Go(func() (err error) {
		if request.Base.Commit != "" {
			if c.baseVersion, err = findVersionOfBase(ctx, request, base); err != nil {
				return err
			}
		}
		c.file, err = files.changedSince(ctx, request.Checkout, from.last.Commit, request.TrackedOnly, base.BeforeGoldpin)
		return err
	})
	now.Edited = func() ([]string, error) { return edited(ctx, request.Checkout, from.base.Commit) }
	c.Comparison, err = baseline.Compare(ctx, base, now)
	if err = cmp.Or(err, asking.Wait()); err != nil {
		return c, err
	}
	called, changedWorkflow, err := compareWorkflows(ctx, request, files, from)
	if err != nil {
		return c, err
	}
	c.Impact, c.file = impact.Join(c.Impact, called), cmp.Or(c.file, changedWorkflow)
	c.sinceLast = c.file != "" || from.last.Commit == from.base.Commit && c.Impact.Due() && !c.OnlyIgnored
	if c.sinceLast && c.file == "" && request.TrackedOnly {
		// If no tracked file has changed at all, the difference comes from an untracked one, and does not count.
		modified, err := request.Checkout.Modified(ctx, from.last.Commit)
		c.sinceLast = len(modified) > 0
		return c, err
	}
	return c, nil
}

// loweredPlaces warns of each place that is ahead of the next version, such as a second chart with a version of its own.
func loweredPlaces(places *render.Places, next *semver.Version) (warnings diag.List) {
	for _, place := range places.Stated() {
		if core(place.Version).GreaterThan(core(next)) {
			warnings.Add(place.Position, "version", fmt.Sprintf("this says %s, and the release lowers it to %s", place.Version, next),
				"ask for a higher version with --to or a Release-As footer; or, if it has versions of its own, make its folder a component")
		}
	}
	return warnings
}
