package flux

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// origin is what a source gives. Without files, it has either a fault or the reason why it is not followed.
type origin struct {
	files    fleet.Files
	why, fix string
	fault    error
	// includes is set if it also has folders of other repositories, which files lacks.
	includes bool
	// objects define it.
	objects []manifest.Object
	// gaps tell of the branches that the working tree stands for.
	gaps []fleet.Gap
}

func (o origin) stop(app fleet.App) (fleet.App, error) {
	if o.fault != nil {
		return app.Fail(o.fault)
	}
	return app.Unfollowed(o.why, o.fix), nil
}

// sourceOf reads a sourceRef or a chartRef of an app's owner.
func sourceOf(app fleet.App, written any) reference {
	return referenceFrom(app.OwnerCluster, app.Owner, written)
}

func referenceFrom(cluster string, holder manifest.Object, written any) reference {
	return reference{cluster, manifest.Text(written, "kind"), cmp.Or(manifest.Text(written, "namespace"), namespaceOf(holder)), manifest.Text(written, "name")}
}

// source returns a source's files. through names the artifacts that are being made of it.
func (w *walk) source(ctx context.Context, wanted reference, through []string) (found origin, err error) {
	if known, asked := w.sources[wanted]; asked {
		return known, nil
	}
	object, defined := w.lookUp(wanted)
	switch {
	case w.isOwn(wanted, object):
		found, err = w.own(ctx, wanted, object)
	case !defined:
		found = origin{why: "its source " + wanted.String() + " is not in this repository", fix: listAsSelf(wanted)}
	case object.ID().Kind == "ArtifactGenerator":
		found, err = w.artifact(ctx, wanted, object, through)
	default:
		address := cmp.Or(manifest.Text(object.Tree, "spec", "url"), manifest.Text(object.Tree, "spec", "endpoint"), "elsewhere")
		found = origin{why: "its source " + wanted.String() + " is at " + fleet.WithoutCredentials(address), fix: listAsSelf(wanted)}
	}
	if defined {
		found.objects = append([]manifest.Object{object}, found.objects...)
	}
	w.sources[wanted] = found
	return found, err
}

func listAsSelf(source reference) string {
	return "if that is this repository, list " + source.namespace + "/" + source.name + " under the target's `self`"
}

// isOwn reports whether a source is this checkout. Its object may be missing.
func (w *walk) isOwn(source reference, object manifest.Object) bool {
	address := manifest.Text(object.Tree, "spec", "url")
	switch {
	case object.ID().Kind == "ArtifactGenerator":
		return false
	case source.namespace == system && source.name == system, w.checkout.Lists(source.namespace + "/" + source.name):
		return true
	case address == "":
		return false
	}
	bootstrapped, _ := w.lookUp(reference{"", "GitRepository", system, system})
	return fleet.SameRepository(address, manifest.Text(bootstrapped.Tree, "spec", "url")) || w.checkout.IsOwn(address)
}

// own returns the working tree, or the commit that a GitRepository is pinned to.
func (w *walk) own(ctx context.Context, source reference, object manifest.Object) (origin, error) {
	files, spec := w.checkout.Files(), manifest.Map(object.Tree, "spec")
	var gaps []fleet.Gap
	if revision, pinned := w.revisionOf(ctx, spec["ref"]); pinned && source.kind == "GitRepository" {
		err := fleet.ErrNotInHistory
		if revision != "" {
			files, err = w.checkout.FilesAt(ctx, revision)
		}
		if errors.Is(err, fleet.ErrNotInHistory) {
			return origin{
				why: "its source " + source.String() + " is pinned to " + cmp.Or(revision, manifest.Text(spec, "ref", "semver")) + ", and " + err.Error(),
				fix: "fetch the tags and the history, or mend the source's ref",
			}, nil
		} else if err != nil {
			return origin{}, err
		}
	} else if spec != nil {
		gaps = []fleet.Gap{{
			Why: "what its source " + source.String() + " follows is taken to be the working tree", Assumes: "source",
			Depends: fleet.DigestOf(fleet.HostAndPath(manifest.Text(spec, "url")), spec["ref"], spec["include"], spec["sparseCheckout"]),
		}}
	}
	return origin{files: withoutIgnored(files, spec["ignore"]), includes: spec["include"] != nil, gaps: gaps}, nil
}

// revisionOf reads a GitRepository's ref in Flux's order. A branch pins nothing.
func (w *walk) revisionOf(ctx context.Context, ref any) (revision string, pinned bool) {
	switch name := manifest.Text(ref, "name"); {
	case manifest.Text(ref, "commit") != "":
		return manifest.Text(ref, "commit"), true
	case name != "":
		return name, strings.HasPrefix(name, "refs/tags/")
	case manifest.Text(ref, "semver") != "":
		return w.checkout.NewestTag(ctx, manifest.Text(ref, "semver")), true
	}
	return "refs/tags/" + manifest.Text(ref, "tag"), manifest.Text(ref, "tag") != ""
}

// artifact assembles what an ArtifactGenerator copies.
func (w *walk) artifact(ctx context.Context, wanted reference, generator manifest.Object, through []string) (origin, error) {
	if err := fleet.Cycle(through, wanted.String()); err != nil {
		return origin{fault: at(generator.Source, err)}, nil
	}
	spec := manifest.Get(generator.Tree, "spec")
	artifacts, sources := manifest.List(spec, "artifacts"), manifest.List(spec, "sources")
	made, found := newArtifact(), origin{}
	for _, copying := range manifest.List(artifacts[slices.IndexFunc(artifacts, func(a any) bool { return manifest.Text(a, "name") == wanted.name })], "copy") {
		alias, pattern, _ := strings.Cut(strings.TrimPrefix(manifest.Text(copying, "from"), "@"), "/")
		named := slices.IndexFunc(sources, func(source any) bool { return manifest.Text(source, "alias") == alias })
		if named < 0 {
			return origin{fault: diag.New(generator.Source, "artifact", "the ArtifactGenerator has no source with the alias "+alias, "list it under sources")}, nil
		}
		from, err := w.source(ctx, referenceFrom(wanted.cluster, generator, sources[named]), append(slices.Clip(through), wanted.String()))
		found.objects, found.gaps = append(found.objects, from.objects...), append(found.gaps, from.gaps...)
		if from.objects = found.objects; err != nil || from.files == nil {
			return from, err
		}
		if manifest.Text(copying, "strategy") == "Extract" {
			found.why, found.fix = "its source "+wanted.String()+" is unpacked from an archive", "none is needed"
			return found, nil
		}
		if err := made.copy(from.files, pattern, copying); err != nil {
			found.fault = at(generator.Source, err)
			return found, nil
		}
	}
	found.files = made
	return found, nil
}
