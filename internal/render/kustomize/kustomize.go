// Package kustomize renders kustomizations in process, with Kustomize's own library.
package kustomize

import (
	"context"
	"fmt"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/provenance"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/watchdog"
	"github.com/goldpin/goldpin/schema"
)

// frozenManagedBy is what `buildMetadata: [managedByLabel]` writes. Golden format 1 fixes it.
const frozenManagedBy = "kustomize-v5"

// Renderer renders `kustomize` targets.
type Renderer struct {
	source.Stateless
	source.Unversioned
}

// Sources builds the target, and returns the names that Kustomize asked for.
func (Renderer) Sources(ctx context.Context, tree *source.Tree, target schema.Target) []string {
	names := kustomizationsIn(target.Kustomize)
	if files, err := newDisk(tree.StartingAt(target.Kustomize)); err == nil {
		// A build that fails has asked for what it lacks. One that was given up may still be asking.
		if _, err := build(ctx, files, target, files.tree.DiskPath(target.Kustomize)); !watchdog.IsFault(err) && ctx.Err() == nil {
			names = append(names, files.requested...)
		}
	}
	slices.Sort(names)
	return glob.Literals(slices.Compact(names)...)
}

// Render returns what `kustomize build` prints for the target.
func (Renderer) Render(ctx context.Context, tree *source.Tree, target schema.Target) (source.Output, error) {
	top, ok := FileIn(tree, target.Kustomize)
	if !ok {
		return source.Output{}, diag.New(target.At("kustomize"), "missing-file", target.Kustomize+" has no kustomization.yaml",
			"give the kustomization's folder, from the config's folder; a folder of plain manifests is a `files` target")
	}
	files, err := newDisk(tree.StartingAt(target.Kustomize))
	if err != nil {
		return source.Output{}, err
	}
	documents, err := build(ctx, files, target, files.tree.DiskPath(target.Kustomize))
	switch {
	case ctx.Err() != nil:
		return source.Output{}, ctx.Err()
	case watchdog.IsFault(err):
		return source.Output{}, err
	case files.outside != nil: // Kustomize buries it, or passes over the file
		return source.Output{}, files.outside
	case err != nil:
		return source.Output{}, explain(err, top, files)
	}
	output := source.Output{Sources: files.localNames(), ReadsRemote: files.namesRemote}
	linkedManagedBy := "kustomize-" + provenance.GetProvenance().Semver()
	for _, document := range documents {
		objects, err := manifest.Parse(top, document)
		if err != nil {
			return source.Output{}, err
		}
		for _, object := range objects {
			if labels := manifest.Map(object.Tree, "metadata", "labels"); labels[konfig.ManagedbyLabelKey] == linkedManagedBy {
				labels[konfig.ManagedbyLabelKey] = frozenManagedBy
			}
			output.Objects = append(output.Objects, object)
		}
	}
	return output, nil
}

// FileIn returns the name of the kustomization file in a folder, if it has one.
func FileIn(tree *source.Tree, dir string) (string, bool) {
	for _, name := range kustomizationsIn(dir) {
		if _, err := tree.Stat(name); err == nil || boundary.IsRefusal(err) { // its reader reports that
			return name, true
		}
	}
	return "", false
}

// kustomizationsIn returns the names that a folder's kustomization file can have.
func kustomizationsIn(dir string) []string {
	var names []string
	for _, base := range konfig.RecognizedKustomizationFileNames() {
		names = append(names, path.Join(dir, base))
	}
	return names
}

// build returns each object as JSON.
func build(ctx context.Context, files *disk, target schema.Target, dir string) (documents [][]byte, err error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	task := watchdog.Task{At: target.At("kustomize"), Target: target.Name, Input: dir}
	resources, err := run(ctx, task, options, files, files, dir)
	for _, resource := range resources {
		document, err := resource.MarshalJSON()
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", resource.GetKind(), resource.GetName(), err)
		}
		documents = append(documents, document)
	}
	return documents, err
}

func runKustomize(options *krusty.Options, system filesys.FileSystem, files *disk, dir string) (_ []*resource.Resource, err error) {
	// The built-in schema is slow to load, so it stays unless a build brings its own.
	defer func() {
		if files.setsOpenAPI {
			openapi.ResetOpenAPI()
		}
		if problem := recover(); problem != nil { // Kustomize panics on a bad schema, among others
			err = fmt.Errorf("%v", problem)
		}
	}()
	resources, err := krusty.MakeKustomizer(options).Run(system, dir)
	if files.setsOpenAPI {
		// A custom schema is added to whatever earlier builds loaded, so build again from nothing.
		openapi.ResetOpenAPI()
		resources, err = krusty.MakeKustomizer(options).Run(system, dir)
	}
	if err != nil {
		return nil, err
	}
	return resources.Resources(), nil
}

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}
