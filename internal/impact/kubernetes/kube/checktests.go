package kube

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/memo"
)

// These are the tests and conditions that rows of several tables use. A test passes a value that is absent, unless it
// says otherwise, and one of the wrong type, which the check of the structure reports.

func unless(holds bool, problem string) string {
	if holds {
		return ""
	}
	return problem
}

func required(value any, _ fields) string { return unless(value != nil, isRequired) }

func forbidden(when string) test {
	return func(value any, _ fields) string { return unless(value == nil, "must not be set "+when) }
}

// all gives the first problem that one of the tests has.
func all(tests ...test) test {
	return func(value any, holder fields) string {
		for _, test := range tests {
			if problem := test(value, holder); problem != "" {
				return problem
			}
		}
		return ""
	}
}

// textThat makes a test of a question about strings.
func textThat(holds func(string) bool, problem string) test {
	return func(value any, _ fields) string {
		text, isText := value.(string)
		return unless(!isText || holds(text), problem)
	}
}

// spelled makes a test of one of apimachinery's validators.
func spelled(validate func(string) []string) test {
	return func(value any, _ fields) string {
		if text, isText := value.(string); isText {
			if problems := validate(text); len(problems) > 0 {
				return asProblem(aside.ReplaceAllString(problems[0], ""))
			}
		}
		return ""
	}
}

// remembering is for texts that most objects share.
func remembering(validate func(string) []string) func(string) []string {
	problems := memo.New[string, []string](64 << 10)
	return func(text string) []string {
		found, _ := problems.Get(text, len(text), func() ([]string, error) { return validate(text), nil })
		return found
	}
}

var (
	dnsLabel     = spelled(content.IsDNS1123Label)
	dnsSubdomain = spelled(content.IsDNS1123Subdomain)
	labelKey     = spelled(remembering(content.IsLabelKey))
	labelValue   = spelled(remembering(content.IsLabelValue))
	configKey    = spelled(validation.IsConfigMapKey)
	segmentName  = spelled(content.IsPathSegmentName)
	portName     = spelled(validation.IsValidPortName)
	portNumber   = between(1, 65535)
	portOrName   = all(portNumber, portName)
	notNegative  = atLeast(0)
	protocol     = oneOf("TCP", "UDP", "SCTP")
	ipAddress    = textThat(func(text string) bool { return len(validation.IsValidIPForLegacyField(nil, text, false, nil)) == 0 }, "must be an IP address")
	ipRange      = textThat(isCIDR, "must be a range of addresses, such as 10.0.0.0/8")
	noDotDot     = textThat(func(text string) bool { return !slices.Contains(strings.Split(text, "/"), "..") }, "must not contain '..'")
	absolutePath = textThat(func(text string) bool { return strings.HasPrefix(text, "/") }, "must be an absolute path")
	relativePath = all(textThat(func(text string) bool { return !strings.HasPrefix(text, "/") }, "must be a relative path"), noDotDot)
)

func isCIDR(text string) bool {
	return len(validation.IsValidCIDRForLegacyField(nil, text, false, nil)) == 0
}

func pathSegment(name string, prefix bool) []string {
	if prefix {
		return content.IsPathSegmentPrefix(name)
	}
	return content.IsPathSegmentName(name)
}

// orEmpty lets a pointer to an empty string pass.
func orEmpty(inner test) test {
	return func(value any, holder fields) string { return unless(value == "", inner(value, holder)) }
}

func oneOf(allowed ...string) test {
	problem := "must be one of " + strings.Join(allowed, ", ")
	if len(allowed) == 1 {
		problem = "must be " + allowed[0]
	}
	return textThat(func(text string) bool { return slices.Contains(allowed, text) }, problem)
}

func maxLength(most int) test {
	return textThat(func(text string) bool { return len(text) <= most }, fmt.Sprintf("must be no more than %d characters", most))
}

func between(least, most int64) test {
	problem := fmt.Sprintf("must be between %d and %d", least, most)
	if most == math.MaxInt64 {
		problem = fmt.Sprintf("must be at least %d", least)
	}
	return func(value any, _ fields) string {
		number, isNumber := value.(int64)
		return unless(!isNumber || number >= least && number <= most, problem)
	}
}

func atLeast(least int64) test { return between(least, math.MaxInt64) }

func atMostItems(most int) test {
	problem := fmt.Sprintf("must have at most %d items", most)
	return func(value any, _ fields) string { return unless(len(manifest.List(value)) <= most, problem) }
}

// eachKey tests the keys of a mapping.
func eachKey(inner test) test {
	return func(value any, holder fields) string {
		var problems []string
		for key := range manifest.Map(value) {
			if problem := inner(key, holder); problem != "" {
				problems = append(problems, fmt.Sprintf("has the key %q, which %s", key, problem))
			}
		}
		slices.Sort(problems)
		return strings.Join(problems, ", and ")
	}
}

func countSet(value any, keys []string) (set int) {
	for _, key := range keys {
		if manifest.Get(value, key) != nil {
			set++
		}
	}
	return set
}

func exactlyOne(keys ...string) test {
	problem := "must have exactly one of " + strings.Join(keys, ", ")
	return func(value any, _ fields) string {
		return unless(manifest.Map(value) == nil || countSet(value, keys) == 1, problem)
	}
}

func atMostOne(keys ...string) test {
	problem := "must have only one of " + strings.Join(keys, ", ")
	return func(value any, _ fields) string { return unless(countSet(value, keys) <= 1, problem) }
}

// distinct refuses two items of a list that agree in the keys. Items that lack the first are left out.
func distinct(keys ...string) test {
	return func(value any, _ fields) string {
		seen := map[string]bool{}
		for _, item := range items(value) {
			if item[keys[0]] == nil {
				continue
			}
			identity := ""
			for _, key := range keys {
				identity += fmt.Sprint(item[key], " ")
			}
			if seen[identity] {
				return "must not have two items with the same " + strings.Join(keys, " and ")
			}
			seen[identity] = true
		}
		return ""
	}
}

func notNegativeAmount(value any, _ fields) string {
	amount, ok := Quantity(value)
	return unless(!ok || amount.Sign() >= 0, "must not be negative")
}

func positiveAmount(value any, _ fields) string {
	amount, ok := Quantity(value)
	return unless(!ok || amount.Sign() > 0, "must be greater than zero")
}

// amountsWithin refuses an amount that is above the one of the same name under another key.
func amountsWithin(key string) test {
	return func(value any, holder fields) string {
		for _, name := range manifest.Keys(manifest.Map(value)) {
			amount, valid := Quantity(manifest.Get(value, name))
			if bound, bounded := Quantity(manifest.Get(holder, key, name)); valid && bounded && amount.Cmp(bound) > 0 {
				return fmt.Sprintf("must not have more %s than %s has", name, key)
			}
		}
		return ""
	}
}

// is holds if the field under the dotted path has one of the values.
func is(path string, values ...any) condition {
	keys := strings.Split(path, ".")
	return func(holder fields) bool {
		value := manifest.Get(holder, keys...)
		return slices.ContainsFunc(values, func(other any) bool { return manifest.Equal(value, other) })
	}
}

func isNot(path string, values ...any) condition { return not(is(path, values...)) }

func has(path string) condition { return isNot(path, nil) }

func whole(tree any, keys ...string) int64 {
	number, _ := manifest.Get(tree, keys...).(int64)
	return number
}

func not(holds condition) condition { return func(holder fields) bool { return !holds(holder) } }
