package followup

import (
	"context"
	"path"
	"slices"
	"sync"

	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/upgrade"
)

// bumper moves the pins of one run's consumers.
type bumper struct {
	audience  Audience
	dryRun    bool
	preview   Preview
	describer *upgrade.Describer
	// writing lets one consumer be written to at a time; see proposal.Request.Turn.
	writing sync.Mutex
}

func (b *bumper) bump(ctx context.Context, at *contents, t task, c Consumer) (Consumer, error) {
	switch {
	case t.prune:
		return b.propose(ctx, at, proposal.Request{ID: b.audience.proposalID(at, t), Withdraw: true}, c)
	case at.folder != "":
		return b.bumpFolder(ctx, at, t, c)
	}
	return b.bumpRepository(ctx, at, t, c)
}

func (b *bumper) bumpRepository(ctx context.Context, at *contents, t task, c Consumer) (Consumer, error) {
	goal, result, err := t.bump(ctx, b.audience, at.files)
	if err != nil {
		return c, err
	}
	request := b.describe(ctx, at, t, result)
	request.ID, request.NeverLower = b.audience.proposalID(at, t), true
	request.Edit = func(files proposal.Files) (proposal.Files, error) { return t.rules.Bump(files, goal).Edited, nil }
	// These pins might still be behind, so an open pull request might still be needed.
	request.Unsure = len(result.Problems) > 0 || slices.ContainsFunc(result.Pins, func(p pin.Pin) bool {
		return p.Reason == pin.NoCommit || p.Reason == pin.NoShortRef
	})
	return b.propose(ctx, at, request, c.withPins(result))
}

func (b *bumper) propose(ctx context.Context, at *contents, request proposal.Request, c Consumer) (_ Consumer, err error) {
	request.Turn = &b.writing
	c.Plan, c.applied, err = proposal.ReconcileOrPreview(ctx, at.forge, at.base, request, b.dryRun)
	return c.orNoPins(), err
}

func (a Audience) proposalID(at *contents, t task) proposal.ID {
	id := proposal.ID{Purpose: proposal.FollowUp, Producer: a.Producer.String(), Component: path.Join(a.Folder, t.Unit.Name)}
	if at.base.Branch != at.repository.DefaultBranch {
		id.Base = at.base.Branch
	}
	return id
}
