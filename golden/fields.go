package golden

import (
	"maps"
	"strings"

	"github.com/goldpin/goldpin/internal/diff"
	"github.com/goldpin/goldpin/internal/manifest"
)

// changedFields lists how an object differs from what it was.
func changedFields(before, after manifest.Object) []Field {
	fields := appendChanges(nil, nil, before.Tree, after.Tree)
	if diff.IsRole(before.ID()) && diff.IsRole(after.ID()) {
		permissions := diff.Permissions(before.Tree, after.Tree)
		for i, field := range fields {
			if diff.InRules(field.Path) {
				fields[i].Permissions = permissions
			}
		}
	}
	return fields
}

// absent stands for a value that one side lacks, which null does not.
type absent struct{}

func appendChanges(fields []Field, at manifest.Path, before, after any) []Field {
	if manifest.Equal(before, after) {
		return fields
	}
	if oldMap, newMap := manifest.Map(before), manifest.Map(after); oldMap != nil && newMap != nil {
		keys := maps.Clone(oldMap)
		maps.Copy(keys, newMap)
		for _, key := range manifest.Keys(keys) {
			fields = appendChanges(fields, at.Key(key), valueOf(oldMap, key), valueOf(newMap, key))
		}
		return fields
	}
	oldList, newList := manifest.List(before), manifest.List(after)
	if oldList == nil || newList == nil {
		return append(fields, Field{Path: at.String(), Old: yamlOf(before), New: yamlOf(after)})
	}
	named, haveNames := diff.ByName(oldList, newList, "name")
	pairs := named.Pairs
	if !haveNames {
		pairs = diff.ByContent(oldList, newList)
	}
	for _, pair := range pairs {
		fields = appendChanges(fields, at.Index(pair.Index()), itemOf(oldList, pair.Old), itemOf(newList, pair.New))
	}
	if named.NewOrder != nil {
		fields = append(fields, Field{Path: at.String(), Old: yamlOf(named.OldOrder), New: yamlOf(named.NewOrder)})
	}
	return fields
}

func valueOf(fields map[string]any, key string) any {
	if value, ok := fields[key]; ok {
		return value
	}
	return absent{}
}

func itemOf(items []any, index int) any {
	if index == diff.Absent {
		return absent{}
	}
	return items[index]
}

func yamlOf(value any) string {
	if value == (absent{}) {
		return ""
	}
	return strings.TrimSuffix(string(manifest.AppendYAML(nil, value)), "\n")
}
