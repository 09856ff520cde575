// Package diag describes bad input: where it is, what is wrong and how to mend it.
package diag

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Position is a place in a user's file. Line and Col count from 1; zero means unknown.
type Position struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	Col  int    `json:"col,omitempty"`
}

// String gives file:line:col, or "" when there is no file.
func (p Position) String() string {
	if p.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d:%d", p.File, max(p.Line, 1), max(p.Col, 1))
}

// Diagnostic is one error or warning. Code is a stable name for its kind.
type Diagnostic struct {
	Position
	Code    string `json:"code"`
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`
}

func (d Diagnostic) String() string {
	text := fmt.Sprintf("%s [%s]\n  fix: %s", d.Problem, d.Code, d.Remedy)
	if d.File == "" {
		return text
	}
	return d.Position.String() + ": " + text
}

// List gathers diagnostics. As an error it means bad usage or input.
type List []Diagnostic

// New returns an error that holds one diagnostic.
func New(at Position, code, problem, remedy string) error {
	return List{{Position: at, Code: code, Problem: problem, Remedy: remedy}}
}

// Add appends one diagnostic.
func (l *List) Add(at Position, code, problem, remedy string) {
	*l = append(*l, Diagnostic{Position: at, Code: code, Problem: problem, Remedy: remedy})
}

// Collect appends the diagnostics in err and returns nil. Any other error is returned as it is.
func (l *List) Collect(err error) error {
	var found List
	if !errors.As(err, &found) {
		return err
	}
	*l = append(*l, found...)
	return nil
}

// Sorted returns the diagnostics in order of position, each once.
func (l List) Sorted() List {
	sorted := slices.Clone(l)
	slices.SortStableFunc(sorted, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Col, b.Col),
			cmp.Compare(a.Problem, b.Problem))
	})
	return slices.Compact(sorted)
}

// Err returns the sorted list as an error, or nil when it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l.Sorted()
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}
