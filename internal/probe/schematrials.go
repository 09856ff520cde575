package probe

import (
	"reflect"
	"slices"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/templates"
)

var ofType = map[any]any{"string": "1", "integer": 1.0, "number": 1.0, "boolean": true}

// schemaTrials returns values at the edges of what the old version allowed, where the new schema differs.
func (s starts) schemaTrials() (trials []settings) {
	if len(s.next.schemas) == 0 || reflect.DeepEqual(s.old.schemas, s.next.schemas) {
		return nil
	}
	for _, key := range s.old.leafKeys() {
		before, after := s.old.schemaAt(key), s.next.schemaAt(key)
		if on, isSwitch := key.In(s.old.values).(bool); isSwitch && s.old.index.reads(key) && s.gainsConditionAbove(key) {
			trials = append(trials, settings{{key: key, value: !on}})
		}
		if !s.old.index.reads(key) || after != nil && reflect.DeepEqual(before, after) {
			continue
		}
		if after == nil {
			// A key that is not read either is a value that was removed.
			if s.next.forbids(key) && !s.old.forbids(key) && s.next.index.reads(key) {
				trials = append(trials, settings{{key: key, value: s.old.sample(key)}})
			}
			continue
		}
		values := slices.Concat(enumOf(before), slices.DeleteFunc(slices.Clone(s.old.index.compared[key]), func(value any) bool {
			return !templates.Truthy(value) || reflect.TypeOf(value) != reflect.TypeOf(key.In(s.old.defaults))
		}), []any{before["minimum"], before["maximum"]}, pastNewLimits(key, key.In(s.old.defaults), after))
		for _, kind := range typesOf(before) {
			if !slices.Contains(typesOf(after), kind) {
				values = append(values, ofType[kind])
			}
		}
		trials = append(trials, withEach(nil, key, slices.DeleteFunc(values, func(value any) bool { return value == nil }))...)
	}
	return trials
}

// forbids reports whether the schema lists all keys at some level above this one, and lacks the one on the way to it.
func (c *chart) forbids(key templates.Key) bool {
	for ; key != ""; key = key.Parent() {
		if c.schemaAt(key) == nil && c.schemaAt(key.Parent())["additionalProperties"] == false {
			return true
		}
	}
	return false
}

// wellKnownChoices are those of Kubernetes' fields that charts commonly pass on.
var wellKnownChoices = [][]any{
	{"ClusterIP", "NodePort", "LoadBalancer"},
	{"IfNotPresent", "Always", "Never"},
	{"RollingUpdate", "Recreate"},
	{"Prefix", "Exact", "ImplementationSpecific"},
	{"ReadWriteOnce", "ReadWriteMany"},
}

var portName = lazyregexp.New(`(?i)port`)

// pastNewLimits returns values that users may well have, and that lie just outside what a schema's part now allows.
func pastNewLimits(key templates.Key, now any, part map[string]any) (values []any) {
	const ofField = 100 // from here on, a maximum is a percentage or a type's own
	if least, found := part["minimum"].(float64); found && least >= 1 && !portName.MatchString(key.Name()) {
		values = append(values, least-1)
	}
	if most, found := part["maximum"].(float64); found && most < ofField && most > 1 {
		values = append(values, most+1)
	}
	for _, choices := range wellKnownChoices {
		if text, isText := now.(string); isText && enumOf(part) != nil && slices.Contains(choices, any(text)) {
			values = append(values, choices[1:]...)
		}
	}
	return values
}

// conditional names the keywords by which one value's rules depend on another.
var conditional = []string{"if", "then", "else", "allOf", "anyOf", "oneOf", "not", "dependencies", "dependentRequired", "dependentSchemas"}

// gains reports whether the new schema has any of the keywords at a key, and the old one had none or another.
func (s starts) gains(key templates.Key, keywords []string) bool {
	before, after := s.old.schemaAt(key), s.next.schemaAt(key)
	return slices.ContainsFunc(keywords, func(word string) bool { return after[word] != nil && !reflect.DeepEqual(before[word], after[word]) })
}

// gainsConditionAbove reports whether the new schema has another condition for a mapping that holds the key.
func (s starts) gainsConditionAbove(key templates.Key) bool {
	return key != "" && (s.gains(key.Parent(), conditional) || s.gainsConditionAbove(key.Parent()))
}

// newlyConstrained returns a key of which the new schema allows only some texts, when nothing says which ones users have.
func (s starts) newlyConstrained() (templates.Key, bool) {
	for _, key := range s.old.leafKeys() {
		_, isText := key.In(s.old.defaults).(string)
		free := enumOf(s.old.schemaAt(key)) == nil && s.old.index.usesWhole(key)
		if isText && free && s.gains(key, []string{"enum", "const", "pattern", "maxLength"}) && pastNewLimits(key, key.In(s.old.defaults), s.next.schemaAt(key)) == nil {
			return key, true
		}
	}
	return "", false
}
