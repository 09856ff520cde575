package upgrade

import (
	"context"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/deployed"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/pin"
)

// addChartFindings gives an installation what only the producer's probes can show: the removed values that it sets,
// and a narrower kubeVersion.
func (d *Describer) addChartFindings(ctx context.Context, g *group, files pin.Files, one *installed) {
	settings := *g.uses[0].After
	own, err := d.releaseImpact(ctx, g.upgrade)
	isUnchecked := err != nil || one.targets == nil || slices.ContainsFunc(own.plan.Unseen, func(unseen impact.Unseen) bool {
		return strings.Contains(unseen.Why, "may have stopped working") || strings.Contains(unseen.Why, "no probe could start")
	})
	if isUnchecked && len(settings.Release.Values)+len(settings.Release.Parameters) > 0 {
		one.Plan = impact.Join(one.Plan, impact.Plan{Unseen: []impact.Unseen{{Why: "it is not known which values the chart no longer reads"}}})
	}
	for _, finding := range own.plan.Findings {
		isListed := slices.ContainsFunc(one.OfChart, func(other notes.ChartFinding) bool {
			return other.Code == finding.Code && other.Subject == finding.Subject
		})
		if isListed || !slices.Contains(one.targets, finding.Target) {
			continue
		}
		found := notes.ChartFinding{Finding: finding}
		switch successor, isRenamed := strings.CutPrefix(finding.Fix, "set "); {
		case finding.Code == impact.KubeVersion:
		case finding.Code != impact.ValueRemoved, !settings.Sets(finding.Subject):
			continue
		case isRenamed && settings.Sets(successor): // the consumer has prepared for it, and the renders show how well
			continue
		default:
			for _, use := range g.uses {
				found.SetAt = append(found.SetAt, deployed.Where(use, finding.Subject, files)...)
			}
		}
		one.OfChart = append(one.OfChart, found)
	}
}
