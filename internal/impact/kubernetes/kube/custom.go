package kube

import (
	"cmp"
	"strings"
	"sync"

	"github.com/goldpin/goldpin/internal/manifest"
)

// Custom returns the type that a CRD gives one version of its kind, or nil if it has no schema for that version.
func Custom(crd any, version string) *Type {
	for _, served := range items(crd, "spec", "versions") {
		schema := manifest.Map(served, "schema", "openAPIV3Schema")
		if served["name"] != version || schema == nil {
			continue
		}
		root := schemaShape(schema)
		if root.fields == nil {
			root.form, root.fields = object, map[string]*shape{}
		}
		root.fields["metadata"] = metadataShape()
		return &Type{shape: root, ignoreStatus: manifest.Get(served, "subresources", "status") != nil, definition: &definition{
			clusterScoped: manifest.Text(crd, "spec", "scope") == "Cluster",
			validators:    sync.OnceValue(func() *validators { return newValidators(schema) }),
		}}
	}
	return nil
}

// definition is what a CRD says of one version, besides its shape.
type definition struct {
	clusterScoped bool
	validators    func() *validators // built at their first use, since that compiles every rule
}

// celRule is one entry of x-kubernetes-validations. Without a message of its own, it has its text for one.
type celRule struct{ text, message string }

func schemaShape(schema fields) *shape {
	s := &shape{
		custom:       true,
		getsDefaults: true, // a schema may give any value a default
		literal:      true,
		nullable:     schema["nullable"] == true,
		atomic:       schema["x-kubernetes-map-type"] == "atomic",
	}
	for _, rule := range items(schema, "x-kubernetes-validations") {
		text := strings.TrimSpace(manifest.Text(rule, "rule"))
		s.rules = append(s.rules, celRule{text: text, message: cmp.Or(strings.TrimSpace(manifest.Text(rule, "message")), text)})
	}
	switch schema["type"] {
	case "array":
		s.form, s.item = list, schemaShape(manifest.Map(schema, "items"))
		s.set = schema["x-kubernetes-list-type"] == "set"
		for _, key := range manifest.List(schema, "x-kubernetes-list-map-keys") {
			s.keys = append(s.keys, manifest.Text(key))
		}
	case "object":
		s.addProperties(schema)
	}
	return s
}

func (s *shape) addProperties(schema fields) {
	if values := manifest.Map(schema, "additionalProperties"); values != nil {
		s.form, s.item = mapping, schemaShape(values)
		return
	}
	s.form, s.fields, s.defaults = object, map[string]*shape{}, fields{}
	if schema["x-kubernetes-preserve-unknown-fields"] == true {
		s.item = &shape{nullable: true}
	}
	for key, property := range manifest.Map(schema, "properties") {
		s.fields[key] = schemaShape(manifest.Map(property))
		if fallback := manifest.Get(property, "default"); fallback != nil {
			s.defaults[key] = fallback
		}
	}
}
