// Package argocd follows Applications and ApplicationSets to all that they apply, as Argo CD would.
package argocd

import (
	"cmp"
	"context"
	"slices"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/schema"
)

const (
	group           = "argoproj.io"
	applicationKind = "Application"
	setKind         = "ApplicationSet"
	// home is the namespace that Argo CD is installed in by default.
	home = "argocd"
)

// These end a chart that gives each round's Application another name.
const mostLevels, mostApps = 20, 10_000

// DefinesApp reports whether an object is an Application or an ApplicationSet.
func DefinesApp(object manifest.Object) bool {
	id := object.ID()
	return id.Group == group && (id.Kind == applicationKind || id.Kind == setKind)
}

// Find is a fleet.Finder. What the target names and an app applies as well is that app's, whose rules decide its removal.
func Find(ctx context.Context, checkout *fleet.Checkout, target schema.Target) ([]fleet.App, error) {
	root, err := readRoot(ctx, checkout, target)
	if err != nil {
		return nil, err
	}
	w := &walk{checkout: checkout, built: map[string]built{}}
	named := definitionsIn(root.Objects)
	if err := w.from(ctx, root, named); err != nil {
		return nil, err
	}
	var outermost, inner []manifest.Object
	for _, object := range named {
		if slices.ContainsFunc(w.appliers[object.ID()], func(name string) bool { return name != fleet.NameOf(object) }) {
			inner = append(inner, object)
		} else {
			outermost = append(outermost, object)
		}
	}
	if inner != nil {
		if err := w.from(ctx, root, slices.Concat(outermost, inner)); err != nil {
			return nil, err
		}
	}
	root.Objects = slices.DeleteFunc(root.Objects, func(object manifest.Object) bool { return w.appliers[object.ID()] != nil })
	return append([]fleet.App{root}, w.apps...), nil
}

func definitionsIn(objects []manifest.Object) []manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(object manifest.Object) bool { return !DefinesApp(object) })
}

// built is an app, and its objects as far as they may define further apps.
type built struct {
	fleet.App
	applies []manifest.Object
}

type walk struct {
	checkout *fleet.Checkout
	built    map[string]built // by key

	apps   []fleet.App
	listed map[string]bool // by key
	// appliers names the apps that apply each object to Argo CD's own cluster.
	appliers map[manifest.ID][]string
}

// from lists the apps of some definitions, each with all that it leads to.
func (w *walk) from(ctx context.Context, root fleet.App, definitions []manifest.Object) error {
	w.apps, w.listed, w.appliers = nil, map[string]bool{}, map[manifest.ID][]string{}
	for _, object := range definitions {
		if err := w.visit(ctx, childOf(root, object), nil); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) visit(ctx context.Context, app fleet.App, ancestors []string) error {
	if w.listed[app.Key()] {
		return nil
	}
	w.listed[app.Key()] = true
	made, err := w.build(ctx, app, len(ancestors))
	if err != nil {
		return err
	}
	made.Parent, ancestors = app.Parent, append(slices.Clip(ancestors), app.Name)
	at := len(w.apps)
	w.apps = append(w.apps, made.App)
	for _, object := range made.applies {
		if made.Cluster == "" {
			w.appliers[object.ID()] = append(w.appliers[object.ID()], app.Name)
		}
		if !DefinesApp(object) {
			continue
		}
		child := childOf(made.App, object)
		if cycle := fleet.Cycle(ancestors, child.Name); cycle != nil && w.listed[child.Key()] && !managesItself(ancestors, app, child) {
			failed, _ := made.Fail(cycle) // it is bad input
			w.apps[at].Faults = failed.Faults
		} else if err := w.visit(ctx, child, ancestors); err != nil {
			return err
		}
	}
	return nil
}

// managesItself holds for the usual ways to have Argo CD look after its own set-up: an Application that applies its own
// definition, or the ApplicationSet that has made it.
func managesItself(ancestors []string, app, child fleet.App) bool {
	last := len(ancestors) - 1
	return child.Name == app.Name || last > 0 && ancestors[last-1] == child.Name && (isSet(child) || isSet(app))
}

func isSet(app fleet.App) bool { return app.Owner.ID().Kind == setKind }

func (w *walk) build(ctx context.Context, app fleet.App, level int) (made built, err error) {
	if known, found := w.built[app.Key()]; found && manifest.Equal(known.Owner.Tree, app.Owner.Tree) {
		return known, nil
	}
	switch {
	case level >= mostLevels || len(w.apps) >= mostApps:
		made.App, err = app.Fail(diag.New(diag.Position{}, "cycle", "the apps that lead to it make further ones without end", "take the Application out of the source that it applies"))
	case isSet(app):
		made.App, err = applicationSet(ctx, w.checkout, app)
		made.applies = made.Objects
	default:
		if made.App, err = application(ctx, w.checkout, app); err == nil {
			made, err = withAppsOfCharts(ctx, w.checkout, made.App)
		}
	}
	if err == nil && made.Known() {
		made.App, err = withBranches(ctx, w.checkout, made.App)
	}
	w.built[app.Key()] = made
	return made, err
}

// childOf starts the app of an Application or an ApplicationSet.
func childOf(parent fleet.App, owner manifest.Object) fleet.App {
	app := fleet.App{Name: fleet.NameOf(owner), Owner: owner, Parent: parent.Key(), OwnerCluster: parent.Cluster, Cluster: parent.Cluster, Read: fleet.Digests{}}
	if !isSet(app) {
		app.Cluster = cmp.Or(clusterOf(manifest.Get(owner.Tree, "spec", "destination")), parent.Cluster)
	}
	app.Policy = policyOf(app)
	return app
}
