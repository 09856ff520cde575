package baseline

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/probe"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/schema"
)

// probeCharts looks past the targets of each chart that both sides have. shown is what the targets show.
func probeCharts(ctx context.Context, base *Snapshot, unit *schema.Config, shown impact.Plan) (impact.Plan, error) {
	if base == nil || base.Unit == nil {
		return impact.Plan{}, nil
	}
	plans := []impact.Plan{untargetedChart(base.Unit, unit)}
	for _, targets := range byChart(unit) {
		old := oldTargets(base.Unit, targets)
		if len(old) == 0 {
			continue
		}
		request := probe.Request{
			Old: probe.Side{Targets: old}, New: probe.Side{Targets: targets}, Label: unit.Label, Shown: shown, Rules: unit.Impact.Rules,
			Off: unit.Impact.Probe != nil && !*unit.Impact.Probe,
			Judge: func(old, next schema.Target) (impact.Plan, error) {
				now, err := Render(ctx, withTargets(unit, next))
				if err != nil {
					return impact.Plan{}, err
				}
				comparison, err := compareTargets(ctx, &Snapshot{Unit: withTargets(base.Unit, old), name: base.name, folder: base.folder, probe: true}, now)
				return comparison.Impact, err
			},
		}
		plan, err := probeChart(ctx, base.Unit, unit, request)
		if _, isBadInput := errors.AsType[diag.List](err); isBadInput || chartfetch.IsGone(err) {
			continue // the base does not render, and the plan says so
		} else if err != nil {
			return impact.Plan{}, err
		}
		plans = append(plans, plan)
	}
	return impact.Join(plans...), nil
}

func probeChart(ctx context.Context, old, next *schema.Config, request probe.Request) (plan impact.Plan, err error) {
	if request.Old.Tree, err = render.TreeFor(old, request.Old.Targets[0], pin.StandIn); err != nil {
		return plan, err
	}
	if request.New.Tree, err = render.TreeFor(next, request.New.Targets[0], pin.StandIn); err != nil {
		return plan, err
	}
	return probe.Chart(ctx, request)
}

// byChart returns a unit's Helm targets, those of one chart together.
func byChart(unit *schema.Config) (groups [][]schema.Target) {
	for _, name := range unit.TargetNames() {
		target := unit.Targets[name]
		if at := slices.IndexFunc(groups, func(group []schema.Target) bool { return group[0].Helm == target.Helm }); at >= 0 {
			groups[at] = append(groups[at], target)
		} else if target.Helm != "" {
			groups = append(groups, []schema.Target{target})
		}
	}
	return groups
}

// oldTargets returns the base's targets of the same chart, which may have been in another folder.
func oldTargets(base *schema.Config, targets []schema.Target) []schema.Target {
	groups := byChart(base)
	for _, same := range []func(a, b schema.Target) bool{
		func(a, b schema.Target) bool { return a.Helm == b.Helm },
		func(a, b schema.Target) bool { return a.Name == b.Name },
	} {
		for _, group := range groups {
			if slices.ContainsFunc(group, func(old schema.Target) bool {
				return slices.ContainsFunc(targets, func(target schema.Target) bool { return same(old, target) })
			}) {
				return group
			}
		}
	}
	return nil
}

// untargetedChart lists the changed templates of a component that no target renders, such as a library chart.
func untargetedChart(base, unit *schema.Config) (plan impact.Plan) {
	if unit.Chart == "" || slices.ContainsFunc(byChart(unit), func(group []schema.Target) bool { return group[0].Helm == unit.Folder }) {
		return plan
	}
	old, today := filepath.Join(base.Dir, base.Folder), filepath.Join(unit.Dir, unit.Folder)
	patterns := []string{"templates/**", "values.yaml"}
	names := slices.Concat(glob.Files(old, patterns), glob.Files(today, patterns))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if textOf(old, name) != textOf(today, name) {
			plan.Unseen = append(plan.Unseen, impact.Unseen{File: path.Join(unit.Folder, name), Why: "this chart has no target of its own"})
		}
	}
	return plan
}

// textOf returns a file's text with Unix line ends, or "" if there is no such file.
func textOf(dir, name string) string {
	data, _ := boundary.ReadNamed(filepath.Join(dir, name))
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}
