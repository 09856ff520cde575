package baseline

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// withOldTestValues renders today's charts with the base's files under ci/. Those stand for what consumers have set,
// which an upgrade leaves as it is: to add, edit or remove one changes no cluster.
// refused has a finding for each target whose old values no longer render, and which the plan must leave out.
func withOldTestValues(ctx context.Context, snapshot *Snapshot, now Rendered) (_ Rendered, refused []impact.Finding, err error) {
	base := snapshot.Unit
	if base == nil || snapshot.probe { // a probe gives both sides the same values, and reads no file
		return now, nil, nil
	}
	now.outputs, now.atOtherVersion = maps.Clone(now.outputs), maps.Clone(now.atOtherVersion)
	for name, target := range now.unit.Targets {
		if _, had := base.Targets[name]; !had && target.TestValues() != "" {
			delete(now.outputs, name)
		}
	}
	again := *now.unit
	if again.Targets = withChangedTestValues(base, now.unit); len(again.Targets) == 0 {
		return now, nil, nil
	}
	merged := withTargets(now.unit, slices.Collect(maps.Values(now.unit.Targets))...)
	maps.Copy(merged.Targets, again.Targets)
	now.unit = merged
	first, _, err := renderTargets(ctx, &again, pin.StandIn)
	if err != nil {
		return now, nil, err
	}
	second, _, err := renderTargets(ctx, &again, pin.SecondStandIn)
	for _, name := range again.TargetNames() {
		if _, rendered := first[name]; rendered {
			now.outputs[name], now.atOtherVersion[name] = first[name], second[name]
			continue
		}
		delete(now.outputs, name)
		file := base.Targets[name].TestValues()
		refused = append(refused, impact.Finding{
			Code: impact.ValuesRefused, Level: impact.Breaking, Target: now.unit.Label(name), Subject: file, Source: diag.Position{File: file},
			Why: "the chart no longer renders with what this file held", Fix: "change such values as this file has changed",
		})
	}
	return now, refused, err
}

// withChangedTestValues returns the base's targets whose test values were edited or removed since, pointed at the old file.
func withChangedTestValues(base, unit *schema.Config) map[string]schema.Target {
	then, today := source.TreeOf(base), source.TreeOf(unit)
	targets := map[string]schema.Target{}
	for name, target := range base.Targets {
		file := target.TestValues()
		if file == "" || !slices.ContainsFunc(slices.Collect(maps.Values(unit.Targets)), func(t schema.Target) bool { return t.Helm == target.Helm }) {
			continue
		}
		old, _ := then.ReadFile(file) // the renderer reports a file that cannot be read
		current, _ := today.ReadFile(file)
		if _, kept := unit.Targets[name]; kept && bytes.Equal(old, current) {
			continue
		}
		target.Values = slices.Clone(target.Values)
		target.Values[len(target.Values)-1] = today.Name(then.DiskPath(file))
		targets[name] = target
	}
	return targets
}
