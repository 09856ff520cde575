package followup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/versiontag"
)

// withWayBack also moves the pins that are on a higher, retracted version. Only the newest good release takes them down,
// so that a late run for an older one, or a backport's, does not.
func (b *bumper) withWayBack(ctx context.Context, at *contents, m move) (move, error) {
	t := m.task
	if !m.staysAbove() {
		return m, nil
	}
	offered, err := b.releases.offered(t.Unit)
	isNewer := func(other *semver.Version) bool { // a prerelease moves no stable pin
		return other.GreaterThan(t.Version) && (versiontag.IsStable(other) || !versiontag.IsStable(t.Version))
	}
	if err != nil || slices.ContainsFunc(offered, isNewer) {
		return m, err
	}
	m.goal.Retracted = t.retractions.Has
	m.Result, err = at.bump(ctx, t.rules, m.goal)
	return m, err
}

// staysAbove reports whether the move leaves a pin alone because its version is higher, though that is retracted.
func (m move) staysAbove() bool {
	return slices.ContainsFunc(m.Pins, func(p pin.Pin) bool { return p.Reason == pin.Newer && m.task.retractions.Has(p.Version) })
}

// leaves returns the retracted versions that the move takes pins away from.
func (m move) leaves() versiontag.Retractions {
	return slices.DeleteFunc(slices.Clone(m.task.retractions), func(retraction versiontag.Retraction) bool {
		return !slices.ContainsFunc(m.Pins, func(p pin.Pin) bool { return p.Moved() && isOn(p, retraction) })
	})
}

func isOn(p pin.Pin, retraction versiontag.Retraction) bool {
	return p.Version != nil && !p.Floats && p.Version.Equal(retraction.Version)
}

// staysOnRetracted warns of each pin that stays and is on a retracted version, or admits one and no newer good one.
// goldpin moves its own floating tags, so pins of those need no warning.
func (m move) staysOnRetracted() (warnings diag.List) {
	t := m.task
	for _, p := range m.Pins {
		if p.Moved() || p.Reason == pin.InComment || p.Floats && isFloatingTag(t, p) {
			continue
		}
		for _, retraction := range t.retractions {
			hasNewer := t.Version != nil && t.Version.GreaterThan(retraction.Version) && pin.Admits(p, t.Version)
			if isOn(p, retraction) {
				warnings.Add(p.Position, "retracted", "this pin cannot move, and "+retraction.String(), "have the consumer move it by hand")
			} else if pin.Admits(p, retraction.Version) && !hasNewer {
				warnings.Add(p.Position, "retracted", fmt.Sprintf("%s admits %s, which is retracted: %s", p.Old, retraction.Version, retraction.Why),
					"release a newer version that it admits, or have the consumer pin a good one")
			}
		}
	}
	return warnings
}

// movesOntoRetracted warns of each range that moves so as to admit a higher, retracted version, which is what it would resolve to.
func (m move) movesOntoRetracted() (warnings diag.List) {
	t := m.task
	for _, p := range m.Pins {
		if p.Old = p.New; !p.Moved() || !p.Floats || isFloatingTag(t, p) {
			continue
		}
		for _, retraction := range t.retractions {
			if retraction.Version.GreaterThan(t.Version) && pin.Admits(p, retraction.Version) {
				warnings.Add(p.Position, "retracted", fmt.Sprintf("%s admits %s, which is retracted: %s", p.New, retraction.Version, retraction.Why),
					"pin "+t.Version.String()+" exactly, or wait for a newer release")
			}
		}
	}
	return warnings
}

func isFloatingTag(t task, p pin.Pin) bool {
	rule := t.Unit.Pins[p.Rule]
	precision := []string{"major", "minor"}[min(strings.Count(p.Old, "."), 1)]
	return rule.Uses+rule.Source != "" && !strings.ContainsAny(p.Old, "^~<>=*") && slices.Contains(t.Unit.Release.FloatingTags, precision)
}

// closeIfRetracted closes the open follow-up of a retracted version, for a consumer that is offered nothing in its place.
func (b *bumper) closeIfRetracted(ctx context.Context, at *contents, t task, past proposal.Past, c Consumer) (Consumer, error) {
	// A run that was killed after closing one has left its branch.
	if len(past) == 0 || !t.retractions.Has(past[0].Version) || past.Open() == nil && !past[0].Withdrawn {
		return c, nil
	}
	closed, err := b.withdraw(ctx, at, t, c)
	if err == nil && closed.Outcome != proposal.Withdrawn {
		return c, nil
	}
	return closed, err
}
