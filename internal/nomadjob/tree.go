package nomadjob

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/goldpin/goldpin/internal/manifest"
)

// treeOf gives a decoded value as a tree, or nil if it says nothing. written is the JSON that it was decoded from.
// What is unset or empty is left out, so that the fields which a newer Nomad prints change no hash.
func treeOf(value reflect.Value, written any) any {
	if duration, ok := reflect.TypeAssert[time.Duration](value); ok {
		return duration.String()
	}
	switch {
	case value.Kind() == reflect.Pointer && !value.IsNil():
		return treeOf(value.Elem(), written)
	case value.Kind() == reflect.Struct:
		return structTree(value, manifest.Map(written))
	case value.Kind() == reflect.Map && value.Len() > 0:
		return mapTree(value, manifest.Map(written))
	case value.Kind() == reflect.Slice && value.Len() > 0:
		items, writtenItems := make([]any, value.Len()), make([]any, value.Len())
		copy(writtenItems, manifest.List(written))
		for i := range items {
			items[i] = treeOf(value.Index(i), writtenItems[i])
		}
		return items
	case value.Kind() == reflect.String:
		return value.String()
	case value.Kind() == reflect.Bool:
		return value.Bool()
	case value.CanInt():
		return value.Int()
	case value.CanUint():
		return int64(value.Uint())
	}
	return nil
}

func mapTree(value reflect.Value, written map[string]any) map[string]any {
	if value.Type().Elem().Kind() == reflect.Interface {
		return written // a driver's settings, which Nomad compares as they are written
	}
	tree := map[string]any{}
	for key, item := range value.Seq2() {
		tree[key.String()] = treeOf(item, written[key.String()])
	}
	return tree
}

// structTree also keeps the written fields that the library does not know, so that a change to one is seen.
func structTree(value reflect.Value, written map[string]any) map[string]any {
	tree := map[string]any{}
	for field, content := range value.Fields() {
		if content.IsZero() {
			continue
		}
		writtenField, _ := fieldOf(written, field.Name)
		if subtree := treeOf(content, writtenField); subtree != nil && subtree != "" {
			tree[field.Name] = subtree
		}
	}
	for key, content := range written {
		_, known := value.Type().FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, key) })
		if !known && !isEmpty(content) {
			tree[key] = content
		}
	}
	return tree
}

func isEmpty(tree any) bool {
	items, isList := tree.([]any)
	return tree == nil || reflect.ValueOf(tree).IsZero() || isList && len(items) == 0
}

// Knows reports whether Nomad's library has the field at a path in a job, and each field in a value for it.
func Knows(path manifest.Path, value any) bool {
	kind := reflect.TypeFor[api.Job]()
	for _, segment := range path {
		if kind = typeUnder(kind, segment.Key); kind == nil {
			return false
		}
	}
	return knowsAll(kind, value)
}

// typeUnder returns the type of a field or an item, or nil if there is none.
func typeUnder(kind reflect.Type, key string) reflect.Type {
	switch kind.Kind() {
	case reflect.Pointer:
		return typeUnder(kind.Elem(), key)
	case reflect.Slice, reflect.Map:
		return kind.Elem()
	case reflect.Struct:
		field, _ := kind.FieldByName(key)
		return field.Type
	}
	return kind
}

func knowsAll(kind reflect.Type, value any) bool {
	for key, field := range manifest.Map(value) {
		if under := typeUnder(kind, key); under == nil || !knowsAll(under, field) {
			return false
		}
	}
	return !slices.ContainsFunc(manifest.List(value), func(item any) bool { return !knowsAll(typeUnder(kind, ""), item) })
}
