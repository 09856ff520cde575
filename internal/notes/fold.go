package notes

import (
	"fmt"
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
)

// Folded is a change that reads the same in each of its targets.
type Folded struct {
	impact.Change
	Targets
}

// FoldedChanges is ShownChanges with each text once: targets are often one chart with other values.
func FoldedChanges(plan impact.Plan) []Folded {
	var folded []Folded
	places := map[string]int{}
	for _, change := range ShownChanges(plan) {
		text := fmt.Sprintf("%q %#v %q %v", ChangeHeading(change), FieldLines(change), change.Warnings, change.Values)
		if at, seen := places[text]; seen && !slices.Contains(folded[at].Targets, change.Target) {
			folded[at].Targets = append(folded[at].Targets, change.Target)
		} else {
			places[text], folded = len(folded), append(folded, Folded{change, Targets{change.Target}})
		}
	}
	return folded
}
