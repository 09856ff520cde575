package fleet

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Renderer makes one target of the apps that a Finder lists.
type Renderer struct {
	source.Stateless
	source.Unversioned
	Find Finder
}

// Apps returns the target's apps. Without `fetch`, one with a chart from elsewhere is not followed.
func (c *Checkout) Apps(ctx context.Context, find Finder) ([]App, error) {
	apps, err := find(ctx, c, c.target)
	c.find, c.found = find, slices.Clone(apps)
	for i, app := range apps {
		if at := slices.IndexFunc(app.Charts, func(chart Chart) bool { return chart.Remote != nil }); at >= 0 && c.Tree().Charts == nil {
			apps[i] = app.Unfollowed("its chart "+app.Charts[at].name()+" is not fetched", SwitchOnFetch)
		}
	}
	return apps, err
}

// AppsWithThoseOfCharts repeats Apps, and also follows the apps in charts that gave no sign of them. It reads every chart.
func (c *Checkout) AppsWithThoseOfCharts(ctx context.Context) ([]App, error) {
	c.searchesCharts = true
	defer func() { c.searchesCharts = false }()
	return c.Apps(ctx, c.find)
}

// SearchesCharts tells a Finder to look for apps in every chart.
func (c *Checkout) SearchesCharts() bool { return c.searchesCharts }

// Sources returns the globs of what Apps has read, with the apps' charts.
func (c *Checkout) Sources() []string { return c.sources(c.found) }

// Sources walks to every app, and renders no chart.
func (r Renderer) Sources(ctx context.Context, tree *source.Tree, target schema.Target) []string {
	checkout := Open(ctx, tree, target)
	defer checkout.Close()
	apps, _ := r.Find(ctx, checkout, target) // what it asked for until then is all there is to know
	return checkout.sources(apps)
}

// Render returns the objects of every app that renders. The others are the output's Incomplete.
func (r Renderer) Render(ctx context.Context, tree *source.Tree, target schema.Target) (source.Output, error) {
	checkout := Open(ctx, tree, target)
	defer checkout.Close()
	apps, err := checkout.Apps(ctx, r.Find)
	if err != nil {
		return source.Output{}, err
	}
	rendered, err := checkout.RenderAll(ctx, apps)
	if err != nil {
		return source.Output{}, err
	}
	output := source.Output{Sources: checkout.sources(apps)}
	var faults diag.List
	for _, app := range rendered {
		faults, output.Resolved = append(faults, app.Faults...), append(output.Resolved, app.Resolved...)
		output.Warnings = append(output.Warnings, app.Warnings...)
	}
	objects, conflicts := eachOnce(rendered)
	output.Objects, output.Incomplete = objects, Err(faults)
	output.Warnings = slices.Concat(output.Warnings, conflicts, gapWarnings(rendered)).Sorted()
	return output, nil
}

// RenderAll is Render for several apps, in parallel.
func (c *Checkout) RenderAll(ctx context.Context, apps []App) ([]Rendered, error) {
	rendered, order := make([]Rendered, len(apps)), make([]int, len(apps))
	for i := range order {
		order[i] = i
	}
	// Apps with one chart come together, so that they find its templates parsed.
	chartOf := func(i int) string {
		if len(apps[i].Charts) == 0 {
			return ""
		}
		return apps[i].Charts[0].name()
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(chartOf(a), chartOf(b)) })
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, i := range order {
		group.Go(func() (err error) {
			rendered[i], err = c.Render(ctx, apps[i])
			return err
		})
	}
	return rendered, group.Wait()
}

// eachOnce lists the objects, and marks each with its cluster. One that two apps apply alike is there once.
func eachOnce(apps []Rendered) (objects []manifest.Object, conflicts diag.List) {
	type place struct {
		manifest.ID
		cluster string
	}
	type applied struct {
		app  string
		tree any
	}
	first := map[place]applied{}
	for _, app := range apps {
		for _, object := range app.Objects {
			object.Origin.Cluster = app.Cluster
			at := place{object.ID(), app.Cluster}
			switch other, seen := first[at]; {
			case !object.Named() || isHook(object):
			case !seen:
				first[at] = applied{app.Name, object.Tree}
			case manifest.Equal(other.tree, object.Tree):
				continue
			default:
				conflicts.Add(object.Source, "duplicate-object", other.app+" and "+app.Name+" each apply another "+at.String()+", so the later one wins",
					"leave it to one of them")
			}
			objects = append(objects, object)
		}
	}
	return objects, conflicts
}

// LacksCharts reports whether a fleet's output is without the objects of a chart that is not fetched.
func LacksCharts(output source.Output) bool {
	return slices.ContainsFunc(output.Warnings, func(warning diag.Diagnostic) bool { return warning.Remedy == SwitchOnFetch })
}

// gapWarnings has one for each gap, but one for all the charts that are not fetched.
func gapWarnings(apps []Rendered) (warnings diag.List) {
	var unfetched diag.List
	for _, app := range apps {
		for _, gap := range app.Gaps {
			list := &warnings
			if gap.Fix == SwitchOnFetch {
				list = &unfetched
			}
			if !gap.IsQuiet() {
				list.Add(app.Owner.Source, "unfollowed", app.Name+": "+gap.Why, gap.Fix)
			}
		}
	}
	if len(unfetched) > 1 {
		unfetched[0].Problem += fmt.Sprintf(", nor those of %d more", len(unfetched)-1)
	}
	return append(warnings, unfetched[:min(len(unfetched), 1)]...)
}
