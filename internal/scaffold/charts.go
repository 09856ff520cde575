package scaffold

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/schema"
)

var componentName = lazyregexp.New(`^[\pL\pN_]([\pL\pN_.-]{0,98}[\pL\pN_])?$`)

// addCharts makes a lone chart, or the one in the top folder, a target. Several become components, since each
// has its own version.
func (c *choice) addCharts(ctx context.Context, charts []chart, progress func(done, total int)) {
	var leftOut []string
	for i, found := range charts {
		progress(i, len(charts))
		lone := len(charts) == 1 || found.dir == "."
		if base := path.Base(found.dir); !lone && (c.taken(base) || !componentName.MatchString(base) || deviceName.MatchString(base)) {
			c.skip(found.dir, "a component goes by its folder's name, and this one is taken or does not suit a tag")
			continue
		}
		failing, ok := c.tryChart(ctx, found)
		switch {
		case !ok:
		case lone && found.library:
			c.skip(found.dir, "it is a library chart, which renders nothing")
		case lone:
			c.addChartTargets(found, failing)
		default:
			c.components = append(c.components, found)
			leftOut = append(leftOut, failing...)
		}
	}
	progress(len(charts), len(charts))
	if len(c.components) > 0 {
		c.globs = append(c.componentGlobs(), negated(leftOut)...)
	}
}

// tryChart returns the values files that the chart does not render with, and whether it renders with any.
func (c *choice) tryChart(ctx context.Context, found chart) (failing []string, ok bool) {
	if found.library {
		return nil, true
	}
	before, defaults := len(c.skipped), path.Join(found.dir, "values.yaml")
	if _, ok := c.try(ctx, defaults, schema.Target{Helm: found.dir}); !ok {
		failing = append(failing, defaults)
	}
	for _, file := range found.ciValues {
		if _, ok := c.try(ctx, file, schema.Target{Helm: found.dir, Values: []string{file}}); !ok {
			failing = append(failing, file)
		}
	}
	if len(failing) <= len(found.ciValues) {
		return failing, true
	}
	c.skipped = append(c.skipped[:before], Skip{found.dir, c.skipped[before].Reason})
	return nil, false
}

func (c *choice) addChartTargets(found chart, failing []string) {
	c.rootChart = found
	name := cmp.Or(found.name, "chart")
	if len(failing) > 0 && !slices.Contains(found.ciValues, failing[0]) {
		failing = failing[1:] // the defaults
	} else {
		c.add(schema.Target{Name: name, Helm: found.dir})
	}
	if len(failing) < len(found.ciValues) {
		each := append([]string{path.Join(glob.Escape(found.dir), "ci/*-values.yaml")}, negated(failing)...)
		c.add(schema.Target{Name: name + "-ci", Helm: found.dir, EachValues: each})
	}
}

// componentGlobs uses a * where the charts share a parent, so that new charts are covered too.
func (c *choice) componentGlobs() []string {
	var dirs, globs []string
	for _, component := range c.components {
		dirs, globs = append(dirs, component.dir), append(globs, glob.Escape(component.dir))
	}
	parent := path.Dir(dirs[0])
	if parent == "." || slices.ContainsFunc(dirs, func(dir string) bool { return path.Dir(dir) != parent }) {
		return globs
	}
	globs = []string{glob.Escape(parent) + "/*"}
	others := slices.DeleteFunc(glob.Folders(c.repo.Root, globs), func(dir string) bool { return slices.Contains(dirs, dir) })
	return append(globs, negated(others)...)
}

func negated(names []string) []string {
	patterns := make([]string, len(names))
	for i, name := range names {
		patterns[i] = "!" + glob.Escape(name)
	}
	return patterns
}
