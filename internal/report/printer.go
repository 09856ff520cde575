// Package report is what a run prints: text, JSON, Markdown, and for an Actions runner the summary, outputs and annotations.
package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/runner"
)

// Format is how results are printed.
type Format string

// The values of --format.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
)

// View is one result in each format. Only the ones needed are made.
type View struct {
	Text     func(color bool) string
	Markdown func() string
	JSON     func() ([]byte, error)
}

// AsJSON returns the JSON function of a View for a value.
func AsJSON[T any](value T) func() ([]byte, error) {
	return func() ([]byte, error) {
		var out bytes.Buffer
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		err := encoder.Encode(value)
		return out.Bytes(), err
	}
}

// Printer sends results to Stdout and all else to Stderr. Call Flush at the end of a run.
type Printer struct {
	Stdout, Stderr io.Writer
	Format         Format
	// Color and Terminal say whether Stdout takes colour and whether Stderr is a terminal.
	Color, Terminal bool
	// Runner receives the summary, outputs and annotations if it is active.
	Runner *runner.Runner
	// Folder is the slash path from the working directory to the config's, where file names start.
	Folder string
	// Verbose prints each change of each target, with nothing folded.
	Verbose bool
	// OmitsVersion leaves the next version out of a plan's text and Markdown.
	OmitsVersion bool
	// Secrets are hidden wherever they appear.
	Secrets []string

	secretsMu   sync.RWMutex
	outputs     map[string]string
	annotations map[runner.Level][]runner.Annotation
	summary     []string
}

// Show prints a result, and adds it to the step summary.
func (p *Printer) Show(view View) error {
	if p.Runner.Active() {
		p.summary = append(p.summary, view.Markdown())
	}
	switch p.Format {
	case JSON:
		return p.json(view.JSON)
	case Markdown:
		return p.write(p.Stdout, view.Markdown(), false)
	default:
		return p.write(p.Stdout, view.Text(p.Color), p.Color)
	}
}

func (p *Printer) json(encode func() ([]byte, error)) error {
	data, err := encode()
	if err != nil {
		return err
	}
	// This can only stand inside a string, where the escape keeps the value and stops a runner from acting on it.
	return p.Data([]byte(p.Redact(strings.ReplaceAll(string(data), "##[", `##\u005b`))))
}

// Data prints bytes that a program may read, exactly as they are.
func (p *Printer) Data(data []byte) error {
	_, err := p.Stdout.Write(data)
	return err
}

// Note tells the user of something on the way.
func (p *Printer) Note(text string) {
	_ = p.write(p.Stderr, text+"\n", false) // there is nowhere left to report a broken stderr
}

// Warn prints warnings and annotates their places.
func (p *Printer) Warn(warnings ...diag.Diagnostic) {
	for _, warning := range warnings {
		p.Note("warning: " + p.located(warning).String())
		p.Annotate(runner.Warning, warning)
	}
}

// Fail prints the error that ends a run.
func (p *Printer) Fail(err error) {
	var problems diag.List
	if !errors.As(err, &problems) {
		p.Note("goldpin: " + err.Error())
		p.Annotate(runner.Error, diag.Diagnostic{Problem: err.Error()})
		return
	}
	for _, problem := range problems {
		prefix := ""
		if problem.File == "" {
			prefix = "goldpin: "
		}
		p.Note(prefix + p.located(problem).String())
		p.Annotate(runner.Error, problem)
	}
}

// Annotate marks a place in the runner's view of the files, and prints nothing elsewhere.
func (p *Printer) Annotate(level runner.Level, d diag.Diagnostic) {
	d = p.located(d)
	annotation := runner.Annotation{Title: strings.TrimSpace("goldpin " + d.Code), Message: d.Problem, File: d.File, Line: d.Line, Col: d.Col}
	if d.Remedy != "" {
		annotation.Message += "\nfix: " + d.Remedy
	}
	annotation.Message, annotation.File = spellControls(p.Redact(annotation.Message), false), spellControls(annotation.File, false)
	if p.annotations == nil {
		p.annotations = map[runner.Level][]runner.Annotation{}
	}
	p.annotations[level] = append(p.annotations[level], annotation)
}

// Output sets an output of the step.
func (p *Printer) Output(name, value string) {
	if p.outputs == nil {
		p.outputs = map[string]string{}
	}
	p.outputs[name] = value
}

// Flag sets a true-or-false output. Once true, it stays so for the rest of the run.
func (p *Printer) Flag(name string, value bool) {
	p.Output(name, strconv.FormatBool(value || p.outputs[name] == "true"))
}

// Flush hands the runner what the run has gathered for it.
func (p *Printer) Flush() error {
	if !p.Runner.Active() {
		return nil
	}
	for _, level := range slices.Sorted(maps.Keys(p.annotations)) {
		p.Runner.Annotate(level, p.annotations[level]...)
	}
	var err error
	for _, name := range slices.Sorted(maps.Keys(p.outputs)) {
		err = errors.Join(err, p.Runner.SetOutput(name, p.Redact(p.outputs[name])))
	}
	if len(p.summary) > 0 {
		err = errors.Join(err, p.Runner.AddSummary(spellControls(p.Redact(strings.Join(p.summary, "\n")), false)))
	}
	return err
}

// Hide adds a secret that came into being during the run. It is safe to call while others print.
func (p *Printer) Hide(secret string) {
	p.secretsMu.Lock()
	defer p.secretsMu.Unlock()
	p.Secrets = append(p.Secrets, secret)
	if p.Runner.Active() {
		p.Runner.Mask(secret)
	}
}

// Redact hides the run's secrets in a text.
func (p *Printer) Redact(text string) string {
	const shortest = 8 // anything shorter is a dummy, and would match ordinary words
	p.secretsMu.RLock()
	defer p.secretsMu.RUnlock()
	for _, secret := range p.Secrets {
		if secret = strings.TrimSpace(secret); len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}

// Path turns a name from the config's folder into one from the working directory.
func (p *Printer) Path(name string) string {
	if name == "" || path.IsAbs(name) {
		return name
	}
	return path.Join(p.Folder, name)
}

func (p *Printer) located(d diag.Diagnostic) diag.Diagnostic {
	d.File = p.Path(d.File)
	return d
}

// write keeps users' text from steering a terminal or a runner. In coloured text the view has cleaned what it quotes.
func (p *Printer) write(to io.Writer, text string, colored bool) error {
	if p.Runner.Active() {
		to = runner.Defuse(to)
	}
	_, err := io.WriteString(to, spellControls(p.Redact(text), colored))
	return err
}

// spellControls writes out each control character but line ends and tabs, and with colored the escape that starts a colour.
func spellControls(text string, colored bool) string {
	var clean strings.Builder
	clean.Grow(len(text))
	for _, r := range text {
		if r == '\n' || r == '\t' || r == '\x1b' && colored || r >= ' ' && (r < 0x7f || r >= 0xa0) {
			clean.WriteRune(r)
		} else {
			fmt.Fprintf(&clean, `\x%02x`, r)
		}
	}
	return clean.String()
}
