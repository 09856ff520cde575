package kube

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

// sampler makes up values that a schema is likely to accept, the same on every run. It favours the numbers, texts and
// fields that some constraints mention, since that is where two constraints part ways.
type sampler struct {
	random  *rand.Rand
	numbers []float64
	texts   []string
	words   map[string]bool
	made    int         // values so far, which bounds the work
	lists   map[int]int // how many there were of each length
}

const (
	mostValues = 200_000
	mostItems  = 5_000
	mostLength = 1 << 20

	// A rule may compare each item with each other, so few lists of one length are made past shortList.
	shortList     = 8
	mostLongLists = 4
)

var (
	numberInText = lazyregexp.New(`-?\b\d+(\.\d+)?`)
	quotedInText = lazyregexp.New(`'[^']*'|"[^"]*"`)
	wordInText   = lazyregexp.New(`[\w-]+`)
)

func newSampler(constraints ...fields) *sampler {
	s := &sampler{random: rand.New(rand.NewPCG(1, 1)), words: map[string]bool{}, lists: map[int]int{}}
	for _, tree := range constraints {
		s.learn(tree)
	}
	return s
}

func (s *sampler) learn(tree any) {
	switch tree := tree.(type) {
	case fields:
		for _, key := range manifest.Keys(tree) {
			s.words[key] = true
			s.learn(tree[key])
		}
	case []any:
		for _, item := range tree {
			s.learn(item)
		}
	case string:
		for _, word := range wordInText.FindAllString(strings.NewReplacer("__dash__", "-", "__", " ").Replace(tree), -1) {
			s.words[word] = true
		}
		for _, quoted := range quotedInText.FindAllString(tree, -1) {
			s.texts = append(s.texts, quoted[1:len(quoted)-1])
		}
		for _, digits := range numberInText.FindAllString(tree, -1) {
			number, _ := strconv.ParseFloat(digits, 64)
			s.learn(number)
		}
	default:
		if number, ok := asFloat(tree); ok {
			s.numbers = append(s.numbers, number-1, number, number+1)
		}
	}
}

func asFloat(value any) (float64, bool) {
	if number, isWhole := value.(int64); isWhole {
		return float64(number), true
	}
	number, ok := value.(float64)
	return number, ok
}

func (s *sampler) spent() bool { return s.made > mostValues }

func (s *sampler) oneIn(n int) bool { return s.random.IntN(n) == 0 }

func pick[T any](s *sampler, among []T) T { return among[s.random.IntN(len(among))] }

// next makes one value.
func (s *sampler) next(schema fields) any {
	if schema["nullable"] == true && s.oneIn(8) {
		return nil
	}
	return s.value(schema, 0)
}

func (s *sampler) value(schema fields, depth int) any {
	s.made++
	if values := manifest.List(schema, "enum"); len(values) > 0 {
		return pick(s, values)
	}
	kind := manifest.Text(schema, "type")
	if schema["x-kubernetes-int-or-string"] == true {
		kind = pick(s, []string{"integer", "string"})
	} else if kind == "" {
		kind = pick(s, []string{"integer", "string", "boolean", "object"})
	}
	switch kind {
	case "boolean":
		return s.oneIn(2)
	case "integer":
		return manifest.Number(math.Round(s.number(schema, "minimum", "maximum", 0, 1, 2, -1, 7, 100, 1<<31, -1<<32)))
	case "number":
		return manifest.Number(s.number(schema, "minimum", "maximum", 0, 1, 0.5, -1.5, 100.25))
	case "string":
		return s.text(schema)
	case "array":
		return s.list(schema, depth)
	}
	return s.object(schema, depth)
}

// number picks a usual or a mentioned number, and moves it within the schema's bounds.
func (s *sampler) number(schema fields, leastKey, mostKey string, usual ...float64) float64 {
	number := pick(s, usual)
	if len(s.numbers) > 0 && s.oneIn(2) {
		number = pick(s, s.numbers)
	}
	if least, bounded := asFloat(schema[leastKey]); bounded {
		number = max(number, least)
	}
	if most, bounded := asFloat(schema[mostKey]); bounded {
		number = min(number, most)
	}
	if step, stepped := asFloat(schema["multipleOf"]); stepped && step > 0 {
		number = math.Round(number/step) * step
	}
	return number
}

// size picks a length, which is large only near the top of a value.
func (s *sampler) size(schema fields, of string, most int, usual ...float64) int {
	least, _ := asFloat(schema["min"+of])
	return int(max(0, min(s.number(schema, "min"+of, "max"+of, usual...), max(float64(most), min(least, 100)))))
}

var formatSamples = map[string]string{
	"byte": "YQ==", "cidr": "10.0.0.0/8", "date": "2020-01-02", "date-time": "2020-01-02T03:04:05Z", "duration": "1m",
	"email": "a@example.com", "hostname": "example.com", "ipv4": "10.0.0.1", "ipv6": "fd00::1", "mac": "00:00:5e:00:53:01",
	"uri": "https://example.com/a", "uuid": "00000000-0000-4000-8000-000000000000",
}

func (s *sampler) text(schema fields) string {
	if sample, known := formatSamples[manifest.Text(schema, "format")]; known {
		return sample
	}
	length := s.size(schema, "Length", mostLength, 0, 1, 3, 8)
	s.made += length / 100
	if pattern, err := syntax.Parse(manifest.Text(schema, "pattern"), syntax.Perl); err == nil && schema["pattern"] != nil {
		var text strings.Builder
		s.spell(&text, pattern, length)
		return text.String()
	}
	switch s.random.IntN(4) {
	case 0:
		return pick(s, slices.Concat(s.texts, s.texts, []string{"Ab", "a b", "1", "a-b", "a_b", "a.b", "a/b:c", "1s", "2h", "*"}))
	case 1:
		return fmt.Sprintf("n%x", s.random.Uint32())
	}
	return strings.Repeat("a", length)
}

// spell writes a text that matches a pattern. Half of the open-ended repeats fill it to the length.
func (s *sampler) spell(text *strings.Builder, pattern *syntax.Regexp, length int) {
	if s.made++; s.spent() {
		return
	}
	repeat := func(least, most int) {
		times := least + s.random.IntN(3)
		if s.oneIn(2) {
			times = max(least, length-text.Len()-s.random.IntN(2))
		}
		if most >= 0 {
			times = pick(s, []int{most, min(times, most)})
		}
		for i := 0; i < times && !s.spent() && (i < least || most >= 0 || text.Len() < length+3); i++ {
			s.spell(text, pattern.Sub[0], length)
		}
	}
	switch pattern.Op {
	case syntax.OpLiteral:
		text.WriteString(string(pattern.Rune))
	case syntax.OpCharClass:
		if len(pattern.Rune) > 0 {
			span := pattern.Rune[2*s.random.IntN(len(pattern.Rune)/2):]
			first, last := max(span[0], min(' ', span[1])), min(span[1], max('~', span[0]))
			text.WriteRune(first + s.random.Int32N(last-first+1))
		}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		text.WriteRune(pick(s, []rune("aZ1-_./ ")))
	case syntax.OpStar:
		repeat(0, -1)
	case syntax.OpPlus:
		repeat(1, -1)
	case syntax.OpQuest:
		repeat(0, s.random.IntN(2))
	case syntax.OpRepeat:
		repeat(pattern.Min, pattern.Max)
	case syntax.OpAlternate:
		s.spell(text, pick(s, pattern.Sub), length)
	default:
		for _, part := range pattern.Sub {
			s.spell(text, part, length)
		}
	}
}

func (s *sampler) room(depth int) int {
	if s.spent() {
		return 0
	}
	return max(2, mostItems>>(5*depth))
}

func (s *sampler) list(schema fields, depth int) []any {
	keyed := &shape{set: schema["x-kubernetes-list-type"] == "set"}
	for _, key := range manifest.List(schema, "x-kubernetes-list-map-keys") {
		keyed.keys = append(keyed.keys, manifest.Text(key))
	}
	unique, seen := keyed.set || keyed.keys != nil, map[string]bool{}
	size, list := s.size(schema, "Items", s.room(depth), 0, 1, 2, 3), []any{}
	if s.lists[size]++; size > shortList && s.lists[size] > mostLongLists {
		size = s.size(schema, "Items", 2, 0, 1, 2)
	}
	for try := 0; len(list) < size && try < 10*size && !s.spent(); try++ {
		item := s.value(manifest.Map(schema, "items"), depth+1)
		if !unique && len(list) > 0 && s.oneIn(2) {
			item = manifest.Clone(list[0])
		}
		if key := keyed.itemKey(item); !unique || !seen[key] {
			seen[key], list = true, append(list, item)
		}
	}
	return list
}

func (s *sampler) object(schema fields, depth int) fields {
	object, properties := fields{}, manifest.Map(schema, "properties")
	if schema["x-kubernetes-embedded-resource"] == true {
		object["apiVersion"], object["kind"] = "v1", "ConfigMap"
	}
	// The schema's own rules may need a field that nothing else mentions.
	rules, eager := strings.Join(ruleTexts(schema), " "), depth == 0 && s.oneIn(10)
	odds := 2 + s.random.IntN(3)
	for _, key := range manifest.Keys(properties) {
		property := manifest.Map(properties, key)
		mentioned := s.words[key] || strings.Contains(rules, "."+key) || schema["oneOf"] != nil || schema["anyOf"] != nil || schema["minProperties"] != nil
		needed := holdsAny(schema["required"], key) && property["default"] == nil
		if needed || !s.spent() && (eager || mentioned && s.oneIn(odds)) {
			object[key] = s.value(property, depth+1)
		}
	}
	if others := manifest.Map(schema, "additionalProperties"); others != nil || depth == 0 && schema[keepsUnknown] == true {
		for i := range s.size(schema, "Properties", s.room(depth), 0, 1, 2) {
			key := fmt.Sprint("key", i)
			if s.oneIn(4) {
				key = s.text(nil) + "k"
			}
			object[key] = s.value(others, depth+1)
		}
	}
	return object
}
