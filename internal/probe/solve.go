package probe

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/templates"
	"github.com/goldpin/goldpin/schema"
)

// maxWays is how many ways to meet one condition are kept.
const maxWays = 4

// answer is whether a condition holds.
type answer int

const (
	no answer = iota - 1
	maybe
	yes
)

func answerOf(holds bool) answer {
	if holds {
		return yes
	}
	return no
}

// holds evaluates a condition for the values that the settings give.
func (s start) holds(condition templates.Condition, set settings) answer {
	return evaluate(condition, set.over(s.values), slices.Concat(s.target.APIVersions, set.apiVersions()))
}

func evaluate(c templates.Condition, values schema.Tree, served []string) answer {
	value := c.Key.In(values)
	switch c.Test {
	case templates.All, templates.Any:
		decisive := answerOf(c.Test == templates.Any)
		result := -decisive
		for _, part := range c.Of {
			if one := evaluate(part, values, served); one == decisive {
				return one
			} else if one == maybe {
				result = maybe
			}
		}
		return result
	case templates.Not:
		return -evaluate(c.Of[0], values, served)
	case templates.IsSet:
		return answerOf(templates.Truthy(value))
	case templates.Exists:
		return answerOf(value != nil)
	case templates.Equals:
		return answerOf(templates.Same(value, c.Value) || value == nil && c.Value == "")
	case templates.Above:
		number, _ := strconv.ParseFloat(fmt.Sprint(value), 64) // `int` makes 0 of anything else
		return answerOf(number > c.Value.(float64))
	case templates.IsKind:
		return answerOf(reflect.ValueOf(value).Kind().String() == c.Value)
	case templates.Serves:
		if slices.Contains(served, c.Value.(string)) {
			return yes
		}
	}
	return maybe
}

// solve returns a few ways to add to the settings so that a condition may hold, the shortest first. A render must confirm them.
func (s start) solve(condition templates.Condition, set settings) []settings {
	ways := slices.DeleteFunc(s.meet(condition, true, set), func(way settings) bool { return s.holds(condition, way) == no })
	slices.SortStableFunc(ways, func(a, b settings) int { return cmp.Or(int(answerOf(a.madeUp())-answerOf(b.madeUp())), len(a)-len(b)) })
	return ways
}

func (s start) meet(c templates.Condition, wanted bool, set settings) (ways []settings) {
	now := s.holds(c, set)
	switch {
	case now == answerOf(wanted):
		return []settings{set}
	case c.Test == templates.Not:
		return s.meet(c.Of[0], !wanted, set)
	case c.Test == templates.All && wanted || c.Test == templates.Any && !wanted:
		return s.meetEach(c.Of, wanted, set)
	case c.Test == templates.All || c.Test == templates.Any:
		for _, part := range c.Of {
			if ways = append(ways, s.meet(part, wanted, set)...); len(ways) >= maxWays {
				break
			}
		}
		return ways
	case now != maybe:
		return s.change(c, wanted, set)
	case c.Test == templates.Serves && wanted:
		return []settings{set, set.with(setting{value: c.Value})}
	}
	// What cannot be told may hold as it is, or once the values that it depends on are set.
	ways = []settings{set}
	for _, way := range s.meetEach(c.Of, true, set) {
		if len(way) > len(set) {
			ways = append(ways, way)
		}
	}
	return ways
}

func (s start) meetEach(conditions []templates.Condition, wanted bool, set settings) []settings {
	ways := []settings{set}
	for _, condition := range conditions {
		var next []settings
		for _, way := range ways {
			next = append(next, s.meet(condition, wanted, way)...)
		}
		ways = next[:min(len(next), 2*maxWays)]
	}
	return ways
}

// change sets the key of a test, unless it is set already.
func (s start) change(test templates.Condition, wanted bool, set settings) (ways []settings) {
	if test.Key == "" || set.sets(test.Key) && !set[slices.IndexFunc(set, func(one setting) bool { return one.key == test.Key })].madeUp {
		return nil
	}
	// An item comes with all that the templates need of it.
	if list := test.Key.BeforeItem(); list != test.Key && !templates.Truthy(list.In(set.over(s.values))) {
		set = set.with(setting{list, s.sample(list), true})
	}
	for _, value := range s.valuesFor(test, wanted, test.Key.In(set.over(s.values))) {
		one := s.settingOf(test.Key, value)
		one.madeUp = one.madeUp && test.Test != templates.Above
		if way := set.with(one); s.holds(test, way) == answerOf(wanted) && len(ways) < 2 {
			ways = append(ways, way)
		}
	}
	return ways
}

// settingOf takes a value for made up unless it is a switch, is empty, or is one that a template compares the key with.
func (c *chart) settingOf(key templates.Key, value any) setting {
	_, isBool := value.(bool)
	named := isBool || !templates.Truthy(value) || slices.ContainsFunc(c.index.compared[key], func(constant any) bool { return templates.Same(constant, value) })
	return setting{key, value, !named}
}

// valuesFor suggests values that give a test the answer that is wanted.
func (s start) valuesFor(test templates.Condition, wanted bool, now any) []any {
	switch {
	case test.Test == templates.Equals && wanted:
		if _, isBool := now.(bool); isBool || test.Value == "true" || test.Value == "false" {
			return []any{templates.Same(test.Value, true), test.Value}
		}
		return []any{test.Value}
	case test.Test == templates.Above && wanted:
		return []any{test.Value.(float64) + 1}
	case test.Test == templates.Above:
		return []any{test.Value}
	case test.Test == templates.Equals:
		return s.otherValues(test.Key, now)
	case test.Test == templates.IsKind:
		return []any{s.sample(test.Key), madeUpText, schema.Tree{madeUpText: madeUpText}, []any{madeUpText}, true, 1.0}
	case wanted:
		return []any{s.sample(test.Key)}
	case test.Test == templates.Exists || now == nil || manifest.Map(now) != nil:
		return []any{nil} // only a null takes a default's entries away
	case reflect.TypeOf(now).Kind() == reflect.Slice:
		return []any{[]any{}}
	}
	return []any{reflect.Zero(reflect.TypeOf(now)).Interface()}
}

// complete adds what the chart asks for, with `required` or `fail`, once the settings have switched something on.
func (s start) complete(ctx context.Context, set settings) settings {
	const rounds = 4
	for range rounds {
		result := s.renderWith(ctx, set)
		if result.fault == nil || ctx.Err() != nil {
			break
		}
		before := len(set)
		for _, check := range s.index.checks {
			if (!check.Fails || result.entered(check.Blocks())) && s.holds(check.Guard(), set) != no {
				set = s.pass(check, set)
			}
		}
		if len(set) == before {
			break
		}
	}
	return set
}

// pass adds what it takes to get past one check.
func (s start) pass(check *templates.Statement, set settings) settings {
	if check.Fails {
		if ways := s.solve(check.Guard().Negated(), set); len(ways) > 0 {
			// The shortest way out is often to switch the whole off again, so the innermost condition is tried first.
			for _, condition := range slices.Backward(check.Guard().Of) {
				if inner := s.solve(condition.Negated(), set); len(inner) > 0 {
					return inner[len(inner)-1]
				}
			}
			return ways[len(ways)-1]
		}
		return set
	}
	for _, use := range check.Uses {
		if use.As == templates.Required && !templates.Truthy(use.Key.In(set.over(s.values))) && !set.sets(use.Key) {
			set = set.with(setting{use.Key, s.sample(use.Key), true})
		}
	}
	return set
}
