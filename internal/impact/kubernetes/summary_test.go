package kubernetes

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/impact"
)

func TestASchemaSummaryNamesEachPropertyRightly(t *testing.T) {
	const root = ".schema.openAPIV3Schema.properties.spec"
	const v1, v2 = "spec.versions[name=v1]" + root, "spec.versions[name=v2]" + root
	_, lines := Platform{}.Summarize(impact.Change{Kind: "CustomResourceDefinition", Fields: []impact.Field{
		{Path: v1 + ".required[1]", New: "size"},
		{Path: v1 + ".properties.size.default", Old: 1, New: 2},
		{Path: v1 + ".properties.port.type", Old: "integer"},
		{Path: v1 + ".properties.port.x-kubernetes-int-or-string", New: true},
		{Path: v1 + ".properties.labels.additionalProperties.type", New: "string"},
		{Path: v1 + `.properties["a.io/b"].type`, Old: "string"},
		{Path: v1 + ".properties.tls.type", New: "object"},
		{Path: v1 + ".properties.tls.properties.mode.type", New: "string"},
		{Path: v2 + ".properties.tls.properties.mode.default", Old: "strict", New: "off"},
		{Path: v2 + ".properties.hosts.items.description", Old: "a", New: "b"},
	}})
	want := []impact.SummaryLine{
		{Action: impact.Delete, Text: "in the schema: spec.a.io/b"},
		{Action: impact.Update, Text: "in the schema: spec, spec.labels, spec.port, spec.size, spec.tls.mode"},
		{Action: impact.Create, Text: "in the schema: spec.tls"},
		{Action: impact.Update, Text: "in the schema: 1 description"},
	}
	if diff := cmp.Diff(want, lines); diff != "" {
		t.Error(diff)
	}
}
