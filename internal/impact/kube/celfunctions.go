package kube

import (
	"errors"
	"reflect"

	"github.com/Masterminds/semver/v3"
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/api/resource"
)

// kubernetesFunctions are the server's additions to CEL that rules use to compare an old value with a new one:
// quantities and versions. A rule that needs any other is reported as not checked.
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
		comparison("compareTo", cel.IntType, func(order int) ref.Val { return types.Int(order) }),
		comparison("isGreaterThan", cel.BoolType, func(order int) ref.Val { return types.Bool(order > 0) }),
		comparison("isLessThan", cel.BoolType, func(order int) ref.Val { return types.Bool(order < 0) }),
		cel.Function("asInteger", cel.MemberOverload("asInteger", []*cel.Type{orderedType}, cel.IntType,
			cel.UnaryBinding(func(value ref.Val) ref.Val {
				amount := value.(ordered).amount
				return types.Int(amount.Value())
			}))))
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
