package templates

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// passesOn names the functions whose result is, for a condition's purposes, their last argument; and what they make of it.
var passesOn = map[string]Role{
	"quote": Printed, "squote": Printed, "toString": Printed, "trim": Printed, "lower": Printed, "upper": Printed, "int": Printed, "int64": Printed,
	"float64": Printed, "indent": Named, "nindent": Named, "trunc": Printed, "trimSuffix": Printed, "trimPrefix": Printed, "b64enc": Printed,
	"toYaml": AsYAML, "toJson": AsYAML, "toPrettyJson": AsYAML, "toRawJson": AsYAML, "mustToJson": AsYAML, "fromYaml": Named, "fromJson": Named,
	"deepCopy": Named, "mustDeepCopy": Named, "required": Required, "join": AsList, "uniq": AsList, "compact": AsList, "sortAlpha": AsList,
}

func (e expression) call(name string, args []value) value {
	e.statement.Fails = e.statement.Fails || name == "fail"
	if role, found := passesOn[name]; found && len(args) > 0 {
		e.statement.use(args[len(args)-1], role)
		return args[len(args)-1]
	}
	for _, kind := range []func(string, []value) value{logic, comparison, e.collection, e.lookup, e.text} {
		if result := kind(name, args); result != nil {
			return result
		}
	}
	return e.opaque(args)
}

func logic(name string, args []value) value {
	if len(args) == 0 {
		return nil
	}
	switch name {
	case "not", "empty":
		return boolean{args[0].isSet().Negated()}
	case "len":
		return boolean{args[0].isSet()}
	case "and", "all":
		conditions := make([]Condition, len(args))
		for i, arg := range args {
			conditions[i] = arg.isSet()
		}
		return oneOf(option{AllOf(conditions[:len(args)-1]...), args[len(args)-1]})
	case "default":
		args = slices.Clone(args)
		slices.Reverse(args)
		return firstSet(args)
	case "or", "any", "coalesce":
		return firstSet(args)
	case "ternary":
		if len(args) == 3 {
			return oneOf(option{args[2].isSet(), args[0]}, option{args[2].isSet().Negated(), args[1]})
		}
	}
	return nil
}

func firstSet(args []value) value {
	var options []option
	var noneYet Condition
	for _, arg := range args[:len(args)-1] {
		options, noneYet = append(options, option{AllOf(noneYet, arg.isSet()), arg}), AllOf(noneYet, arg.isSet().Negated())
	}
	return oneOf(append(options, option{noneYet, args[len(args)-1]})...)
}

func comparison(name string, args []value) value {
	if len(args) < 2 {
		return nil
	}
	limit, _ := args[1].(constant)
	number, isNumber := limit.is.(float64)
	switch {
	case name == "eq":
		return boolean{equalsAny(args[0], args[1:])}
	case name == "ne":
		return boolean{equal(args[0], args[1]).Negated()}
	case name == "contains":
		return boolean{anyOf(equal(args[0], args[1]), unknownFrom())}
	case name == "has":
		if choices, isList := args[1].(list); isList {
			return boolean{equalsAny(args[0], choices)}
		}
		return boolean{equal(args[0], field(args[1], Item))}
	case name == "kindIs" || name == "typeIs":
		kind, _ := textOf(args[0])
		if subject, isSetting := args[1].(setting); isSetting {
			return boolean{Condition{Test: IsKind, Key: subject.key, Value: kind}}
		}
		return boolean{unknownFrom(args[1])}
	case isNumber && (name == "gt" || name == "ge"):
		return boolean{above(args[0], number-map[string]float64{"ge": 1}[name])}
	case isNumber && (name == "le" || name == "lt"):
		return boolean{above(args[0], number-map[string]float64{"lt": 1}[name]).Negated()}
	}
	return nil
}

func equalsAny(subject value, choices []value) Condition {
	cases := make([]Condition, len(choices))
	for i, choice := range choices {
		cases[i] = equal(subject, choice)
	}
	return anyOf(cases...)
}

// collection follows the functions that build a dict or a list.
func (e expression) collection(name string, args []value) value {
	switch {
	case name == "list" || name == "tuple":
		return list(args)
	case name == "dict":
		made := dict{}
		for pair := range slices.Chunk(args, 2) {
			if key, isText := textOf(pair[0]); isText && len(pair) == 2 {
				made[key] = pair[1]
			} else {
				e.opaque(pair)
			}
		}
		return made
	case len(args) == 0:
	case name == "set" && len(args) == 3:
		made, isDict := args[0].(dict)
		if key, isText := textOf(args[1]); isDict && isText {
			made[key] = args[2]
		}
		e.opaque(args[2:])
		return args[0]
	case name == "omit" || name == "pick" || name == "unset":
		for _, arg := range args[1:] {
			if key, isText := textOf(arg); isText {
				e.statement.use(field(args[0], key), Named)
			}
		}
		return args[0]
	case name == "without":
		return args[0]
	case name == "append" || name == "prepend":
		e.opaque(args)
		items, _ := args[0].(list)
		return append(slices.Clip(items), args[len(args)-1])
	case name == "concat" || strings.HasPrefix(strings.ToLower(strings.TrimPrefix(name, "must")), "merge"):
		return merged(args)
	}
	return nil
}

// merged stands for any one of its parts. A dict among them keeps its own entries.
func merged(parts []value) value {
	made := dict{}
	var others []option
	for _, part := range parts {
		if entries, isDict := part.(dict); isDict {
			maps.Copy(made, entries)
		} else {
			others = append(others, option{value: part})
		}
	}
	if len(made) == 0 {
		return oneOf(others...)
	}
	if len(others) > 0 {
		made[mergedIn] = oneOf(others...)
	}
	return made
}

// lookup follows the functions that look into a value.
func (e expression) lookup(name string, args []value) value {
	at := func(v value, keys []value) value {
		for _, key := range keys {
			items, isList := v.(list)
			number, _ := key.(constant)
			if index, isNumber := number.is.(float64); isList && isNumber && index >= 0 && int(index) < len(items) {
				v = items[int(index)]
			} else if text, isText := textOf(key); isText {
				v = field(v, text)
			} else {
				v = field(v, Item)
			}
		}
		e.statement.use(v, Named)
		return v
	}
	switch {
	case name == "lookup":
		e.opaque(args)
		e.statement.TellsUpgrade = true
		return builtin{name: name}
	case len(args) == 0:
	case name == "first":
		return at(args[0], []value{constant{0.0}})
	case name == "index" || name == "get":
		return at(args[0], args[1:])
	case name == "dig" && len(args) > 2:
		return firstSet([]value{at(args[len(args)-1], args[:len(args)-2]), args[len(args)-2]})
	case name == "hasKey":
		found := at(args[0], args[1:])
		if subject, isSetting := found.(setting); isSetting {
			return boolean{Condition{Test: Exists, Key: subject.key}}
		}
		return boolean{anyOf(found.isSet(), unknownFrom())}
	}
	return nil
}

// text follows the functions that make a text from a template or a format.
func (e expression) text(name string, args []value) value {
	switch {
	case name == "include" && len(args) == 2:
		if included, isText := textOf(args[0]); isText {
			return e.scanner.include(included, args[1], *e.in)
		}
		e.scanner.Partial = true
	case name == "tpl" && len(args) == 2:
		e.statement.use(args[0], Printed)
		e.runTexts(args[0], args[1])
		return args[0]
	case name == "print" || name == "printf":
		return formatted(name, args)
	}
	return nil
}

// runTexts follows the templates that a file or a default value holds, as `tpl` runs them.
func (e expression) runTexts(source, dot value) {
	text, _ := textOf(source)
	texts := []string{text}
	for _, key := range keysOf(source) {
		texts = appendTexts(texts, key.In(e.scanner.defaults))
	}
	for _, text := range texts {
		if !strings.Contains(text, "{{") || slices.Contains(e.in.callers, text) {
			continue
		}
		if tree := parseText("tpl", text)["tpl"]; tree != nil {
			e.scanner.run(text, tree.Root, dot, *e.in)
		}
	}
}

func appendTexts(texts []string, tree any) []string {
	if text, isText := tree.(string); isText {
		return append(texts, text)
	}
	for _, item := range manifest.List(tree) {
		texts = appendTexts(texts, item)
	}
	for _, key := range manifest.Keys(manifest.Map(tree)) {
		texts = appendTexts(append(texts, key), manifest.Get(tree, key))
	}
	return texts
}

// formatted returns nil unless all arguments are texts.
func formatted(name string, args []value) value {
	var texts []any
	for _, arg := range args {
		text, isText := textOf(arg)
		if !isText {
			return nil
		}
		texts = append(texts, text)
	}
	if name == "printf" && len(texts) > 0 {
		return constant{fmt.Sprintf(texts[0].(string), texts[1:]...)}
	}
	return constant{fmt.Sprint(texts...)}
}
