package argocd

import (
	"bytes"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/schema"
)

// readRoot returns the app of what the target names, which something other than Argo CD applies.
func readRoot(ctx context.Context, checkout *fleet.Checkout, target schema.Target) (fleet.App, error) {
	root := fleet.App{Name: "the target's root", Owner: manifest.Object{Source: target.At("argocd")}, Read: fleet.Digests{}}
	files, faults := checkout.Files(), diag.List(nil)
	isWanted := func(name string) bool { return !glob.Excluded(target.ArgoCD, files.Place(name).Shown) }
	names, err := namedBy(checkout, target)
	if err := faults.Collect(err); err != nil {
		return root, err
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !isWanted(name) }) {
		if kind := kindOfFolder(files, name); files.Kind(name) == fleet.Folder && kind != directorySource {
			part, err := rootFolder(ctx, checkout, root, name, kind)
			if err != nil {
				return root, err
			}
			root.Objects, root.Gaps = append(root.Objects, part.Objects...), append(root.Gaps, part.Gaps...)
			root.Faults, root.Warnings = append(root.Faults, part.Faults...), append(root.Warnings, part.Warnings...)
			root.HidesApps = root.HidesApps || kind == helmSource && !part.Known()
			continue
		}
		for _, file := range manifestsAt(files, name) {
			if !isWanted(file) {
				continue
			}
			objects, err := rootFile(files, file, root.Read)
			if err := faults.Collect(err); err != nil {
				return root, err
			}
			root.Objects = append(root.Objects, objects...)
		}
	}
	objects, conflicts := eachDefinedOnce(root.Objects)
	root.Objects, root.Faults = objects, slices.Concat(root.Faults, faults, conflicts)
	return root, nil
}

// namedBy returns the files and folders that the target's globs match.
func namedBy(checkout *fleet.Checkout, target schema.Target) (names []string, _ error) {
	var missing diag.List
	for i, written := range target.ArgoCD {
		if strings.HasPrefix(written, "!") {
			continue
		}
		for _, pattern := range withoutBraces(written) {
			start, wildcards := glob.Split(pattern)
			found := matching(checkout.Files(), checkout.FromTop(start), wildcards)
			if names = append(names, found...); found == nil && wildcards == "" && pattern == written {
				missing.Add(target.AtItem("argocd", i), "missing-file", "there is no file or folder "+start, "mend the path, which starts from the config's folder")
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), missing.Err()
}

func withoutBraces(pattern string) (patterns []string) {
	for _, choice := range glob.Alternatives(pattern) {
		patterns = append(patterns, withoutBraces(choice)...)
	}
	if patterns == nil {
		return []string{pattern}
	}
	return patterns
}

// manifestsAt lists a file, or those below a folder but for hidden ones and charts' templates.
func manifestsAt(files fleet.Files, name string) (names []string) {
	if files.Kind(name) == fleet.File && isManifest(name) {
		return []string{name}
	}
	for _, entry := range files.List(name) {
		isTemplates := entry.Name == "templates" && files.Kind(path.Join(name, chartFile)) == fleet.File
		if inner := path.Join(name, entry.Name); !strings.HasPrefix(entry.Name, ".") && !isTemplates && (entry.IsFolder || isManifest(inner)) {
			names = append(names, manifestsAt(files, inner)...)
		}
	}
	return names
}

// rootFile returns a file's objects if one of them is Argo CD's. Other files there are values, patches, or an app's source.
func rootFile(files fleet.Files, name string, read fleet.Digests) ([]manifest.Object, error) {
	data, err := files.ReadFile(name)
	if err != nil || !bytes.Contains(manifest.Decode(data), []byte(group+"/")) {
		return nil, err
	}
	noted := fleet.Digests{}
	objects, err := fleet.ReadObjects(files, name, noted)
	if err == nil && !slices.ContainsFunc(objects, isArgoCDs) {
		return nil, nil
	}
	maps.Copy(read, noted)
	return slices.DeleteFunc(objects, func(object manifest.Object) bool { return !object.Named() }), err
}

func isArgoCDs(object manifest.Object) bool {
	return DefinesApp(object) || object.ID().Group == group && object.ID().Kind == "AppProject"
}

// rootFolder builds a kustomization, or renders a chart under its folder's name. It adds to the root's Read.
func rootFolder(ctx context.Context, checkout *fleet.Checkout, root fleet.App, folder string, kind sourceKind) (fleet.App, error) {
	files, part := checkout.Files(), fleet.App{Name: "folder " + checkout.Files().Place(folder).Shown, Owner: root.Owner, Read: root.Read}
	if kind == helmSource {
		noteFolder(files, folder, root.Read)
		part.Charts = []fleet.Chart{{Folder: files.Place(folder), Release: normalize(path.Base(path.Join(home, folder))), Namespace: home}}
		rendered, err := checkout.Render(ctx, part)
		rendered.Objects = asApplied(rendered.Objects, home)
		return rendered.App, err
	}
	found, err := reader{checkout: checkout, app: part}.kustomize(ctx, files, folder, kustomizeOptions{})
	if err != nil {
		return part.Fail(err)
	} else if found.why != "" {
		return part.Unfollowed(found.why, found.fix), nil
	}
	part.Objects, part.Gaps = found.objects, found.gaps
	return part, nil
}

// eachDefinedOnce gives Argo CD's objects its namespace, and refuses two definitions of one object that differ.
func eachDefinedOnce(all []manifest.Object) (objects []manifest.Object, conflicts diag.List) {
	first := map[manifest.ID]manifest.Object{}
	for _, object := range all {
		if isArgoCDs(object) {
			object = fleet.InNamespace([]manifest.Object{object}, home)[0]
		}
		if other, seen := first[object.ID()]; !seen || !object.Named() {
			first[object.ID()], objects = object, append(objects, object)
		} else if !manifest.Equal(other.Tree, object.Tree) {
			conflicts.Add(object.Source, "duplicate-object", object.ID().String()+" is also defined in "+other.Source.File,
				"rename one, or give each Argo CD a target of its own")
		}
	}
	return objects, conflicts
}
