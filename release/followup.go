package release

import (
	"context"
	"errors"
	"path"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/schema"
)

// Released is a version of the repository or of one of its components.
type Released struct {
	Unit *schema.Config // one of the config's Units
	// Version is nil if there is no release; then nothing is followed up, but pruning still happens.
	Version *semver.Version
	SHA     string // the tag's commit; without it, commit pins stay
	// Floating names short tags to take as present, for a dry run that has not made them.
	Floating []string

	upcomingNotes string // in a dry run, of a release that has not been made
}

// Tag is the version's tag.
func (r Released) Tag() string { return r.Unit.Release.TagFor(r.Version.String()) }

// Audience says which consumers a run covers and how to reach them.
type Audience struct {
	Config   *schema.Config
	Producer forge.Repo
	// Folder is the slash path from the top of the producer's repository to the config's folder; empty at the top.
	Folder string
	// Home reaches the producer and Downstream its consumers. Folders need neither.
	Home, Downstream forge.Forge

	Local        string   // a folder to take in place of the config's downstream
	Only         []string // consumers, as the config or discovery names them
	Shard, Total int      // part Shard, from 1, of Total; zero for all
	Progress     func(done, total int)
	// Signer is the "Name <address>" for Signed-off-by lines, where the config asks for them.
	Signer string
}

// signed adds the sign-off that a unit's config may ask for to a commit message.
func (a Audience) signed(unit *schema.Config, message string) string {
	if !unit.Release.Signoff {
		return message
	}
	return message + "\n\nSigned-off-by: " + a.Signer
}

// FollowUpRequest asks for releases to be carried to their consumers.
type FollowUpRequest struct {
	Audience
	Releases []Released
	Prune    []string // former consumers, as OWNER/NAME or OWNER/NAME@BASE
	DryRun   bool
	// Checkout is the producer's, for upgrade notes. Without it, they come from the changelog and the releases alone.
	Checkout *git.Repo

	offline bool // see Request.Offline
}

// The outcomes of a consumer, besides those of its proposal.
const (
	Edited   proposal.Outcome = "edited" // a folder
	NoPins   proposal.Outcome = "no-pins"
	Archived proposal.Outcome = "archived"
	Empty    proposal.Outcome = "empty"

	// These come with an error.
	Unreachable proposal.Outcome = "unreachable"
	Denied      proposal.Outcome = "denied"
	Truncated   proposal.Outcome = "truncated"
	Left        proposal.Outcome = "left" // for the next run, by a rate limit
	Failed      proposal.Outcome = "failed"
)

// Consumer is what a run found in one consumer for one component, and did or would do there.
type Consumer struct {
	Name      string // OWNER/NAME as it is now, or a folder as it was given
	Folder    bool
	Former    string // the name in the config, if the repository was renamed
	Component string
	Version   *semver.Version // nil when pruned
	proposal.Plan
	Pins []pin.Pin
	// Problems tells of files that could not be read and of work to do by hand.
	Problems diag.List
	Walked   bool // see forge.Tree
	Err      error

	applied bool
}

// Applied reports whether the outcome is a fact, from the forge's replies, and not a dry run's forecast.
func (c Consumer) Applied() bool { return c.applied }

// Changed reports whether the run wrote to this consumer.
func (c Consumer) Changed() bool { return c.applied && (c.Outcome.Writes() || c.Outcome == Edited) }

// FollowUps is the result of FollowUp.
type FollowUps struct {
	DryRun    bool
	Consumers []Consumer // in the config's order
	Warnings  diag.List
}

// Failed reports whether any consumer failed or was left.
func (f FollowUps) Failed() bool {
	return slices.ContainsFunc(f.Consumers, func(c Consumer) bool { return c.Err != nil })
}

// FollowUp moves the pins of every consumer: through a pull request in a repository, in place in a folder.
// An error means bad input, and that nothing was written. A consumer's failure is in the result.
func FollowUp(ctx context.Context, request FollowUpRequest) (FollowUps, error) {
	products, err := request.products(request.Releases)
	if err != nil {
		return FollowUps{}, err
	}
	roster, err := request.roster(ctx, products, request.Prune)
	if err != nil {
		return FollowUps{}, err
	}
	stops := slices.DeleteFunc(roster.stops, func(s *stop) bool {
		s.tasks = slices.DeleteFunc(s.tasks, func(t task) bool { return t.Version == nil && !t.prune })
		return len(s.tasks) == 0
	})
	run := &followUpRun{FollowUpRequest: request, upgrades: &upgrades{
		Audience: request.Audience, history: &history{root: request.Config, checkout: request.Checkout, dryRun: request.DryRun},
	}}
	consumers := request.visitAll(ctx, stops, run.visit)
	warnings := slices.Concat(roster.warnings, run.upgrades.close())
	if request.Local != "" && len(consumers) > 0 {
		if refused, isBadInput := errors.AsType[diag.List](consumers[0].Err); isBadInput {
			return FollowUps{}, refused
		}
	}
	return FollowUps{DryRun: request.DryRun, Consumers: append(roster.failures, consumers...), Warnings: warnings}, nil
}

// Validate finds the bad input that FollowUp and Status would, as far as that needs no request.
func (a Audience) Validate(units []*schema.Config) error {
	_, err := a.products(unreleased(units))
	return err
}

// NeedsForge reports whether any consumer of the units may be a repository.
func (a Audience) NeedsForge(units []*schema.Config) bool {
	return slices.ContainsFunc(units, func(unit *schema.Config) bool {
		return slices.ContainsFunc(a.entries(unit), func(entry schema.Consumer) bool {
			return entry.Org != "" && !a.onlyListed(unit) || entry.Repo != "" && a.selects(entry.Repo)
		})
	})
}

// HasConsumers reports whether any of the units has a consumer.
func (a Audience) HasConsumers(units []*schema.Config) bool {
	return slices.ContainsFunc(units, func(unit *schema.Config) bool { return len(a.entries(unit)) > 0 })
}

func unreleased(units []*schema.Config) []Released {
	releases := make([]Released, len(units))
	for i, unit := range units {
		releases[i].Unit = unit
	}
	return releases
}

type followUpRun struct {
	FollowUpRequest
	upgrades *upgrades
	turn     sync.Mutex
}

func (r *followUpRun) visit(ctx context.Context, at *site, t task, c *Consumer) error {
	switch {
	case t.prune:
		return r.propose(ctx, at, proposal.Request{ID: r.id(at, t), Withdraw: true}, c)
	case at.folder != "":
		return r.bumpFolder(ctx, at, t, c)
	}
	return r.bumpRepository(ctx, at, t, c)
}

func (r *followUpRun) bumpRepository(ctx context.Context, at *site, t task, c *Consumer) error {
	goal, result, err := t.bump(ctx, r.Audience, at.files)
	if err != nil {
		return err
	}
	c.found(result)
	request := r.describe(ctx, at, t, result)
	request.ID, request.NeverLower = r.id(at, t), true
	request.Edit = func(files proposal.Files) (proposal.Files, error) { return t.rules.Bump(files, goal).Edited, nil }
	// These pins might still be behind, so an open pull request might still be needed.
	request.Unsure = len(result.Problems) > 0 || slices.ContainsFunc(result.Pins, func(p pin.Pin) bool {
		return p.Reason == pin.NoCommit || p.Reason == pin.NoShortRef
	})
	return r.propose(ctx, at, request, c)
}

func (r *followUpRun) propose(ctx context.Context, at *site, request proposal.Request, c *Consumer) (err error) {
	request.Turn = &r.turn
	c.Plan, c.applied, err = reconcile(ctx, at.forge, at.base, request, r.DryRun)
	c.markUnpinned()
	return err
}

func (c *Consumer) found(result pin.Result) {
	c.Pins, c.Problems = result.Pins, slices.Concat(result.Problems, result.Warnings).Sorted()
}

// markUnpinned keeps a consumer without pins from passing for one that is up to date.
func (c *Consumer) markUnpinned() {
	if c.Outcome == proposal.UpToDate && c.Version != nil && len(c.Pins) == 0 {
		c.Outcome = NoPins
	}
}

// proposalID names the config's folder too: configs in one repository must not take each other's pull requests for their own.
func (a Audience) proposalID(purpose proposal.Purpose, unit *schema.Config) proposal.ID {
	return proposal.ID{Purpose: purpose, Producer: a.Producer.String(), Component: path.Join(a.Folder, unit.Name)}
}

func (a Audience) id(at *site, t task) proposal.ID {
	id := a.proposalID(proposal.FollowUp, t.Unit)
	if at.base.Branch != at.repository.DefaultBranch {
		id.Base = at.base.Branch
	}
	return id
}
