package kube

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/memo"
)

// decoder gives a tree the form that survives a trip through the server's types.
// A value of the wrong type, or a field that is not known, is kept: it may belong to a newer Kubernetes.
type decoder struct {
	gated []gatedField
	// copiesAll is set where any part of the result may be written to. Elsewhere, a mapping that gets no defaults and
	// needs no change is the tree's own.
	copiesAll bool
}

type gatedField struct {
	Gated
	value any
}

func (d *decoder) decode(s *shape, value any) any {
	if s == nil {
		return value
	}
	switch value := value.(type) {
	case nil:
		return nil
	case fields:
		if s.form == object || s.form == mapping {
			return d.decodeFields(s, value)
		}
	case []any:
		if s.form == list {
			decoded := make([]any, len(value))
			for i, item := range value {
				decoded[i] = d.decodeItem(s.item, item)
			}
			return decoded
		}
	default:
		return decodeScalar(s, value)
	}
	return value
}

func (d *decoder) decodeItem(s *shape, value any) any {
	if value == nil && s != nil {
		value = s.zero
	}
	return d.decode(s, value)
}

func (d *decoder) decodeFields(s *shape, written fields) fields {
	if s.editsBelow && !d.copiesAll {
		d.copiesAll = true
		defer func() { d.copiesAll = false }()
	}
	decoded := draft{fields: written}
	if s.getsDefaults || d.copiesAll {
		decoded.writable()
	}
	for key, value := range written {
		if stored, kept := d.decodeField(s, key, value); !kept {
			delete(decoded.writable(), key)
		} else if !isSame(stored, value) {
			decoded.writable()[key] = stored
		}
	}
	return decoded.fields
}

func (d *decoder) decodeField(s *shape, key string, value any) (decoded any, kept bool) {
	field, declared := s.fields[key]
	switch {
	case !declared && s.milli:
		return roundedUp(d.decodeItem(s.item, value)), true
	case !declared:
		decoded = d.decodeItem(s.item, value)
		return decoded, decoded != nil || s.item != nil && s.item.nullable
	case field.gate != "":
		d.gated = append(d.gated, gatedField{Gated{Field: key, Gate: field.gate}, value})
		return nil, false
	case field.assumedGate != "":
		d.gated = append(d.gated, gatedField{Gated{Field: key, Gate: field.assumedGate}, value})
	}
	decoded = d.decode(field, value)
	return decoded, !field.omits(decoded)
}

// isSame reports whether decode has returned the very mapping or scalar that it was given. An equal copy will not do,
// as defaults are to be written into it.
func isSame(a, b any) bool {
	switch a := a.(type) {
	case fields:
		b, isMap := b.(fields)
		return isMap && manifest.IsSameMapping(a, b)
	case []any:
		return false
	}
	return a == b
}

// omits reports whether a field with this value is stored as if it were left out.
func (s *shape) omits(value any) bool {
	if s.literal || value == nil {
		return value == nil && !s.nullable
	}
	switch value := value.(type) {
	case fields:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == "" || value == false || value == int64(0) || s.form == quantity && value == "0"
}

func decodeScalar(s *shape, value any) any {
	switch s.form {
	case quantity:
		if amount, ok := Quantity(value); ok {
			return amount.String()
		}
	case binary:
		if decoded, err := base64.StdEncoding.DecodeString(fmt.Sprint(value)); err == nil {
			return base64.StdEncoding.EncodeToString(decoded)
		}
	}
	return value
}

// plainQuantity keeps out huge exponents, which take the parser minutes to expand.
var plainQuantity = lazyregexp.New(`^[-+]?[0-9.]{1,40}([a-zA-Z]{0,2}|[eE][-+]?[0-9]{1,2})$`)

// oddQuantity matches the other texts that the parser takes.
var oddQuantity = lazyregexp.New(`^[-+]?[0-9]*\.?[0-9]*([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)$|^[-+]?[0-9]+\.?[0-9]*$`)

// Quantity reads a value such as 500m or 1Gi.
func Quantity(value any) (amount resource.Quantity, ok bool) {
	text, isText := value.(string)
	if !isText {
		text = fmt.Sprint(value)
	}
	amount, err := quantities.Get(text, len(text), func() (resource.Quantity, error) {
		if !plainQuantity.MatchString(text) {
			return resource.Quantity{}, resource.ErrFormatWrong
		}
		return resource.ParseQuantity(text)
	})
	return amount.DeepCopy(), err == nil
}

// Each amount is read a dozen times, and few differ.
var quantities = memo.New[string, resource.Quantity](64 << 10)

func roundedUp(value any) any {
	amount, ok := Quantity(value)
	if !ok {
		return value
	}
	amount.RoundUp(resource.Milli)
	return amount.String()
}

// changedGates returns the gated fields that only one side has, or has with that value.
func changedGates(before, after []gatedField) []Gated {
	var changed []Gated
	for _, sides := range [][2][]gatedField{{before, after}, {after, before}} {
		for _, field := range sides[0] {
			same := func(other gatedField) bool {
				return other.Gated == field.Gated && manifest.Equal(other.value, field.value)
			}
			if field.value != nil && !slices.ContainsFunc(sides[1], same) && !slices.Contains(changed, field.Gated) {
				changed = append(changed, field.Gated)
			}
		}
	}
	slices.SortFunc(changed, func(a, b Gated) int { return strings.Compare(a.Field, b.Field) })
	return changed
}

// fillDefaults works from the top down on a decoded tree, so a default can itself get defaults.
// It leaves alone what may still be the manifest's own: a value of the wrong type, or one that gets no defaults.
func fillDefaults(s *shape, value any) {
	if !s.fits(value) || !s.getsDefaults {
		return
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			fillDefaults(s.item, item)
		}
	case fields:
		for key, fallback := range s.defaults {
			if _, set := value[key]; !set {
				value[key] = manifest.Clone(fallback)
			}
		}
		for _, key := range s.implied {
			fill(value, key, fields{})
		}
		if s.defaulter != nil {
			s.defaulter(value)
		}
		for key, field := range value {
			if !isScalar(field) {
				fillDefaults(s.of(key), field)
			}
		}
	}
}

func isScalar(value any) bool {
	switch value.(type) {
	case fields, []any:
		return false
	}
	return true
}
