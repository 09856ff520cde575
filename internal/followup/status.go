package followup

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// The outcomes of Status, besides proposal.UpToDate and those that tell why a consumer was not read.
const (
	Behind proposal.Outcome = "behind"
	// Unknown is a consumer whose pins name no version or one that was never released, or a producer with no known release.
	Unknown proposal.Outcome = "unknown"
)

// Standing is where a consumer stands. Its Version is the latest release, and its Pull the
// open follow-up or else the last one.
type Standing struct {
	Consumer
	Pinned    *semver.Version // the lowest among its pins
	Behind    int             // the releases since, which its pins do not admit
	Retracted bool            // a pin is on a retracted version
}

// Standings is the result of Status.
type Standings struct {
	Consumers []Standing
	Warnings  diag.List
}

// Failed reports whether any consumer could not be read.
func (s Standings) Failed() bool {
	return slices.ContainsFunc(s.Consumers, func(s Standing) bool { return s.Err != nil })
}

// Status reads each consumer's pins and pull request, and what moving them waits for. tags are those of the producer's
// releases, and checkout, which may be nil, is for the impact.
func Status(ctx context.Context, audience Audience, units []*schema.Config, tags []string, checkout *git.Repo) (Standings, error) {
	offers, err := audience.offers(unreleased(units))
	if err != nil {
		return Standings{}, err
	}
	for _, o := range offers {
		if offered := versiontag.Offered(o.Unit, tags); len(offered) > 0 {
			o.Version = offered[len(offered)-1]
		}
	}
	found, err := findDestinations(ctx, audience, offers, nil)
	if err != nil {
		return Standings{}, err
	}
	b := newBumper(ctx, Request{Audience: audience, DryRun: true, Checkout: checkout}, Options{})
	b.brief, b.forStatus, b.releases.readTags = true, true, func() ([]string, error) { return tags, nil }
	defer func() { _ = b.describer.Close() }() // its warnings are about notes, and the impact says what is unseen
	for _, o := range offers {
		if o.rollsOut && o.Version != nil && audience.NeedsForge(units) {
			if o.SHA, err = b.releases.commitOf(ctx, o.Tag()); err != nil {
				return Standings{}, err
			}
		}
	}
	inspect := func(ctx context.Context, at *contents, t task, c Consumer) (Consumer, error) {
		if t.beforeEnv {
			return c, nil
		}
		return b.inspect(ctx, at, t, c, tags)
	}
	result := Standings{Warnings: found.warnings}
	covered := withTasks(found.destinations, func(_ *destination, t task) bool { return !t.prune })
	for _, c := range append(found.failures, b.inWaves(ctx, found, covered, inspect)...) {
		result.Consumers = append(result.Consumers, standingOf(c, tags))
	}
	return result, nil
}

// inspect makes a trial bump, which tells the pins that already admit the latest release from those that cannot move to it.
func (b *bumper) inspect(ctx context.Context, at *contents, t task, c Consumer, tags []string) (Consumer, error) {
	trial, err := b.tryMove(ctx, at, t)
	if err != nil {
		return c, err
	}
	c = c.withPins(pin.Result{Pins: trial.Pins, Problems: slices.Concat(trial.Problems, trial.remarks)})
	if t.Version != nil {
		c.PossiblePins = t.possiblePins(at, trial.Result, func() []*semver.Version { return versiontag.Versions(t.Unit, tags) })
	}
	if len(trial.Edited) > 0 {
		c = c.withVerdict(b.judge(ctx, at, trial))
	}
	if at.folder == "" {
		if c, err = b.withPull(ctx, at, t, c); err != nil {
			return c, err
		}
	}
	if !t.rollsOut || t.Version == nil {
		return c, nil
	}
	next, err := b.bump(ctx, at, t, Consumer{Name: c.Name, Env: c.Env, Version: c.Version, Checks: c.Checks})
	if c.progress, c.Reason = next.progress, awaited(next); next.Outcome == Waiting {
		c.Outcome = Waiting
	}
	return c, err
}

// withPull adds the open follow-up with its checks, or else the last one.
func (b *bumper) withPull(ctx context.Context, at *contents, t task, c Consumer) (Consumer, error) {
	past, err := proposal.ReadPast(ctx, at.forge, at.repository.Repo, b.audience.proposalID(at, t), nil)
	if open := past.Open(); open != nil {
		c.Pull = open.Pull
	} else if len(past) > 0 {
		c.Pull = past[0].Pull
	}
	if err != nil || c.Pull.State != forge.Open {
		return c, err
	}
	checks, err := at.forge.Checks(ctx, at.repository.Repo, c.Pull)
	c.Checks = checks.State
	return c, err
}

// awaited says what a consumer waits for, from what a dry run foresees for it.
func awaited(next Consumer) string {
	switch next.Outcome {
	case proposal.Created:
		return fmt.Sprintf("the next run opens its pull request for %s", next.Version)
	case proposal.Updated:
		return "the next run updates its pull request"
	case proposal.Withdrawn:
		return "the next run closes its pull request"
	case Automerged:
		return "the next run merges its pull request"
	case Edited:
		return fmt.Sprintf("the next run moves it to %s", next.Version)
	case proposal.Unchanged:
		return cmp.Or(next.Reason, "a person has to merge it")
	}
	return next.Reason
}

func standingOf(c Consumer, tags []string) Standing {
	s, unit := Standing{Consumer: c}, c.key.unit
	var flag string
	for _, p := range c.Pins {
		if p.Version == nil || p.Reason == pin.InComment {
			continue
		}
		if s.Pinned == nil || p.Version.LessThan(s.Pinned) {
			s.Pinned = p.Version
		}
		s.Behind = max(s.Behind, releasesSince(p, versiontag.Offered(unit, tags)))
		if retraction, isRetracted := versiontag.RetractionsOf(unit).Find(p.Version); isRetracted && !p.Floats {
			s.Retracted, flag = true, retraction.String()
		} else if !s.Retracted && neverReleased(unit, p, tags) {
			flag = p.Version.String() + " was never released"
		}
	}
	switch s.Reason = joinClauses(flag, c.Reason); {
	case c.Outcome != "" && (c.Outcome != Waiting || flag == ""):
	case len(c.Pins) == 0:
		s.Outcome = NoPins
	case s.Pinned == nil || c.Version == nil || flag != "" && !s.Retracted:
		s.Outcome = Unknown
	case s.Behind > 0 || s.Retracted:
		s.Outcome = Behind
	default:
		s.Outcome = proposal.UpToDate
	}
	return s
}

// neverReleased reports whether a pin names a version that the releases lack. One below them all may date from before there were any.
func neverReleased(unit *schema.Config, p pin.Pin, tags []string) bool {
	if p.Floats || p.Reason == pin.UnknownSuffix {
		return false
	}
	hasEarlier := false
	for _, tag := range tags {
		if version := unit.Release.VersionOf(tag); version != nil {
			if version.Equal(p.Version) {
				return false
			}
			hasEarlier = hasEarlier || version.LessThan(p.Version)
		}
	}
	return hasEarlier
}

func releasesSince(p pin.Pin, versions []*semver.Version) int {
	if p.Reason == pin.Current || p.Reason == pin.Admitted {
		return 0
	}
	since := 0
	for _, version := range versions {
		if version.GreaterThan(p.Version) && !pin.Admits(p, version) && (version.Prerelease() == "" || p.Version.Prerelease() != "") {
			since++
		}
	}
	return since
}
