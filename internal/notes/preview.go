package notes

import (
	"fmt"
	"strings"
)

// mostPreviewRows leaves a release pull request's room to its notes.
const mostPreviewRows = 50

// PrivateConsumers comes before the counts of the consumers that a preview does not name.
const PrivateConsumers = "Not named, since they may be private: "

// Preview tells what a release would do to its consumers. Each row has a consumer, its impact and the detail of that.
func Preview(totals, private string, rows [][3]string) string {
	var text strings.Builder
	text.WriteString("### Consumers\n\n" + totals + ".\n")
	if len(rows) > 0 {
		text.WriteString("\n| Consumer | Impact | Detail |\n|---|---|---|\n")
	}
	for _, row := range rows[:min(len(rows), mostPreviewRows)] {
		fmt.Fprintf(&text, "| %s | %s | %s |\n", Cell(row[0]), row[1], Text(row[2]))
	}
	if more := len(rows) - mostPreviewRows; more > 0 {
		fmt.Fprintf(&text, "\nAnd %d more, none of them worse. `goldpin plan --consumers` lists all.\n", more)
	}
	if private != "" {
		text.WriteString("\n" + PrivateConsumers + private + ".\n")
	}
	return text.String()
}
