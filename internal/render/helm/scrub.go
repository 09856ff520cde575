package helm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/secret"
)

var (
	// quotation matches a string that a library quotes, with the words before it where they make it a name, a key or a constraint.
	// Any other string in a template's own action may be a Secret's default.
	quotation = lazyregexp.New(`(\b(?:function|template|variable|include|command|semverCompare|\.BasePath) |[<(](?:index|get|hasKey) [$.\w]+ (?:"[\w./-]*" )*)?` +
		`("(?:[^"\\]|\\.)*"|` + "`[^`]*`)")
	// endsInValue matches the libraries' messages that end in a value with no quotes around it.
	endsInValue = lazyregexp.New(`(?s)(can't iterate over|improper constraint:|non-comparable types?|uncomparable type|can't give argument to non-function) .*`)
	// action matches what tpl would run in a value. Braces that refer to nothing may be a part of a password.
	action = lazyregexp.New(`\{\{[^{}]*(?:[\s(]\$|[\s({]\.)[^{}]*\}\}`)
)

// engineWording has the phrases of the template engine's errors, whose words are common as values: error, string, default.
var engineWording = []string{
	"error calling", "nil pointer evaluating interface", "can't evaluate field in type", "in type string", "in type bool", "wrong type for value; expected",
	"expected string; got", "expected bool; got", "expected int; got", "got string", "got bool", "got float64", "got int", "map[string]interface",
	"invalid value; expected", "wrong number of args for", "range can't iterate over", "function not defined", "no template associated with template",
	"incompatible types for comparison", "invalid type for comparison", "index out of range", "index of untyped nil", "index of nil pointer",
	"can't index item of type", "error during tpl function execution", "cannot parse template", "undefined variable", "unexpected in operand",
	"interface conversion: interface is string, not", "runtime error: invalid memory address", "unable to parse url: parse", "parsing time",
	"rendering template has a nested reference name", "unable to execute template", "invalid semantic version",
}

// withoutValues takes every value out of an error of Helm's engine: when a render fails, nothing says which were bound
// for a Secret. isChartsOwn is set for the message of a fail or a required.
func (r *rendering) withoutValues(message string, isChartsOwn bool, lookedUp []manifest.Object) string {
	found := valueTexts{values: secret.Values(lookedUp...)}
	// The templates may have changed their own values, so these are merged anew.
	if scope, err := r.scope(); err == nil {
		merged, _ := scope.Table("Values") // a scope has them
		found.add(merged.AsMap())
	}
	if !isChartsOwn {
		message = quotation.ReplaceAllStringFunc(endsInValue.ReplaceAllString(message, "$1 "+secret.Dropped), func(quoted string) string {
			if quoted[0] != '"' && quoted[0] != '`' || slices.Contains(found.wording, quoted[1:len(quoted)-1]) {
				return quoted
			}
			return quoted[:1] + secret.Dropped + quoted[:1]
		})
	}
	release := r.release()
	wording := slices.Concat(found.wording, engineWording, []string{release.Name, release.Namespace})
	for name, from := range r.origins() {
		wording = append(wording, name, string(from.text))
	}
	const scrubbed = 4 * longestProblem // far more than is shown
	return secret.Scrub(message[max(len(message)-scrubbed, 0):], found.values, secret.Wording{Texts: wording, Complete: isChartsOwn})
}

// valueTexts sorts a chart's values into what may be secret, and wording: their keys, and the templates among them.
type valueTexts struct{ values, wording []string }

func (t *valueTexts) add(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			t.wording = append(t.wording, key)
			t.add(item)
		}
	case []any:
		for _, item := range value {
			t.add(item)
		}
	case string:
		t.values = append(t.values, value)
		if strings.Contains(value, "{{") {
			t.wording = append(t.wording, action.FindAllString(value, -1)...)
		}
	case float64:
		t.values = append(t.values, fmt.Sprint(value), strconv.FormatFloat(value, 'f', -1, 64))
	case nil, bool:
	default:
		t.values = append(t.values, fmt.Sprint(value))
	}
}
