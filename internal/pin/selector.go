package pin

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// selector chooses the objects that a patch changes. An empty field chooses all.
type selector struct {
	group, kind, name, namespace string
	labels, annotations          labels.Selector
	// patterns holds the fields that are regular expressions, as those of a target may be.
	patterns map[string]*regexp.Regexp
}

// selectorOf reads a patch's target. Without one, a strategic patch changes the object that it names.
func selectorOf(target, patch value) selector {
	if target.node == nil {
		metadata := patch.get("metadata")
		return selector{kind: patch.get("kind").text(), name: metadata.get("name").text(), namespace: metadata.get("namespace").text()}
	}
	s := selector{
		group: target.get("group").text(), kind: target.get("kind").text(), name: target.get("name").text(), namespace: target.get("namespace").text(),
		labels: labelSelector(target.get("labelSelector")), annotations: labelSelector(target.get("annotationSelector")),
		patterns: map[string]*regexp.Regexp{},
	}
	for _, text := range []string{s.group, s.kind, s.name, s.namespace} {
		if text != regexp.QuoteMeta(text) {
			s.patterns[text], _ = regexp.Compile("^(?:" + text + ")$") // kustomize refuses one that is not valid
		}
	}
	return s
}

func labelSelector(v value) labels.Selector {
	parsed, err := labels.Parse(v.text())
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

func (s selector) fits(wanted string, texts ...string) bool {
	pattern := s.patterns[wanted]
	return wanted == "" || slices.Contains(texts, wanted) || pattern != nil && slices.ContainsFunc(texts, pattern.MatchString)
}

func (s selector) selects(r *resource) bool {
	// A namespace that is left out is set further up, and may be any.
	inNamespace := r.namespaces[len(r.namespaces)-1] == "" || s.fits(s.namespace, r.namespaces...)
	if !s.fits(s.name, r.names...) || !inNamespace {
		return false
	}
	group, _, _ := strings.Cut(r.get("apiVersion").text(), "/")
	if !s.fits(s.kind, r.get("kind").text()) || !s.fits(s.group, group) {
		return false
	}
	if s.labels == nil {
		return true
	}
	own := stringMap(r.get("metadata", "labels"))
	maps.Copy(own, r.labels)
	return s.labels.Matches(labels.Set(own)) && s.annotations.Matches(labels.Set(stringMap(r.get("metadata", "annotations"))))
}

// mayBeIn is false of a file that cannot hold an object to select.
func (s selector) mayBeIn(content []byte) bool {
	return (s.patterns[s.kind] != nil || contains(content, s.kind)) && (s.patterns[s.name] != nil || contains(content, s.name))
}
