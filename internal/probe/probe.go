// Package probe finds what a change to a chart does to users whose values are not those of any target: it renders both
// versions with values that it derives from the templates, and tells which values have stopped working.
package probe

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/templates"
	"github.com/goldpin/goldpin/schema"
)

// Side is one version of a chart.
type Side struct {
	Tree *source.Tree
	// Targets are those that render it. There is at least one.
	Targets []schema.Target
}

// Request is two versions of a chart.
type Request struct {
	Old, New Side
	// Label gives a target's name as reports show it.
	Label func(target string) string
	// Shown is what the targets have shown, which no probe repeats.
	Shown impact.Plan
	// Judge plans the way from one target of the old chart to one of the new.
	Judge func(old, next schema.Target) (impact.Plan, error)
	Rules []schema.ImpactRule
	// Off makes no probes, and lists as unseen what they would have been for.
	Off bool
}

// Chart returns the changes and findings that no target shows, and the files whose changes nothing could.
func Chart(ctx context.Context, request Request) (impact.Plan, error) {
	old, err := openChart(ctx, request.Old)
	if err != nil {
		return impact.Plan{}, err
	}
	defer old.close()
	next, err := openChart(ctx, request.New)
	if err != nil {
		return impact.Plan{}, err
	}
	defer next.close()
	label := request.Label(request.New.Targets[0].Name)
	plan := impact.Plan{Findings: narrowedKubeVersion(old, next, label)}
	if old.sameFiles(next) {
		found, err := probeMetadata(ctx, request, old, next)
		return withTarget(impact.Join(plan, found), label), err
	}
	old.adopt(old.analyse())
	next.adopt(next.analyse())
	inOld, inNext := templates.Diff(old.set, next.set)
	goals := [2][]goal{goalsOf(old, next, inOld), goalsOf(next, old, inNext)}
	plan.Findings = append(plan.Findings, refusedTargets(ctx, old, next, label)...)
	both, found := findStarts(ctx, old, next)
	if !found {
		return impact.Join(plan, unseenGoals(slices.Concat(goals[:]...), "no target's values suit both versions of the chart, so no probe could start")), ctx.Err()
	}
	label = request.Label(both.next.target.Name)
	values := refusedValues(ctx, both)
	removed, unchecked := removedValues(ctx, both)
	if values.Findings = append(values.Findings, removed...); unchecked > 0 {
		values.Unseen = append(values.Unseen, impact.Unseen{File: next.pathOf(valuesFile), Why: fmt.Sprintf("%d more keys may have stopped working, which is past the limit", unchecked)})
	}
	request.Shown = impact.Join(request.Shown, values)
	probed, err := probeGoals(ctx, request, both, goals)
	if err != nil {
		return plan, err
	}
	return withTarget(impact.Join(plan, values, probed), label), ctx.Err()
}

// withTarget gives a target to the findings that have none, and leaves out repeats.
func withTarget(plan impact.Plan, label string) impact.Plan {
	for i := range plan.Findings {
		plan.Findings[i].Target = cmp.Or(plan.Findings[i].Target, label)
	}
	plan.Unseen = oncePerFile(plan.Unseen)
	plan.Findings = slices.CompactFunc(plan.Findings, func(a, b impact.Finding) bool { return a.Code == b.Code && a.Subject == b.Subject && a.Why == b.Why })
	return plan
}

// starts is both versions with the same values.
type starts struct{ old, next start }

// findStarts takes the target with the fewest values of those that both versions render.
func findStarts(ctx context.Context, old, next *chart) (starts, bool) {
	for _, c := range []*chart{next, old} {
		targets := slices.Clone(c.Targets)
		slices.SortStableFunc(targets, func(a, b schema.Target) int {
			return len(a.Values) + len(a.ValuesInline) - len(b.Values) - len(b.ValuesInline)
		})
		for _, target := range targets {
			own, err := helm.ReadValues(c.Tree, target)
			both := starts{newStart(old, target, own), newStart(next, target, own)}
			if err == nil && both.old.renderWith(ctx, nil).fault == nil && both.next.renderWith(ctx, nil).fault == nil {
				return both, true
			}
		}
	}
	return starts{}, false
}

func oncePerFile(unseen []impact.Unseen) (once []impact.Unseen) {
	for _, entry := range unseen {
		if !slices.ContainsFunc(once, func(other impact.Unseen) bool { return other.File == entry.File }) {
			once = append(once, entry)
		}
	}
	return once
}

func unseenGoals(goals []goal, why string) (plan impact.Plan) {
	for _, g := range goals {
		plan.Unseen = append(plan.Unseen, impact.Unseen{File: g.path, Why: why})
	}
	plan.Unseen = oncePerFile(plan.Unseen)
	return plan
}
