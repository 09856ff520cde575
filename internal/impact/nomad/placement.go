package nomad

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// Whether an allocation may stay on its node depends on that node, unless the old job and the new settle it between them.

type constraint struct{ attribute, operator, value string }

var sameOperator = map[string]string{"==": "=", "is": "=", "not": "!="}

// constraints returns all that a group's node must meet.
func (side groupInJob) constraints() (all []constraint) {
	for _, holder := range append([]any{side.job, side.group}, manifest.List(side.group, "Tasks")...) {
		for _, item := range manifest.List(holder, "Constraints") {
			one := constraint{manifest.Text(item, "LTarget"), manifest.Text(item, "Operand"), manifest.Text(item, "RTarget")}
			if usual, has := sameOperator[one.operator]; has {
				one.operator = usual
			}
			all = append(all, one)
		}
	}
	return all
}

func addsNoConstraint(g groupChange, _ difference) bool {
	old := g.was.constraints()
	return !slices.ContainsFunc(g.now.constraints(), func(one constraint) bool { return !slices.Contains(old, one) })
}

func contradictsConstraint(g groupChange, _ difference) bool {
	old := g.was.constraints()
	return slices.ContainsFunc(g.now.constraints(), func(one constraint) bool {
		return slices.ContainsFunc(old, func(other constraint) bool { return one.excludes(other) || other.excludes(one) })
	})
}

func (c constraint) excludes(other constraint) bool {
	switch {
	case c.attribute != other.attribute:
		return false
	case other.operator == "is_not_set":
		return c.operator == "is_set" || c.operator == "="
	case c.operator != "=":
		return false
	case other.operator == "!=":
		return c.value == other.value
	}
	return other.operator == "=" && c.value != other.value && !strings.Contains(c.value+other.value, "${")
}

// startsToNeedConsul holds for a group's first service in Consul, for which the server adds a constraint.
func startsToNeedConsul(g groupChange, _ difference) bool {
	return g.now.needsConsul() && !g.was.needsConsul()
}

func (side groupInJob) needsConsul() bool {
	return slices.ContainsFunc(append([]any{side.group}, manifest.List(side.group, "Tasks")...), func(holder any) bool {
		return slices.ContainsFunc(manifest.List(holder, "Services"), func(service any) bool { return manifest.Text(service, "Provider") == "consul" })
	})
}

// places gives the datacenters or the pool in a field, with * for any.
func places(value any) (names []string) {
	if pool, isPool := value.(string); isPool {
		if pool == "all" {
			pool = "*"
		}
		return []string{pool}
	}
	for _, datacenter := range manifest.List(value) {
		names = append(names, manifest.Text(datacenter))
	}
	return names
}

func widens(_ groupChange, changed difference) bool {
	next := places(changed.next)
	return !slices.ContainsFunc(places(changed.old), func(name string) bool {
		return !slices.ContainsFunc(next, func(pattern string) bool {
			prefix, isPattern := strings.CutSuffix(pattern, "*")
			return name == pattern || isPattern && strings.HasPrefix(name, prefix)
		})
	})
}

func movesAway(_ groupChange, changed difference) bool {
	old, next := places(changed.old), places(changed.next)
	return !slices.ContainsFunc(slices.Concat(old, next), func(name string) bool {
		return strings.Contains(name, "*") || slices.Contains(old, name) && slices.Contains(next, name)
	})
}
