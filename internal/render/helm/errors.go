package helm

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

var (
	lineAndColumn = lazyregexp.New(`^(\d+)(?::(\d+))?\)?:?`)
	// Helm quotes the whole argument of a failed tpl, which comes from the values.
	quotedTemplate = lazyregexp.New(`(tpl function execution|cannot parse template)( for)? "(?:[^"\\]|\\.)*"`)
	executing      = lazyregexp.New(`(template: gotpl:[\d:]+ )?executing "[^"]*" `)
)

// longestProblem is there for a template that includes itself, and repeats its error a thousand times.
const longestProblem = 1000

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// templateError places an error of Helm's engine at the innermost template that it names.
func (r *rendering) templateError(cause error, lookedUp []manifest.Object) error {
	message := quotedTemplate.ReplaceAllString(cause.Error(), "$1")
	at, end := r.target.At("helm"), 0
	for name, from := range r.origins() {
		index := strings.LastIndex(message, name+":")
		if index < 0 {
			continue
		}
		after := index + len(name) + 1
		found := lineAndColumn.FindStringSubmatch(message[after:])
		// A subchart's template name may end in the whole name of another.
		if found == nil || after < end || (index > 0 && message[index-1] == '/') {
			continue
		}
		at, end = diag.Position{File: from.name}, after+len(found[0])
		at.Line, _ = strconv.Atoi(found[1])
		at.Col, _ = strconv.Atoi(found[2])
		at.Col++
	}
	isChartsOwn := strings.HasPrefix(message, "execution error at (")
	problem := oneLine(r.withoutValues(executing.ReplaceAllString(message[end:], ""), isChartsOwn, lookedUp))
	if len(problem) > longestProblem {
		problem = "…" + strings.ToValidUTF8(problem[len(problem)-longestProblem:], "")
	}
	return diag.New(at, "template", problem, "mend the template, or give target "+r.target.Name+" the values that it needs")
}

// subchartValuesError rewords the one way in which merging values fails, without the value that Helm quotes.
func (r *rendering) subchartValuesError(cause error) error {
	what, _, _ := strings.Cut(cause.Error(), ":")
	name := strings.TrimPrefix(what, "type mismatch on ")
	return diag.New(r.locateValue([]string{name}), "values", "the values for the subchart "+name+" are not a mapping",
		"nest its settings under that key, or remove the key")
}

// outputError moves an error in a template's output to the line of the template that most likely printed it.
func outputError(from origin, output string, cause error) error {
	found, ok := errors.AsType[diag.List](cause)
	if !ok {
		return cause
	}
	problem := found[0]
	lines := strings.Split(output, "\n")
	lines = lines[:min(problem.Line, len(lines))]
	problem.Problem = fmt.Sprintf("the template's output is wrong at line %d of a document: %s", problem.Line, problem.Problem)
	problem.Remedy += "; `helm template --debug` prints the output"
	problem.Position = diag.Position{File: from.name}
	for i := len(lines) - 1; i >= 0; i-- {
		key, _, isKey := strings.Cut(lines[i], ":")
		if isKey && bytes.Count(from.text, []byte("\n"+key+":")) == 1 {
			problem.Position = from.find("\n" + key + ":")
			problem.Line, problem.Col = problem.Line+1, len(key)-len(strings.TrimLeft(key, " \t"))+1
			break
		}
	}
	return diag.List{problem}
}
