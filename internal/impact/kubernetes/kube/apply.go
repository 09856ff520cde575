package kube

import (
	"fmt"
	"strings"
)

// apply merges a manifest into a live value as server-side apply does. What the old manifest set and the new one
// does not is removed, with all that lies under it. What neither sets, such as a default, belongs to nobody and stays.
// It also reports whether the new manifest owns anything here. The result shares with live all that stays the same.
func apply(s *shape, live, was, now any) (merged any, owned bool) {
	switch {
	case s == nil || s.atomic:
	case s.form == object || s.form == mapping:
		if written, ok := now.(fields); ok || now == nil {
			return applyFields(s, live, was, written, now)
		}
	case s.keys != nil || s.set:
		if written, ok := now.([]any); ok || now == nil {
			return applyItems(s, live, was, written, now), now == nil || len(written) > 0
		}
	}
	return now, true
}

func applyFields(s *shape, live, was any, written fields, now any) (any, bool) {
	stored, _ := live.(fields)
	previous, _ := was.(fields)
	if len(stored) == 0 && len(written) == 0 {
		return now, true
	}
	merged, owned, rewritten := draft{fields: stored}, len(written) == 0, 0
	for key, value := range written {
		field := s.of(key)
		old, set := previous[key]
		if set {
			rewritten++
		}
		value, ownsField := apply(field, stored[key], old, value)
		if ownsField || !set || !owns(field, old) {
			merged.set(key, value)
		} else {
			merged.remove(key)
		}
		owned = owned || ownsField
	}
	if rewritten < len(previous) {
		for key, old := range previous {
			if _, kept := written[key]; !kept && owns(s.of(key), old) {
				merged.remove(key)
			}
		}
	}
	if len(merged.fields) == 0 {
		return nil, owned // the server turns a mapping that it has emptied into null
	}
	return merged.fields, owned
}

// owns reports whether writing a value claims any field. An empty list of keyed items claims none.
func owns(s *shape, written any) bool {
	if s == nil || s.atomic {
		return true
	}
	switch written := written.(type) {
	case []any:
		return len(written) > 0 || s.keys == nil && !s.set
	case fields:
		for key, value := range written {
			if owns(s.of(key), value) {
				return true
			}
		}
		return len(written) == 0
	}
	return true
}

func applyItems(s *shape, live, was any, written []any, now any) any {
	stored, _ := live.([]any)
	previous, _ := was.([]any)
	if len(stored) == 0 {
		return now
	}
	storedAt, previousAt, writtenAt := s.index(stored), s.index(previous), s.index(written)
	if len(storedAt) < len(stored) || len(writtenAt) < len(written) {
		return now // two items have the same key
	}
	var merged []any
	for _, item := range written {
		key := s.itemKey(item)
		if at, exists := storedAt[key]; exists && !s.set {
			var old any
			if at, set := previousAt[key]; set {
				old = previous[at]
			}
			item, _ = apply(s.item, stored[at], old, item)
		}
		merged = append(merged, item)
	}
	for _, item := range stored {
		key := s.itemKey(item)
		_, wasSet := previousAt[key]
		if _, isSet := writtenAt[key]; !wasSet && !isSet {
			merged = append(merged, item)
		}
	}
	if merged == nil {
		return nil
	}
	return merged
}

// index returns where each item is, by key.
func (s *shape) index(items []any) map[string]int {
	at := map[string]int{}
	for i, item := range items {
		at[s.itemKey(item)] = i
	}
	return at
}

func (s *shape) itemKey(item any) string {
	written, ok := item.(fields)
	if !ok || s.set {
		return fmt.Sprint(item)
	}
	if len(s.keys) == 1 {
		if name, isText := written[s.keys[0]].(string); isText {
			return name
		}
	}
	parts := make([]string, len(s.keys))
	for i, key := range s.keys {
		value := written[key]
		if value == nil && s.item != nil {
			value = s.item.defaults[key]
		}
		parts[i] = fmt.Sprint(value)
	}
	return strings.Join(parts, "/")
}

// stillOwned returns what an old manifest owns once a CRD has changed its schema. Of a list that was atomic and is
// merged now it owns no item, so those that the new manifest drops stay.
func stillOwned(was, now *shape, written any) any {
	if was == nil || now == nil {
		return written
	}
	switch written := written.(type) {
	case fields:
		owned := make(fields, len(written))
		for key, value := range written {
			owned[key] = stillOwned(was.of(key), now.of(key), value)
		}
		return owned
	case []any:
		if was.keys == nil && !was.set && (now.keys != nil || now.set) {
			return nil
		}
		owned := make([]any, len(written))
		for i, item := range written {
			owned[i] = stillOwned(was.item, now.item, item)
		}
		return owned
	}
	return written
}
