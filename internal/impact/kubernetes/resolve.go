package kubernetes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
)

// labelSelector is a selector with the labels that it asks for outright, by which candidates are looked up.
type labelSelector struct {
	labels.Selector // nil if there is none, or if it selects everything
	exact           labels.Set
}

// controllerLabels are put on pods by their controllers, so no template shows them.
var controllerLabels = slices.Concat(kube.JobLabels, []string{
	"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", "controller-revision-hash", "pod-template-hash",
	"pod-template-generation", "batch.kubernetes.io/job-completion-index", "rollouts-pod-template-hash",
})

func newLabelSelector(written any) labelSelector {
	exact := kube.Labels(manifest.Get(written, "matchLabels"))
	maps.DeleteFunc(exact, func(key, value string) bool {
		return slices.Contains(controllerLabels, key) || placeholder.MatchString(value)
	})
	selector := labels.SelectorFromValidatedSet(exact)
	for _, expression := range manifest.List(written, "matchExpressions") {
		if one := kube.Selector(map[string]any{"matchExpressions": []any{expression}}); one != nil && !slices.Contains(controllerLabels, manifest.Text(expression, "key")) {
			requirements, _ := one.Requirements()
			selector = selector.Add(requirements...)
		}
	}
	if selector.Empty() {
		return labelSelector{}
	}
	return labelSelector{selector, exact}
}

// selectable returns what a selector would have to ask for to get the object, and the labels that it would see.
func selectable(e *entry) (kind string, carried any) {
	if e.is("Service") {
		return "Service", manifest.Get(e.Tree, "metadata", "labels")
	}
	if pod := podOf(e); pod != nil {
		return podsKind, manifest.Get(pod, "metadata", "labels")
	}
	return "", nil
}

var byLabel = &index{keys: func(e *entry) []string {
	kind, carried := selectable(e)
	if kind == "" {
		return nil
	}
	keys := []string{kind}
	for key, value := range manifest.Map(carried) {
		keys = append(keys, kind+" "+key+"="+manifest.Text(value))
	}
	return keys
}}

// secretMakers holds the custom kinds from which a controller makes a Secret, and where they name it if not by their own name.
var secretMakers = map[string][]string{
	"Certificate.cert-manager.io":        {"spec", "secretName"},
	"ExternalSecret.external-secrets.io": {"spec", "target", "name"},
	"SealedSecret.bitnami.com":           {"spec", "template", "metadata", "name"},
}

var byName = &index{keys: func(e *entry) []string {
	if at := secretMakers[e.qualifiedKind()]; at != nil {
		return []string{"Secret/" + cmp.Or(manifest.Text(e.Tree, at...), e.id.Name)}
	}
	return []string{e.subject()}
}}

// referents returns the objects that a reference of an object means, whether or not they have its part.
// It looks in other targets only if the object's own has none, and never in one with a copy of the object:
// that is the same software with other values.
func (inv *inventory) referents(from *entry, ref reference) []*entry {
	if ref.kind == ownPod {
		return []*entry{from}
	}
	for _, scope := range []indexKey{{target: from.target}, {anyTarget: true}} {
		var found []*entry
		for _, candidate := range inv.candidates(ref, scope) {
			if ref.means(candidate) && (!scope.anyTarget || !inv.hasCopy(candidate.target, from)) {
				found = append(found, candidate)
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

func (inv *inventory) candidates(ref reference, scope indexKey) []*entry {
	under := func(by *index, key string) []*entry {
		scope.key = key
		return inv.filed(by, scope)
	}
	if ref.selector.Selector == nil {
		return under(byName, ref.kind+"/"+ref.name)
	}
	fewest := under(byLabel, ref.kind)
	for key, value := range ref.selector.exact {
		if filed := under(byLabel, ref.kind+" "+key+"="+value); len(filed) < len(fewest) {
			fewest = filed
		}
	}
	return fewest
}

func (inv *inventory) hasCopy(target string, of *entry) bool {
	return slices.ContainsFunc(inv.filed(byName, indexKey{key: of.subject(), target: target}), func(other *entry) bool { return other.id == of.id })
}

// means takes an object with no namespace to be in whichever the other has.
func (ref reference) means(e *entry) bool {
	if ref.namespace != e.id.Namespace && ref.namespace != "" && e.id.Namespace != "" {
		return false
	}
	if ref.selector.Selector == nil {
		return true
	}
	_, carried := selectable(e)
	return ref.selector.Matches(kube.Labels(carried))
}

// metBy reports whether an object has the part that the reference needs, or may get it from a controller.
func (ref reference) metBy(e *entry) bool {
	switch name := ref.part.name; ref.part.kind {
	case configKey:
		return !e.is("ConfigMap", "Secret") || manifest.Text(e.Tree, "type") == "kubernetes.io/service-account-token" ||
			slices.ContainsFunc([]string{"data", "stringData", "binaryData"}, func(holder string) bool {
				_, has := manifest.Map(e.Tree, holder)[name]
				return has
			})
	case servicePort:
		return !e.is("Service") || manifest.Text(e.Tree, "spec", "type") == "ExternalName" ||
			slices.ContainsFunc(manifest.List(e.Tree, "spec", "ports"), func(port any) bool {
				number := fmt.Sprint(manifest.Get(port, "port"))
				return manifest.Text(port, "name") == name || number == name || placeholder.MatchString(number)
			})
	case container:
		return podOf(e) == nil || slices.ContainsFunc(containersOf(podOf(e)), func(c any) bool { return manifest.Text(c, "name") == name })
	case containerPort:
		return slices.ContainsFunc(containersOf(podOf(e)), func(c any) bool {
			return (ref.kind != ownPod || manifest.Text(c, "name") == ref.name) && slices.ContainsFunc(manifest.List(c, "ports"), func(port any) bool {
				own := manifest.Text(port, "name")
				return withProtocol(own, port) == name || ref.kind == ownPod && own == name
			})
		})
	}
	return true
}

// state says how far a reference resolves.
type state int

const (
	noReferent state = iota
	noPart
	resolved
)

func (inv *inventory) resolve(from *entry, ref reference) (state, []*entry) {
	switch found := inv.referents(from, ref); {
	case found == nil:
		return noReferent, nil
	case slices.ContainsFunc(found, ref.metBy):
		return resolved, found
	default:
		return noPart, found
	}
}

// inEveryCluster reports whether a reference names something that Kubernetes itself creates.
func (ref reference) inEveryCluster() bool {
	return strings.HasPrefix(ref.name, "system:") || ref.kind == "PriorityClass" && strings.HasPrefix(ref.name, "system-") || slices.Contains([]string{
		"ServiceAccount/default", "ConfigMap/kube-root-ca.crt", "Role/extension-apiserver-authentication-reader",
		"ClusterRole/cluster-admin", "ClusterRole/admin", "ClusterRole/edit", "ClusterRole/view",
	}, ref.kind+"/"+ref.name)
}
