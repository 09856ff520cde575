package kube

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/goldpin/goldpin/internal/manifest"
)

// runRules runs a schema's CEL rules within the server's budget for one object. Old is nil on creation.
// If some rules gave no answer, undecided says why.
func (v *validators) runRules(next, old fields) (broken field.ErrorList, undecided string) {
	var options []cel.Option
	if old != nil {
		options = append(options, cel.WithRatcheting(common.NewCorrelatedObject(next, old, &model.Structural{Structural: v.structural})))
	}
	errs, budget := v.rules.Validate(context.Background(), nil, v.structural, next, old, celconfig.RuntimeCELCostBudget, options...)
	if budget < 0 {
		errs, undecided = errs[:len(errs)-1], "goldpin cannot evaluate the CRD's rules within the server's budget for one object"
	}
	for _, err := range errs {
		if strings.HasPrefix(err.Detail, "rule compile") {
			undecided = "goldpin cannot evaluate a rule of the CRD, which does not compile"
		} else {
			broken = append(broken, err)
		}
	}
	return broken, undecided
}

// brokenRules returns the rules that refuse the update and would let a fresh object pass: those that compare with
// oldSelf, and those that fail over a default that the old manifest left behind.
func (t *Type) brokenRules(live, next, fresh fields) []Violation {
	v := t.definition.validators()
	if v == nil {
		return []Violation{{Unknown: true, Why: unusableSchema}}
	}
	broken, undecided := v.runRules(next, live)
	var found []Violation
	if undecided != "" {
		found = append(found, Violation{Unknown: true, Why: undecided})
	}
	if broken == nil {
		return found
	}
	afresh, _ := v.runRules(fresh, nil)
	for _, err := range broken {
		if slices.ContainsFunc(afresh, func(other *field.Error) bool { return other.Field == err.Field && other.Detail == err.Detail }) {
			continue
		}
		path, at := t.shape.locate(nil, next, strings.TrimPrefix(err.Field, "<nil>"))
		rule := celRule{text: err.Detail, message: err.Detail}
		if i := slices.IndexFunc(at.rules, func(rule celRule) bool { return strings.HasSuffix(err.Detail, rule.message) }); i >= 0 {
			rule = at.rules[i]
		}
		found = append(found, Violation{Path: path, Why: "the CRD refuses it: " + rule.message, Rule: rule.text})
	}
	return found
}

// locate follows the path in one of the libraries' errors as far as it can. Keys may hold dots and are not quoted
// there, so only the value tells where one ends.
func (s *shape) locate(path manifest.Path, value any, rest string) (manifest.Path, *shape) {
	if items := manifest.List(value); items != nil && s.item != nil {
		number, after, _ := strings.Cut(strings.TrimPrefix(rest, "["), "]")
		if i, err := strconv.Atoi(number); err == nil && i < len(items) {
			return s.item.locate(path.Index(i), items[i], after)
		}
	}
	for _, key := range slices.Backward(manifest.Keys(manifest.Map(value))) { // a key comes before those that it extends
		for _, spelled := range []string{key, "." + key, "[" + key + "]"} {
			if after, found := strings.CutPrefix(rest, spelled); found && s.of(key) != nil && (after == "" || after[0] == '.' || after[0] == '[') {
				return s.of(key).locate(path.Key(key), manifest.Get(value, key), after)
			}
		}
	}
	return path, s
}
