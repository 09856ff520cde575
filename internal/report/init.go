package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/scaffold"
)

// Init is what init wrote, or in a dry run would write.
type Init struct {
	DryRun      bool             `json:"dryRun"`
	Files       []scaffold.File  `json:"files"`
	Goldens     []string         `json:"goldens"`
	Skipped     []scaffold.Skip  `json:"skipped"`
	GoldenDir   string           `json:"-"`
	Targets     int              `json:"-"`
	FullGoldens scaffold.Goldens `json:"-"`
}

// Init prints the result of init. A dry run shows the files in full.
func (p *Printer) Init(result Init) error {
	var skipped, written strings.Builder
	for _, skip := range result.Skipped {
		fmt.Fprintf(&skipped, "skipped %s: %s\n", p.Path(skip.Name), skip.Reason)
	}
	verb, addVerb := "wrote", "added"
	if result.DryRun {
		verb, addVerb = "would write", "would add"
	}
	for _, file := range result.Files {
		if file.AddedLine != "" {
			fmt.Fprintf(&written, "%s %s to %s\n", addVerb, file.AddedLine, p.Path(file.Name))
			continue
		}
		fmt.Fprintf(&written, "%s %s\n", verb, p.Path(file.Name))
		if result.DryRun {
			for line := range strings.Lines(file.Text) {
				written.WriteString("    " + line)
			}
		}
	}
	if len(result.Goldens) > 0 {
		fmt.Fprintf(&written, "%s %s of %s in %s\n", verb, count(len(result.Goldens), "golden"), count(result.Targets, "target"), p.Path(result.GoldenDir))
	}
	if full := result.FullGoldens; full.TooMany() {
		fmt.Fprintf(&written, "The goldens are digests: in full they would be %s and %.1f MB. To keep them in full, set golden.store to files and run `goldpin update`.\n",
			count(full.Files, "file"), float64(full.Bytes)/1e6)
	}
	p.Flag("changed", !result.DryRun && written.Len() > 0)
	text := skipped.String() + cmp.Or(written.String(), "nothing to write: goldpin is set up here\n")
	// A program reads [] more easily than null.
	result.Files, result.Skipped = append([]scaffold.File{}, result.Files...), append([]scaffold.Skip{}, result.Skipped...)
	result.Goldens = append([]string{}, result.Goldens...)
	return p.Show(View{
		Text:     func(bool) string { return text },
		Markdown: func() string { return "### Init\n\n" + notes.Fence("", text) },
		JSON:     AsJSON(result),
	})
}
