package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/internal/diff"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/notes"
)

// changedFields shows how an object differs from its golden. A sign starts its line, so that Markdown colours it.
func changedFields(fields []golden.Field) string {
	var text strings.Builder
	block := func(name string, lines []diff.Line) {
		fmt.Fprintf(&text, "    %s:\n", name)
		for _, line := range lines {
			fmt.Fprintf(&text, "%c     %s\n", line.Sign, notes.Printable(line.Text))
		}
	}
	shownPermissions := false
	for _, field := range fields {
		name := notes.Printable(cmp.Or(field.Path, "(document)"))
		switch {
		case field.Permissions != "" && shownPermissions:
		case field.Permissions != "":
			block("rules", diff.PermissionLines(field.Permissions))
			shownPermissions = true
		case diff.FitsLine(field.Old) && diff.FitsLine(field.New):
			fmt.Fprintf(&text, "    %s: %s -> %s\n", name, cmp.Or(field.Old, "(absent)"), cmp.Or(field.New, "(absent)"))
		default:
			block(name, diff.Values(valueOf(field.Old), valueOf(field.New)))
		}
	}
	return text.String()
}

// valueOf reads a field's YAML back, so that a text is compared without its quotes and indentation.
func valueOf(written string) any {
	if written == "" {
		return nil
	}
	documents, err := manifest.ParseDocuments("", []byte(written+"\n"))
	if err != nil || len(documents) != 1 {
		return written // null, which is no document, or a value past the limits of one
	}
	return documents[0].Tree
}
