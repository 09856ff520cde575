// Package followup carries a release to its consumers: who they are, their pull requests, and where each stands.
package followup

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/git"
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
}

// Tag is the version's tag.
func (r Released) Tag() string { return r.Unit.Release.TagFor(r.Version.String()) }

// Request asks for releases to be carried to their consumers.
type Request struct {
	Audience
	Releases []Released
	Prune    []string // former consumers, as OWNER/NAME, then any #ENV, then any @BASE
	DryRun   bool
	// Checkout is the producer's, for upgrade notes. Without it, they come from the changelog and the releases alone.
	Checkout *git.Repo
}

// Options is what goldpin's own commands add to a Request.
type Options struct {
	// Offline keeps the run from asking the forge about the producer.
	Offline bool
	// Notes holds, in a dry run, the notes of each unit's release that has not been made yet.
	Notes map[*schema.Config]string
	// Scheduled spares the reads of a consumer whose follow-up has ended, as any rollout does.
	Scheduled bool
	// Now is the time by which soaks end and heads settle. Default: the system's.
	Now func() time.Time
}

// Result is what Run did or, in a dry run, would do.
type Result struct {
	DryRun    bool
	Consumers []Consumer // in the config's order
	Warnings  diag.List
}

// Failed reports whether any consumer failed or was left.
func (r Result) Failed() bool {
	return slices.ContainsFunc(r.Consumers, func(c Consumer) bool { return c.Err != nil })
}

// Run moves the pins of every consumer: through a pull request in a repository, in place in a folder.
// An error means bad input, and that nothing was written. A consumer's failure is in the result.
func Run(ctx context.Context, request Request, options Options) (Result, error) {
	offers, err := request.offers(request.Releases)
	if err != nil {
		return Result{}, err
	}
	found, err := findDestinations(ctx, request.Audience, offers, request.Prune)
	if err != nil {
		return Result{}, err
	}
	b := newBumper(ctx, request, options)
	consumers := b.inWaves(ctx, found, withTasks(found.destinations, hasWork), b.bump)
	warnings := slices.Concat(found.warnings, b.describer.Close())
	if request.Local != "" && len(consumers) > 0 {
		if refused, isBadInput := errors.AsType[diag.List](consumers[0].Err); isBadInput {
			return Result{}, refused
		}
	}
	return Result{DryRun: request.DryRun, Consumers: append(found.failures, consumers...), Warnings: warnings}, nil
}

// hasWork is false for a unit that has no release, unless follow-ups of a retracted one may be open.
func hasWork(d *destination, t task) bool {
	return t.Version != nil || t.prune || len(t.retractions) > 0 && d.folder == ""
}
