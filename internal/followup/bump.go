package followup

import (
	"context"
	"errors"
	"path"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/forge"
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
	goal, result, err := t.bump(ctx, b.audience, at)
	if err != nil {
		return c, err
	}
	c.PossiblePins = b.possiblePins(ctx, at, t, result)
	proposed, refusal := b.proposeEdit(ctx, at, t, goal, result, c)
	if !errors.Is(refusal, forge.ErrWorkflowPermission) {
		return proposed, refusal
	}
	// No request tells beforehand whether a token may edit workflows.
	goal.KeepWorkflowImages = true
	if result, err = at.bump(ctx, t.rules, goal); err != nil {
		return c, err
	}
	if !slices.ContainsFunc(result.Pins, func(p pin.Pin) bool { return p.Reason == pin.WorkflowDenied }) {
		return proposed, refusal
	}
	return b.proposeEdit(ctx, at, t, goal, result, c)
}

func (b *bumper) proposeEdit(ctx context.Context, at *contents, t task, goal pin.Goal, result pin.Result, c Consumer) (Consumer, error) {
	request := b.describe(ctx, at, t, result, c.PossiblePins)
	request.ID, request.NeverLower = b.audience.proposalID(at, t), true
	// An edit may send no request, so it has only the other files that the bump has read.
	rules := t.rules.In(pin.Repository{Paths: at.paths, Read: at.base.Cached})
	request.Edit = func(files proposal.Files) (proposal.Files, error) { return rules.Bump(files, goal).Edited, nil }
	// These pins might still be behind, so an open pull request might still be needed.
	request.Unsure = len(result.Problems) > 0 || slices.ContainsFunc(result.Pins, func(p pin.Pin) bool {
		return p.Reason == pin.NoCommit || p.Reason == pin.NoShortRef || p.Reason == pin.WorkflowDenied
	})
	return b.propose(ctx, at, request, c.withPins(result))
}

func (b *bumper) possiblePins(ctx context.Context, at *contents, t task, found pin.Result) []pin.Possible {
	return t.possiblePins(at, found, func() []*semver.Version { return b.describer.Versions(ctx, b.release(at, t)) })
}

func (b *bumper) release(at *contents, t task) upgrade.Release {
	return upgrade.Release{Unit: t.Unit, Version: t.Version, Commit: t.SHA, UpcomingNotes: b.preview.Notes[t.Unit], Online: at.folder == "" && !b.preview.Offline}
}

func (b *bumper) propose(ctx context.Context, at *contents, request proposal.Request, c Consumer) (_ Consumer, err error) {
	request.Turn, request.Overview = &b.writing, at.overview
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
