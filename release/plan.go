// Package release is the pipeline from a change to its consumers: the plan and the next version, the release pull
// request, the tag and release, and the follow-ups. Each run reads what exists and does only what is missing.
package release

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/schema"
)

// PlanRequest says what to plan.
type PlanRequest struct {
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
}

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

// MakePlans plans each unit. It fetches history if the checkout is shallow, and writes nothing else.
// Bad input in one unit is an error that comes with the plans of the others.
func MakePlans(ctx context.Context, request PlanRequest) ([]Plan, error) {
	if request.Checkout.Resolve(ctx, "HEAD") == "" {
		return nil, diag.New(diag.Position{}, "no-base", "the repository has no commit to compare with", "commit first")
	}
	var base string
	var err error
	if request.Base != "" {
		base, err = request.Checkout.ForkPoint(ctx, request.Base)
	} else {
		err = request.Checkout.Complete(ctx)
	}
	if err != nil {
		return nil, err
	}
	local := sync.OnceValues(func() (map[string]string, error) { return request.Checkout.Tags(ctx) })
	var plans []Plan
	var problems diag.List
	for i, unit := range request.Units {
		p := planner{PlanRequest: request, unit: unit, baseCommit: base, tags: func() (*tagList, error) {
			tags, err := local()
			return localTags(unit, tags), err
		}}
		plan, err := p.plan(ctx)
		if err := problems.Collect(err); err != nil {
			return nil, err
		}
		if err == nil {
			plans = append(plans, plan)
		}
		if request.Progress != nil {
			request.Progress(i+1, len(request.Units))
		}
	}
	return plans, problems.Err()
}

// planner plans one unit.
type planner struct {
	PlanRequest
	unit       *schema.Config
	baseCommit string // of Base, if that is set
	tags       func() (*tagList, error)
	// proposed is a version that the open release PR was asked for.
	proposed override
	// committed leaves out the files that git does not track: no release could hold them, so each would call for the next.
	committed bool

	watcher  *watcher
	evidence evidence
	result   Plan
}

func (p *planner) plan(ctx context.Context) (Plan, error) {
	sides, err := newComparison(ctx, p.unit)
	if err != nil {
		return Plan{}, err
	}
	if p.watcher, err = newWatcher(ctx, p.Checkout, p.Config, p.unit); err != nil {
		return Plan{}, err
	}
	p.result = Plan{Component: p.unit.Name, Base: p.Base}
	if place := stated(p.watcher.places); place != nil {
		p.result.Stated, p.result.StatedAt = place.Version, place.Position
	}
	p.evidence = evidence{
		stated: p.result.Stated, keepStated: p.Base == "" && !p.ByHand, allowLower: p.AllowLower, prerelease: p.unit.Release.Prerelease,
	}
	lastCommit := p.baseCommit
	if p.Base == "" {
		if lastCommit, err = p.startFromLastRelease(ctx); err != nil {
			return Plan{}, err
		}
	} else if err := p.readCommits(ctx, p.baseCommit); err != nil {
		return Plan{}, err
	}
	if err := p.compare(ctx, sides, lastCommit); err != nil {
		return Plan{}, err
	}
	decided, err := decide(p.evidence)
	p.result.Impact, p.result.Commits, p.result.Warnings = p.evidence.impact, p.evidence.commits, append(p.result.Warnings, sides.warnings...)
	p.result.Current, p.result.Next, p.result.Due, p.result.Reasons = p.evidence.current, decided.next, decided.due, decided.reasons
	p.warnOfLowering()
	return p.result, err
}

// startFromLastRelease sets the base, and returns the commit of the last release. The two differ for a stable version that
// follows prereleases: its consumers skipped those, so it is compared with the last stable one.
func (p *planner) startFromLastRelease(ctx context.Context) (string, error) {
	tags, err := p.tags()
	if err != nil {
		return "", err
	}
	last, err := tags.last(ctx, p.Checkout, "HEAD", p.result.Stated, anyVersion)
	if err != nil || last == nil {
		return "", cmp.Or(err, p.readCommits(ctx, ""))
	}
	p.evidence.current = last.version
	if err := p.readCommits(ctx, last.commit); err != nil {
		return "", err
	}
	base, wanted := last, p.evidence.override.version
	if !isStable(last.version) && (wanted != nil && isStable(wanted) || wanted == nil && p.evidence.prerelease == "") {
		stable, err := tags.last(ctx, p.Checkout, "HEAD", nil, isStable)
		if err != nil {
			return "", err
		}
		if stable != nil {
			base = stable
			if p.evidence.commits, err = p.watcher.commits(ctx, stable.commit, "HEAD"); err != nil {
				return "", err
			}
		}
	}
	p.result.Base, p.baseCommit, p.evidence.from = base.name, base.commit, base.version
	return last.commit, nil
}

// readCommits notes what the commits since the last version ask for.
func (p *planner) readCommits(ctx context.Context, since string) error {
	commits, err := p.watcher.commits(ctx, since, "HEAD")
	e := &p.evidence
	e.commits = commits
	if p.To != nil {
		e.override = override{version: p.To, by: byFlag}
	}
	for _, commit := range commits {
		e.news = e.news || commit.Bump() != impact.NoBump
		if commit.ReleaseAs == "" || e.override.version != nil {
			continue
		}
		by := "the Release-As footer of commit " + commit.Short()
		version, err := semver.StrictNewVersion(strings.TrimPrefix(commit.ReleaseAs, "v"))
		// History cannot be mended, so a footer that cannot hold is passed over and blocks nothing.
		if err != nil || e.current != nil && !version.GreaterThan(e.current) {
			p.result.Warnings.Add(diag.Position{}, "release-as", fmt.Sprintf("%s is passed over: %q is not a version above the current one", by, commit.ReleaseAs),
				"to set the version, add a commit with a footer such as `Release-As: 2.0.0`")
			continue
		}
		e.override = override{version: version, by: by}
	}
	if e.override.version == nil && p.proposed.version != nil && (e.current == nil || p.proposed.version.GreaterThan(e.current)) {
		e.override = p.proposed
	}
	return err
}

// compare works out the impact since the base, and whether anything has happened since lastCommit.
func (p *planner) compare(ctx context.Context, sides *comparison, lastCommit string) error {
	e := &p.evidence
	if p.baseCommit == "" {
		e.impact = sides.plan()
		return nil
	}
	base, err := p.renderBase(ctx, sides, false)
	if err != nil {
		return err
	}
	defer base.Close()
	if err := sides.keepTestValues(ctx, base); err != nil {
		return err
	}
	if p.Base != "" {
		if e.current, err = p.versionOfBase(ctx, base); err != nil {
			return err
		}
		e.from = e.current
	}
	e.impact = sides.plan()
	list := p.Checkout.Changed
	if p.committed {
		list = p.Checkout.Modified
	}
	files, err := list(ctx, lastCommit)
	if err != nil {
		return err
	}
	if e.changed, err = p.watcher.changedSource(ctx, lastCommit, files, base.borrowed); err != nil {
		return err
	}
	untouched := p.committed && len(files) == 0
	e.news = e.news || e.changed != "" || lastCommit == p.baseCommit && !untouched && e.impact.Due() && sides.differsBeyondIgnored()
	return nil
}

// warnOfLowering tells of each place that is ahead of the next version, such as a second chart with a version of its own.
func (p *planner) warnOfLowering() {
	if !p.result.Due || !p.evidence.keepStated {
		return
	}
	for _, place := range p.watcher.places.Stated() {
		if next := p.result.Next; core(place.Version).GreaterThan(core(next)) {
			p.result.Warnings.Add(place.Position, "version", fmt.Sprintf("this says %s, and the release lowers it to %s", place.Version, next),
				"ask for a higher version with --to or a Release-As footer; or, if it has versions of its own, make its folder a component")
		}
	}
}

func (p *planner) renderBase(ctx context.Context, sides *comparison, whole bool) (*past, error) {
	base, err := openPast(ctx, p.Checkout, p.Config, p.unit, p.baseCommit, whole)
	if err != nil {
		return nil, err
	}
	failures, err := sides.renderBase(ctx, base)
	if len(failures) > 0 && base.partial {
		base.Close()
		return p.renderBase(ctx, sides, true)
	}
	if len(failures) > 0 {
		err = sides.fallBack(ctx, base, p.result.Base, failures)
	}
	if err != nil {
		base.Close()
		return nil, err
	}
	return base, nil
}

// versionOfBase is that of the tag it was named by, or the one its files state, or that of the last tag before it.
func (p *planner) versionOfBase(ctx context.Context, base *past) (*semver.Version, error) {
	if version := p.unit.Release.VersionOf(strings.TrimPrefix(p.Base, "refs/tags/")); version != nil {
		return version, nil
	}
	if base.unit != nil {
		if places, err := render.ReadPlaces(base.unit); err == nil && stated(places) != nil {
			return versionAt(stated(places)), nil
		}
	}
	tags, err := p.tags()
	if err != nil {
		return nil, err
	}
	last, err := tags.last(ctx, p.Checkout, p.baseCommit, nil, anyVersion)
	if last == nil {
		return nil, err
	}
	return last.version, nil
}
