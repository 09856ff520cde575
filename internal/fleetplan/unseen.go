package fleetplan

import (
	"slices"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/render/fleet"
)

// doubts lists the apps that do not render, and the changes to what cannot be followed.
func doubts(pairs []*pair, base string) (result Result) {
	holders := holdersOf(pairs)
	for _, p := range pairs {
		last := p.either()
		unseen := func(why string) {
			entry := impact.Unseen{File: holders.placeToEdit(p, last.Owner.Source).File, Why: masked(why)}
			if !slices.Contains(result.Plan.Unseen, entry) {
				result.Plan.Unseen = append(result.Plan.Unseen, entry)
			}
		}
		switch {
		case p.now != nil && len(p.now.Faults) > 0:
			unseen(last.Name + " does not render")
			if isOld := p.was != nil && slices.EqualFunc(p.was.Faults, p.now.Faults, sameFault); isOld && !fleet.FailedToFetch(p.now.Faults) {
				result.Warnings = append(result.Warnings, p.now.Faults...)
			} else {
				result.Faults = append(result.Faults, p.now.Faults...)
			}
		case p.was != nil && len(p.was.Faults) > 0:
			unseen("at " + base + ", " + p.was.Faults[0].Problem)
		case p.changed && (p.was == nil || p.now == nil) && last.parent != nil && !last.parent.isComparable():
			// Its parent's entry tells.
		case p.changed:
			for _, gap := range p.changedGaps() {
				why := last.Name + ": " + gap.Why
				if gap.Fix == fleet.SwitchOnFetch {
					why += "; " + gap.Fix
				}
				unseen(why)
			}
			if p.now != nil {
				result.Warnings = append(result.Warnings, p.now.Warnings...)
			}
		}
	}
	return result
}

func sameFault(a, b diag.Diagnostic) bool { return a.File == b.File && a.Problem == b.Problem }

// isRewritten reports whether the old side assumes the same thing, but from something else.
func isRewritten(gap fleet.Gap, old []fleet.Gap) bool {
	namesakes := slices.DeleteFunc(slices.Clone(old), func(other fleet.Gap) bool { return other.Assumes != gap.Assumes })
	return len(namesakes) > 0 && !slices.ContainsFunc(namesakes, func(other fleet.Gap) bool { return other.Depends == gap.Depends })
}

// changedGaps returns those of a changed app that hide a part of the change.
func (p *pair) changedGaps() (gaps []fleet.Gap) {
	if p.now == nil && p.keptBecause() != "" {
		return nil
	}
	for _, gap := range p.either().Gaps {
		if !gap.IsQuiet() {
			gaps = append(gaps, gap)
		} else if p.was != nil && isRewritten(gap, p.was.Gaps) {
			gap.Why += ", and it changes"
			gaps = append(gaps, gap)
		}
	}
	if gaps != nil || p.was == nil {
		return gaps
	}
	for _, gap := range p.was.Gaps {
		if gap.Why = "before the change, " + gap.Why; !gap.IsQuiet() {
			gaps = append(gaps, fleet.Gap{Why: gap.Why})
		}
	}
	return gaps
}
