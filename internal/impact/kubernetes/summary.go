package kubernetes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/lazyregexp"
)

const schemaRoot = ".schema.openAPIV3Schema"

// Summarize takes a long list of changes to a CRD's schema out of its fields, and tells of it in a few lines.
// What the schema now refuses is a finding of its own.
func (Platform) Summarize(change impact.Change) (rest []impact.Field, lines []impact.SummaryLine) {
	const mostListed = 8
	inSchema := func(field impact.Field) bool {
		return change.Kind == "CustomResourceDefinition" && field.Action < impact.Replace && strings.Contains(field.Path, schemaRoot)
	}
	if rest = slices.DeleteFunc(slices.Clone(change.Fields), inSchema); len(change.Fields)-len(rest) <= mostListed {
		return change.Fields, nil
	}
	properties, descriptions := schemaProperties(slices.DeleteFunc(slices.Clone(change.Fields), func(field impact.Field) bool { return !inSchema(field) }))
	for _, action := range []impact.Action{impact.Delete, impact.Update, impact.Create} {
		names := slices.Sorted(maps.Keys(properties[action]))
		if len(names) > mostListed {
			names = append(names[:mostListed], fmt.Sprintf("and %d more", len(names)-mostListed))
		}
		if len(names) > 0 {
			lines = append(lines, impact.SummaryLine{Action: action, Text: "in the schema: " + strings.Join(names, ", ")})
		}
	}
	if descriptions > 0 {
		text := fmt.Sprintf("in the schema: %d description", descriptions)
		if descriptions > 1 {
			text += "s"
		}
		lines = append(lines, impact.SummaryLine{Action: impact.Update, Text: text})
	}
	return rest, lines
}

// schemaProperties sorts the properties that fields touch into those that come, go and change, and counts the descriptions of the rest.
func schemaProperties(fields []impact.Field) (properties map[impact.Action]map[string]bool, descriptions int) {
	// What one version of the resource loses, another may keep and change.
	type place struct{ version, property string }
	var places []place
	had, has, typed := map[place]bool{}, map[place]bool{}, map[place]bool{}
	for _, field := range fields {
		version, path, _ := strings.Cut(field.Path, schemaRoot)
		property, keyword := splitSchemaPath(path)
		at := place{version, property}
		had[at], has[at] = had[at] || field.Old != nil, has[at] || field.New != nil
		if typed[at] = typed[at] || keyword == "type" || keyword == ""; keyword == "description" {
			descriptions++
		} else {
			places = append(places, at)
		}
	}
	isWhole := func(at place) bool { return typed[at] && had[at] != has[at] }
	isInWhole := func(at place) bool {
		for end := strings.LastIndexByte(at.property, '.'); end > 0; end = strings.LastIndexByte(at.property[:end], '.') {
			if isWhole(place{at.version, at.property[:end]}) {
				return true
			}
		}
		return false
	}
	properties = map[impact.Action]map[string]bool{impact.Create: {}, impact.Delete: {}, impact.Update: {}}
	for _, at := range places {
		switch {
		case isInWhole(at):
		case !isWhole(at):
			properties[impact.Update][at.property] = true
		case has[at]:
			properties[impact.Create][at.property] = true
		default:
			properties[impact.Delete][at.property] = true
		}
	}
	return properties, descriptions
}

// schemaStep matches a step to a property, as .properties.size or .properties["a.b"], with the steps into lists and maps before it.
var schemaStep = lazyregexp.New(`^(?:\.items|\.additionalProperties)*\.properties(?:\.([^.\[]+)|\["((?:[^"\\]|\\.)*)"\])`)

// splitSchemaPath turns ".properties.spec.properties.size.maximum" into "spec.size" and "maximum".
func splitSchemaPath(path string) (property, keyword string) {
	var names []string
	for step := schemaStep.FindStringSubmatch(path); step != nil; step = schemaStep.FindStringSubmatch(path) {
		names, path = append(names, step[1]+step[2]), path[len(step[0]):]
	}
	if keyword = strings.TrimPrefix(path, "."); strings.HasSuffix(keyword, ".description") && !strings.HasPrefix(keyword, "default") {
		keyword = "description" // of a list's items
	}
	return cmp.Or(strings.Join(names, "."), "the resource"), keyword
}
