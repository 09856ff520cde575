package upgrade

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/pin"
)

// Consumer is a consumer's files at its base, and the edit that the follow-up makes.
type Consumer struct {
	// Paths lists every file, sorted. Read is called from one goroutine at a time.
	Paths  []string
	Read   func(path string) ([]byte, error)
	Edited pin.Files
	Pins   []pin.Pin
	// URL is the repository's web address, or "" for a folder.
	URL string
}

// Judge works out what the edit does to a consumer. With trustRelease, a pin with nothing to render takes the release's own impact.
func (d *Describer) Judge(ctx context.Context, to Release, consumer Consumer, trustRelease bool) Verdict {
	var plans []impact.Plan
	var obstacles []string
	refused := false
	if slices.ContainsFunc(consumer.Paths, func(name string) bool { return strings.HasPrefix(strings.ToLower(path.Base(name)), "kustomization") }) {
		obstacles = append(obstacles, "a kustomization may patch its values")
	}
	for _, p := range consumer.Pins {
		if !p.Moved() || p.Version != nil && len(p.Releases) > 0 {
			continue
		}
		if !trustRelease || p.Version == nil || len(to.Unit.Targets) == 0 {
			obstacles = append(obstacles, "a pin has nothing to render")
			continue
		}
		u := d.upgradeFor(ctx, to, p)
		var plan impact.Plan
		old, now, err := d.history.exportBoth(ctx, u)
		if err == nil {
			plan, err = d.history.compare(ctx, u, old, now)
		}
		if plans = append(plans, plan); err != nil {
			obstacles = append(obstacles, "the release's own impact is not known")
		}
	}
	for i, one := range installedBy(consumer.Pins) {
		if i == maxInstallations {
			obstacles = append(obstacles, "it has more installations than are rendered")
			break
		}
		result, err := d.tryValues(ctx, d.upgradeFor(ctx, to, one.pin), *one.release)
		if err != nil || result.Refusal != nil || len(one.release.Unreadable) > 0 {
			obstacles = append(obstacles, "the chart cannot be rendered with its values")
		}
		plans, refused = append(plans, result.Plan), refused || result.Refusal != nil && result.Refusal.New
	}
	plan := impact.Join(plans...)
	if len(plan.Unseen) > 0 || slices.ContainsFunc(plan.Changes, func(change impact.Change) bool { return change.NotChecked }) {
		obstacles = append(obstacles, "not everything could be compared")
	}
	found := []Impact{impactOf(plan.Worst())}
	if len(obstacles) > 0 {
		found = append(found, Unseen)
	}
	for _, finding := range plan.Findings {
		if refused = refused || finding.Level != impact.Warning; finding.Code != impact.EveryUpgrade {
			obstacles = append(obstacles, "it has the finding "+string(finding.Code))
		}
	}
	if refused {
		found = append(found, Breaking)
	}
	slices.Sort(obstacles)
	return Verdict{Impact: slices.MaxFunc(found, Impact.Compare), Obstacles: slices.Compact(obstacles), Summary: notes.PlanSummary(plan)}
}
