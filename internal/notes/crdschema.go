package notes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
)

const schemaRoot = ".schema.openAPIV3Schema"

// withoutSchema takes a long list of changes to a CRD's schema out of its fields, and tells of it in a few lines.
// What the schema now refuses is a finding of its own.
func withoutSchema(change impact.Change) (rest []impact.Field, lines []PlanLine) {
	const mostListed = 8
	inSchema := func(field impact.Field) bool {
		return change.Kind == "CustomResourceDefinition" && field.Action < impact.Replace && strings.Contains(field.Path, schemaRoot)
	}
	if rest = slices.DeleteFunc(slices.Clone(change.Fields), inSchema); len(change.Fields)-len(rest) <= mostListed {
		return change.Fields, nil
	}
	properties, descriptions := map[PlanRole][]string{}, 0
	for _, field := range change.Fields {
		if !inSchema(field) {
			continue
		}
		switch property, keyword := splitSchemaPath(field.Path); {
		case keyword == "description":
			descriptions++
		case field.Old == nil && (keyword == "type" || keyword == ""):
			properties[Added] = append(properties[Added], property)
		case field.New == nil && (keyword == "type" || keyword == ""):
			properties[Removed] = append(properties[Removed], property)
		default:
			properties[Changed] = append(properties[Changed], property)
		}
	}
	whole := outermost(slices.Concat(properties[Added], properties[Removed]))
	properties[Changed] = slices.DeleteFunc(properties[Changed], func(property string) bool { return isUnder(whole, property) })
	for _, role := range []PlanRole{Removed, Changed, Added} {
		names := slices.Sorted(maps.Keys(outermost(properties[role])))
		if len(names) > mostListed {
			names = append(names[:mostListed], fmt.Sprintf("and %d more", len(names)-mostListed))
		}
		if len(names) > 0 {
			lines = append(lines, PlanLine{role, Printable("in the schema: " + strings.Join(names, ", "))})
		}
	}
	if descriptions > 0 {
		lines = append(lines, PlanLine{Changed, "in the schema: " + counted(descriptions, "description")})
	}
	return rest, lines
}

// splitSchemaPath turns "….properties.spec.properties.size.maximum" into "spec.size" and "maximum".
func splitSchemaPath(path string) (property, keyword string) {
	_, path, _ = strings.Cut(path, schemaRoot)
	parts := strings.Split(strings.TrimPrefix(path, "."), ".")
	var names []string
	for len(parts) > 1 && (parts[0] == "properties" || parts[0] == "items" || parts[0] == "additionalProperties") {
		if parts[0] == "properties" {
			parts = parts[1:]
			names = append(names, parts[0])
		}
		parts = parts[1:]
	}
	return cmp.Or(strings.Join(names, "."), "the resource"), strings.Join(parts, ".")
}

func outermost(properties []string) map[string]bool {
	kept := map[string]bool{}
	for _, property := range slices.Sorted(slices.Values(properties)) {
		if !isUnder(kept, property) {
			kept[property] = true
		}
	}
	return kept
}

// isUnder also holds for a property that is itself in the set.
func isUnder(set map[string]bool, property string) bool {
	for end := len(property); end > 0; end = strings.LastIndexByte(property[:end], '.') {
		if set[property[:end]] {
			return true
		}
	}
	return false
}
