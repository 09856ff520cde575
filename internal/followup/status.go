package followup

import (
	"context"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// The outcomes of Status, besides proposal.UpToDate and those that tell why a consumer was not read.
const (
	Behind proposal.Outcome = "behind"
	// Unknown is a consumer whose pins name no version, or a producer with no known release.
	Unknown proposal.Outcome = "unknown"
)

// anyCommit stands for the release's commit in a trial, as a bump would know it.
const anyCommit = "0000000000000000000000000000000000000000"

// Standing is where a consumer stands. Its Version is the latest release, and its Pull the
// open follow-up or else the last one.
type Standing struct {
	Consumer
	Pinned *semver.Version // the lowest among its pins
	Behind int             // the releases since, which its pins do not admit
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

// Status reads each consumer's pins and pull request. tags are those of the producer's releases.
func Status(ctx context.Context, audience Audience, units []*schema.Config, tags []string) (Standings, error) {
	offers, err := audience.offers(unreleased(units))
	if err != nil {
		return Standings{}, err
	}
	versions := map[string][]*semver.Version{}
	for _, o := range offers {
		if versions[o.Unit.Name] = versiontag.Versions(o.Unit, tags); len(versions[o.Unit.Name]) > 0 {
			o.Version = slices.MaxFunc(versions[o.Unit.Name], (*semver.Version).Compare)
		}
	}
	found, err := findDestinations(ctx, audience, offers, nil)
	if err != nil {
		return Standings{}, err
	}
	result := Standings{Warnings: found.warnings}
	inspect := func(ctx context.Context, at *contents, t task, c Consumer) (Consumer, error) {
		c, err := withStandingPins(ctx, at, t, c, versions[t.Unit.Name])
		if err != nil || at.folder != "" {
			return c, err
		}
		return audience.withPull(ctx, at, t, c)
	}
	for _, c := range append(found.failures, processAll(ctx, found.destinations, inspect, audience.Progress)...) {
		result.Consumers = append(result.Consumers, standingOf(c, versions[c.Component]))
	}
	return result, nil
}

// withStandingPins makes a trial bump, which tells the pins that already admit the latest release from those that cannot move to it.
func withStandingPins(ctx context.Context, at *contents, t task, c Consumer, releases []*semver.Version) (Consumer, error) {
	goal := t.goal()
	goal.SHA = anyCommit
	result, err := at.bump(ctx, t.rules, goal)
	if t.Version != nil {
		c.PossiblePins = t.possiblePins(at, result, func() []*semver.Version { return releases })
	}
	return c.withPins(pin.Result{Pins: result.Pins, Problems: result.Problems}), err
}

func (a Audience) withPull(ctx context.Context, at *contents, t task, c Consumer) (Consumer, error) {
	id := a.proposalID(at, t)
	pulls, err := at.forge.Pulls(ctx, at.repository.Repo, id.Branch())
	for _, pull := range slices.Backward(pulls) {
		if id.InPull(pull) != nil && c.Pull.State != forge.Open {
			c.Pull = pull
		}
	}
	return c, err
}

func standingOf(c Consumer, versions []*semver.Version) Standing {
	s := Standing{Consumer: c}
	for _, p := range c.Pins {
		if p.Version == nil || p.Reason == pin.InComment {
			continue
		}
		if s.Pinned == nil || p.Version.LessThan(s.Pinned) {
			s.Pinned = p.Version
		}
		s.Behind = max(s.Behind, releasesSince(p, versions))
	}
	switch {
	case c.Outcome != "":
	case len(c.Pins) == 0:
		s.Outcome = NoPins
	case s.Pinned == nil || c.Version == nil:
		s.Outcome = Unknown
	case s.Behind > 0:
		s.Outcome = Behind
	default:
		s.Outcome = proposal.UpToDate
	}
	return s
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
