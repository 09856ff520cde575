package executor

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// Limit tells that a render passed a limit, or was stopped by its watch.
type Limit struct {
	// Problem is a clause that can follow the target's name. It is empty if the render was stopped.
	Problem string
	// Slow is set if the limit stands in for the one on time.
	Slow bool
	// Template is the innermost file that is known to have been running. Line and Col count from 1, and are 0 if unknown.
	Template  string
	Line, Col int
}

func (l *Limit) Error() string { return "the render " + l.Problem }

// exceed ends the render: no function of a template can catch an error.
func (e *Executor) exceed(format string, args ...any) error {
	e.limit = &Limit{Problem: fmt.Sprintf(format, args...)}
	return e.limit
}

var place = lazyregexp.New(`^template: (.+?):(\d+):(\d+): `)

// limitIn returns the limit that err comes from, if it does, and notes its place.
func (e *Executor) limitIn(err error) *Limit {
	if err == nil || e.limit == nil {
		return nil
	}
	if found := place.FindStringSubmatch(err.Error()); e.limit.Template == "" && found != nil && found[1] != tplName {
		line, _ := strconv.Atoi(found[2])
		col, _ := strconv.Atoi(found[3])
		e.limit.Template, e.limit.Line, e.limit.Col = found[1], line, col+1
	}
	return e.limit
}

// refusal is the chart's own message, from `fail` or `required`.
type refusal string

func (r refusal) Error() string { return string(r) }

// executionError puts a refusal at the outermost call, as Helm does. Any other error names each call on the way to it.
func executionError(err error) error {
	if message, ok := errors.AsType[refusal](err); ok {
		at, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "template: "), ": ")
		return fmt.Errorf("execution error at (%s): %w", at, message)
	}
	return err
}

// parseError keeps the place and the last clause, as Helm does.
func parseError(err error) error {
	clauses := strings.Split(strings.TrimPrefix(err.Error(), "template: "), ": ")
	return fmt.Errorf("parse error at (%s): %s", clauses[0], clauses[len(clauses)-1])
}
