package apitest

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

const module = "github.com/goldpin/goldpin/"

// description lists what another module can write against some packages, one fact to a line. It follows signatures into
// the module's other types, since their exported fields and methods can be used without naming them.
type description struct {
	lines []string
	// names gives a type the public name that it goes by, wherever it is declared.
	names   map[*types.TypeName]string
	pending []*types.Named
	seen    map[*types.TypeName]bool
}

// describe returns the sorted facts. A type goes by a public name only if isReleased accepts that name, so that a new
// alias of an internal type changes no line.
func describe(packages []*types.Package, isReleased func(name string) bool) []string {
	d := &description{names: map[*types.TypeName]string{}, seen: map[*types.TypeName]bool{}}
	var objects []types.Object
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				objects = append(objects, object)
			}
		}
	}
	for _, object := range objects {
		_, isType := object.(*types.TypeName)
		if named, isNamed := types.Unalias(object.Type()).(*types.Named); isType && isNamed && isReleased(qualified(object)) {
			d.names[named.Obj()] = qualified(object)
		}
	}
	for _, object := range objects {
		d.object(object)
	}
	for i := 0; i < len(d.pending); i++ {
		d.members(d.pending[i])
	}
	slices.Sort(d.lines)
	return d.lines
}

func qualified(object types.Object) string {
	if object.Pkg() == nil {
		return object.Name()
	}
	return strings.TrimPrefix(object.Pkg().Path(), module) + "." + object.Name()
}

func (d *description) add(words ...string) { d.lines = append(d.lines, strings.Join(words, " ")) }

func (d *description) object(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		d.add(qualified(object), "const", d.spell(object.Type()), "=", object.Val().ExactString())
	case *types.TypeName:
		d.add(qualified(object), "type", d.spell(object.Type()))
	case *types.Func:
		d.add(qualified(object), d.spell(object.Type()))
	default:
		d.add(qualified(object), "var", d.spell(object.Type()))
	}
}

func (d *description) members(named *types.Named) {
	name := d.spell(named)
	switch underlying := named.Underlying().(type) {
	case *types.Struct:
		for field := range underlying.Fields() {
			if field.Exported() {
				d.add(name+"."+field.Name(), map[bool]string{true: "embedded", false: "field"}[field.Embedded()], d.spell(field.Type()))
			}
		}
		if types.Comparable(named) {
			d.add(name, "is comparable")
		}
	case *types.Interface:
	default:
		d.add(name, "is", d.spell(underlying))
	}
	// A method of the value is listed for the pointer too, so that moving it to the pointer removes a line.
	for prefix, receiver := range map[string]types.Type{"": named, "*": types.NewPointer(named)} {
		for method := range types.NewMethodSet(receiver).Methods() {
			if method.Obj().Exported() {
				d.add(name+"."+method.Obj().Name(), prefix+"method", d.spell(method.Type()))
			}
		}
	}
}

// spell writes a type without the names of parameters, and queues each of the module's types that it meets.
func (d *description) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if pkg := t.Obj().Pkg(); pkg != nil && strings.HasPrefix(pkg.Path(), module) && !d.seen[t.Obj()] {
			d.seen[t.Obj()], d.pending = true, append(d.pending, t)
		}
		if name, isPublic := d.names[t.Obj()]; isPublic {
			return name
		}
		return qualified(t.Obj())
	case *types.Pointer:
		return "*" + d.spell(t.Elem())
	case *types.Slice:
		return "[]" + d.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), d.spell(t.Elem()))
	case *types.Map:
		return "map[" + d.spell(t.Key()) + "]" + d.spell(t.Elem())
	case *types.Signature:
		return "func" + d.tuple(t.Params(), t.Variadic()) + strings.TrimSuffix(" "+d.tuple(t.Results(), false), " ()")
	default:
		return strings.ReplaceAll(t.String(), "interface{}", "any")
	}
}

func (d *description) tuple(tuple *types.Tuple, variadic bool) string {
	var parts []string
	for variable := range tuple.Variables() {
		parts = append(parts, d.spell(variable.Type()))
	}
	if variadic {
		parts[len(parts)-1] = "..." + strings.TrimPrefix(parts[len(parts)-1], "[]")
	}
	return "(" + strings.Join(parts, ", ") + ")"
}
