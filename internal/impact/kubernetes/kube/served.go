package kube

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes/scheme"
)

const (
	modelledMinor = 34 // the release on which the tables are measured
	linkedMinor   = 37 // the release whose Go types are linked
)

// Server is the API server that a target is meant for.
type Server struct {
	minor int
	more  []string
}

// NewServer returns the modelled server, or the release that kubeVersion names. It also serves apiVersions, each
// written as GROUP/VERSION or GROUP/VERSION/KIND.
func NewServer(kubeVersion string, apiVersions []string) Server {
	server := Server{minor: modelledMinor, more: apiVersions}
	if given, err := version.ParseGeneric(kubeVersion); err == nil {
		server.minor = int(given.Minor())
	}
	return server
}

func (s Server) String() string { return fmt.Sprintf("Kubernetes 1.%d", s.minor) }

// HasDropped reports whether the server no longer has a kind in any API version, and so holds no object of it.
func (s Server) HasDropped(kind GroupKind) bool {
	const only = "policy/v1beta1/PodSecurityPolicy" // every other kind that lost a version lives on in another
	return kind.Kind == "PodSecurityPolicy" && isBuiltinGroup(kind.Group) && s.minor >= unlinked[only].until &&
		!slices.Contains(s.more, only) && !slices.Contains(s.more, "policy/v1beta1")
}

// lifetime holds the first minor release that serves a kind in one API version, and the first that no longer does.
type lifetime struct{ since, until int }

// unlinked holds the API versions for which the linked types tell no lifetime. Without a kind, a row is for all.
var unlinked = map[string]lifetime{
	"apiextensions.k8s.io/v1":              {since: 16},
	"apiextensions.k8s.io/v1beta1":         {until: 22},
	"apiregistration.k8s.io/v1":            {since: 10},
	"apiregistration.k8s.io/v1beta1":       {until: 22},
	"autoscaling/v2beta1":                  {until: 25},
	"autoscaling/v2beta2":                  {until: 26},
	"batch/v2alpha1":                       {until: 21},
	"extensions/v1beta1/PodSecurityPolicy": {until: 16},
	"node.k8s.io/v1alpha1":                 {until: 24},
	"policy/v1beta1/PodSecurityPolicy":     {until: 25},
	"rbac.authorization.k8s.io/v1alpha1":   {until: 23},
	"scheduling.k8s.io/v1alpha1":           {until: 23},
}

// linkedType returns the Go type of a built-in kind in one API version, or nil.
func linkedType(kind schema.GroupVersionKind) reflect.Type {
	if known, ok := builtins[kind.Group][kind.Kind]; ok && kind.Version == modelledVersion(kind.Group) {
		return known.goType
	}
	return scheme.Scheme.AllKnownTypes()[kind]
}

func modelledVersion(group string) string {
	if group == "autoscaling" {
		return "v2"
	}
	return "v1"
}

func lifetimeOf(kind schema.GroupVersionKind) (life lifetime, known bool) {
	for _, key := range []string{kind.GroupVersion().String(), kind.GroupVersion().String() + "/" + kind.Kind} {
		if life, known = unlinked[key]; known && (life.until > 0 || linkedType(kind) != nil) {
			return life, true
		}
	}
	goType := linkedType(kind)
	if goType == nil {
		return lifetime{}, false
	}
	sample := reflect.Zero(reflect.PointerTo(goType)).Interface()
	if dated, ok := sample.(interface{ APILifecycleIntroduced() (int, int) }); ok {
		_, life.since = dated.APILifecycleIntroduced()
	}
	if dated, ok := sample.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, life.until = dated.APILifecycleRemoved()
	}
	return life, true
}

// isBuiltinGroup reports whether Kubernetes itself defines a group, so that no CRD is expected to.
func isBuiltinGroup(group string) bool { return builtins[group] != nil || group == "extensions" }

// isMisspeltGroup holds for a built-in kind in a group such as app or rbac. No CRD can define a group with no dot.
func isMisspeltGroup(kind schema.GroupVersionKind) bool {
	for _, kinds := range builtins {
		if _, builtIn := kinds[kind.Kind]; builtIn {
			return !strings.Contains(kind.Group, ".")
		}
	}
	return false
}

// serves judges the API version of an object in a built-in group.
func (s Server) serves(kind schema.GroupVersionKind) Verdict {
	apiVersion := kind.GroupVersion().String()
	if slices.Contains(s.more, apiVersion) || slices.Contains(s.more, apiVersion+"/"+kind.Kind) {
		return Verdict{}
	}
	refuse := func(format string, args ...any) Verdict {
		problem := fmt.Sprintf("%s does not serve %s in %s", s, kind.Kind, apiVersion) + fmt.Sprintf(format, args...)
		return Verdict{Faults: []Fault{{Problem: problem, Fix: s.otherVersion(kind)}}}
	}
	life, known := lifetimeOf(kind)
	alpha := strings.Contains(kind.Version, "alpha")
	switch {
	case life.until > 0 && s.minor >= life.until:
		return refuse(", which ended with 1.%d", life.until-1)
	case s.minor < life.since:
		return refuse(", which came with 1.%d", life.since)
	case !known && !alpha && s.minor <= linkedMinor:
		return refuse("")
	case !known || alpha || life.since >= firstBetaOffByDefault && strings.Contains(kind.Version, "beta") && kind.Group != "flowcontrol.apiserver.k8s.io":
		return Verdict{Unchecked: []string{fmt.Sprintf("the server refuses %s unless that API is switched on", apiVersion)}}
	}
	return Verdict{}
}

// firstBetaOffByDefault is the release from which new beta APIs have to be switched on.
const firstBetaOffByDefault = 24

// otherVersion words the way to an API version in which the server has the kind.
func (s Server) otherVersion(kind schema.GroupVersionKind) string {
	groups := []string{kind.Group}
	for group := range builtins {
		if group != "events.k8s.io" { // the core group has its only kind too
			groups = append(groups, group)
		}
	}
	for _, group := range groups {
		other := schema.GroupVersionKind{Group: group, Version: modelledVersion(group), Kind: kind.Kind}
		if life, known := lifetimeOf(other); known && life.since <= s.minor {
			return "use " + other.GroupVersion().String()
		}
	}
	return "remove the object, or correct its apiVersion and kind"
}
