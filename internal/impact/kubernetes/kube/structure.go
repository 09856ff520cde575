package kube

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/goldpin/goldpin/internal/manifest"
)

// structure finds what server-side apply refuses before it validates: unknown fields, wrong types and repeated keys.
// A test holds it to client-go's schema for server-side apply, which takes too long to load for each run.
type structure struct {
	cursor
	server Server
	gated  []Gated
	// untyped is set beneath a field for which server-side apply has no schema. There only a wrong type is refused.
	untyped bool
}

// untypedInSchemas are the fields of a CRD's schema that take more than one type.
var untypedInSchemas = []string{"items", "additionalItems", "additionalProperties", "dependencies"}

func (w *structure) visit(s *shape, value any) {
	if s == nil || value == nil {
		return
	}
	written, isMap := value.(fields)
	items, isList := value.([]any)
	switch {
	case isMap && (s.form == object || s.form == mapping):
		w.visitFields(s, written)
	case isList && s.form == list:
		w.visitItems(s, items)
	case s.form == object || s.form == mapping:
		w.refuse("must be a mapping, and is " + describe(value))
	case s.form == list:
		w.refuse("must be a list, and is " + describe(value))
	default:
		w.visitScalar(s, value)
	}
}

func (w *structure) visitFields(s *shape, written fields) {
	untyped := w.untyped
	for key, value := range written {
		w.enter(key)
		field := s.of(key)
		inSchema := strings.HasPrefix(s.name, "apiextensions.JSONSchemaProps")
		switch {
		case field == nil && !untyped && len(s.fields) > 0 && w.server.minor <= linkedMinor:
			w.refuse(isUnknown)
		case field == nil:
		case field.newer && w.server.minor <= modelledMinor:
			w.refuse(isUnknown + " in " + w.server.String())
		case inSchema && reflect.TypeOf(value) == reflect.TypeFor[bool]() && field.form == object:
			// A schema may be a boolean.
		default:
			if gate := field.gate + field.assumedGate; gate != "" && value != nil {
				w.gated = append(w.gated, Gated{Field: key, Gate: gate})
			}
			w.untyped = untyped || inSchema && slices.Contains(untypedInSchemas, key)
			w.visit(field, value)
			w.untyped = untyped
		}
		w.leave()
	}
}

func (w *structure) visitItems(s *shape, items []any) {
	seen := map[string]bool{}
	for i, item := range items {
		w.enterItem(i, item)
		lacks := func(key string) bool {
			return !hasKey(item, key) && s.item.defaults[key] == nil && !s.item.fields[key].alwaysSent
		}
		switch {
		case w.untyped || s.keys == nil && !s.set:
		case item == nil:
			w.refuse("must not be null")
		case s.keys != nil && manifest.Map(item) != nil && slices.ContainsFunc(s.keys, lacks):
			w.refuse("must have " + s.keys[slices.IndexFunc(s.keys, lacks)])
		case seen[s.itemKey(item)]:
			w.refuseRepeated(s, item)
		default:
			seen[s.itemKey(item)] = true
		}
		w.visit(s.item, item)
		w.leave()
	}
}

func hasKey(item any, key string) bool {
	_, has := manifest.Map(item)[key]
	return has
}

// refuseRepeated names the item by its key, which is what it shares with the other.
func (w *structure) refuseRepeated(s *shape, item any) {
	if s.keys != nil && manifest.Get(item, s.keys[0]) != nil {
		w.path[len(w.path)-1] = manifest.Segment{Kind: manifest.ByField, Key: s.keys[0], Value: fmt.Sprint(manifest.Get(item, s.keys[0]))}
	}
	w.refuse(isRepeated)
}

func (w *structure) visitScalar(s *shape, value any) {
	text, isText := value.(string)
	whole, isWhole := value.(int64)
	fits32 := isWhole && whole >= math.MinInt32 && whole <= math.MaxInt32
	want := func(holds bool, what string) {
		if !holds {
			w.refuse("must be " + what + ", and is " + describe(value))
		}
	}
	switch kind := s.goType.Kind(); {
	case s.form == quantity:
		if !isQuantity(value) {
			w.refuse("must be a quantity, such as 500m or 1Gi")
		}
	case s.form == binary && isText:
		if _, err := base64.StdEncoding.DecodeString(text); err != nil {
			w.refuse("must be base64")
		}
	case s.form == binary || kind == reflect.String:
		if want(isText, "a string"); !isText && manifest.Map(value) == nil && manifest.List(value) == nil {
			w.faults[len(w.faults)-1].Fix = "put quotes around " + w.path.String()
		}
	case kind == reflect.Bool:
		want(value == true || value == false, "true or false")
	case kind == reflect.Int32 && isWhole:
		want(fits32, "a number of 32 bits")
	case kind == reflect.Int32 || kind == reflect.Int64:
		want(isWhole, "a whole number")
	case s.goType == reflect.TypeFor[intstr.IntOrString]():
		want(isText || fits32, "a whole number or a string")
	default:
		encoded, _ := json.Marshal(value) // a tree always marshals
		if json.Unmarshal(encoded, reflect.New(s.goType).Interface()) != nil {
			w.refuse("must be a valid " + s.goType.Name())
		}
	}
}

// isQuantity takes on trust a number that is too large or too long to parse quickly.
func isQuantity(value any) bool {
	text, isText := value.(string)
	if !isText {
		return describe(value) == "a number"
	}
	text = strings.TrimSpace(text)
	_, parses := Quantity(text)
	return parses || !plainQuantity.MatchString(text) && oddQuantity.MatchString(text)
}

func describe(value any) string {
	switch value.(type) {
	case string:
		return "a string"
	case bool:
		return "a boolean"
	case fields:
		return "a mapping"
	case []any:
		return "a list"
	}
	return "a number"
}
