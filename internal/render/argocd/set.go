package argocd

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// applicationSet gives an app whose objects are the Applications that the set makes.
func applicationSet(ctx context.Context, checkout *fleet.Checkout, app fleet.App) (fleet.App, error) {
	spec, names := manifest.Map(app.Owner.Tree, "spec"), map[string]bool{}
	g := generators{checkout, templatesOf(app.Owner), app.Read}
	for _, generator := range manifest.List(spec, "generators") {
		made, err := g.run(ctx, generator)
		if err != nil {
			return app.Fail(err)
		}
		template := patched(manifest.Map(spec, "template"), withoutEmpty(manifest.Map(generator, kindOfGenerator(generator), "template")))
		if made.why != "" {
			app.Gaps = append(app.Gaps, fleet.Gap{Why: made.why, Fix: made.fix, Depends: fleet.DigestOf(generator, template, spec["templatePatch"], made.sets)})
			if err := g.notePossibleSources(ctx, app, template, made.sets); err != nil {
				return app.Fail(err)
			}
			continue
		}
		for _, set := range made.sets {
			object, err := g.application(ctx, app.Owner, template, set)
			if err == nil && names[object.ID().Name] {
				err = diag.New(diag.Position{}, "duplicate-object", "it makes two Applications with the name "+object.ID().Name, "put a parameter that tells them apart into the name")
			}
			if err != nil {
				return app.Fail(err)
			}
			app.Objects, names[object.ID().Name] = append(app.Objects, object), true
		}
	}
	if app.Gaps != nil && app.Objects == nil {
		app.Gaps[0].Whole = true
	}
	return app, nil
}

// withoutEmpty drops from a generator's template the fields that the API makes it write, and that override nothing.
func withoutEmpty(tree map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range tree {
		if inner, isMapping := value.(map[string]any); isMapping && setsAnything(inner) {
			kept[key] = withoutEmpty(inner)
		} else if setsAnything(value) {
			kept[key] = value
		}
	}
	return kept
}

func (g generators) application(ctx context.Context, set manifest.Object, template map[string]any, with parameters) (manifest.Object, error) {
	spec := manifest.Map(set.Tree, "spec")
	filled, err := g.fill(ctx, map[string]any{"template": template, "patch": spec["templatePatch"]}, with)
	if err != nil {
		return manifest.Object{}, err
	}
	tree := manifest.Map(filled, "template")
	if len(manifest.List(tree, "metadata", "finalizers")) == 0 && manifest.Get(spec, "syncPolicy", "preserveResourcesOnDeletion") != true {
		tree = patched(tree, map[string]any{"metadata": map[string]any{"finalizers": []any{resourcesFinalizer}}})
	}
	patches, err := manifest.ParseDocuments("templatePatch", []byte(manifest.Text(filled, "patch")))
	if err != nil {
		return manifest.Object{}, diag.New(diag.Position{}, "syntax", "its templatePatch gives no YAML", "mend it")
	}
	for _, patch := range patches {
		tree = patched(patched(tree, patch.Map()), map[string]any{"spec": map[string]any{"project": manifest.Get(tree, "spec", "project")}})
	}
	object := manifest.Object{Source: set.Source, Tree: patched(tree, map[string]any{
		"apiVersion": group + "/v1alpha1", "kind": applicationKind, "metadata": map[string]any{"namespace": set.ID().Namespace},
	})}
	if name := object.ID().Name; name == "" || isUnfilled(name) {
		return object, diag.New(diag.Position{}, "template", "its template gives an Application the name \""+name+"\"", "use parameters that the generator gives")
	}
	return object, nil
}

// unfilledAt returns where a text lacks a parameter, or -1.
func unfilledAt(text string) int {
	return strings.Index(strings.ReplaceAll(text, "<no value>", "{{"), "{{")
}

func isUnfilled(text string) bool { return unfilledAt(text) >= 0 }

// notePossibleSources makes a set whose Applications are not known depend on the files that they may be made from.
// A plan then lists it as unseen when one of those changes.
func (g generators) notePossibleSources(ctx context.Context, app fleet.App, template map[string]any, sets []parameters) error {
	lenient := g.templates
	lenient.refusesMissing = false
	noted := map[string]bool{}
	for _, set := range sets {
		for _, source := range sourcesOf(template["spec"]) {
			for _, name := range g.possiblePaths(source, sourcesOf(template["spec"]), func(text string) string {
				filled, err := lenient.fill(ctx, text, set)
				if err != nil {
					return text
				}
				return manifest.Text(filled)
			}) {
				noted[name] = true
			}
		}
	}
	files := g.checkout.Files()
	for name := range noted {
		if files.Kind(name) == fleet.File {
			_, _ = app.Read.ReadFile(files, name) // one that cannot be read has no content to depend on
		} else {
			reader{checkout: g.checkout, app: app}.noteAll(ctx, files, name)
		}
	}
	return ctx.Err()
}

// possiblePaths returns a source's folder and values files, each cut to the folder before its first unknown part.
func (g generators) possiblePaths(source any, all []any, fill func(string) string) (names []string) {
	mayBeOwn := func(source any) bool {
		address := fill(manifest.Text(source, "repoURL"))
		return manifest.Text(source, "chart") == "" && (isUnfilled(address) || g.checkout.IsOwn(address))
	}
	known := func(name string) string {
		if at := unfilledAt(name); at >= 0 {
			return path.Dir(name[:at] + "x")
		}
		return name
	}
	folder := fill(manifest.Text(source, "path"))
	if folder != "" && mayBeOwn(source) {
		names = append(names, known(fleet.Within(".", folder)))
	}
	for _, entry := range manifest.List(source, "helm", "valueFiles") {
		written := fill(manifest.Text(entry))
		first, rest, _ := strings.Cut(written, "/")
		if at := slices.IndexFunc(all, func(other any) bool { return "$"+manifest.Text(other, "ref") == first }); at >= 0 && mayBeOwn(all[at]) {
			names = append(names, known(fleet.Within(".", rest)))
		} else if at < 0 && first == "" && mayBeOwn(source) {
			names = append(names, known(fleet.Within(".", written)))
		} else if at < 0 && mayBeOwn(source) {
			names = append(names, known(fleet.Within(folder, written)))
		}
	}
	return names
}
