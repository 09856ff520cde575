package fleet

import (
	"context"
	"slices"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
)

// finish does to a chart's objects what the deployer does. Those of a chart that is not in the working tree stand at the owner.
func (c Chart) finish(ctx context.Context, objects []manifest.Object, owner diag.Position) (_ []manifest.Object, err error) {
	var crds, patched, spared []manifest.Object
	for _, object := range objects {
		if !c.isEditable() {
			object.Source = owner
		}
		switch {
		case object.Origin.HelmCRD && c.SkipCRDs:
		case object.Origin.HelmCRD:
			crds = append(crds, object)
		case !object.Named(), c.SparesHooks && isHook(object):
			spared = append(spared, object)
		default:
			patched = append(patched, object)
		}
	}
	for _, kustomization := range c.Patches {
		if patched, err = Patch(ctx, patched, kustomization); err != nil {
			return nil, err
		}
	}
	for i, object := range patched {
		patched[i] = WithMetadata(WithMetadata(object, "labels", c.Labels), "annotations", c.Annotations)
	}
	return InNamespace(slices.Concat(crds, patched, spared), c.Namespace), nil
}

func isHook(object manifest.Object) bool {
	return manifest.Text(object.Tree, "metadata", "annotations", "helm.sh/hook") != ""
}

// InNamespace gives a namespace to each object that needs one and has none. A custom kind does, unless its CRD is there and says not.
func InNamespace(objects []manifest.Object, namespace string) []manifest.Object {
	clusterWide := map[kube.GroupKind]bool{}
	for _, object := range objects {
		if spec := manifest.Get(object.Tree, "spec"); object.ID().Kind == "CustomResourceDefinition" && manifest.Text(spec, "scope") == "Cluster" {
			clusterWide[kube.GroupKind{Group: manifest.Text(spec, "group"), Kind: manifest.Text(spec, "names", "kind")}] = true
		}
	}
	objects = slices.Clone(objects)
	for i, object := range objects {
		id := object.ID()
		if kind := (kube.GroupKind{Group: id.Group, Kind: id.Kind}); namespace != "" && id.Kind != "" && id.Namespace == "" && !clusterWide[kind] && !kube.ClusterScoped(kind) {
			objects[i] = withMetadataField(object, "namespace", namespace)
		}
	}
	return objects
}

// WithoutNeedlessNamespaces takes the namespace from each object of a built-in kind that is cluster-wide.
func WithoutNeedlessNamespaces(objects []manifest.Object) []manifest.Object {
	objects = slices.Clone(objects)
	for i, object := range objects {
		if id := object.ID(); id.Namespace != "" && kube.ClusterScoped(kube.GroupKind{Group: id.Group, Kind: id.Kind}) {
			objects[i] = withMetadataField(object, "namespace", nil)
			delete(manifest.Map(objects[i].Tree, "metadata"), "namespace")
		}
	}
	return objects
}
