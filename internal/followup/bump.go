package followup

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/upgrade"
)

// bumper moves the pins of one run's consumers.
type bumper struct {
	audience Audience
	options  Options
	dryRun   bool
	// brief is for a dry run whose texts nobody sees, so that it writes no notes.
	brief bool
	// forStatus is for a dry run that tells how things stand. It reads even the consumers whose follow-up has ended, and
	// takes no merge or edit that it foresees as made.
	forStatus bool

	describer *upgrade.Describer
	releases  *releases
	config    *currentConfig
	// writing lets one consumer be written to at a time; see proposal.Request.Turn.
	writing sync.Mutex
}

func newBumper(ctx context.Context, request Request, options Options) *bumper {
	if options.Now == nil {
		options.Now = time.Now
	}
	return &bumper{
		audience: request.Audience, options: options, dryRun: request.DryRun,
		releases: newReleases(ctx, request, options), config: newCurrentConfig(ctx, request.Audience),
		describer: upgrade.NewDescriber(upgrade.Producer{
			Config: request.Config, Repo: request.Producer, Forge: request.Home, Checkout: request.Checkout, DryRun: request.DryRun,
		}),
	}
}

func (b *bumper) bump(ctx context.Context, at *contents, t task, c Consumer) (Consumer, error) {
	switch {
	case t.beforeEnv:
		return b.pruneBeforeEnv(ctx, at, t, c)
	case t.prune:
		return b.withdraw(ctx, at, t, c)
	case at.folder != "":
		return b.bumpFolder(ctx, at, t, c)
	}
	return b.bumpRepository(ctx, at, t, c)
}

func (b *bumper) bumpRepository(ctx context.Context, at *contents, t task, c Consumer) (_ Consumer, err error) {
	var past proposal.Past
	if t.rollsOut || b.options.Scheduled {
		if past, err = at.readPast(ctx, b.audience.proposalID(at, t)); err != nil {
			return c, err
		}
	}
	if t.Version == nil {
		c.Outcome, c.Reason = proposal.Kept, "every release is retracted"
		return b.closeIfRetracted(ctx, at, t, past, c)
	}
	if ended, hasEnded := b.asEnded(ctx, at, t, past, c); hasEnded {
		return ended, nil
	}
	m, c, err := b.chooseMove(ctx, at, t, past, c)
	if err != nil {
		return c, err
	}
	if m.held {
		return b.closeIfRetracted(ctx, at, t, past, b.wait(ctx, at, m, c))
	}
	c.PossiblePins = b.possiblePins(ctx, at, m.task, m.Result)
	waveReason := c.Reason
	if m, c, err = b.proposeMove(ctx, at, m, c); err != nil {
		return c, err
	}
	if c.Pull.State == forge.Open {
		c.progress.state = hasOpen(c.Pull)
	}
	if len(m.Edited) > 0 && (t.rollsOut || c.Outcome.Writes()) {
		verdict := b.judge(ctx, at, m)
		if c = c.withVerdict(verdict); t.rollsOut {
			c, err = b.automerge(ctx, at, candidate{m, verdict, past}, c)
		}
	}
	c.Reason = joinClauses(c.Reason, waveReason)
	return c, err
}

// proposeMove returns the move that it has proposed. No request tells beforehand whether a token may edit workflows.
func (b *bumper) proposeMove(ctx context.Context, at *contents, m move, c Consumer) (move, Consumer, error) {
	proposed, refusal := b.propose(ctx, at, b.requestFor(ctx, at, m, c.PossiblePins), c)
	if !errors.Is(refusal, forge.ErrWorkflowPermission) {
		return m, proposed, refusal
	}
	m.goal.KeepWorkflowImages = true
	m, err := b.moveTo(ctx, at, m.task, m.goal)
	if err != nil {
		return m, c, err
	}
	if !slices.ContainsFunc(m.Pins, func(p pin.Pin) bool { return p.Reason == pin.WorkflowDenied }) {
		return m, proposed, refusal
	}
	proposed, err = b.propose(ctx, at, b.requestFor(ctx, at, m, c.PossiblePins), c.withMove(m))
	return m, proposed, err
}

func (b *bumper) requestFor(ctx context.Context, at *contents, m move, possible []pin.Possible) proposal.Request {
	t := m.task
	request := b.describe(ctx, at, m, possible)
	request.ID, request.NeverLower, request.Retracted = b.audience.proposalID(at, t), true, t.retractions.Has
	if t.rollsOut {
		request.From = m.lowest()
	}
	if left := m.leaves(); len(left) > 0 {
		request.Leaves = left[0].Version.String()
	}
	request.Edit = m.edit(at)
	// These pins might still be behind, so an open pull request might still be needed.
	request.Unsure = len(m.Problems) > 0 || slices.ContainsFunc(m.Pins, func(p pin.Pin) bool {
		return p.Reason == pin.NoCommit || p.Reason == pin.NoShortRef || p.Reason == pin.WorkflowDenied
	})
	return request
}

// edit makes the move again on other files. It may send no request, so it has only those besides that the move has read.
func (m move) edit(at *contents) func(proposal.Files) (proposal.Files, error) {
	rules, goal := m.task.rules.In(pin.Repository{Paths: at.paths, Read: at.base.Cached}), m.goal
	if !m.staysAbove() {
		goal.Retracted = m.task.retractions.Has // on a branch that people have added to, the pins may be on one
	}
	return func(files proposal.Files) (proposal.Files, error) { return rules.Bump(files, goal).Edited, nil }
}

func (b *bumper) possiblePins(ctx context.Context, at *contents, t task, found pin.Result) []pin.Possible {
	return t.possiblePins(at, found, func() []*semver.Version { return b.describer.Versions(ctx, b.release(at, t)) })
}

func (b *bumper) release(at *contents, t task) upgrade.Release {
	return upgrade.Release{Unit: t.Unit, Version: t.Version, Commit: t.SHA, UpcomingNotes: b.options.Notes[t.Unit], Online: at.folder == "" && !b.options.Offline}
}

func (b *bumper) withdraw(ctx context.Context, at *contents, t task, c Consumer) (Consumer, error) {
	if err := at.readFiles(ctx); err != nil {
		return c, err
	}
	return b.propose(ctx, at, proposal.Request{ID: b.audience.proposalID(at, t), Withdraw: true, Retracted: t.retractions.Has}, c)
}

func (b *bumper) propose(ctx context.Context, at *contents, request proposal.Request, c Consumer) (_ Consumer, err error) {
	request.Turn, request.Overview = &b.writing, at.overview
	c.Plan, c.applied, err = proposal.ReconcileOrPreview(ctx, at.forge, at.base, request, b.dryRun)
	return c.orNoPins(), err
}

func (a Audience) proposalID(at *contents, t task) proposal.ID {
	id := proposal.ID{Purpose: proposal.FollowUp, Producer: a.Producer.String(), Component: path.Join(a.Folder, t.Unit.Name), Env: t.entry.Env}
	if at.baseBranch() != at.repository.DefaultBranch {
		id.Base = at.baseBranch()
	}
	return id
}

// joinClauses leaves out the empty ones.
func joinClauses(clauses ...string) string {
	return strings.Join(slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" }), "; ")
}
