package upgrade

import (
	"context"
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/installation"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/schema"
)

// Judge works out what the edit does to a consumer. With trustRelease, a pin with nothing to render takes the release's own impact.
func (d *Describer) Judge(ctx context.Context, to Release, consumer Consumer, trustRelease bool) Verdict {
	var t tally
	if len(to.Unit.Targets) == 0 && len(movedChoosers(to.Unit, consumer)) > 0 { // no reading of its files could tell more
		t.unseen = []string{"the producer has no target to render"}
		return t.verdict()
	}
	a := d.assess(ctx, to, consumer)
	if len(a.doubts) > 0 {
		t.unseen = append(t.unseen, "not all that decides its version and values could be followed")
	}
	if a.skipped > 0 {
		t.unseen = append(t.unseen, "it has more installations than are rendered")
	}
	for _, one := range a.installations {
		t.addInstallation(one.Installation)
	}
	if !trustRelease && len(a.unrendered) > 0 {
		t.unseen = append(t.unseen, "a pin has nothing to render")
	} else {
		d.trust(ctx, to, a.unrendered, &t)
	}
	return t.verdict()
}

// tally gathers what a verdict is made of. unseen holds clauses that are safe to show.
type tally struct {
	plan   impact.Plan
	unseen []string
	// restartsImage is set if pods are taken to restart for a new image, although no plan shows them.
	restartsImage bool
	stopsPods     bool
}

func (t *tally) addInstallation(one notes.Installation) {
	t.plan = impact.Join(t.plan, one.Plan, impact.Plan{Findings: one.ChartFindings()})
	t.stopsPods = t.stopsPods || one.StopsPods
	for _, unseen := range one.Plan.Unseen {
		t.unseen = append(t.unseen, unseen.Why)
	}
	switch {
	case len(one.Unread) > 0: // what is missing may be just what a refusal is for
		t.unseen = append(t.unseen, "some of its values cannot be read")
	case one.Failure != "":
		t.unseen = append(t.unseen, "its values could not be tried, because "+one.Failure)
	case one.Refusal != nil && one.Refusal.New:
		t.plan.Findings = append(t.plan.Findings, impact.Finding{Code: impact.ValuesRefused, Level: impact.Breaking})
	case one.Refusal != nil:
		t.unseen = append(t.unseen, "the chart that it has now does not render with its values")
	}
}

// trust adds the release's own impact, once for each version that the pins come from.
func (d *Describer) trust(ctx context.Context, to Release, pins []unrendered, t *tally) {
	added := map[upgrade]bool{}
	for _, one := range pins {
		rule := ruleOf(to.Unit, one.pin)
		// Without targets, all that a release is compared by is what its workflows and actions take from callers.
		isCompared := len(to.Unit.Targets) > 0 || rule.Uses+rule.Key != "" && slices.ContainsFunc(to.Unit.Pins, func(other schema.Pin) bool { return other.Uses != "" })
		if one.pin.Version == nil || !isCompared {
			t.unseen = append(t.unseen, "the release has nothing to be judged by")
			continue
		}
		t.restartsImage = t.restartsImage || rule.Image != ""
		u := d.upgradeFor(ctx, to, one.pin)
		if added[u] {
			continue
		}
		added[u] = true
		own, err := d.releaseImpact(ctx, u)
		if err != nil {
			t.unseen = append(t.unseen, "the release's own impact is not known, because "+err.Error())
		} else if len(own.plan.Unseen) > 0 {
			t.unseen = append(t.unseen, "not all of the release could be compared")
		}
		if slices.ContainsFunc(own.plan.Changes, func(change impact.Change) bool { return slices.Contains(change.Warnings, impact.ArgoCDRecreates) }) {
			t.unseen = append(t.unseen, "Argo CD would delete an object that changes, and create it anew")
		}
		t.plan = impact.Join(t.plan, own.plan)
	}
}

func (t *tally) verdict() Verdict {
	if slices.ContainsFunc(t.plan.Changes, installation.IsUncertain) {
		t.unseen = append(t.unseen, "a change is not checked, or depends on live state")
	}
	worst := installation.Worst(t.plan)
	v := Verdict{Impact: impactOf(worst), Summary: notes.WorstChanges(t.plan)}
	if t.restartsImage && worst < impact.Restart {
		v.Impact, v.Summary = impactOf(impact.Restart), "what runs the image restarts"
	}
	if v.Obstacles = t.unseen; t.unseen != nil && v.Impact.Compare(Unseen) < 0 {
		v.Impact, v.Summary = Unseen, t.unseen[0]
	}
	if t.stopsPods || slices.ContainsFunc(t.plan.Changes, installation.StopsPods) {
		const stops = "a workload is scaled to zero"
		if v.Obstacles = append(v.Obstacles, stops); v.Impact.Compare(Unseen) < 0 {
			v.Summary = stops
		}
	}
	for _, finding := range impact.Join(t.plan).Findings { // whether or not the config accepts them
		if finding.Code != impact.EveryUpgrade {
			v.Obstacles = append(v.Obstacles, notes.FindingClause(finding.Code))
		}
		if finding.Level != impact.Warning && v.Impact != Breaking {
			v.Impact, v.Summary = Breaking, notes.FindingClause(finding.Code)
		}
	}
	slices.Sort(v.Obstacles)
	v.Obstacles = slices.Compact(v.Obstacles)
	return v
}
