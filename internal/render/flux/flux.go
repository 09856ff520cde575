// Package flux follows a Flux repository from the folder that it was bootstrapped on, as its controllers would.
package flux

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/schema"
)

const (
	kustomizeGroup = "kustomize.toolkit.fluxcd.io"
	helmGroup      = "helm.toolkit.fluxcd.io"
	// system is the namespace, and the name of the source and the Kustomization, that bootstrapping makes.
	system = "flux-system"
)

// mostPasses ends the search for variables that define one another.
const mostPasses = 6

// Find is a fleet.Finder. An app may need a source or variables that a later one applies, so it walks the tree
// again until what it has looked up is what it has found.
func Find(ctx context.Context, checkout *fleet.Checkout, target schema.Target) ([]fleet.App, error) {
	findWith := func(releases []fleet.App) ([]fleet.App, error) {
		return find(ctx, checkout, releases, func(w *walk) (fleet.App, error) { return w.root(ctx, target) })
	}
	apps, err := findWith(nil)
	if err != nil || !checkout.SearchesCharts() {
		return apps, err
	}
	return withAppsOfCharts(ctx, checkout, apps, findWith)
}

// FindAmong is Find for objects that something else applies. The first app has them, and no owner.
func FindAmong(ctx context.Context, checkout *fleet.Checkout, objects []manifest.Object) ([]fleet.App, error) {
	return find(ctx, checkout, nil, func(*walk) (fleet.App, error) { return fleet.App{Name: "the given objects", Objects: objects}, nil })
}

// find also follows the objects of some rendered releases.
func find(ctx context.Context, checkout *fleet.Checkout, releases []fleet.App, start func(*walk) (fleet.App, error)) ([]fleet.App, error) {
	earlier := index{}
	for pass := 1; ; pass++ {
		w := &walk{checkout: checkout, releases: releases, earlier: earlier, found: index{}, answers: index{}, listed: map[string]bool{}, sources: map[reference]origin{}}
		if err := w.from(ctx, start); err != nil {
			return nil, err
		}
		if w.isSettled() || pass == mostPasses {
			return w.withReleases(ctx)
		}
		earlier = w.found
	}
}

// reference names an object that another may refer to.
type reference struct{ cluster, kind, namespace, name string }

func (r reference) String() string {
	return manifest.ID{Kind: r.kind, Namespace: r.namespace, Name: r.name}.String()
}

type index map[reference]manifest.Object

// add files the sources, ConfigMaps and Secrets among some objects. The first of a name stays.
func (x index) add(cluster string, objects []manifest.Object) {
	file := func(at reference, object manifest.Object) {
		if _, taken := x[at]; !taken {
			x[at] = object
		}
	}
	for _, object := range objects {
		switch id := object.ID(); {
		case id.Group == "source.toolkit.fluxcd.io", id.Group == "" && (id.Kind == "ConfigMap" || id.Kind == "Secret"):
			file(reference{cluster, id.Kind, id.Namespace, id.Name}, object)
		case id.Group == "source.extensions.fluxcd.io" && id.Kind == "ArtifactGenerator":
			for _, artifact := range manifest.List(object.Tree, "spec", "artifacts") {
				file(reference{cluster, "ExternalArtifact", id.Namespace, manifest.Text(artifact, "name")}, object)
			}
		}
	}
}

// walk is one pass over the tree.
type walk struct {
	checkout *fleet.Checkout
	releases []fleet.App
	// earlier is the best guess at what this pass has not found yet, and answers is what it was told.
	earlier, found, answers index
	sources                 map[reference]origin

	// tracksDigests is nil until it is asked for.
	tracksDigests *bool

	apps   []fleet.App
	listed map[string]bool // by key
}

func (w *walk) lookUp(wanted reference) (manifest.Object, bool) {
	object, found := w.found[wanted]
	if !found {
		object, found = w.earlier[wanted]
	}
	if _, asked := w.answers[wanted]; !asked {
		w.answers[wanted] = object
	}
	return object, found
}

func (w *walk) isSettled() bool {
	for wanted, answer := range w.answers {
		if !manifest.Equal(answer.Tree, w.found[wanted].Tree) {
			return false
		}
	}
	return true
}

// step is an app that is still to be built, and the way that led to it.
type step struct {
	app       fleet.App
	ancestors []string
	folders   []fleet.Place
}

func (w *walk) from(ctx context.Context, start func(*walk) (fleet.App, error)) error {
	root, err := start(w)
	if err != nil {
		return err
	}
	w.listed[root.Key()] = true
	if err := w.follow(ctx, []step{{app: root}}); err != nil {
		return err
	}
	return w.follow(ctx, w.stepsOfReleases())
}

// follow builds some Kustomizations, and all that they lead to.
func (w *walk) follow(ctx context.Context, queue []step) error {
	for ; len(queue) > 0; queue = queue[1:] {
		app, folder, err := w.kustomization(ctx, queue[0])
		if err != nil {
			return err
		}
		next := step{ancestors: append(slices.Clip(queue[0].ancestors), app.Name), folders: append(slices.Clip(queue[0].folders), folder)}
		for _, object := range app.Objects {
			if !isKustomization(object) {
				continue
			}
			next.app = childOf(app, object)
			// One that applies its own definition is how Flux manages itself.
			if cycle := fleet.Cycle(next.ancestors, next.app.Name); cycle != nil && next.app.Name != app.Name && w.listed[next.app.Key()] {
				app.Faults = append(app.Faults, app.Naming(at(object.Source, cycle))...)
			} else if !w.listed[next.app.Key()] {
				w.listed[next.app.Key()], queue = true, append(queue, next)
			}
		}
		w.found.add(app.Cluster, app.Objects)
		w.apps = append(w.apps, app)
	}
	return nil
}

func isKustomization(object manifest.Object) bool {
	id := object.ID()
	return id.Group == kustomizeGroup && id.Kind == "Kustomization"
}

// at gives bad input a place.
func at(place diag.Position, cause error) diag.List {
	var problems diag.List
	_ = problems.Collect(cause) // it is a diagnostic
	for i := range problems {
		problems[i].Position = cmp.Or(problems[i].Position, place)
	}
	return problems
}

// root returns the app of the target's folder. Its definition is in that folder, or else is what bootstrapping writes.
func (w *walk) root(ctx context.Context, target schema.Target) (fleet.App, error) {
	folder := w.checkout.FromTop(target.Flux)
	owner := manifest.Object{Source: target.At("flux"), Tree: map[string]any{
		"apiVersion": kustomizeGroup + "/v1", "kind": "Kustomization", "metadata": map[string]any{"name": system, "namespace": system},
		"spec": map[string]any{"path": folder, "prune": true, "sourceRef": map[string]any{"kind": "GitRepository", "name": system}},
	}}
	root := childOf(fleet.App{}, owner)
	built, err := w.build(ctx, withoutIgnored(w.checkout.Files(), nil), folder, owner)
	if err := new(diag.List).Collect(err); err != nil { // the app's own build reports bad input
		return root, err
	}
	w.earlier = maps.Clone(w.earlier)
	w.earlier.add("", built.Objects)
	for _, object := range built.Objects {
		if !isKustomization(object) {
			continue
		}
		app := childOf(fleet.App{}, object)
		from, err := w.source(ctx, sourceOf(app, manifest.Get(object.Tree, "spec", "sourceRef")), nil)
		if err != nil {
			return root, err
		}
		if from.files != nil && from.files.Place(pathOf(object)) == w.checkout.Files().Place(folder) && app.Cluster == "" {
			return app, nil
		} else if app.Name == root.Name {
			root.Name = "folder " + target.Flux
		}
	}
	return root, nil
}

// childOf starts the app of a Kustomization or a HelmRelease.
func childOf(parent fleet.App, owner manifest.Object) fleet.App {
	app := fleet.App{Name: fleet.NameOf(owner), Owner: owner, OwnerCluster: parent.Cluster, Cluster: parent.Cluster}
	if parent.Name != "" {
		app.Parent = parent.Key()
	}
	spec := manifest.Get(owner.Tree, "spec")
	if config := cmp.Or(manifest.Text(spec, "kubeConfig", "secretRef", "name"), manifest.Text(spec, "kubeConfig", "configMapRef", "name")); config != "" {
		app.Cluster = namespaceOf(owner) + "/" + config
	}
	for _, name := range []string{"prune", "reconcile"} {
		if isMarked(owner, name, "disabled") {
			app.Policy.OwnerStays = kustomizeGroup + "/" + name + ": disabled"
			app.Policy.OwnerOutlivesParent = app.Policy.OwnerStays
		}
	}
	if manifest.Get(spec, "suspend") == true {
		app.Policy.Paused, app.Policy.KeepsOnDeletion = app.Name+" is suspended", app.Name+" is suspended"
	}
	return app
}

// namespaceOf takes an object that lacks one, which the plan reports, to be in Flux's own.
func namespaceOf(object manifest.Object) string { return cmp.Or(object.ID().Namespace, system) }

func isMarked(object manifest.Object, name, value string) bool {
	key := kustomizeGroup + "/" + name
	return manifest.Text(object.Tree, "metadata", "labels", key) == value || manifest.Text(object.Tree, "metadata", "annotations", key) == value
}

// withReleases adds the apps that lead to no further ones.
func (w *walk) withReleases(ctx context.Context) ([]fleet.App, error) {
	w.earlier = nil
	apps := slices.Clone(w.apps)
	for _, parent := range slices.Concat(w.apps, w.releases) {
		for _, object := range parent.Objects {
			id := object.ID()
			isRelease, isSet := id.Group == helmGroup && id.Kind == "HelmRelease", id.Group == "fluxcd.controlplane.io" && id.Kind == "ResourceSet"
			if !isRelease && !isSet {
				continue
			}
			app := childOf(parent, object)
			if w.listed[app.Key()] {
				continue
			}
			var err error
			if w.listed[app.Key()] = true; isSet {
				app = w.resourceSet(app)
			} else if app, err = w.helmRelease(ctx, app); err != nil {
				return nil, err
			}
			apps = append(apps, app)
		}
	}
	return withDependencyCycles(withLinkGaps(ctx, w.checkout, apps)), nil
}

// withDependencyCycles gives a fault to the first app of each circle of dependsOn, none of which Flux would ever apply.
func withDependencyCycles(apps []fleet.App) []fleet.App {
	byKey, done := map[string]int{}, map[int]bool{}
	for i, app := range apps {
		byKey[app.Key()] = i
	}
	var visit func(i int, waiting []string)
	visit = func(i int, waiting []string) {
		app := apps[i]
		if fleet.Cycle(waiting, app.Name) != nil {
			circle := append(slices.Clone(waiting[slices.Index(waiting, app.Name):]), app.Name)
			apps[i].Faults = append(apps[i].Faults, app.Naming(at(app.Owner.Source, diag.New(diag.Position{}, "cycle",
				"it waits for itself: "+strings.Join(circle, " → "), "take one of them out of dependsOn")))...)
			return
		} else if done[i] {
			return
		}
		done[i] = true
		for _, needed := range manifest.List(app.Owner.Tree, "spec", "dependsOn") {
			id := app.Owner.ID()
			id.Namespace, id.Name = cmp.Or(manifest.Text(needed, "namespace"), id.Namespace), manifest.Text(needed, "name")
			if next, found := byKey[fleet.App{Name: id.String(), OwnerCluster: app.OwnerCluster}.Key()]; found {
				visit(next, append(slices.Clip(waiting), app.Name))
			}
		}
	}
	for i := range apps {
		visit(i, nil)
	}
	return apps
}
