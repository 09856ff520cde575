package probe

import (
	"fmt"
	"maps"
	"strconv"

	"github.com/goldpin/goldpin/internal/manifest"
)

// difference is one value in which two renders differ. It is in the first of them, the second or both.
type difference struct {
	object        manifest.ID
	path          string
	before, after string
}

// differences compares two renders field by field.
func differences(before, after []manifest.Object) (found []difference) {
	trees := map[manifest.ID][2]any{}
	for side, objects := range [][]manifest.Object{before, after} {
		for _, object := range objects {
			pair := trees[object.ID()]
			pair[side] = object.Tree
			trees[object.ID()] = pair
		}
	}
	for id, pair := range trees {
		found = appendDifferences(found, difference{object: id}, pair[0], pair[1])
	}
	return found
}

func appendDifferences(found []difference, at difference, before, after any) []difference {
	if manifest.Equal(before, after) {
		return found
	}
	old, next := partsOf(before), partsOf(after)
	if len(old)+len(next) == 0 || len(old) == 0 && before != nil || len(next) == 0 && after != nil {
		at.before, at.after = fmt.Sprintf("%#v", before), fmt.Sprintf("%#v", after)
		return append(found, at)
	}
	names := maps.Clone(old)
	maps.Copy(names, next)
	for name := range names {
		found = appendDifferences(found, difference{object: at.object, path: at.path + "." + name}, old[name], next[name])
	}
	return found
}

// partsOf returns a mapping's entries, or a list's items by their names where they have those.
func partsOf(tree any) map[string]any {
	parts := maps.Clone(manifest.Map(tree))
	if parts == nil {
		parts = map[string]any{}
	}
	for i, item := range manifest.List(tree) {
		name := manifest.Text(item, "name")
		if _, taken := parts[name]; taken || name == "" {
			name = strconv.Itoa(i)
		}
		parts[name] = item
	}
	return parts
}
