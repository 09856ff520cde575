package executor

import (
	"reflect"
)

// The limits on what one call of a function takes or makes, and on one value that is printed.
const (
	maxBytes  = 32 << 20
	maxValues = 1_000_000
	maxLevels = 1000
)

// size is how large some values are when written out, where a part that is held twice counts twice.
// Measuring ends at the first limit, so it ends for a dict that holds itself too.
type size struct {
	bytes, values float64 // an estimate may be past any int
	tooDeep       bool
}

func (s *size) isPastLimit() bool { return s.tooDeep || s.bytes > maxBytes || s.values > maxValues }

// check refuses a size past a limit. use says what the template does with the values.
func (e *Executor) check(use string, s size) error {
	switch {
	case s.tooDeep:
		return e.exceed("has a value that holds itself, or is nested deeper than the limit of %d levels, in %s", maxLevels, use)
	case s.values > maxValues:
		return e.exceed("passes the limit of %d values in %s", maxValues, use)
	case s.bytes > maxBytes:
		return e.exceed("passes the limit of %d MiB in %s", maxBytes>>20, use)
	}
	return nil
}

// CountValues returns how many values a tree holds, up to the limit.
func CountValues(tree map[string]any) int {
	var s size
	s.addTree(tree, 0)
	return int(s.values)
}

// addTree is addWhole, made fast for the types that YAML gives.
func (s *size) addTree(value any, level int) {
	switch value := value.(type) {
	case nil, bool, float64, int, int64:
	case string:
		s.bytes += float64(len(value))
	case map[string]any:
		s.addItems(len(value), level)
		for key, item := range value {
			if s.bytes += float64(len(key)); s.isPastLimit() {
				return
			}
			s.addTree(item, level+1)
		}
	case []any:
		s.addItems(len(value), level)
		for i := 0; i < len(value) && !s.isPastLimit(); i++ {
			s.addTree(value[i], level+1)
		}
	default:
		s.addWhole(reflect.ValueOf(value), level)
	}
}

// addItems counts a byte of indentation for each level.
func (s *size) addItems(count, level int) {
	s.values += float64(count)
	s.bytes += float64(count * level)
	s.tooDeep = s.tooDeep || level > maxLevels
}

// addWhole adds a value with all that it holds.
func (s *size) addWhole(value reflect.Value, level int) {
	if s.isPastLimit() {
		return
	}
	switch value.Kind() {
	case reflect.String:
		s.bytes += float64(value.Len())
	case reflect.Interface:
		if value.CanInterface() {
			s.addTree(value.Interface(), level)
		}
	case reflect.Pointer:
		s.addWhole(value.Elem(), level)
	case reflect.Map:
		s.addItems(value.Len(), level)
		for entry := value.MapRange(); entry.Next() && !s.isPastLimit(); {
			s.addWhole(entry.Key(), level+1)
			s.addWhole(entry.Value(), level+1)
		}
	case reflect.Slice:
		if value.Type().Elem().Kind() == reflect.Uint8 {
			s.bytes += float64(value.Len())
			return
		}
		s.addItems(value.Len(), level)
		for i := 0; i < value.Len() && !s.isPastLimit(); i++ {
			s.addWhole(value.Index(i), level+1)
		}
	case reflect.Struct:
		s.addItems(value.NumField(), level)
		for i := range value.NumField() {
			if value.Field(i).CanInterface() {
				s.addWhole(value.Field(i), level+1)
			}
		}
	}
}

// addTop adds the length of a list or dict, and not what it holds.
func (s *size) addTop(value reflect.Value) {
	if value = concrete(value); value.Kind() == reflect.Map || value.Kind() == reflect.Slice {
		s.values += float64(value.Len())
	}
}

// addCommon adds what a merge walks: the keys of from, and below them only what into has too.
// Charts merge the whole scope, which is large and may hold itself.
func (s *size) addCommon(into, from reflect.Value, level int) {
	if into, from = concrete(into), concrete(from); into.Kind() != reflect.Map || from.Kind() != reflect.Map || into.Type().Key() != from.Type().Key() {
		return
	}
	s.addItems(from.Len(), level)
	for entry := from.MapRange(); entry.Next() && !s.isPastLimit(); {
		if concrete(entry.Value()).Kind() == reflect.Map {
			s.addCommon(into.MapIndex(entry.Key()), entry.Value(), level+1)
		}
	}
}

func concrete(value reflect.Value) reflect.Value {
	if value.Kind() == reflect.Interface {
		return value.Elem()
	}
	return value
}
