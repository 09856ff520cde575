package executor

import (
	"reflect"
	"strings"
	"unsafe"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

var (
	// mutating matches the functions that change a value.
	mutating = lazyregexp.New(`^(set|unset|(must)?[mM]erge.*|sortAlpha)$`)
	// varying matches those whose result does not follow from their arguments.
	varying = lazyregexp.New(`^(rand.*|gen.*|uuidv4|shuffle|bcrypt|htpasswd|encryptAES|now|ago|date.*|htmlDate.*|durationRound|lookup|_file|_enter)$`)
)

// effect starts each template that may tell which file is running.
func (e *Executor) effect() string {
	e.effects++
	return ""
}

// inclusion is a named template with a dict. One dict can come as two types, as .Values and .Values.AsMap do.
type inclusion struct {
	name    string
	dot     unsafe.Pointer
	dotType reflect.Type
}

// included is what an inclusion printed while the run had so many mutations.
type included struct {
	text      string
	mutations int
}

// recall returns what a helper has printed for a dot, as long as nothing can have changed that. If there is none, the
// caller runs the helper and passes its text to keep. Most of a chart's time goes into the helpers for its name and labels.
func (e *Executor) recall(name string, data any) (text string, keep func(text string)) {
	const mostKept, longestKept = 1000, 4 << 10
	dot := reflect.ValueOf(data)
	if dot.Kind() != reflect.Map || e.set != e.chart {
		return "", func(string) {}
	}
	key, effects := inclusion{name, dot.UnsafePointer(), dot.Type()}, e.effects
	known, found := e.included[key]
	if found && known.mutations == e.mutations {
		return known.text, nil
	}
	return "", func(text string) {
		if e.effects == effects && len(text) <= longestKept && (found || len(e.included) < mostKept) {
			e.included[key] = included{strings.Clone(text), e.mutations} // the text may be part of a large output
		}
	}
}

func (e *Executor) include(name string, data any) (string, error) {
	text, keep := e.recall(name, data)
	if keep == nil {
		return text, nil
	}
	text, err := e.call(name, func(out *output) error { return e.set.ExecuteTemplate(out, name, data) })
	if err == nil {
		keep(text)
	}
	return text, err
}

// templateCall is a running `template` action, which prints into its caller's output.
type templateCall struct {
	start int
	keep  func(text string)
}

// enterTemplate reports whether a `template` action has to run. If not, it prints what the action would.
func (e *Executor) enterTemplate(name string, data any) (bool, error) {
	text, keep := e.recall(name, data)
	if keep == nil {
		_, err := e.out.Write([]byte(text))
		return false, err
	}
	e.templateCalls = append(e.templateCalls, templateCall{e.out.text.Len(), keep})
	return true, e.descend(name)
}

func (e *Executor) leaveTemplate() string {
	last := len(e.templateCalls) - 1
	call := e.templateCalls[last]
	call.keep(e.out.text.String()[call.start:])
	e.templateCalls = e.templateCalls[:last]
	e.depth--
	return ""
}
