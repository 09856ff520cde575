package probe

import (
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/templates"
)

const schemaFile = "values.schema.json"

// schemaAt returns the part of a values.schema.json that is about a key, or nil. A subchart's comes before its parent's.
func (c *chart) schemaAt(key templates.Key) map[string]any {
	for scope := key; ; scope = scope.Parent() {
		file := c.schemas[scope]
		part := resolved(file, file)
		for _, name := range key[len(scope):].Parts() {
			part = resolved(file, manifest.Map(part, "properties", name))
		}
		if part != nil || scope == "" {
			return part
		}
	}
}

// resolved follows a reference to another part of the same file.
func resolved(file, part map[string]any) map[string]any {
	if pointer, isLocal := strings.CutPrefix(manifest.Text(part, "$ref"), "#/"); isLocal {
		return manifest.Map(file, strings.Split(pointer, "/")...)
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
