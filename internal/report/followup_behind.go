package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/release"
)

// leftBehind returns the pins that may keep a consumer on an older version, whatever its outcome says.
func leftBehind(c release.Consumer) []pin.Pin {
	return slices.DeleteFunc(slices.Clone(c.Pins), func(found pin.Pin) bool { return !found.LeftBehind() })
}

func leftAloneLine(found pin.Pin) string {
	return fmt.Sprintf("%s: %s left alone: %s", found.Position, cmp.Or(found.Old, "a pin"), found.Reason)
}

func possiblePinLines(c release.Consumer) (lines []string) {
	for _, possible := range c.PossiblePins {
		lines = append(lines, fmt.Sprintf("%s: %s is a possible pin; this rule would move it: %s", possible.Place(), possible.Version, possible.Rule))
	}
	return lines
}

func leftBehindMarkdown(c release.Consumer, pins []pin.Pin) string {
	if len(pins)+len(c.PossiblePins) == 0 {
		return ""
	}
	var text strings.Builder
	fmt.Fprintf(&text, "\n%s may still be on an older version:\n\n", notes.Code(consumerLabel(c)))
	for _, found := range pins {
		fmt.Fprintf(&text, "- %s: %s left alone: %s\n", notes.Code(found.String()), notes.Code(cmp.Or(found.Old, "a pin")), notes.Text(string(found.Reason)))
	}
	for _, possible := range c.PossiblePins {
		fmt.Fprintf(&text, "- %s: %s is a possible pin; this rule would move it: %s\n", notes.Code(possible.Place()), notes.Code(possible.Version), notes.Code(possible.Rule))
	}
	return text.String()
}
