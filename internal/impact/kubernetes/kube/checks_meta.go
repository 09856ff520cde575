package kube

import (
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/goldpin/goldpin/internal/manifest"
)

const withMetadata = anyObject + " core.PodTemplateSpec core.PersistentVolumeClaimTemplate"

var metadataRows = []check{
	{in: withMetadata, at: "metadata.labels", test: eachKey(labelKey)},
	{in: withMetadata, at: "metadata.labels.*", test: labelValue},
	{in: withMetadata, at: "metadata.annotations", test: eachKey(annotationKey)},
	{in: withMetadata, at: "metadata.annotations", test: withinSize(apivalidation.TotalAnnotationSizeLimitB)},
}

var selectorChecks = []check{
	{in: "meta.LabelSelector", at: "matchLabels", test: eachKey(labelKey)},
	{in: "meta.LabelSelector", at: "matchLabels.* matchExpressions[*].values[*]", test: labelValue},
	{in: "meta.LabelSelectorRequirement", at: "key", test: all(required, labelKey)},
	{in: "meta.LabelSelectorRequirement", at: "operator", test: all(required, oneOf("In", "NotIn", "Exists", "DoesNotExist"))},
	{in: "meta.LabelSelectorRequirement core.NodeSelectorRequirement", at: "values", when: is("operator", "In", "NotIn"), test: required},
	{in: "meta.LabelSelectorRequirement core.NodeSelectorRequirement", at: "values", when: is("operator", "Exists", "DoesNotExist"),
		test: forbidden("with this operator")},
}

func annotationKey(key any, holder fields) string {
	return labelKey(strings.ToLower(manifest.Text(key)), holder)
}

func withinSize(most int) test {
	return func(value any, _ fields) string {
		size := 0
		for key, text := range manifest.Map(value) {
			size += len(key) + len(manifest.Text(text))
		}
		return unless(size <= most, "must hold at most 256 KiB")
	}
}

// Selector reads a label selector. It returns nil for one that is absent or not valid.
func Selector(tree any) labels.Selector {
	typed, ok := convert[metav1.LabelSelector](tree)
	if tree == nil || !ok {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&typed)
	if err != nil {
		return nil
	}
	return selector
}

// Labels reads a mapping of labels, in which null is the empty value.
func Labels(tree any) labels.Set {
	set := labels.Set{}
	for key, value := range manifest.Map(tree) {
		set[key] = manifest.Text(value)
	}
	return set
}
