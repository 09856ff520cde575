package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/templates"
	"github.com/goldpin/goldpin/schema"
)

// maxProbes bounds the probes of one chart. It is a count and no time, so that each run gives the same plan.
const maxProbes = 150

// prober makes the probes of one chart, and gathers what they show.
type prober struct {
	Request
	starts
	// reached holds the renders that the plan tells of: the old version's, and then the new one's.
	reached [2][]visit
	// tried holds the probes so far, and whether each was planned.
	tried map[string]bool
	// judged holds the differences that the plan tells of.
	judged map[difference]bool
	plan   impact.Plan
}

func newProber(request Request, both starts) *prober {
	return &prober{Request: request, starts: both, tried: map[string]bool{}, judged: map[difference]bool{}}
}

// visit is a render with its values. planned is set if the upgrade with them was planned too.
type visit struct {
	rendering
	values  schema.Tree
	planned bool
}

// probeGoals comes to each goal of the old version and of the new one, or lists its file as unseen.
func probeGoals(ctx context.Context, request Request, both starts, goals [2][]goal) (impact.Plan, error) {
	p := newProber(request, both)
	p.noteTargets(ctx, goals)
	var missed []goal
	for side := range goals {
		for _, g := range goals[side] {
			reached, err := p.reach(ctx, side, g)
			if err != nil {
				return impact.Plan{}, err
			}
			if !reached && !slices.ContainsFunc(missed, func(other goal) bool { return other.path == g.path }) {
				missed = append(missed, g)
			}
		}
	}
	why := "no target reaches all that changed in it, and no probe could"
	switch {
	case request.Off:
		why = "no target reaches all that changed in it, and probes are off"
	case len(p.tried) >= maxProbes:
		why = fmt.Sprintf("no target reaches all that changed in it, nor did the first %d probes", maxProbes)
	}
	p.plan = impact.Join(p.plan, unseenGoals(missed, why))
	for _, step := range []func(context.Context) error{p.tryDefaults, p.tryAffectedValues, p.tryBystanders} {
		if request.Off {
			break
		} else if err := step(ctx); err != nil {
			return impact.Plan{}, err
		}
	}
	return p.plan, nil
}

func (p *prober) side(index int) start { return []start{p.old, p.next}[index] }

func (p *prober) isReached(side int, g goal) bool {
	blocks := g.place.Blocks()
	return slices.ContainsFunc(p.reached[side], func(v visit) bool {
		// No install enters what only an upgrade does, so there the values must tell.
		return v.entered(blocks) && (!g.needsPlan || v.planned && (len(blocks) > 0 && !g.place.Guard().Has(templates.Upgrade) || evaluate(g.place.Guard(), v.values, v.apiVersions) != no))
	})
}

// noteTargets renders the targets that both versions have, until they have come to every goal.
func (p *prober) noteTargets(ctx context.Context, goals [2][]goal) {
	open := func(side int) bool {
		return slices.ContainsFunc(goals[side], func(g goal) bool { return !p.isReached(side, g) })
	}
	for _, target := range p.New.Targets {
		at := slices.IndexFunc(p.Old.Targets, func(old schema.Target) bool { return old.Name == target.Name })
		if at < 0 || !open(0) && !open(1) {
			continue
		}
		own, _ := helm.ReadValues(p.Old.Tree, p.Old.Targets[at]) // the plan has reported any fault
		before := newStart(p.old.chart, p.Old.Targets[at], own).visit(ctx, nil, true)
		// The plan keeps the old test values too.
		if target.TestValues() == "" {
			own, _ = helm.ReadValues(p.New.Tree, target)
		}
		if after := newStart(p.next.chart, target, own).visit(ctx, nil, true); before.fault == nil && after.fault == nil {
			p.note(before, after)
		}
	}
}

func (s start) visit(ctx context.Context, set settings, planned bool) visit {
	return visit{s.renderWith(ctx, set), set.over(s.values), planned}
}

// note records two renders that are compared, and reports whether they differ in any way that is new.
func (p *prober) note(before, after visit) (isNew bool) {
	p.reached = [2][]visit{append(p.reached[0], before), append(p.reached[1], after)}
	for _, d := range differences(before.objects, after.objects) {
		isNew, p.judged[d] = isNew || !p.judged[d], true
	}
	return isNew
}

func (p *prober) reach(ctx context.Context, side int, g goal) (bool, error) {
	// A check that is gone harms nobody.
	if reached := p.isReached(side, g) || g.fails && side == 0; p.Off || reached && g.branch == nil {
		return reached, nil
	}
	from := p.side(side)
	for _, way := range from.solve(g.place.Guard(), nil) {
		if g.fails {
			if p.tryRefusal(ctx, g, way) {
				return true, nil
			}
			continue
		}
		if err := p.try(ctx, way, side, g); err != nil {
			return false, err
		}
		if p.isReached(side, g) {
			return true, p.tryEachAnswer(ctx, way, side, g)
		}
	}
	return p.isReached(side, g) || g.fails && side == 0, nil
}

// tryEachAnswer turns over each switch of a condition that changed, since those who take another branch now are the ones it concerns.
func (p *prober) tryEachAnswer(ctx context.Context, way settings, side int, g goal) error {
	const most = 8
	if g.branch == nil {
		return nil
	}
	from, tests := p.side(side), testsIn(g.branch.Condition)
	for _, test := range tests[:min(len(tests), most)] {
		for _, other := range from.change(test, from.holds(test, way) == no, way.without(test.Key)) {
			_, isBool := other[len(other)-1].value.(bool)
			if !isBool && !templates.Truthy(other[len(other)-1].value) {
				continue // few empty what has a default
			}
			if err := p.try(ctx, other, side, goal{path: g.path, needsPlan: g.needsPlan}); err != nil {
				return err
			}
			break
		}
	}
	return nil
}

// try renders both versions with the settings and, if that comes to the goal, adds what it shows to the plan.
func (p *prober) try(ctx context.Context, way settings, side int, g goal) error {
	id := fmt.Sprint(way)
	planned, isTried := p.tried[id]
	if len(p.tried) >= maxProbes && !isTried {
		return nil
	}
	p.tried[id] = planned
	t := p.render(ctx, way)
	if t.before.fault != nil {
		return nil
	}
	if refused := p.next.visit(ctx, t.sameValues, true); refused.fault != nil && t.known && (!t.forOld.madeUp() || t.after.fault == nil) && !p.old.spoils(ctx, t.before.rendering) {
		p.plan.Findings = append(p.plan.Findings, p.refusal(ctx, p.fewest(ctx, t.forOld, *refused.fault), *refused.fault))
		refused.objects = t.before.objects
		p.note(t.before, refused)
	}
	if t.after.fault != nil || ![]visit{t.before, t.after}[side].entered(g.place.Blocks()) {
		return nil
	}
	t.before.planned, t.after.planned = g.needsPlan, g.needsPlan
	if isNew := p.note(t.before, t.after); planned || !isNew && !g.needsPlan {
		return nil
	}
	p.tried[id] = true
	v, err := p.judge(ctx, t, g.path)
	p.plan = impact.Join(p.plan, v.beyond(impact.Join(p.Shown, p.plan)))
	return err
}

// couldHave reports whether a user of this version, on the modelled server, could have all of the settings.
func (s start) couldHave(set settings) bool {
	return len(s.known(set)) == len(set) && !slices.ContainsFunc(set.apiVersions(), isBuiltIn)
}

// trial is both versions, rendered for one probe.
type trial struct {
	// forOld and forNew are the probe's settings with what each version asks for besides; sameValues has only the old one's.
	forOld, sameValues, forNew settings
	before, after              visit
	// known is set if a user of the old version could have all of the probe's settings.
	known bool
}

func (s starts) render(ctx context.Context, way settings) (t trial) {
	// The old version gets only what it knows: with a strict schema it would refuse the rest.
	known := s.old.known(way)
	t.known, t.forOld = s.old.couldHave(way), s.old.complete(ctx, known)
	t.sameValues = way.with(t.forOld[len(known):]...)
	t.forNew = s.next.complete(ctx, t.sameValues)
	t.before, t.after = s.old.visit(ctx, t.forOld, false), s.next.visit(ctx, t.forNew, false)
	return t
}

// judge plans the upgrade for a trial. path is the changed file that it is for.
func (p *prober) judge(ctx context.Context, t trial, path string) (verdict, error) {
	plan, err := p.Judge(p.old.targetWith(t.forOld), p.next.targetWith(t.forNew))
	if _, isBadInput := errors.AsType[diag.List](err); isBadInput {
		p.plan = impact.Join(p.plan, unseenGoals([]goal{{path: path}}, "a probe for it does not render"))
		err = nil
	}
	oldAPI := slices.ContainsFunc(t.forNew.apiVersions(), isBuiltIn)
	return verdict{
		plan: plan, values: p.next.shown(ctx, t.forNew, t.before.objects...), before: t.before.rendering, path: path,
		newUsers: len(t.forNew) > len(t.forOld) || oldAPI, madeUp: t.forNew.madeUp(), oldAPI: oldAPI,
	}, err
}

// tryRefusal reports whether the settings come to a new `fail`. That is a finding if the old version took them.
func (p *prober) tryRefusal(ctx context.Context, g goal, way settings) bool {
	after := p.next.renderWith(ctx, way)
	if after.fault == nil || !after.entered(g.place.Blocks()) {
		return false
	}
	before := p.old.renderWith(ctx, way)
	guard := g.place.Guard()
	// A new check of a key's choices refuses a made-up word, which nobody had either.
	checksMadeUp := slices.ContainsFunc(testsIn(guard), func(test templates.Condition) bool {
		return test.Test == templates.Equals && slices.ContainsFunc(way, func(one setting) bool { return one.madeUp && one.key == test.Key })
	})
	byMadeUpValue := checksMadeUp || way.madeUp() && guard.Has(templates.Unknown) || guard.Has(templates.IsKind)
	if before.fault == nil && p.old.couldHave(way) && !byMadeUpValue && !p.old.spoils(ctx, before) {
		p.plan.Findings = append(p.plan.Findings, p.refusal(ctx, way, *after.fault))
	}
	return true
}
