package kube

import (
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// Tightened returns the faults that a new CRD finds in resources that the old one took. It reports a constraint only
// when it has made up a value that the old schema accepts and the new one refuses, since many that look stricter are
// not: a length that every value of an enum keeps to, or a rule about a field that is new.
func Tightened(oldCRD, newCRD any) Verdict {
	var verdict Verdict
	for _, was := range items(oldCRD, "spec", "versions") {
		name, versions := manifest.Text(was, "name"), items(newCRD, "spec", "versions")
		at := slices.IndexFunc(versions, func(now fields) bool { return now["name"] == name && now["served"] == true })
		switch {
		case was["served"] != true:
		case at < 0:
			verdict.Faults = append(verdict.Faults, Fault{Problem: name + " is no longer served", Fix: "move resources from " + name + " to a version that is served"})
		default:
			var t tightening
			if old, next := resourceSchema(was), resourceSchema(versions[at]); old != nil && next != nil {
				if manifest.Get(was, "subresources", "status") != nil {
					delete(manifest.Map(old, "properties"), "status") // no manifest could write it
				}
				t.compare(nil, old, next)
				if storage := unconvertedStorage(newCRD); storage != nil && storage["name"] != name {
					t.unstored(nil, old, resourceSchema(unconvertedStorage(oldCRD)), resourceSchema(storage))
				}
			}
			for _, fault := range t.faults {
				fault.Problem += " in " + name
				verdict.Faults = append(verdict.Faults, fault)
			}
			verdict.Unchecked = append(verdict.Unchecked, t.undecided...)
		}
	}
	return verdict
}

// unconvertedStorage returns the version in which resources are stored, or nil if a webhook converts them to it.
func unconvertedStorage(crd any) fields {
	for _, version := range items(crd, "spec", "versions") {
		if version["storage"] == true && manifest.Text(crd, "spec", "conversion", "strategy") != "Webhook" {
			return version
		}
	}
	return nil
}

// resourceSchema returns a version's schema with what holds for every resource written out.
func resourceSchema(version fields) fields {
	schema := manifest.Map(version, "schema", "openAPIV3Schema")
	if schema == nil {
		return nil
	}
	name := with(fields{"type": "string", "maxLength": int64(253), "pattern": `^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]+)*$`},
		manifest.Map(schema, "properties", "metadata", "properties", "name"))
	return with(schema, fields{
		"required": slices.Concat(manifest.List(schema, "required"), []any{"metadata"}),
		"properties": with(with(fields{}, manifest.Map(schema, "properties")), fields{
			"apiVersion": fields{"type": "string", "default": "v1"}, "kind": fields{"type": "string", "default": "Kind"},
			"metadata": fields{"type": "object", "required": []any{"name"}, "properties": fields{"name": name}},
		}),
	})
}

type tightening struct {
	faults    []Fault
	undecided []string
}

const keepsUnknown = "x-kubernetes-preserve-unknown-fields"

// anyValue is the schema of a field that an object keeps without knowing it.
var anyValue = fields{keepsUnknown: true}

// fieldSchema returns the schema that an object gives one field, or nil if it does not take the field.
func fieldSchema(object fields, key string) fields {
	if known := manifest.Map(object, "properties", key); known != nil {
		return known
	}
	return otherFields(object)
}

func otherFields(object fields) fields {
	if object[keepsUnknown] == true || object["additionalProperties"] == true {
		return with(anyValue, manifest.Map(object, "additionalProperties"))
	}
	return manifest.Map(object, "additionalProperties")
}

// step leads from a value of an old schema to a field of it, to any other field, or to its items.
type step struct {
	from fields
	key  string
}

const (
	anyField = "*"
	anyItem  = "[*]"
)

// trail leads from the top of an old schema to one place in it.
type trail []step

func (way trail) to(from fields, key string) trail { return append(slices.Clip(way), step{from, key}) }

func (way trail) String() string {
	path := ""
	for _, step := range way {
		if step.key != anyItem {
			path += "."
		}
		path += step.key
	}
	return strings.TrimPrefix(path, ".")
}

func (t *tightening) compare(way trail, old, next fields) {
	if old == nil || manifest.Equal(old, next) {
		return
	}
	if next == nil {
		t.add(faultAt(way.String(), isUnknown))
		return
	}
	if old["type"] == "object" && next["type"] == "object" {
		for _, key := range manifest.Keys(with(with(fields{}, manifest.Map(old, "properties")), manifest.Map(next, "properties"))) {
			t.compare(way.to(old, key), fieldSchema(old, key), fieldSchema(next, key))
		}
		t.compare(way.to(old, anyField), otherFields(old), otherFields(next))
	}
	if old["type"] == "array" && next["type"] == "array" {
		t.compare(way.to(old, anyItem), manifest.Map(old, "items"), manifest.Map(next, "items"))
	}
	if !manifest.Equal(constraints(old), constraints(next)) {
		t.search(way, old, next)
	}
}

// unstored finds the fields of a served version that were stored, and that the new storage version drops.
func (t *tightening) unstored(way trail, served, was, now fields) {
	switch {
	case served == nil || was == nil || manifest.Equal(was, now):
	case now == nil:
		t.add(faultAt(way.String(), "is dropped by the storage version when it is written"))
	case now["type"] == "array":
		t.unstored(way.to(served, anyItem), manifest.Map(served, "items"), manifest.Map(was, "items"), manifest.Map(now, "items"))
	case now["type"] == "object":
		for _, key := range manifest.Keys(manifest.Map(served, "properties")) {
			t.unstored(way.to(served, key), fieldSchema(served, key), fieldSchema(was, key), fieldSchema(now, key))
		}
	}
}

// constraints returns what a schema asks of a value itself, with the defaults that bear on that.
func constraints(schema fields) fields {
	own := maps.Clone(schema)
	for _, key := range []string{"description", "title", "example", "externalDocs", "default", "properties", "additionalProperties", "items", "x-kubernetes-map-type"} {
		delete(own, key)
	}
	if own["x-kubernetes-list-type"] == "atomic" {
		delete(own, "x-kubernetes-list-type")
	}
	rules := ruleTexts(schema)
	own["x-kubernetes-validations"] = strings.Join(rules, "\n")
	for key, property := range manifest.Map(schema, "properties") {
		if fallback := manifest.Get(property, "default"); fallback != nil && (rules != nil || holdsAny(schema["required"], key)) {
			own["default "+key] = fallback
		}
	}
	return own
}

// ruleTexts leaves out the rules that only ever judge an update.
func ruleTexts(schema fields) (texts []string) {
	for _, rule := range items(schema, "x-kubernetes-validations") {
		if text := manifest.Text(rule, "rule"); rule["optionalOldSelf"] == true || !strings.Contains(text, "oldSelf") {
			texts = append(texts, strings.Join(strings.Fields(text), " "))
		}
	}
	slices.Sort(texts)
	return texts
}

// add keeps one fault for each place.
func (t *tightening) add(fault Fault) {
	if !slices.ContainsFunc(t.faults, func(other Fault) bool { return other.Path == fault.Path }) {
		fault.Fix += " in each resource that it concerns"
		t.faults = append(t.faults, fault)
	}
}
