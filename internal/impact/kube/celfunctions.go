package kube

import (
	"errors"
	"reflect"

	"github.com/Masterminds/semver/v3"
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"k8s.io/apimachinery/pkg/api/resource"
)

// kubernetesFunctions are the server's additions to CEL that rules use to compare an old value with a new one:
// quantities, versions and totals of lists. A rule that needs any other is reported as not checked.
func kubernetesFunctions() []cel.EnvOption {
	parser := func(name, test string, parse func(text any) (ordered, bool)) []cel.EnvOption {
		return []cel.EnvOption{
			cel.Function(name, cel.Overload(name, []*cel.Type{cel.DynType}, orderedType, cel.UnaryBinding(func(text ref.Val) ref.Val {
				if value, ok := parse(text.Value()); ok {
					return value
				}
				return types.NewErr("not a %s", name)
			}))),
			cel.Function(test, cel.Overload(test, []*cel.Type{cel.DynType}, cel.BoolType, cel.UnaryBinding(func(text ref.Val) ref.Val {
				_, ok := parse(text.Value())
				return types.Bool(ok)
			}))),
		}
	}
	comparison := func(name string, result *cel.Type, of func(order int) ref.Val) cel.EnvOption {
		return cel.Function(name, cel.MemberOverload(name, []*cel.Type{orderedType, orderedType}, result,
			cel.BinaryBinding(func(a, b ref.Val) ref.Val { return of(a.(ordered).compare(b.(ordered))) })))
	}
	options := append(parser("quantity", "isQuantity", parseAmount), parser("semver", "isSemver", parseVersion)...)
	return append(options,
		fold("sum", func(total, item ref.Val) ref.Val {
			if adder, ok := total.(traits.Adder); ok {
				return adder.Add(item)
			}
			return types.NoSuchOverloadErr()
		}),
		fold("min", extreme(types.IntOne)),
		fold("max", extreme(types.IntNegOne)),
		comparison("compareTo", cel.IntType, func(order int) ref.Val { return types.Int(order) }),
		comparison("isGreaterThan", cel.BoolType, func(order int) ref.Val { return types.Bool(order > 0) }),
		comparison("isLessThan", cel.BoolType, func(order int) ref.Val { return types.Bool(order < 0) }),
		cel.Function("asInteger", cel.MemberOverload("asInteger", []*cel.Type{orderedType}, cel.IntType,
			cel.UnaryBinding(func(value ref.Val) ref.Val {
				amount := value.(ordered).amount
				return types.Int(amount.Value())
			}))))
}

// fold defines a method that reduces a list to one value. Only the sum of no items has one.
func fold(name string, step func(sofar, item ref.Val) ref.Val) cel.EnvOption {
	return cel.Function(name, cel.MemberOverload("list_"+name, []*cel.Type{cel.ListType(cel.DynType)}, cel.DynType,
		cel.UnaryBinding(func(list ref.Val) ref.Val {
			each := list.(traits.Lister).Iterator()
			if each.HasNext() != types.True && name == "sum" {
				return types.IntZero
			} else if each.HasNext() != types.True {
				return types.NewErr("%s of an empty list", name)
			}
			result := each.Next()
			for each.HasNext() == types.True {
				result = step(result, each.Next())
			}
			return result
		})))
}

func extreme(beaten types.Int) func(best, item ref.Val) ref.Val {
	return func(best, item ref.Val) ref.Val {
		if comparer, ok := best.(traits.Comparer); ok && comparer.Compare(item) == beaten {
			return item
		}
		return best
	}
}

var orderedType = cel.OpaqueType("ordered")

// ordered is a quantity or a version.
type ordered struct {
	amount  resource.Quantity
	version *semver.Version
}

func parseAmount(text any) (ordered, bool) {
	amount, ok := Quantity(text)
	return ordered{amount: amount}, ok
}

func parseVersion(text any) (ordered, bool) {
	written, _ := text.(string)
	version, err := semver.StrictNewVersion(written)
	return ordered{version: version}, err == nil
}

func (o ordered) compare(other ordered) int {
	if o.version != nil && other.version != nil {
		return o.version.Compare(other.version)
	}
	return o.amount.Cmp(other.amount)
}

func (o ordered) Equal(other ref.Val) ref.Val {
	same, ok := other.(ordered)
	return types.Bool(ok && o.compare(same) == 0)
}

func (o ordered) Type() ref.Type                            { return orderedType }
func (o ordered) Value() any                                { return o }
func (o ordered) ConvertToType(ref.Type) ref.Val            { return types.NoSuchOverloadErr() }
func (o ordered) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }
