// Package runner speaks the GitHub Actions runner's protocol: inputs and the
// event come from the environment, outputs and the summary go to files, and
// annotations and masks are commands on standard output.
package runner

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// Runner is one step's connection to the runner. As an io.Writer it is the
// step's log, where text cannot issue commands.
type Runner struct {
	*defuser
	getenv func(string) string
}

// New connects to the runner through the step's environment and standard output.
func New(getenv func(string) string, stdout io.Writer) *Runner {
	return &Runner{defuser: &defuser{out: stdout}, getenv: getenv}
}

// Active reports whether a runner reads this process's output.
func (r *Runner) Active() bool {
	return r.getenv("GITHUB_ACTIONS") == "true"
}

// InputVariable names the variable in which action.yml passes an input.
// Hyphens become underscores, as some shells drop variables that have them.
func InputVariable(name string) string {
	return "INPUT_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// Input returns an input without the space around it, or "" if it is unset.
func (r *Runner) Input(name string) string {
	return strings.TrimSpace(r.getenv(InputVariable(name)))
}

// InputLines returns the items of an input that holds one a line.
func (r *Runner) InputLines(name string) []string {
	return lines(r.Input(name))
}

func lines(text string) []string {
	var items []string
	for _, line := range strings.FieldsFunc(text, func(c rune) bool { return c == '\n' || c == '\r' }) {
		if line = strings.TrimSpace(line); line != "" {
			items = append(items, line)
		}
	}
	return items
}

// SetOutput sets an output of the step. The value may hold any text.
func (r *Runner) SetOutput(name, value string) error {
	end := "goldpin-" + rand.Text()
	return r.appendTo("GITHUB_OUTPUT", fmt.Sprintf("%s<<%s\n%s\n%s\n", name, end, value, end))
}

const (
	summaryLimit = 1 << 20
	// It goes first: at the end it could fall inside a code block that the cut left open.
	summaryCut = "> This summary is cut to GitHub's limit. The step's log has the rest.\n\n"
)

// AddSummary adds Markdown to the step summary. The runner drops an oversized
// summary whole, so text past the limit is cut at the end of a line.
func (r *Runner) AddSummary(markdown string) error {
	const variable = "GITHUB_STEP_SUMMARY"
	room := summaryLimit
	if file, err := os.Stat(r.getenv(variable)); err == nil {
		room -= int(file.Size())
	}
	markdown = strings.TrimRight(markdown, "\n") + "\n\n"
	if len(markdown) > room {
		markdown = (summaryCut + markdown)[:max(room, 0)]
		markdown = markdown[:strings.LastIndexByte(markdown, '\n')+1]
	}
	return r.appendTo(variable, markdown)
}

// appendTo does nothing if the runner offers no such file.
func (r *Runner) appendTo(variable, text string) error {
	path := r.getenv(variable)
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err == nil {
		_, err = file.WriteString(text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", variable, err)
	}
	return nil
}
