package kube

import (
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
		return &Type{shape: root, ignoreStatus: manifest.Get(served, "subresources", "status") != nil}
	}
	return nil
}

func schemaShape(schema fields) *shape {
	s := &shape{
		literal:  true,
		nullable: schema["nullable"] == true,
		atomic:   schema["x-kubernetes-map-type"] == "atomic",
		format:   manifest.Text(schema, "format"),
	}
	for _, rule := range items(schema, "x-kubernetes-validations") {
		s.rules = append(s.rules, newCELRule(rule))
	}
	switch schema["type"] {
	case "number":
		s.format = "double"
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
	for key, property := range manifest.Map(schema, "properties") {
		s.fields[key] = schemaShape(manifest.Map(property))
		if fallback := manifest.Get(property, "default"); fallback != nil {
			s.defaults[key] = fallback
		}
	}
}

// Violation is a validation rule of a CRD that stands in an update's way.
type Violation struct {
	Path    manifest.Path // of the value that the rule is on
	Rule    string
	Message string
	Unknown bool // the rule could not be evaluated
}

// Violations returns the rules that refuse the update, and that would let the object be created afresh.
func (t *Type) Violations(written map[string]any, outcome Outcome) []Violation {
	// The server reads the live object through the new schema, and rules at the top can see the object's identity.
	identify := func(object fields) fields {
		metadata := fields{"name": manifest.Get(written, "metadata", "name")}
		return with(object, fields{"apiVersion": written["apiVersion"], "kind": written["kind"], "metadata": metadata})
	}
	var v validator
	v.visit(t.shape, nil, identify(t.stored(&decoder{}, outcome.Live)), identify(outcome.Next), identify(outcome.Fresh))
	return v.found
}

type validator struct {
	found []Violation
}

func (v *validator) visit(s *shape, path manifest.Path, old, next, fresh any) {
	if s == nil || next == nil {
		return
	}
	for _, rule := range s.rules {
		if verdict := rule.judge(s, old, next, fresh); verdict != passed {
			v.found = append(v.found, Violation{Path: path, Rule: rule.text, Message: rule.message, Unknown: verdict == undecided})
		}
	}
	switch next := next.(type) {
	case fields:
		for _, key := range manifest.Keys(next) {
			v.visit(s.of(key), path.Key(key), manifest.Get(old, key), next[key], manifest.Get(fresh, key))
		}
	case []any:
		v.visitItems(s, path, manifest.List(old), next, manifest.List(fresh))
	}
}

// visitItems pairs items by key. The server pairs the items of no other kind of list, so their rules never see an old value.
func (v *validator) visitItems(s *shape, path manifest.Path, old, next, fresh []any) {
	if s.keys == nil {
		return
	}
	finder := func(items []any) func(key string) any {
		at, _ := s.index(items)
		return func(key string) any {
			if i, found := at[key]; found {
				return items[i]
			}
			return nil
		}
	}
	inOld, inFresh := finder(old), finder(fresh)
	values, _ := names(next, s.keys[0])
	for i, item := range next {
		itemPath := path.Index(i)
		if values != nil {
			itemPath[len(path)] = manifest.Segment{Kind: manifest.ByField, Key: s.keys[0], Value: values[i]}
		}
		v.visit(s.item, itemPath, inOld(s.itemKey(item)), item, inFresh(s.itemKey(item)))
	}
}
