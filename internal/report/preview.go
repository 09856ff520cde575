package report

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/goldpin/goldpin/internal/followup"
	"github.com/goldpin/goldpin/internal/notes"
)

type previewJSON struct {
	Consumers []consumerJSON `json:"consumers"`
	Private   map[string]int `json:"privateConsumers,omitempty"`
}

func previewAsJSON(preview *followup.Preview) *previewJSON {
	if preview == nil {
		return nil
	}
	return &previewJSON{followUpsAsJSON(followup.Result{Consumers: preview.Consumers}).Consumers, preview.Private}
}

func previewText(preview *followup.Preview) string {
	if preview == nil {
		return ""
	}
	var text strings.Builder
	all, private := preview.Totals()
	text.WriteString("\nConsumers: " + all + "\n")
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range preview.Rows() {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", row[1], notes.Printable(row[0]), notes.Printable(row[2]))
	}
	_ = table.Flush() // a Builder takes all
	if private != "" {
		text.WriteString("  " + notes.PrivateConsumers + private + "\n")
	}
	return text.String()
}

// PreviewMarkdown follows PlansMarkdown. preview may be nil.
func PreviewMarkdown(preview *followup.Preview) string {
	if preview == nil {
		return ""
	}
	return "\n" + preview.Markdown()
}
