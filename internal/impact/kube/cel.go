package kube

import (
	"regexp"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"

	"github.com/goldpin/goldpin/internal/manifest"
)

// celCostLimit is the server's own limit for one rule. It also ends a rule that would run for ever.
const celCostLimit = 1_000_000

// celRule is one entry of x-kubernetes-validations. It is compiled when it is first needed.
type celRule struct {
	text, message string
	transition    bool // it compares with oldSelf
	optionalOld   bool // it runs when there is no old value too
	program       func() (cel.Program, error)
}

var mentionsOldSelf = regexp.MustCompile(`\boldSelf\b`)

func newCELRule(written fields) *celRule {
	text := strings.TrimSpace(manifest.Text(written, "rule"))
	return &celRule{
		text:        text,
		message:     manifest.Text(written, "message"),
		transition:  mentionsOldSelf.MatchString(text),
		optionalOld: written["optionalOldSelf"] == true,
		program:     sync.OnceValues(func() (cel.Program, error) { return compile(text) }),
	}
}

var celEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(append(kubernetesFunctions(),
		cel.Variable("self", cel.DynType), cel.Variable("oldSelf", cel.DynType),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.DefaultUTCTimeZone(true),
		ext.Strings(), ext.Sets(), ext.Lists(), ext.TwoVarComprehensions())...)
})

func compile(text string) (cel.Program, error) {
	environment, err := celEnvironment()
	if err != nil {
		return nil, err
	}
	checked, issues := environment.Compile(text)
	if err := issues.Err(); err != nil {
		return nil, err
	}
	return environment.Program(checked, cel.CostLimit(celCostLimit))
}

type verdict int

const (
	passed verdict = iota
	failed
	undecided
)

func (r *celRule) judge(s *shape, old, next, fresh any) verdict {
	switch {
	case r.transition && old == nil && !r.optionalOld:
		return passed
	case r.transition:
		return r.evaluate(s, old, next)
	case manifest.Equal(next, fresh) || manifest.Equal(next, old):
		return passed
	}
	// Any other rule can refuse the update only over a default that the old manifest left behind.
	verdict := r.evaluate(s, nil, next)
	if verdict == failed && fresh != nil && r.evaluate(s, nil, fresh) == failed {
		return passed
	}
	return verdict
}

func (r *celRule) evaluate(s *shape, old, next any) verdict {
	program, err := r.program()
	if err != nil {
		return unlessSame(old, next)
	}
	var oldSelf ref.Val = types.OptionalNone
	if old != nil {
		if oldSelf = celValue(s, old); r.optionalOld {
			oldSelf = types.OptionalOf(oldSelf)
		}
	}
	result, _, err := program.Eval(map[string]any{"self": celValue(s, next), "oldSelf": oldSelf})
	switch {
	case err != nil && (strings.Contains(err.Error(), "no such overload") || strings.Contains(err.Error(), "cost limit")):
		return unlessSame(old, next)
	case result == types.True:
		return passed
	}
	return failed // as on the server, so does a rule that reads a field that is absent
}

// unlessSame spares the user a doubt about a value that does not change.
func unlessSame(old, next any) verdict {
	if manifest.Equal(old, next) {
		return passed
	}
	return undecided
}
