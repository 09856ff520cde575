package kube

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// A witness is a value that the old schema accepts and the new one refuses.
const (
	witnessTries = 400 // values that are made up for one place in a schema
	holderTries  = 20  // values that are made up around one witness
)

// wrapper is the field in which a value is validated, as the top of a schema must be an object.
const wrapper = "value"

var (
	// listIndex matches a place in a list, which in a made-up value means nothing.
	listIndex     = lazyregexp.New(`\[\d+\]`)
	quotedWrapper = lazyregexp.New(`"` + wrapper + `[^"]*" `)
)

func wrapped(schema fields) *validators {
	return newValidators(fields{"type": "object", "properties": fields{wrapper: schema}})
}

// search looks for witnesses at one place.
func (t *tightening) search(way trail, old, next fields) {
	before, after := wrapped(old), wrapped(next)
	if before == nil || after == nil {
		return
	}
	samples, around := newSampler(constraints(old), constraints(next)), way.surroundings()
	accepted, found := false, false
	for try := 0; try < witnessTries && !samples.spent() && (!found || try < witnessTries/10); try++ {
		resource := fields{wrapper: samples.next(old)}
		if resource[wrapper] == nil && old["nullable"] != true {
			continue
		}
		now := after.validate(resource, false)
		if now.Unchecked != nil {
			break
		}
		if accepted && now.Faults == nil {
			continue
		}
		was := before.validate(resource, false)
		if was.Unchecked != nil {
			break
		}
		if was.Faults != nil || !around.allow(resource[wrapper]) {
			continue
		}
		accepted, found = true, found || now.Faults != nil
		for _, fault := range now.Faults {
			if fault.Problem != isUnknown { // compare names those, and here they may be made up
				t.add(way.locate(fault))
			}
		}
	}
	gained := slices.ContainsFunc(ruleTexts(next), func(rule string) bool { return !slices.Contains(ruleTexts(old), rule) })
	if !found && (gained || !accepted) {
		t.undecided = append(t.undecided, "goldpin found no resource that the new schema of "+cmp.Or(way.String(), "the object")+" refuses, but cannot rule one out")
	}
}

// locate gives a fault of a wrapped value its path in the resource.
func (way trail) locate(fault Fault) Fault {
	rest, _ := strings.CutPrefix(listIndex.ReplaceAllString(fault.Path, anyItem), wrapper)
	return faultAt(strings.TrimPrefix(way.String()+rest, "."), quotedWrapper.ReplaceAllString(fault.Problem, ""))
}

// surroundings is the part of an old schema around a place that may refuse what the place's own schema takes.
type surroundings struct {
	way        trail // from the outermost value with such a constraint; empty if there is none
	validators *validators
	samples    *sampler
}

func (way trail) surroundings() surroundings {
	name := ""
	for _, step := range way {
		if step.key != anyItem && step.key != anyField {
			name = step.key
		}
	}
	for i, step := range way {
		about := fields{"rules": strings.Join(ruleTexts(step.from), "\n")}
		for _, junctor := range []string{"allOf", "anyOf", "oneOf", "not"} {
			about[junctor] = step.from[junctor]
		}
		direct := i == len(way)-1 && (step.key == anyItem || step.key == anyField) && about["rules"] != ""
		if samples := newSampler(about); samples.words[name] || direct {
			if validators := wrapped(step.from); validators != nil {
				return surroundings{way[i:], validators, samples}
			}
		}
	}
	return surroundings{}
}

// allow reports whether the old schema takes some value that holds this one at the place.
func (s surroundings) allow(value any) bool {
	if s.way == nil {
		return true
	}
	for try := 0; try < holderTries && !s.samples.spent(); try++ {
		held := value
		for _, step := range slices.Backward(s.way) {
			held = s.samples.holding(step, held)
		}
		if verdict := s.validators.validate(fields{wrapper: held}, false); verdict.Faults == nil && verdict.Unchecked == nil {
			return true
		}
	}
	return false
}

// holding makes up a small value from which a step leads to the one given.
func (s *sampler) holding(step step, value any) any {
	const depth = 3 // at which lists are short
	if step.key == anyItem {
		list := s.list(step.from, depth)
		if least := whole(step.from, "minItems"); least <= 1 || len(list) == 0 {
			return []any{value}
		}
		return append(list[1:], value)
	}
	return with(s.object(step.from, depth), fields{strings.Replace(step.key, anyField, "key", 1): value})
}
