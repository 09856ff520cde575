package followup

import (
	"context"
	"fmt"
	"slices"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/versiontag"
)

// asEnded gives the outcome of a consumer whose follow-up for this version was merged or refused, without reading its files.
// No run would write to it, unless it may be on a retracted version.
func (b *bumper) asEnded(ctx context.Context, at *contents, t task, past proposal.Past, c Consumer) (_ Consumer, hasEnded bool) {
	if b.forStatus || len(past) == 0 || past.Open() != nil {
		return c, false
	}
	last := past[0]
	if !last.Version.Equal(t.Version) || last.Base != at.baseBranch() || last.State != forge.Merged && !last.Refused {
		return c, false
	}
	landing := at.landingOf(ctx, last)
	mayBeOn := func(retraction versiontag.Retraction) bool {
		if landing == proposal.Landed { // a follow-up leaves higher pins alone, unless it is a way back
			return retraction.Version.GreaterThan(last.Version) && retraction.Version.String() != last.Leaves
		}
		return last.From == nil || !retraction.Version.LessThan(last.From)
	}
	if slices.ContainsFunc(t.retractions, mayBeOn) {
		return c, false
	}
	c.Pull, c.applied = last.Pull, !b.dryRun
	switch {
	case landing == proposal.Landed:
		c.Outcome, c.Reason = proposal.UpToDate, fmt.Sprintf("its files are as #%d left them", last.Number)
		c.progress = progressOf(nil, past, fromMarker)
	case last.Refused:
		c.Outcome, c.Reason = proposal.Declined, proposal.DeclinedReason
	default:
		c.Outcome, c.Reason = proposal.Merged, proposal.MergedReason
	}
	if landing == proposal.NotLanded && last.From != nil {
		c.progress = progressOf([]pin.Pin{{Version: last.From}}, past, fromMarker)
	}
	return c, true
}

// landingOf takes one request for all of a destination's tasks.
func (at *contents) landingOf(ctx context.Context, pull proposal.OwnPull) proposal.Landing {
	if !pull.RecordsFiles() {
		return proposal.Unknown
	}
	if at.listing == nil {
		listing, err := at.forge.BranchTree(ctx, at.repository.Repo, at.baseBranch())
		if err != nil {
			return proposal.Unknown // whoever needs to know reads the files, and meets the error again
		}
		at.listing = &listing
	}
	return pull.LandingIn(*at.listing)
}
