package argocd

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

type kustomizeOptions struct {
	NamePrefix, NameSuffix, Namespace string
	Images, Components                []string
	Replicas                          []struct {
		Name  string
		Count intstr.IntOrString
	}
	Patches                         []types.Patch
	CommonLabels, CommonAnnotations map[string]string

	LabelWithoutSelector, LabelIncludeTemplates, CommonAnnotationsEnvsubst, IgnoreMissingComponents bool
}

func (r reader) kustomize(ctx context.Context, files fleet.Files, folder string, options kustomizeOptions) (output, error) {
	kustomization, found, err := fleet.ReadKustomization(files, folder)
	if err != nil {
		return output{}, err
	} else if !found {
		return output{}, diag.New(diag.Position{}, "missing-file", folder+" has no kustomization", "add one, or take kustomize out of the source")
	}
	if options.IgnoreMissingComponents {
		options.Components = slices.DeleteFunc(options.Components, func(name string) bool { return files.Kind(fleet.Within(folder, name)) == fleet.Missing })
	}
	if kustomization, err = r.edited(kustomization, options); err != nil {
		return output{}, err
	}
	built, err := r.checkout.Build(ctx, files, folder, kustomization)
	maps.Copy(r.app.Read, built.Read)
	var remote []string
	for _, address := range slices.Compact(built.Remote) {
		remote = append(remote, fleet.WithoutCredentials(address))
	}
	const copyRemote = "copy it into the repository to have it followed"
	_, isBadInput := errors.AsType[diag.List](err)
	switch unfetched := strings.Join(remote, ", ") + ", which is not fetched"; {
	case isBadInput && r.noteServerSettings(files, built.Read):
		return output{why: "its kustomization has helmCharts or a plugin, which need settings of the server", fix: "make a chart a source of the Application to have it followed"}, nil
	case isBadInput && remote != nil:
		noteFolder(files, folder, r.app.Read)
		return output{why: "it does not build without " + unfetched, fix: copyRemote}, nil
	case err == nil && remote != nil:
		text, _ := decode[any](options) // it has been decoded from such a tree
		return output{objects: built.Objects, gaps: []fleet.Gap{{Why: "it is built without " + unfetched, Fix: copyRemote, Depends: fleet.DigestOf(text)}}}, nil
	}
	return output{objects: built.Objects}, err
}

// noteServerSettings reports whether a kustomization that a build has read runs a program, and notes the folder of each that does.
func (r reader) noteServerSettings(files fleet.Files, read fleet.Digests) (found bool) {
	for _, shown := range slices.Sorted(maps.Keys(read)) {
		name := r.checkout.FromTop(shown)
		if file, _ := fleet.KustomizationIn(files, path.Dir(name)); file != name {
			continue
		}
		if k, _, err := fleet.ReadKustomization(files, path.Dir(name)); err == nil && len(k.HelmCharts)+len(k.Generators) > 0 {
			noteFolder(files, path.Dir(name), r.app.Read)
			found = true
		}
	}
	return found
}

// edited does what `kustomize edit` does for each option.
func (r reader) edited(k types.Kustomization, o kustomizeOptions) (types.Kustomization, error) {
	for field, value := range map[*string]string{&k.NamePrefix: o.NamePrefix, &k.NameSuffix: o.NameSuffix, &k.Namespace: o.Namespace} {
		if value != "" {
			*field = value
		}
	}
	for _, image := range o.Images {
		k.Images = withImage(k.Images, r.expand(image))
	}
	for _, replica := range o.Replicas {
		count, err := strconv.ParseInt(replica.Count.String(), 10, 64)
		if err != nil {
			return k, diag.New(diag.Position{}, "type", "the count of replicas for "+replica.Name+" is no number", "write one")
		}
		k.Replicas = append(slices.DeleteFunc(k.Replicas, func(other types.Replica) bool { return other.Name == replica.Name }), types.Replica{Name: replica.Name, Count: count})
	}
	with := func(own, added map[string]string, expands bool) map[string]string {
		all := map[string]string{}
		maps.Copy(all, own)
		for key, value := range added {
			if all[key] = value; expands {
				all[key] = r.expand(value)
			}
		}
		return all
	}
	if o.LabelWithoutSelector {
		k.Labels = append(k.Labels, types.Label{Pairs: with(nil, o.CommonLabels, true), IncludeTemplates: o.LabelIncludeTemplates})
	} else {
		k.CommonLabels = with(k.CommonLabels, o.CommonLabels, true) //nolint:staticcheck // that is the field which Argo CD edits
	}
	k.CommonAnnotations = with(k.CommonAnnotations, o.CommonAnnotations, o.CommonAnnotationsEnvsubst)
	k.Patches = append(k.Patches, o.Patches...)
	for _, component := range o.Components {
		if !slices.Contains(k.Components, component) {
			k.Components = append(k.Components, component)
		}
	}
	return k, nil
}

// withImage reads [OLD=]NAME[:TAG][@DIGEST], which takes the place of the entry for that image. A * keeps a part of that entry.
func withImage(images []types.Image, written string) []types.Image {
	var image types.Image
	old, name, renames := strings.Cut(written, "=")
	if !renames {
		name = old
	}
	name, image.Digest, _ = strings.Cut(name, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		name, image.NewTag = name[:colon], name[colon+1:]
	}
	if image.Name = name; renames {
		image.Name, image.NewName = old, name
	}
	var before types.Image
	if at := slices.IndexFunc(images, func(other types.Image) bool { return other.Name == image.Name }); at >= 0 {
		before = images[at]
		images = slices.Delete(images, at, at+1)
	}
	for part, kept := range map[*string]string{&image.NewName: before.NewName, &image.NewTag: before.NewTag, &image.Digest: before.Digest} {
		if *part == "*" {
			*part = kept
		}
	}
	images = append(images, image)
	slices.SortStableFunc(images, func(a, b types.Image) int { return strings.Compare(a.Name, b.Name) })
	return images
}

// noteAll makes the app depend on a folder that something else renders, and on what the kustomizations in it build on.
func (r reader) noteAll(ctx context.Context, files fleet.Files, folder string) {
	noteFolder(files, folder, r.app.Read)
	for _, name := range fleet.Walk(files, folder) {
		if strings.HasPrefix(strings.ToLower(path.Base(name)), "kustomization") {
			_, _ = r.kustomize(ctx, files, path.Dir(name), kustomizeOptions{}) // only what it reads is of use
		}
	}
}
