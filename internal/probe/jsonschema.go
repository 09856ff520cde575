package probe

import (
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/templates"
)

// schemaAt returns the part of the chart's values.schema.json that is about a key, or nil.
func (c *chart) schemaAt(key templates.Key) map[string]any {
	part := c.resolved(c.valuesSchema)
	for _, name := range key.Parts() {
		part = c.resolved(manifest.Map(part, "properties", name))
	}
	return part
}

// resolved follows a reference to another part of the same file.
func (c *chart) resolved(part map[string]any) map[string]any {
	if pointer, isLocal := strings.CutPrefix(manifest.Text(part, "$ref"), "#/"); isLocal {
		return manifest.Map(c.valuesSchema, strings.Split(pointer, "/")...)
	}
	return part
}

// schemaKeys returns the keys under this one that the schema declares.
func (c *chart) schemaKeys(key templates.Key) (keys []templates.Key) {
	const deepest = 6 // a part may refer to itself
	if len(key.Parts()) >= deepest {
		return nil
	}
	for _, name := range manifest.Keys(manifest.Map(c.schemaAt(key), "properties")) {
		keys = append(append(keys, key.Child(name)), c.schemaKeys(key.Child(name))...)
	}
	return keys
}

func enumOf(part map[string]any) []any { return manifest.List(part, "enum") }

// typesOf returns the JSON types that a part of a schema names.
func typesOf(part map[string]any) []any {
	if single := manifest.Text(part, "type"); single != "" {
		return []any{single}
	}
	return manifest.List(part, "type")
}
