package executor

import (
	"reflect"
	"unsafe"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// stateful matches the functions that change a value, or whose result does not follow from their arguments.
var stateful = lazyregexp.New(`^(set|unset|(must)?[mM]erge.*|sortAlpha|rand.*|gen.*|uuidv4|shuffle|bcrypt|htpasswd|encryptAES|` +
	`now|ago|date.*|htmlDate.*|durationRound|lookup|_file|_enter)$`)

// fileField is where the dot names the running file. A helper that has the word starts with a call of effectFunc.
const fileField, effectFunc = "Template", "_effect"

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

// included is what an inclusion printed while the run had so many effects.
type included struct {
	text    string
	effects int
	// file is the one that was running, which the dot names under .Template. It is "" once another has given the same text.
	file string
}

// include runs a helper once for a dot, as long as nothing can have changed what it prints. Most of a chart's time
// goes into the helpers for its name and labels.
func (e *Executor) include(name string, data any) (string, error) {
	const mostKept, longestKept = 1000, 4 << 10
	execute := func(out *output) error { return e.set.ExecuteTemplate(out, name, data) }
	dot := reflect.ValueOf(data)
	if dot.Kind() != reflect.Map || e.set != e.chart {
		return e.call(name, execute)
	}
	key, now := inclusion{name, dot.UnsafePointer(), dot.Type()}, included{effects: e.effects, file: e.file}
	known, found := e.included[key]
	if found = found && known.effects == e.effects; found && (known.file == "" || known.file == e.file) {
		return known.text, nil
	}
	var err error
	if now.text, err = e.call(name, execute); found && known.text == now.text {
		now.file = ""
	}
	if err == nil && len(now.text) <= longestKept && (found || len(e.included) < mostKept) {
		e.included[key] = now
	}
	return now.text, err
}
