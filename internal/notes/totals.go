package notes

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
)

// planTotals gives one plain line, such as "Plan: 1 to replace, 2 to update; 1 warning."
func planTotals(plan impact.Plan) string {
	totals := plan.Totals()
	parts := findingCounts(plan)
	for action := impact.Delete; action > impact.None; action-- {
		if count := totals.ByAction[action]; count > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", count, action))
		}
	}
	if totals.Handled > 0 {
		parts = append(parts, fmt.Sprintf("%d handled by the deployer", totals.Handled))
	}
	if len(plan.Unseen) > 0 {
		parts = append(parts, fmt.Sprintf("%d unseen", len(plan.Unseen)))
	}
	line := "Plan: " + cmp.Or(strings.Join(parts, ", "), "no changes")
	if warnings := totals.Warnings + len(FoldedFindings(plan, impact.Warning)); warnings > 0 {
		line += "; " + counted(warnings, "warning")
	}
	return line + "."
}

func counted(count int, noun string) string {
	switch {
	case count == 1:
	case strings.HasSuffix(noun, "ss") || strings.HasSuffix(noun, "x"):
		noun += "es"
	case strings.HasSuffix(noun, "cy") || strings.HasSuffix(noun, "ty") || strings.HasSuffix(noun, "ry"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	case !strings.HasSuffix(noun, "s"):
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}
