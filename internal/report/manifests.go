package report

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/notes"
)

const renderedMarker = "# Rendered by goldpin from target "

// Rendered is one target's objects, with the real version.
type Rendered struct {
	Target   string
	Objects  []manifest.Object
	Warnings diag.List
}

// YAML returns the objects as one stream.
func (r Rendered) YAML() []byte {
	var out []byte
	for i, object := range r.Objects {
		out = append(out, "---\n"...)
		if i == 0 {
			out = append(out, renderedMarker+r.Target+"\n"...)
		}
		out = manifest.AppendYAML(out, object.Tree)
	}
	return out
}

// Manifests prints what was rendered; as JSON, in one List. They hold Secrets, so no step summary gets them.
func (p *Printer) Manifests(rendered []Rendered) error {
	var stream []byte
	items := []any{}
	for _, target := range rendered {
		stream = append(stream, target.YAML()...)
		for _, object := range target.Objects {
			items = append(items, object.Tree)
		}
	}
	switch p.Format {
	case JSON:
		return p.json(AsJSON(map[string]any{"apiVersion": "v1", "kind": "List", "items": items}))
	case Markdown:
		return p.Data([]byte(notes.Fence("yaml", string(stream))))
	default:
		return p.Data(stream)
	}
}

// CheckOverwrite refuses to let rendered output take the place of a file that goldpin did not render, such as its source.
func CheckOverwrite(dir string, names []string) error {
	const remedy = "move it away, or give --out another folder"
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return diag.New(diag.Position{}, "not-owned", dir+" is not a folder", remedy)
	}
	var problems diag.List
	for _, name := range names {
		file := filepath.Join(dir, name)
		if info, err := os.Lstat(file); err == nil && (!info.Mode().IsRegular() || !isRendered(file)) {
			problems.Add(diag.Position{}, "not-owned", file+" exists, and goldpin did not render it", remedy)
		}
	}
	return problems.Err()
}

func isRendered(file string) bool {
	old, _ := boundary.ReadNamed(file) // what cannot be read shows no marker
	return bytes.Contains(old[:min(len(old), 100)], []byte(renderedMarker))
}

// Files prints the files that were written in dir or, unless applied, would be.
func (p *Printer) Files(dir string, names []string, applied bool) error {
	verb := "wrote"
	if !applied {
		verb = "would write"
	}
	var text strings.Builder
	written := make([]string, len(names))
	for i, name := range names {
		written[i] = filepath.Join(dir, name)
		fmt.Fprintf(&text, "%s %s\n", verb, written[i])
	}
	return p.Show(View{
		Text:     func(bool) string { return text.String() },
		Markdown: func() string { return "### Manifests\n\n" + notes.Fence("", text.String()) },
		JSON: AsJSON(struct {
			DryRun  bool     `json:"dryRun"`
			Written []string `json:"written"`
		}{!applied, written}),
	})
}
