package report

import (
	"io"
	"strings"
	"testing"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/runner"
)

func TestAnnotationsSpellOutControlCharacters(t *testing.T) {
	var log strings.Builder
	getenv := func(name string) string { return map[string]string{"GITHUB_ACTIONS": "true"}[name] }
	printer := &Printer{Stdout: io.Discard, Stderr: io.Discard, Runner: runner.New(getenv, &log)}
	printer.Fail(diag.New(diag.Position{File: "a\x1b[8m\r.yaml"}, "syntax", "b\u009b\a", "c\x7f"))
	const want = `::error file=a\x1b[8m\x0d.yaml,title=goldpin syntax::b\x9b\x07%0Afix: c\x7f`
	if err := printer.Flush(); err != nil || strings.TrimSpace(log.String()) != want {
		t.Errorf("got %q, %v", log.String(), err)
	}
}
