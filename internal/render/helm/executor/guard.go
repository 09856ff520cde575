package executor

import (
	"cmp"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// arguments are those of one call, with the variadic ones spread out.
type arguments []reflect.Value

func (a arguments) text(i int) string    { return a[i].String() }
func (a arguments) length(i int) float64 { return float64(a[i].Len()) }
func (a arguments) number(i int) float64 { return float64(a[i].Int()) }

// A measure returns how much a call will read and make.
type measure func(arguments) size

// harmless functions neither look into what a list or dict holds, nor make anything larger.
var harmless = strings.Fields(`default empty coalesce all any ternary required fail list tuple get hasKey pluck dig
	first mustFirst last mustLast kindIs kindOf typeIs typeOf typeIsLike contains hasPrefix hasSuffix trim trimPrefix trimSuffix trunc
	_leave _item`)

const timePerSlowCall = time.Second

// slow functions make keys or hash passwords. Each call earns the render timePerSlowCall.
var slow = strings.Fields(`genPrivateKey genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey bcrypt htpasswd`)

// measures has the functions that read less than all of their arguments, or make much more. Any other is measured by whole.
var measures = byName(map[string]measure{
	"append push mustAppend mustPush prepend mustPrepend rest mustRest initial mustInitial reverse mustReverse": tops,
	"compact mustCompact concat chunk mustChunk keys values pick omit":                                          tops,
	"set unset":       func(arguments) size { return size{} },
	"slice mustSlice": func(a arguments) size { return whole(a[1:]) },
	"dict": func(a arguments) (s size) {
		for i := 0; i < len(a); i += 2 {
			s.addWhole(a[i], 0)
		}
		return s
	},
	"merge mustMerge mergeOverwrite mustMergeOverwrite": func(a arguments) (s size) {
		for i, from := range a {
			for _, into := range a[:i] {
				s.addCommon(into, from, 0)
			}
		}
		return s
	},

	"randAlphaNum randAlpha randNumeric randAscii randBytes": func(a arguments) size { return size{bytes: a.number(0)} },

	"repeat":    func(a arguments) size { return size{bytes: a.number(0) * a.length(1)} },
	"until":     func(a arguments) size { return size{values: math.Abs(a.number(0))} },
	"untilStep": func(a arguments) size { return steps(a.number(0), a.number(1), a.number(2)) },
	"seq":       sequence,
	"indent nindent": func(a arguments) size {
		return size{bytes: a.length(1) + a.number(0)*float64(1+strings.Count(a.text(1), "\n"))}
	},
	"replace": func(a arguments) size {
		return size{bytes: a.length(2) + float64(strings.Count(a.text(2), a.text(0)))*a.length(1)}
	},
	"wrapWith":        func(a arguments) size { return size{bytes: a.length(2) * (1 + 2*a.length(1)/max(a.number(0), 1))} },
	"split splitList": func(a arguments) size { return size{values: float64(strings.Count(a.text(1), a.text(0)))} },
	"join": func(a arguments) size {
		s := whole(a)
		s.bytes += tops(a[1:]).values * a.length(0)
		return s
	},
	"printf": formatted,
	"regexReplaceAll mustRegexReplaceAll regexReplaceAllLiteral mustRegexReplaceAllLiteral": replaced,
})

func byName(groups map[string]measure) map[string]measure {
	all := map[string]measure{}
	for names, measure := range groups {
		for name := range strings.FieldsSeq(names) {
			all[name] = measure
		}
	}
	return all
}

func whole(a arguments) (s size) {
	for _, argument := range a {
		s.addWhole(argument, 0)
	}
	return s
}

func tops(a arguments) (s size) {
	for _, argument := range a {
		s.addTop(argument)
	}
	return s
}

func steps(start, stop, step float64) size {
	if step == 0 || (stop-start)*step < 0 {
		return size{}
	}
	if math.Abs(stop)+math.Abs(step) >= math.MaxInt64 { // the counter may wrap around, and never reach stop
		return size{values: math.Inf(1)}
	}
	return size{values: (stop - start) / step}
}

func sequence(a arguments) size {
	switch len(a) {
	case 1:
		return size{values: math.Abs(a.number(0))}
	case 2:
		return size{values: math.Abs(a.number(1) - a.number(0))}
	case 3:
		return steps(a.number(0), a.number(2), a.number(1))
	}
	return size{}
}

var widthOrIndex = lazyregexp.New(`%[-+# ]*[\d.*\[][\d.*\[\]]*`)

// formatted allows for widths, which pad every value of a list, and for indexes, which can print one argument many times.
func formatted(a arguments) size {
	s := whole(a)
	once := s
	for _, verb := range widthOrIndex.FindAllString(a.text(0), -1) {
		for digits := range strings.FieldsFuncSeq(verb, func(r rune) bool { return r < '0' || r > '9' }) {
			width, _ := strconv.ParseFloat(digits, 64)
			s.bytes += width * (1 + once.values)
		}
		if strings.Contains(verb, "*") {
			const widest = 1e6 // in fmt
			s.bytes += widest * (1 + once.values)
		}
		if strings.Contains(verb, "[") {
			s.bytes += once.bytes - a.length(0) + once.values
		}
	}
	return s
}

// replaced counts the matches only if one at every byte would pass the limit.
func replaced(a arguments) size {
	matches, copies := a.length(1)+1, float64(1+strings.Count(a.text(2), "$"))
	if matches*a.length(2) > maxBytes {
		if pattern, err := regexp.Compile(a.text(0)); err == nil {
			matches = 0
			pattern.ReplaceAllStringFunc(a.text(1), func(string) string { matches++; return "" })
		}
	}
	return size{bytes: copies*a.length(1) + matches*a.length(2)}
}

// guarded returns all functions of the templates, each behind a check of its arguments.
func (e *Executor) guarded(overrides template.FuncMap) template.FuncMap {
	funcs := helmFuncs()
	maps.Copy(funcs, overrides)
	for name, function := range funcs {
		if !slices.Contains(harmless, name) {
			funcs[name] = e.guard(name, reflect.ValueOf(function))
		}
	}
	maps.Copy(funcs, template.FuncMap{
		"include": e.include, "tpl": e.tpl, effectFunc: e.effect,
		stepFunc: e.step, enterFunc: e.enterTemplate, leaveFunc: e.leaveTemplate, printableFunc: e.printable,
	})
	return funcs
}

// guard keeps the function's type, so that templates convert and refuse arguments as they do in Helm.
func (e *Executor) guard(name string, function reflect.Value) any {
	measure, isSlow, use := measures[name], slices.Contains(slow, name), "one call of "+name
	if measure == nil {
		measure = whole
	}
	isVariadic, mutates, varies := function.Type().IsVariadic(), mutating.MatchString(name), varying.MatchString(name)
	check := func(all ...reflect.Value) {
		if err := cmp.Or(e.heedWatch(), e.check(use, measure(all))); err != nil {
			panic(err) // text/template takes this for the function's error
		}
		if mutates {
			e.generation++
		}
		if mutates || varies {
			e.effects++
		}
	}
	// The commonest functions are spared a second call by reflection.
	switch function := function.Interface().(type) {
	case func(int, string) string:
		return func(n int, text string) string {
			check(reflect.ValueOf(n), reflect.ValueOf(text))
			return function(n, text)
		}
	case func(any) string:
		return func(value any) string { check(reflect.ValueOf(&value).Elem()); return function(value) }
	case func(...any) string:
		return func(values ...any) string {
			check(spread(arguments{reflect.ValueOf(values)})...)
			return function(values...)
		}
	case func(string, ...any) string:
		return func(text string, values ...any) string {
			check(spread(arguments{reflect.ValueOf(text), reflect.ValueOf(values)})...)
			return function(text, values...)
		}
	}
	return reflect.MakeFunc(function.Type(), func(given []reflect.Value) []reflect.Value {
		all, call := arguments(given), function.Call
		if isVariadic {
			all, call = spread(given), function.CallSlice
		}
		if check(all...); isSlow {
			e.watch.Earn(timePerSlowCall)
		}
		return call(given)
	}).Interface()
}

func spread(given []reflect.Value) arguments {
	last := len(given) - 1
	all := append(make(arguments, 0, last+given[last].Len()), given[:last]...)
	for i := range given[last].Len() {
		all = append(all, given[last].Index(i))
	}
	return all
}
