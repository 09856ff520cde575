package release

import (
	"context"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/schema"
)

// The outcomes of Status, besides proposal.UpToDate and those that tell why a consumer was not read.
const (
	Behind proposal.Outcome = "behind"
	// Unknown is a consumer whose pins name no version, or a producer with no known release.
	Unknown proposal.Outcome = "unknown"
)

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

// PublishedTags returns the tags of the releases that consumers may get. One with a stable version that is marked as a
// prerelease has not been promoted yet.
func PublishedTags(releases []forge.Release, units ...*schema.Config) []string {
	var tags []string
	for _, release := range releases {
		heldBack := release.Prerelease && slices.ContainsFunc(units, func(unit *schema.Config) bool {
			version := unit.Release.VersionOf(release.Tag)
			return version != nil && isStable(version)
		})
		if !heldBack {
			tags = append(tags, release.Tag)
		}
	}
	return tags
}

// ReleasedVersions picks a unit's versions from the tags of its releases, lowest first.
// Prereleases count only if the unit makes them.
func ReleasedVersions(unit *schema.Config, tags []string) []*semver.Version {
	var versions []*semver.Version
	for _, tag := range tags {
		if version := unit.Release.VersionOf(tag); version != nil && (version.Prerelease() == "" || unit.Release.Prerelease != "") {
			versions = append(versions, version)
		}
	}
	slices.SortFunc(versions, (*semver.Version).Compare)
	return versions
}

// Status reads each consumer's pins and pull request. tags are those of the producer's releases.
func Status(ctx context.Context, audience Audience, units []*schema.Config, tags []string) (Standings, error) {
	products, err := audience.products(unreleased(units))
	if err != nil {
		return Standings{}, err
	}
	versions := map[string][]*semver.Version{}
	for _, p := range products {
		if versions[p.Unit.Name] = ReleasedVersions(p.Unit, tags); len(versions[p.Unit.Name]) > 0 {
			p.Version = slices.MaxFunc(versions[p.Unit.Name], (*semver.Version).Compare)
		}
	}
	roster, err := audience.roster(ctx, products, nil)
	if err != nil {
		return Standings{}, err
	}
	result := Standings{Warnings: roster.warnings}
	for _, c := range append(roster.failures, audience.visitAll(ctx, roster.stops, audience.inspect)...) {
		result.Consumers = append(result.Consumers, standingOf(c, versions[c.Component]))
	}
	return result, nil
}

func (a Audience) inspect(ctx context.Context, at *site, t task, c *Consumer) error {
	if t.Version == nil {
		c.found(t.rules.Find(at.files, t.Unit.Release.Tag))
	} else { // a trial bump tells which ranges and short pins already admit the latest release
		result := t.rules.Bump(at.files, t.goal())
		c.found(pin.Result{Pins: result.Pins, Problems: result.Problems})
	}
	if at.folder != "" {
		return nil
	}
	id := a.id(at, t)
	pulls, err := at.forge.Pulls(ctx, at.repository.Repo, id.Branch())
	for _, pull := range slices.Backward(pulls) {
		if id.InPull(pull) != nil && c.Pull.State != forge.Open {
			c.Pull = pull
		}
	}
	return err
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

// admits reports whether a short pin or a range stands for a version.
func admits(p pin.Pin, version *semver.Version) bool {
	if !p.Floats {
		return false
	}
	constraint, notARange := semver.NewConstraint(p.Old)
	return notARange == nil && constraint.Check(version)
}

func releasesSince(p pin.Pin, versions []*semver.Version) int {
	if p.Reason == pin.Current || p.Reason == pin.Admitted {
		return 0
	}
	since := 0
	for _, version := range versions {
		if version.GreaterThan(p.Version) && !admits(p, version) && (version.Prerelease() == "" || p.Version.Prerelease() != "") {
			since++
		}
	}
	return since
}
