// Package executor runs a chart's templates as Helm's engine does, within limits.
//
// Helm's engine parses the templates anew for each render, and nothing can stop one that loops or grows for ever.
// An Executor parses them once, and puts checks into the parsed templates and around the functions.
package executor

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/goldpin/goldpin/internal/watchdog"
)

// tplName is what Helm calls the text that is given to tpl.
const tplName = "gotpl"

// File is a template, under the name that Helm's engine knows it by.
type File struct {
	Name string
	Text []byte
}

func sameFile(a, b File) bool { return a.Name == b.Name && bytes.Equal(a.Text, b.Text) }

// Executor runs one chart at a time. It is not safe for concurrent use.
type Executor struct {
	// empty has the functions and no templates. added names the functions that are not Helm's.
	empty *template.Template
	funcs template.FuncMap
	added string
	// loaded and loadedWith are the files and the added functions of chart. The next render mostly has the same.
	loaded     []File
	loadedWith string

	// set is the chart's templates, or within a tpl that defines more, a copy with those.
	set, chart *template.Template
	tpls       map[string]*template.Template // parsed for the chart's own set, by their text
	run
}

// run is the state of one render of the chart.
type run struct {
	watch   *watchdog.Watch
	depth   int
	steps   int            // since the last new object
	nested  map[string]int // how often each template is among the running ones
	printed tally
	most    int // the highest printed.progress so far
	limit   *Limit

	fileDot       dictID
	out           *output // of the innermost file, include or tpl
	templateCalls []templateCall
	// effects counts the calls after which a helper's text cannot be used again: those that mutate, vary, or may depend on the file.
	effects int
	// generation is 0 until a value is changed, and grows whenever all texts that are kept may be out of date.
	generation int
	included   map[inclusion]included
}

// New takes functions that add to Helm's, or replace them.
func New(funcs template.FuncMap) *Executor {
	e := &Executor{added: namesOf(funcs)}
	e.funcs = e.guarded(funcs)
	e.empty = template.New(tplName).Option("missingkey=zero").Funcs(e.funcs)
	return e
}

// RefuseMissingKeys makes it an error to read a key that a mapping lacks, until the next Begin with other files.
func (e *Executor) RefuseMissingKeys() { e.chart.Option("missingkey=error") }

func namesOf(funcs template.FuncMap) string {
	return strings.Join(slices.Sorted(maps.Keys(funcs)), " ")
}

// Begin starts a render of a chart. Of two definitions with one name, the later counts. The extra functions get no guard.
// The limits on output hold for all templates that are executed until the next Begin.
func (e *Executor) Begin(parsed Parsed, files []File, extra template.FuncMap, watch *watchdog.Watch) error {
	e.run = run{watch: watch, nested: map[string]int{}, included: map[inclusion]included{}}
	added := e.added + " " + namesOf(extra)
	if e.loadedWith == added && slices.EqualFunc(e.loaded, files, sameFile) {
		e.set = e.chart.Funcs(extra)
		return nil
	}
	e.set, _ = e.empty.Clone() // never fails
	e.chart, e.tpls, e.loadedWith = e.set.Funcs(extra), map[string]*template.Template{}, ""
	for _, file := range files {
		trees, err := parsed.file(source{file.Name, string(file.Text), added}, e.funcs, extra)
		if err != nil {
			return err
		}
		for name, tree := range trees {
			_, _ = e.set.AddParseTree(name, tree) // never fails
		}
	}
	e.loaded, e.loadedWith = files, added
	return nil
}

// Execute returns what a template prints. An error is a *Limit, or else worded for the place that Helm would name.
func (e *Executor) Execute(name string, scope any) (string, error) {
	if e.generation > 0 {
		e.generation++ // a change may have put the dot, which names the file, among the values
	}
	out := &output{e: e}
	e.fileDot, e.out = idOf(scope), out
	err := e.set.ExecuteTemplate(out, name, scope)
	e.out = nil // or an idle Executor would keep it
	if limit := e.limitIn(err); limit != nil {
		if limit.Template == "" {
			limit.Template = name
		}
		return "", limit
	}
	return out.text.String(), executionError(err)
}

func (e *Executor) tpl(text string, data any) (string, error) {
	defer func(outer *template.Template) { e.set = outer }(e.set)
	t, err := e.parseTpl(text)
	if err != nil {
		return "", fmt.Errorf("cannot parse template: %w", err)
	}
	printed, err := e.call(tplName, func(out *output) error { return t.Execute(out, data) })
	if err != nil && e.limit == nil {
		return "", fmt.Errorf("error during tpl function execution: %w", err)
	}
	return strings.ReplaceAll(printed, "<no value>", ""), err
}

// parseTpl copies the chart's templates only for a text that may define some or call itself, since those names last no longer than the call.
func (e *Executor) parseTpl(text string) (*template.Template, error) {
	outer := e.set
	if known, ok := e.tpls[text]; ok && outer == e.chart {
		return known, nil
	}
	needsOwnSet := strings.Contains(text, "define") || strings.Contains(text, "block") || strings.Contains(text, tplName)
	if needsOwnSet {
		e.set, _ = outer.Clone() // never fails
	}
	t, err := e.set.New(tplName).Parse(text)
	if err != nil {
		return nil, err
	}
	instrument(t.Tree)
	if !needsOwnSet {
		const mostKept, longestKept = 1000, 4 << 10
		if outer == e.chart && len(e.tpls) < mostKept && len(text) <= longestKept {
			e.tpls[text] = t
		}
		return t, nil
	}
	for _, defined := range e.set.Templates() {
		if old := outer.Lookup(defined.Name()); defined.Name() != tplName && (old == nil || old.Tree != defined.Tree) {
			instrument(defined.Tree)
		}
	}
	return t, nil
}

// call runs one template from another, and returns what it prints.
func (e *Executor) call(name string, execute func(*output) error) (string, error) {
	// Helm refuses at this depth too.
	const mostOfOne = 1001
	if e.nested[name] >= mostOfOne {
		return "", e.tooDeep(name, mostOfOne-1)
	}
	if err := e.descend(name); err != nil {
		return "", err
	}
	e.nested[name]++
	before, outer, out := e.printed, e.out, &output{e: e}
	e.out = out
	err := execute(out)
	e.printed, e.out = before, outer
	e.nested[name]--
	e.depth--
	if limit := e.limitIn(err); limit != nil {
		return "", limit // and not err, which would grow at each level
	}
	return out.text.String(), err
}
