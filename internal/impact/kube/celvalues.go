package kube

import (
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

var (
	celEscaper  = strings.NewReplacer("__", "__underscores__", ".", "__dot__", "-", "__dash__", "/", "__slash__")
	celReserved = strings.Fields("true false null in as break const continue else for function if import let loop package namespace return var void while")
)

// celValue gives a value the type that its schema gives it in a rule.
func celValue(s *shape, value any) ref.Val {
	if s == nil {
		s = &shape{}
	}
	switch value := value.(type) {
	case fields:
		entries := make(map[ref.Val]ref.Val, len(value))
		for key, field := range value {
			converted := celValue(s.of(key), field)
			if s.form == object && field == nil {
				continue
			}
			if s.form == object && slices.Contains(celReserved, key) {
				entries[types.String("__"+key+"__")] = converted
			} else if s.form == object {
				key = celEscaper.Replace(key)
			}
			entries[types.String(key)] = converted
		}
		return types.NewRefValMap(types.DefaultTypeAdapter, entries)
	case []any:
		converted := make([]ref.Val, len(value))
		for i, item := range value {
			converted[i] = celValue(s.item, item)
		}
		if s.set || s.keys != nil {
			return unorderedList{types.NewRefValList(types.DefaultTypeAdapter, converted)}
		}
		return types.NewRefValList(types.DefaultTypeAdapter, converted)
	}
	return types.DefaultTypeAdapter.NativeToValue(formatted(s.format, value))
}

func formatted(format string, value any) any {
	if whole, ok := value.(int64); ok && format == "double" {
		return float64(whole)
	}
	text, _ := value.(string)
	var parsed any
	var err error
	switch format {
	case "duration":
		parsed, err = time.ParseDuration(text)
	case "date":
		parsed, err = time.Parse(time.DateOnly, text)
	case "date-time":
		parsed, err = time.Parse(time.RFC3339, text)
	case "byte":
		parsed, err = base64.StdEncoding.DecodeString(text)
	}
	if parsed == nil || err != nil {
		return value
	}
	return parsed
}

// unorderedList is a set or a keyed list, which equals any list of the same items.
type unorderedList struct {
	traits.Lister
}

func (l unorderedList) Equal(other ref.Val) ref.Val {
	items, ok := other.(traits.Lister)
	if !ok || l.Size() != items.Size() {
		return types.False
	}
	if l.Lister.Equal(other) == types.True {
		return types.True
	}
	for each := items.Iterator(); each.HasNext() == types.True; {
		if l.Contains(each.Next()) != types.True {
			return types.False
		}
	}
	return types.True
}
