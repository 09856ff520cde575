package templates

import (
	"fmt"
	"slices"
	"text/template"
)

// Condition is what an `if`, a `with` or a `range` asks of the values. The zero value always holds.
type Condition struct {
	Test  Test
	Key   Key
	Value any // a scalar, as values hold them
	Of    []Condition
}

// Test is the kind of a Condition.
type Test int

// The tests.
const (
	All     Test = iota // of Of
	Any                 // of Of
	Not                 // Of[0]
	IsSet               // Key is not empty, as `if` sees it
	Exists              // Key is there, even if empty
	Equals              // Key is Value
	Above               // Key is a number above Value
	IsKind              // Key is of the kind Value, as `kindIs` names it
	Serves              // the cluster has the API version Value
	Upgrade             // the release is an upgrade, or `lookup` finds something
	Unknown             // it cannot be told from the template; Of has an IsSet for each value that it depends on
)

var never = Condition{Test: Any}

func (c Condition) isAlways() bool { return c.Test == All && len(c.Of) == 0 }
func (c Condition) isNever() bool  { return c.Test == Any && len(c.Of) == 0 }

func constantly(holds bool) Condition {
	if holds {
		return Condition{}
	}
	return never
}

// AllOf holds if each of the conditions does.
func AllOf(conditions ...Condition) Condition {
	if slices.ContainsFunc(conditions, Condition.isNever) {
		return never
	}
	return joined(All, slices.DeleteFunc(slices.Clone(conditions), Condition.isAlways))
}

func anyOf(conditions ...Condition) Condition {
	if slices.ContainsFunc(conditions, Condition.isAlways) {
		return Condition{}
	}
	return joined(Any, slices.DeleteFunc(slices.Clone(conditions), Condition.isNever))
}

// maxTests bounds a condition's size: variables that are set in many branches would double it with each.
const maxTests = 200

func joined(test Test, conditions []Condition) Condition {
	whole := Condition{Test: test, Of: conditions}
	switch {
	case len(conditions) == 1:
		return conditions[0]
	case test == Any && whole.size() > maxTests:
		return Condition{Test: Unknown}
	}
	return whole
}

func (c Condition) size() int {
	size := 1
	for _, part := range c.Of {
		size += part.size()
	}
	return size
}

// Negated holds if the condition does not.
func (c Condition) Negated() Condition {
	switch {
	case c.isAlways() || c.isNever():
		return constantly(c.isNever())
	case c.Test == Not:
		return c.Of[0]
	}
	return Condition{Test: Not, Of: []Condition{c}}
}

// Has reports whether any part of the condition is a test of this kind.
func (c Condition) Has(test Test) bool {
	return c.Test == test || slices.ContainsFunc(c.Of, func(part Condition) bool { return part.Has(test) })
}

// Truthy reports whether `if` takes a value for true.
func Truthy(value any) bool {
	truth, _ := template.IsTrue(value) // every value of a tree has one
	return truth
}

// Same compares scalars as a template does once it has converted one: 1 is "1".
func Same(a, b any) bool {
	return a != nil && b != nil && fmt.Sprint(a) == fmt.Sprint(b) || a == nil && b == nil
}
