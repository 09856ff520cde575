package kube

import (
	"encoding/json"
	"fmt"
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/goldpin/goldpin/internal/manifest"
)

func (s Server) validateBuiltin(written fields) Verdict {
	kind := schema.FromAPIVersionAndKind(manifest.Text(written, "apiVersion"), manifest.Text(written, "kind"))
	if kind.Version == "" || kind.Kind == "" || written["metadata"] == nil {
		return Verdict{} // not a Kubernetes object
	}
	if !isBuiltinGroup(kind.Group) && !isMisspeltGroup(kind) {
		return s.validateUnknown(written)
	}
	verdict, goType := s.serves(kind), linkedType(kind)
	if verdict.Faults != nil || verdict.Unchecked != nil || goType == nil {
		return verdict
	}
	walk := structure{server: s}
	walk.visit(builtinShape(goType), written)
	for _, gated := range walk.gated {
		verdict.Unchecked = append(verdict.Unchecked, gated.String())
	}
	groupKind := GroupKind{kind.Group, kind.Kind}
	verdict.Faults = slices.Concat(walk.faults, s.metadataFaults(written, s.nameRule(kind.Kind), ClusterScoped(groupKind)))
	switch t := Builtin(groupKind); {
	case t == nil || kind.Version != "v1" && kind.Version != modelledVersion(kind.Group):
	case kind.Kind == "CustomResourceDefinition":
		verdict.Faults = append(verdict.Faults, definitionFaults(written)...)
	default:
		verdict.Faults = append(verdict.Faults, s.check(t.shape, t.checked(written))...)
	}
	return verdict
}

// checked returns a manifest as the rows of checks see it: stored, but with its name.
func (t *Type) checked(written fields) fields {
	config := t.config(written)
	delete(config, "metadata")
	stored := t.stored(&decoder{}, config)
	stored["metadata"] = written["metadata"]
	return stored
}

func (g Gated) String() string {
	return fmt.Sprintf("the server ignores or refuses %s unless the feature gate %s is on", g.Field, g.Gate)
}

// validateUnknown checks what holds for every kind. Any server refuses a name that is no path segment.
func (s Server) validateUnknown(written fields) Verdict {
	if manifest.Text(written, "metadata", "name") == "" {
		return Verdict{}
	}
	walk := structure{server: s}
	walk.enter("metadata")
	for _, key := range []string{"labels", "annotations"} {
		walk.enter(key)
		walk.visit(metadataShape().fields[key], manifest.Get(written, "metadata", key))
		walk.leave()
	}
	return Verdict{Faults: append(walk.faults, s.metadataFaults(written, pathSegment, true)...)}
}

// TakesLabels reports whether the server has nothing against a manifest's own labels.
func (s Server) TakesLabels(written map[string]any) bool {
	types := structure{server: s}
	types.visit(metadataShape().fields["labels"], manifest.Get(written, "metadata", "labels"))
	if len(types.faults) > 0 {
		return false
	}
	texts := checker{server: s, cursor: types.cursor}
	texts.apply(metadataChecks(), written)
	return len(texts.faults) == 0
}

// nameRules holds the kinds whose names are not DNS subdomains.
var nameRules = map[string]apivalidation.ValidateNameFunc{
	"Service": apivalidation.NameIsDNS1035Label, "Namespace": apivalidation.NameIsDNSLabel, "StatefulSet": apivalidation.NameIsDNSLabel,
	"Role": pathSegment, "RoleBinding": pathSegment, "ClusterRole": pathSegment, "ClusterRoleBinding": pathSegment,
	"PodDisruptionBudget": pathSegment, "APIService": pathSegment, "CertificateSigningRequest": pathSegment,
	"Event": pathSegment, "IPAddress": pathSegment, "CSIDriver": pathSegment,
}

func (s Server) nameRule(kind string) apivalidation.ValidateNameFunc {
	switch {
	case kind == "Service" && s.minor > modelledMinor: // later releases let it start with a digit
		return apivalidation.NameIsDNSLabel
	case nameRules[kind] != nil:
		return nameRules[kind]
	}
	return apivalidation.NameIsDNSSubdomain
}

func (s Server) metadataFaults(written fields, validName apivalidation.ValidateNameFunc, anyNamespace bool) []Fault {
	metadata := manifest.Map(written, "metadata")
	meta := metav1.ObjectMeta{Name: manifest.Text(metadata, "name"), GenerateName: manifest.Text(metadata, "generateName")}
	if meta.Name == "" && meta.GenerateName != "" {
		meta.Name = "generated"
	}
	if !anyNamespace {
		meta.Namespace = manifest.Text(metadata, "namespace")
	}
	if metadata["ownerReferences"] != nil || metadata["finalizers"] != nil {
		if whole, ok := convert[metav1.ObjectMeta](metadata); ok {
			meta.OwnerReferences, meta.Finalizers = whole.OwnerReferences, whole.Finalizers
		}
	}
	faults := faultsOf(apivalidation.ValidateObjectMeta(&meta, meta.Namespace != "", validName, field.NewPath("metadata")))
	// The library does not say which label or annotation it refuses.
	walk := checker{server: s, cursor: cursor{faults: faults}}
	walk.apply(metadataChecks(), written)
	return walk.faults
}

// convert reads a tree as one of the server's Go types. The check of the structure reports why one does not convert.
func convert[T any](tree any) (typed T, ok bool) {
	encoded, err := json.Marshal(tree)
	ok = err == nil && kjson.UnmarshalCaseSensitivePreserveInts(encoded, &typed) == nil
	return typed, ok
}
