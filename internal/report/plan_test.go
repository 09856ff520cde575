package report

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/notes"
)

func TestPlanText(t *testing.T) {
	plan := impact.Plan{Changes: []impact.Change{{
		Target: "app", Kind: "ConfigMap", Namespace: "apps", Name: "conf\x1b[2J", Action: impact.Update, Warnings: []string{"Left\nstale."},
		Fields: []impact.Field{
			{Path: "data.file", Old: "1\n2\n3\n4\n5\n", New: "1\n2\n3\n4\nfive\r\n", Action: impact.Update},
			{Path: "data.ending", Old: "a\nb\n", New: "a\nb", Action: impact.Update},
			{Path: "data.gone", Old: "1", Action: impact.Update},
			{Path: "data.key", Old: impact.Mask, New: impact.Mask, Masked: true, Action: impact.Update},
			{Path: "list[0]", New: map[string]any{"long": strings.Repeat("x", 50), "port": int64(80)}, Action: impact.Update},
		},
	}}}
	want := `Plan: 1 to update; 1 warning.

~ ConfigMap apps/conf\x1b[2J (update) in app
    ~ data.file:
          ...
          3
          4
        - 5
        + five\r
    ~ data.ending:
          a
        - b
        + b  (no final newline)
    - data.gone: "1"
    ~ data.key: (secret) -> (secret)
    + list[0]:
        + long: ` + strings.Repeat("x", 50) + `
        + port: 80
    ! Left\nstale.
`
	if diff := cmp.Diff(want, outlineText(notes.NewOutline(plan, false), false)); diff != "" {
		t.Error(diff)
	}
	coloured := outlineText(notes.NewOutline(plan, false), true)
	if plain := regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(coloured, ""); plain != want || !strings.Contains(coloured, "\x1b[31m- 5\x1b[0m") {
		t.Errorf("colour is missing, or changes the text:\n%q", coloured)
	}
}
