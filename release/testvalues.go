package release

import (
	"bytes"
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// keepTestValues renders today's charts with the base's files under ci/. Those stand for what consumers have set,
// which an upgrade leaves as it is: to add, edit or remove one changes no cluster.
func (c *comparison) keepTestValues(ctx context.Context, base *past) error {
	if base.unit == nil {
		return nil
	}
	for name, target := range c.unit.Targets {
		if _, had := base.unit.Targets[name]; !had && target.TestValues() != "" {
			delete(c.now, name)
		}
	}
	again := *c.unit
	if again.Targets = c.withOtherTestValues(base); len(again.Targets) == 0 {
		return nil
	}
	var failures diag.List
	now, err := renderSide(ctx, &again, pin.StandIn)
	if err := failures.Collect(err); err != nil {
		return err
	}
	other, err := renderSide(ctx, &again, pin.SecondStandIn)
	var refused []string
	for _, name := range again.TargetNames() {
		if _, rendered := now[name]; rendered {
			c.now[name], c.other[name] = now[name], other[name]
			continue
		}
		delete(c.old, name)
		delete(c.now, name)
		refused = append(refused, name)
	}
	if len(refused) > 0 {
		c.warnings.Add(diag.Position{File: base.unit.Targets[refused[0]].TestValues()}, "old-values",
			"the chart no longer renders with what this file held, so the plan leaves out "+strings.Join(refused, ", "),
			"if consumers may have set such values, make it a major version")
	}
	return failures.Collect(err)
}

// withOtherTestValues returns the base's targets whose test values were edited or removed since, pointed at the old file.
func (c *comparison) withOtherTestValues(base *past) map[string]schema.Target {
	then, today := source.Tree{Root: base.unit.Dir}, source.Tree{Root: c.unit.Dir}
	targets := map[string]schema.Target{}
	for name, target := range base.unit.Targets {
		file := target.TestValues()
		if file == "" || !slices.ContainsFunc(slices.Collect(maps.Values(c.unit.Targets)), func(t schema.Target) bool { return t.Helm == target.Helm }) {
			continue
		}
		old, _ := os.ReadFile(then.DiskPath(file)) // the renderer reports a file that cannot be read
		current, _ := os.ReadFile(today.DiskPath(file))
		if _, kept := c.unit.Targets[name]; kept && bytes.Equal(old, current) {
			continue
		}
		target.Values = slices.Clone(target.Values)
		target.Values[len(target.Values)-1] = today.Name(then.DiskPath(file))
		targets[name] = target
	}
	return targets
}
