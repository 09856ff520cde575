package flux

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

func pathOf(kustomization manifest.Object) string {
	return fleet.Within(".", manifest.Text(kustomization.Tree, "spec", "path"))
}

// kustomization builds one, and says which folder that was.
func (w *walk) kustomization(ctx context.Context, from step) (fleet.App, fleet.Place, error) {
	if from.app.Owner.Tree == nil { // see FindAmong
		return from.app, fleet.Place{}, nil
	}
	app := withPolicy(from.app)
	source, err := w.source(ctx, sourceOf(app, manifest.Get(app.Owner.Tree, "spec", "sourceRef")), nil)
	if err != nil {
		return app, fleet.Place{}, err
	}
	if app.Inputs, app.Gaps = source.objects, slices.Clone(source.gaps); source.files == nil {
		app.Inputs = slices.Concat(app.Inputs, w.variables(app).from)
		app, err = source.stop(app)
		return app, fleet.Place{}, err
	}
	folder := source.files.Place(pathOf(app.Owner))
	// A prefix or a variable can give each round another name. Twice is how a Kustomization comes to manage itself.
	if first := slices.Index(from.folders, folder); first >= 0 && slices.Contains(from.folders[first+1:], folder) {
		app, err = app.Fail(diag.New(diag.Position{}, "cycle", "its folder "+folder.Shown+" leads to itself without end: "+strings.Join(from.ancestors[first:], " → "),
			"take the Kustomization out of the folder that it applies"))
		return app, folder, err
	}
	app, err = w.apply(ctx, app, source)
	return app, folder, err
}

func withPolicy(app fleet.App) fleet.App {
	spec := manifest.Map(app.Owner.Tree, "spec")
	if spec["prune"] != true {
		app.Policy.KeepsRemoved = app.Name + " does not prune"
	}
	switch manifest.Text(spec, "deletionPolicy") {
	case "Orphan":
		app.Policy.KeepsOnDeletion = app.Name + " has deletionPolicy: Orphan"
	case "", "MirrorPrune":
		app.Policy.KeepsOnDeletion = cmp.Or(app.Policy.KeepsOnDeletion, app.Policy.KeepsRemoved)
	}
	if spec["force"] == true {
		app.Policy.Forces = app.Name + " has force: true"
	}
	return app
}

// apply takes the controller's steps: build, decrypt, substitute, and add the common metadata.
func (w *walk) apply(ctx context.Context, app fleet.App, source origin) (fleet.App, error) {
	spec := manifest.Map(app.Owner.Tree, "spec")
	built, err := w.build(ctx, source.files, pathOf(app.Owner), app.Owner)
	w.earlier.add(app.Cluster, built.Objects) // it may hold its own variables
	variables := w.variables(app)
	app.Read, app.Inputs = built.Read, slices.Concat(app.Inputs, variables.from)
	_, isBadInput := errors.AsType[diag.List](err)
	switch remote := shownURLs(built.Remote); {
	case isBadInput && remote != "":
		return app.Unfollowed("it does not build without "+remote+", which is not fetched", copyRemote), nil
	case isBadInput && source.includes:
		return app.Unfollowed("it does not build without what its source includes from other repositories", "none is needed"), nil
	case isBadInput && strings.Contains(fleet.JSONText([]any{spec["path"], spec["components"]}), "${"):
		return app.Unfollowed("its path holds a variable that is not known", "none is needed; set it in git to have it followed"), nil
	case err != nil:
		return app.Fail(err)
	case remote != "":
		depends := fleet.DigestOf(fleet.JSONText(spec), variables.known, variables.encrypted)
		app.Gaps = append(app.Gaps, fleet.Gap{Why: "it is built without " + remote + ", which is not fetched", Fix: copyRemote, Depends: depends})
	}
	done, err := fleet.Derive(built, variables.digest(built.Objects), func() (substituted, error) { return variables.substitute(built.Objects) })
	if err != nil {
		return app.Fail(err)
	}
	app.Gaps, app.Warnings = append(app.Gaps, done.gaps...), app.Naming(slices.Concat(done.warnings, w.ownFilesIn(source.files, pathOf(app.Owner))))
	for _, object := range done.objects {
		for _, field := range []string{"labels", "annotations"} {
			object = fleet.WithMetadata(object, field, manifest.Map(spec, "commonMetadata", field))
		}
		app.Objects = append(app.Objects, withoutKeys(object, w.checkout.Tree().Modelled, spec["decryption"] != nil))
	}
	return app, nil
}

const copyRemote = "copy it into the repository to have it followed"

func shownURLs(addresses []string) string {
	shown := make([]string, len(addresses))
	for i, address := range addresses {
		shown[i] = fleet.WithoutCredentials(address)
	}
	return strings.Join(slices.Compact(shown), ", ")
}

// withoutKeys drops what SOPS keeps beside the values, as decrypting does. A plan's rules must still see that there was some.
func withoutKeys(object manifest.Object, leavesMark, decrypts bool) manifest.Object {
	if manifest.Map(object.Tree, "sops") == nil {
		return object
	}
	tree := maps.Clone(object.Map())
	if delete(tree, "sops"); leavesMark {
		tree["sops"] = map[string]any{"decrypted": decrypts}
	}
	object.Tree = tree
	return object
}

// build runs Kustomize on the folder's kustomization, or on one made from its files, with the spec's fields written into it.
func (w *walk) build(ctx context.Context, files fleet.Files, folder string, owner manifest.Object) (fleet.Built, error) {
	if files.Kind(folder) != fleet.Folder {
		return fleet.Built{}, fleet.NoSuchPath(folder)
	}
	e, err := editsOf(manifest.Map(owner.Tree, "spec"))
	if err != nil {
		return fleet.Built{}, err
	}
	e.Components = slices.DeleteFunc(e.Components, func(component string) bool {
		return e.IgnoreMissingComponents && files.Kind(fleet.Within(folder, component)) == fleet.Missing
	})
	var manifests []string
	if _, found := fleet.KustomizationIn(files, folder); !found {
		manifests = manifestsIn(files, folder)
	}
	built, err := w.checkout.BuildEdited(ctx, files, folder, fleet.DigestOf(fleet.JSONText(e), manifests), func(k types.Kustomization) types.Kustomization {
		for _, name := range manifests {
			k.Resources = append(k.Resources, "./"+strings.TrimPrefix(name, folder+"/"))
		}
		return e.writtenInto(k)
	})
	if err != nil {
		return built, cmp.Or(strayDocument(files, manifests), err)
	}
	return built, nil
}

// ownFilesIn warns if Flux would apply goldpin's config or goldens, which no render reads.
func (w *walk) ownFilesIn(files fleet.Files, folder string) (warnings diag.List) {
	source, isRepository := files.(*unignored)
	if !isRepository || source.Files != w.checkout.Files() {
		return nil
	}
	for _, generated := range w.checkout.Tree().Generated {
		name, isFound := w.checkout.FromTop(generated), false
		for above := path.Dir(name); !isFound; above = path.Dir(above) {
			if _, isListed := fleet.KustomizationIn(files, above); isListed || above == "." && folder != "." {
				break
			}
			isFound = above == folder
		}
		if !isFound {
			continue
		}
		if info, err := w.checkout.Tree().Stat(generated); err == nil && info.IsDir() {
			name += "/target/object.yaml"
		}
		if path.Ext(name) == ".yaml" && !source.ignores(name, false) {
			warnings.Add(diag.Position{}, "applied-goldens", "Flux would apply "+generated+", as it lies in a folder with no kustomization.yaml", "list it in .sourceignore")
		}
	}
	return warnings
}

// strayDocument finds YAML that is no object, which Kustomize reports in its own terms.
func strayDocument(files fleet.Files, names []string) error {
	for _, name := range names {
		documents, _ := fleet.ReadObjects(files, name, fleet.Digests{}) // the build reports what cannot be read
		if at := slices.IndexFunc(documents, func(document manifest.Object) bool { return !document.Named() }); at >= 0 {
			return diag.New(documents[at].Source, "kustomize", "Flux applies all YAML in a folder with no kustomization.yaml, and this is no object with a name",
				"list the file in .sourceignore, or give the folder a kustomization.yaml")
		}
	}
	return nil
}

// manifestsIn lists the YAML files below a folder, and in place of their files the folders that have a kustomization.
func manifestsIn(files fleet.Files, folder string) (names []string) {
	for _, entry := range files.List(folder) {
		name := path.Join(folder, entry.Name)
		if !entry.IsFolder {
			if extension := path.Ext(name); extension == ".yaml" || extension == ".yml" {
				names = append(names, name)
			}
		} else if _, found := fleet.KustomizationIn(files, name); found {
			names = append(names, name)
		} else {
			names = append(names, manifestsIn(files, name)...)
		}
	}
	return names
}

// edits are the fields that a Kustomization's spec and a HelmRelease's post-renderer share with a kustomization.
type edits struct {
	TargetNamespace, NamePrefix, NameSuffix *string
	Patches                                 []struct {
		Patch  string
		Target *types.Selector
	}
	PatchesStrategicMerge []json.RawMessage
	PatchesJSON6902       []struct {
		Patch  json.RawMessage
		Target *types.Selector
	}
	Images                    []types.Image
	Components, BuildMetadata []string
	IgnoreMissingComponents   bool
}

func editsOf(spec map[string]any) (e edits, _ error) {
	if err := json.Unmarshal([]byte(fleet.JSONText(spec)), &e); err != nil {
		field := "a field"
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			field = wrong.Field
		}
		return e, diag.New(diag.Position{}, "type", field+" in its spec has the wrong type", "write it as Flux's API says; a tag that looks like a number needs quotes")
	}
	return e, nil
}

func (e edits) writtenInto(k types.Kustomization) types.Kustomization {
	k.Namespace, k.NamePrefix, k.NameSuffix = *cmp.Or(e.TargetNamespace, &k.Namespace), *cmp.Or(e.NamePrefix, &k.NamePrefix), *cmp.Or(e.NameSuffix, &k.NameSuffix)
	for _, patch := range e.Patches {
		k.Patches = append(k.Patches, types.Patch{Patch: patch.Patch, Target: patch.Target})
	}
	for _, patch := range e.PatchesStrategicMerge {
		k.PatchesStrategicMerge = append(k.PatchesStrategicMerge, types.PatchStrategicMerge(patch)) //nolint:staticcheck // older APIs have it
	}
	for _, patch := range e.PatchesJSON6902 {
		k.PatchesJson6902 = append(k.PatchesJson6902, types.Patch{Patch: string(patch.Patch), Target: patch.Target}) //nolint:staticcheck // likewise
	}
	k.Components = append(k.Components, e.Components...)
	for _, image := range e.Images {
		k.Images = withImage(k.Images, image)
	}
	if e.BuildMetadata != nil {
		k.BuildMetadata = e.BuildMetadata
	}
	return k
}

// withImage merges by name. A tag and a digest both choose the version, so either replaces both.
func withImage(images []types.Image, image types.Image) []types.Image {
	at := slices.IndexFunc(images, func(other types.Image) bool { return other.Name == image.Name })
	if at < 0 {
		return append(images, image)
	}
	if images[at].NewName = cmp.Or(image.NewName, images[at].NewName); image.NewTag != "" || image.Digest != "" {
		images[at].NewTag, images[at].Digest = image.NewTag, image.Digest
	}
	return images
}
