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

// effect starts each template whose text may depend on the running file.
func (e *Executor) effect() string {
	e.effects++
	return ""
}

// inclusion is a named template with a dict. One dict can come as two types, as . and .AsMap do.
type inclusion struct {
	name string
	dot  dictID
}

type dictID struct {
	at     unsafe.Pointer
	goType reflect.Type
}

// idOf is the zero ID for what is no dict.
func idOf(data any) dictID {
	if dict := reflect.ValueOf(data); dict.Kind() == reflect.Map {
		return dictID{dict.UnsafePointer(), dict.Type()}
	}
	return dictID{}
}

// included is what an inclusion printed in one generation of the values.
type included struct {
	text       string
	generation int
}

// recall returns what a helper has printed for the running file's dot, if nothing can have changed that since.
// Most of a chart's time goes into the helpers for its name and labels.
func (e *Executor) recall(call inclusion) (text string, found bool) {
	known, found := e.included[call]
	return known.text, found && known.generation == e.generation && e.mayKeep(call)
}

// keep takes a helper's text, and the count of effects when it began.
func (e *Executor) keep(call inclusion, text string, effects int) {
	const mostKept, longestKept = 1000, 4 << 10
	if _, known := e.included[call]; e.mayKeep(call) && e.effects == effects && len(text) <= longestKept && (known || len(e.included) < mostKept) {
		e.included[call] = included{strings.Clone(text), e.generation} // the text may be part of a large output
	}
}

// mayKeep is false within a tpl that has definitions of its own.
func (e *Executor) mayKeep(call inclusion) bool {
	return call.dot.at != nil && call.dot.at == e.fileDot.at && e.set == e.chart
}

func (e *Executor) include(name string, data any) (string, error) {
	call, effects := inclusion{name, idOf(data)}, e.effects
	if text, found := e.recall(call); found {
		return text, nil
	}
	text, err := e.call(name, func(out *output) error { return e.set.ExecuteTemplate(out, name, data) })
	if err == nil {
		e.keep(call, text, effects)
	}
	return text, err
}

// templateCall is a running `template` action, which prints into its caller's output from start on.
type templateCall struct {
	inclusion
	start, effects int
}

// enterTemplate reports whether a `template` action has to run. If not, it prints what the action would.
func (e *Executor) enterTemplate(name string, data any) (bool, error) {
	call := inclusion{name, idOf(data)}
	if text, found := e.recall(call); found {
		_, err := e.out.Write([]byte(text))
		return false, err
	}
	e.templateCalls = append(e.templateCalls, templateCall{call, e.out.text.Len(), e.effects})
	return true, e.descend(name)
}

func (e *Executor) leaveTemplate() string {
	last := len(e.templateCalls) - 1
	call := e.templateCalls[last]
	e.keep(call.inclusion, e.out.text.String()[call.start:], call.effects)
	e.templateCalls = e.templateCalls[:last]
	e.depth--
	return ""
}
