package probe

import (
	"maps"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/templates"
)

// keyIndex tells how a chart's templates use each value.
type keyIndex struct {
	// users holds the statements that use a key, and roles what for. Those of NOTES.txt are left out.
	users map[templates.Key][]*templates.Statement
	roles map[templates.Key][]templates.Role
	// keys is those of users and of the subcharts' conditions, in order.
	keys []templates.Key
	// compared holds the constants that a key is compared with.
	compared map[templates.Key][]any
	// checks holds the statements that can fail a render: those with `fail` or `required`.
	checks []*templates.Statement
}

func indexKeys(scan templates.Scan, instances []*templates.Chart) keyIndex {
	x := keyIndex{users: map[templates.Key][]*templates.Statement{}, roles: map[templates.Key][]templates.Role{}, compared: map[templates.Key][]any{}}
	for _, statement := range scan.Statements {
		if statement.Fails || slices.ContainsFunc(statement.Uses, func(use templates.Use) bool { return use.As == templates.Required }) {
			x.checks = append(x.checks, statement)
		}
		if statement.InNotes {
			continue
		}
		for _, use := range statement.Uses {
			x.add(use, statement)
		}
		if statement.Branch != nil {
			x.addCompared(statement.Branch.Condition)
		}
	}
	for _, instance := range instances {
		for _, test := range testsIn(instance.Enabled) {
			x.add(templates.Use{Key: test.Key}, &templates.Statement{})
		}
	}
	x.keys = slices.Sorted(maps.Keys(x.users))
	return x
}

func (x keyIndex) add(use templates.Use, by *templates.Statement) {
	if users := x.users[use.Key]; len(users) == 0 || users[len(users)-1] != by {
		x.users[use.Key] = append(users, by)
	}
	if !slices.Contains(x.roles[use.Key], use.As) {
		x.roles[use.Key] = append(x.roles[use.Key], use.As)
	}
}

func (x keyIndex) addCompared(condition templates.Condition) {
	for _, test := range testsIn(condition) {
		if test.Test == templates.Equals && !slices.Contains(x.compared[test.Key], test.Value) {
			x.compared[test.Key] = append(x.compared[test.Key], test.Value)
		}
	}
}

// testsIn returns the tests of single keys that a condition is made of.
func testsIn(condition templates.Condition) (tests []templates.Condition) {
	if condition.Key != "" {
		return []templates.Condition{condition}
	}
	for _, part := range condition.Of {
		tests = append(tests, testsIn(part)...)
	}
	return tests
}

func (x keyIndex) has(key templates.Key, roles ...templates.Role) bool {
	return slices.ContainsFunc(x.roles[key], func(role templates.Role) bool { return slices.Contains(roles, role) })
}

// usesWhole reports whether all that lies under the key is used.
func (x keyIndex) usesWhole(key templates.Key) bool {
	return slices.ContainsFunc(x.roles[key], func(role templates.Role) bool { return role != templates.Named })
}

// names reports whether a template names the key, or one under it.
func (x keyIndex) names(key templates.Key) bool {
	return slices.ContainsFunc(x.keys, func(used templates.Key) bool { return used.Within(key) })
}

// wholesAbove returns the keys above this one that are used whole, and so pass it on.
func (x keyIndex) wholesAbove(key templates.Key) (wholes []templates.Key) {
	for _, used := range x.keys {
		if used != key && x.usesWhole(used) && key.Within(used) {
			wholes = append(wholes, used)
		}
	}
	return wholes
}

func (x keyIndex) reads(key templates.Key) bool { return x.names(key) || len(x.wholesAbove(key)) > 0 }

// children returns the names that templates use right under a key.
func (x keyIndex) children(key templates.Key) (names []string) {
	start, _ := slices.BinarySearch(x.keys, key)
	for _, used := range x.keys[start:] {
		rest, under := strings.CutPrefix(string(used), string(key))
		if !under {
			break
		}
		if parts := templates.Key(rest).Parts(); len(parts) > 0 {
			names = append(names, parts[0])
		}
	}
	return slices.Compact(names)
}
