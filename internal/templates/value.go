package templates

import (
	"maps"
	"slices"
)

// value is what is known of an expression without the chart's values.
type value interface{ isSet() Condition }

type (
	// context is the top of a chart's scope: `$`, in a template that Helm renders.
	context struct{ chart *Chart }
	// setting is one of the chart's values.
	setting struct{ key Key }
	// subchartValues is `.Values` in a subchart, whose `global` is the root's.
	subchartValues struct{ setting }
	constant       struct{ is any }
	boolean        struct{ is Condition }
	dict           map[string]value
	list           []value
	// builtin is one of Helm's own objects, such as Capabilities.APIVersions.
	builtin struct {
		name  string
		chart *Chart
	}
	// choice is one of several values, or what a template prints in its branches.
	choice []option
	// computed is made from some settings in a way that is not followed.
	computed struct{ from []Key }
)

type option struct {
	when  Condition
	value value
}

// maxOptions bounds a choice, which would otherwise double with each assignment.
const maxOptions = 12

func oneOf(options ...option) value {
	var flat choice
	for _, outer := range options {
		inner, isChoice := outer.value.(choice)
		if !isChoice {
			inner = choice{{value: outer.value}}
		}
		for _, o := range inner {
			if when := AllOf(outer.when, o.when); !when.isNever() {
				flat = append(flat, option{when, o.value})
			}
		}
	}
	switch {
	case len(flat) == 1 && flat[0].when.isAlways():
		return flat[0].value
	case len(flat) > maxOptions:
		return computed{keysOf(flat)}
	}
	return flat
}

func (c choice) each(change func(value) value) value {
	changed := make([]option, len(c))
	for i, o := range c {
		changed[i] = option{o.when, change(o.value)}
	}
	return oneOf(changed...)
}

func (c choice) holds(test func(value) Condition) Condition {
	cases := make([]Condition, len(c))
	for i, o := range c {
		cases[i] = AllOf(o.when, test(o.value))
	}
	return anyOf(cases...)
}

func (context) isSet() Condition    { return Condition{} }
func (s setting) isSet() Condition  { return Condition{Test: IsSet, Key: s.key} }
func (c constant) isSet() Condition { return constantly(Truthy(c.is)) }
func (b boolean) isSet() Condition  { return b.is }
func (c choice) isSet() Condition   { return c.holds(value.isSet) }
func (c computed) isSet() Condition { return unknownFrom(c) }

// A template may have added to a dict or a list that is empty here.
func (d dict) isSet() Condition { return anyOf(constantly(len(d) > 0), Condition{Test: Unknown}) }
func (l list) isSet() Condition { return constantly(len(l) > 0) }

func (b builtin) isSet() Condition {
	switch b.name {
	case "Release.IsUpgrade", "Release.Revision", "lookup":
		return Condition{Test: Upgrade}
	case "Release.IsInstall":
		return Condition{Test: Upgrade}.Negated()
	}
	return Condition{Test: Unknown}
}

func unknownFrom(values ...value) Condition {
	unknown := Condition{Test: Unknown}
	for _, key := range keysOf(list(values)) {
		unknown.Of = append(unknown.Of, setting{key}.isSet())
	}
	return unknown
}

// keysOf returns the settings that a value is made from.
func keysOf(v value) []Key { return appendKeys(nil, v, 0) }

func appendKeys(keys []Key, v value, depth int) []Key {
	const deepest, most = 4, 32 // a dict can hold itself
	var inner []value
	switch v := v.(type) {
	case setting:
		if !slices.Contains(keys, v.key) && len(keys) < most {
			return append(keys, v.key)
		}
	case subchartValues:
		inner = []value{v.setting}
	case computed:
		for _, key := range v.from {
			inner = append(inner, setting{key})
		}
	case list:
		inner = v
	case dict:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			inner = append(inner, v[name])
		}
	case choice:
		for _, o := range v {
			inner = append(inner, o.value)
		}
	}
	for _, part := range inner {
		if depth < deepest {
			keys = appendKeys(keys, part, depth+1)
		}
	}
	return keys
}

// field is v.name. With Item it is any item of v.
func field(v value, name string) value {
	switch v := v.(type) {
	case context:
		if name != "Values" {
			return builtin{name, v.chart}
		} else if v.chart.Scope != "" {
			return subchartValues{setting{v.chart.Scope}}
		}
		return setting{}
	case subchartValues:
		if name == "global" {
			return field(setting{}, name)
		}
		return field(v.setting, name)
	case setting:
		return setting{v.key.Child(name)}
	case builtin:
		if v.name == "lookup" {
			return v
		}
		return builtin{v.name + "." + name, v.chart}
	case dict:
		if found, ok := v[name]; ok {
			return found
		} else if rest, ok := v[mergedIn]; ok {
			return field(rest, name)
		}
		return computed{}
	case choice:
		return v.each(func(v value) value { return field(v, name) })
	}
	return computed{keysOf(v)}
}

// mergedIn is the entry of a dict that holds what `merge` added to it.
const mergedIn = ""

func equal(a, b value) Condition {
	if _, isConstant := a.(constant); isConstant {
		a, b = b, a
	}
	wanted, isConstant := b.(constant)
	if !isConstant {
		return unknownFrom(a, b)
	}
	switch a := a.(type) {
	case constant:
		return constantly(Same(a.is, wanted.is))
	case setting:
		return Condition{Test: Equals, Key: a.key, Value: wanted.is}
	case boolean:
		if Same(wanted.is, true) {
			return a.is
		}
		return a.is.Negated()
	case choice:
		if !Truthy(wanted.is) {
			return a.isSet().Negated()
		}
		return a.holds(func(v value) Condition { return equal(v, wanted) })
	}
	return unknownFrom(a)
}

// above is a > limit.
func above(a value, limit float64) Condition {
	switch a := a.(type) {
	case setting:
		return Condition{Test: Above, Key: a.key, Value: limit}
	case boolean: // a length
		if limit < 1 {
			return a.is
		}
		return AllOf(a.is, Condition{Test: Unknown})
	case choice:
		return a.holds(func(v value) Condition { return above(v, limit) })
	case constant:
		if number, isNumber := a.is.(float64); isNumber {
			return constantly(number > limit)
		}
	}
	return unknownFrom(a)
}

func textOf(v value) (string, bool) {
	c, _ := v.(constant)
	text, isText := c.is.(string)
	return text, isText
}
