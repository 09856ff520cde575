package manifest

import (
	"maps"
	"reflect"
	"slices"
)

// Get returns the value under the keys, or nil.
func Get(tree any, keys ...string) any {
	for _, key := range keys {
		fields, _ := tree.(map[string]any)
		tree = fields[key]
	}
	return tree
}

// Text returns the string under the keys, or "".
func Text(tree any, keys ...string) string {
	text, _ := Get(tree, keys...).(string)
	return text
}

// Map returns the mapping under the keys, or nil.
func Map(tree any, keys ...string) map[string]any {
	fields, _ := Get(tree, keys...).(map[string]any)
	return fields
}

// List returns the list under the keys, or nil.
func List(tree any, keys ...string) []any {
	items, _ := Get(tree, keys...).([]any)
	return items
}

// Keys returns a mapping's keys in order.
func Keys(fields map[string]any) []string {
	keys := slices.AppendSeq(make([]string, 0, len(fields)), maps.Keys(fields))
	slices.Sort(keys)
	return keys
}

// Clone copies a tree deeply.
func Clone(tree any) any {
	switch tree := tree.(type) {
	case map[string]any:
		clone := make(map[string]any, len(tree))
		for key, value := range tree {
			clone[key] = Clone(value)
		}
		return clone
	case []any:
		clone := make([]any, len(tree))
		for i, item := range tree {
			clone[i] = Clone(item)
		}
		return clone
	}
	return tree
}

// IsSameMapping reports whether two mappings are one, so that what is written to either is in both.
func IsSameMapping(a, b map[string]any) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

// Equal reports whether two trees hold the same values.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		// Trees share their parts, often the largest.
		return ok && (IsSameMapping(a, b) || maps.EqualFunc(a, b, Equal))
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	}
	return a == b
}
