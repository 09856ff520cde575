package probe

import (
	"context"
	"reflect"
	"slices"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/templates"
)

// refusal is the finding for settings that the old version took and the new one does not.
func (s starts) refusal(set settings, fault diag.Diagnostic) impact.Finding {
	subject := valuesFile
	for _, one := range set {
		if one.key != "" {
			subject = one.key.BeforeItem().String()
		}
	}
	return impact.Finding{
		Code: impact.ValuesRefused, Level: impact.Breaking, Subject: subject, Values: set.tree(s.old.values), Source: diag.Position{File: fault.File},
		Why: "the chart no longer renders with these values: " + fault.Problem, Fix: "change your values as that message asks",
	}
}

// refusedValues tries on the new version the values that the old one's defaults, schema and templates name.
func refusedValues(ctx context.Context, both starts) (findings []impact.Finding) {
	trials := slices.Concat(both.refusedDefaults(ctx, "", both.old.loaded.Root.Values), both.schemaTrials(), both.shapeTrials())
	for _, set := range trials[:min(len(trials), maxKeys)] {
		after := both.next.renderWith(ctx, set)
		if after.fault == nil {
			continue
		}
		finding := both.refusal(set, *after.fault)
		repeated := slices.ContainsFunc(findings, func(other impact.Finding) bool { return other.Subject == finding.Subject })
		if before := both.old.renderWith(ctx, set); !repeated && before.fault == nil && !both.old.spoils(ctx, before) {
			findings = append(findings, finding)
		}
	}
	return findings
}

// refusedDefaults returns the old defaults under a key that the new version refuses. People copy values.yaml, and keep them.
func (s starts) refusedDefaults(ctx context.Context, key templates.Key, defaults any) (trials []settings) {
	var set settings
	for _, leaf := range appendKeys(nil, "", defaults) {
		// One that is empty, or that the old version did not read, was of use to nobody.
		if value := leaf.In(defaults); manifest.Map(value) == nil && (templates.Truthy(value) || value == false) && s.old.index.reads(key+leaf) {
			set = append(set, setting{key: key + leaf, value: value})
		}
	}
	if len(set) == 0 || s.next.renderWith(ctx, set).fault == nil {
		return nil
	}
	for _, name := range manifest.Keys(manifest.Map(defaults)) {
		trials = append(trials, s.refusedDefaults(ctx, key.Child(name), manifest.Get(defaults, name))...)
	}
	if len(trials) == 0 && len(set) == 1 {
		return []settings{set}
	}
	return trials
}

var ofType = map[any]any{"string": "1", "integer": 1.0, "number": 1.0, "boolean": true}

// schemaTrials returns values at the edges of what the old version allowed, where the new schema differs.
func (s starts) schemaTrials() (trials []settings) {
	if s.next.valuesSchema == nil || reflect.DeepEqual(s.old.valuesSchema, s.next.valuesSchema) {
		return nil
	}
	for _, key := range s.old.leafKeys() {
		before, after := s.old.schemaAt(key), s.next.schemaAt(key)
		if !s.old.index.reads(key) || after != nil && reflect.DeepEqual(before, after) {
			continue
		}
		if after == nil {
			// A key that is not read either is a value that was removed.
			if s.next.forbids(key) && !s.old.forbids(key) && s.next.index.reads(key) {
				trials = append(trials, settings{{key: key, value: s.old.sample(key)}})
			}
			continue
		}
		values := slices.Concat(enumOf(before), slices.DeleteFunc(slices.Clone(s.old.index.compared[key]), func(value any) bool {
			return !templates.Truthy(value) || reflect.TypeOf(value) != reflect.TypeOf(key.In(s.old.defaults))
		}), []any{before["minimum"], before["maximum"]})
		for _, kind := range typesOf(before) {
			if !slices.Contains(typesOf(after), kind) {
				values = append(values, ofType[kind])
			}
		}
		trials = append(trials, withEach(nil, key, slices.DeleteFunc(values, func(value any) bool { return value == nil }))...)
	}
	return trials
}

// forbids reports whether the schema lists all keys at some level above this one, and lacks the one on the way to it.
func (c *chart) forbids(key templates.Key) bool {
	for ; key != ""; key = key.Parent() {
		if c.schemaAt(key) == nil && c.schemaAt(key.Parent())["additionalProperties"] == false {
			return true
		}
	}
	return false
}

// shapeTrials sets, as the old version wanted them, the keys whose default is of another kind now.
func (s starts) shapeTrials() (trials []settings) {
	for _, key := range changedKinds(s.old.loaded.Root.Values, s.next.loaded.Root.Values, "") {
		if ways := s.old.waysToUse(key); len(ways) > 0 {
			way := ways[0]
			value := key.In(way.over(s.old.values))
			if !templates.Truthy(value) {
				value = s.old.sample(key)
			}
			trials = append(trials, way.without(key).with(setting{key: key, value: value}))
		}
	}
	return trials
}

func changedKinds(before, after any, at templates.Key) (keys []templates.Key) {
	isCollection := func(value any) bool {
		return manifest.Map(value) != nil || reflect.ValueOf(value).Kind() == reflect.Slice
	}
	if before != nil && after != nil && reflect.TypeOf(before) != reflect.TypeOf(after) && (isCollection(before) || isCollection(after)) {
		return []templates.Key{at}
	}
	for _, name := range manifest.Keys(manifest.Map(before)) {
		keys = append(keys, changedKinds(manifest.Get(before, name), manifest.Get(after, name), at.Child(name))...)
	}
	return keys
}
