// Package followup carries a release to its consumers: who they are, their pull requests, and where each stands.
package followup

import (
	"context"
	"errors"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/upgrade"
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
	Prune    []string // former consumers, as OWNER/NAME or OWNER/NAME@BASE
	DryRun   bool
	// Checkout is the producer's, for upgrade notes. Without it, they come from the changelog and the releases alone.
	Checkout *git.Repo
}

// Preview is what a dry run of a whole release adds to a Request.
type Preview struct {
	// Offline keeps the notes from asking the forge about the producer.
	Offline bool
	// Notes holds the notes of each unit's release that has not been made yet.
	Notes map[*schema.Config]string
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
func Run(ctx context.Context, request Request, preview Preview) (Result, error) {
	offers, err := request.offers(request.Releases)
	if err != nil {
		return Result{}, err
	}
	found, err := findDestinations(ctx, request.Audience, offers, request.Prune)
	if err != nil {
		return Result{}, err
	}
	b := &bumper{audience: request.Audience, dryRun: request.DryRun, preview: preview, describer: upgrade.NewDescriber(upgrade.Producer{
		Config: request.Config, Repo: request.Producer, Forge: request.Home, Checkout: request.Checkout, DryRun: request.DryRun,
	})}
	consumers := processAll(ctx, withWork(found.destinations), b.bump, request.Progress)
	warnings := slices.Concat(found.warnings, b.describer.Close())
	if request.Local != "" && len(consumers) > 0 {
		if refused, isBadInput := errors.AsType[diag.List](consumers[0].Err); isBadInput {
			return Result{}, refused
		}
	}
	return Result{DryRun: request.DryRun, Consumers: append(found.failures, consumers...), Warnings: warnings}, nil
}

// withWork leaves out the tasks of units that have no release, and the destinations that have no others.
func withWork(destinations []*destination) []*destination {
	return slices.DeleteFunc(destinations, func(d *destination) bool {
		d.tasks = slices.DeleteFunc(d.tasks, func(t task) bool { return t.Version == nil && !t.prune })
		return len(d.tasks) == 0
	})
}
