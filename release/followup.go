package release

import (
	"context"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/followup"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

type (
	// Audience says which consumers a run covers and how to reach them.
	Audience = followup.Audience
	// Released is a version of the repository or of one of its components.
	Released = followup.Released
	// FollowUpRequest asks for releases to be carried to their consumers.
	FollowUpRequest = followup.Request
	// FollowUps is the result of FollowUp.
	FollowUps = followup.Result
	// Consumer is what a run found in one consumer for one component, and did or would do there.
	Consumer = followup.Consumer
	// Standings is the result of Status.
	Standings = followup.Standings
	// Standing is where a consumer stands.
	Standing = followup.Standing
)

// The outcomes of a consumer, besides those of its pull request. Behind and Unknown are for Status alone.
const (
	Edited      = followup.Edited
	Automerged  = followup.Automerged
	Waiting     = followup.Waiting
	NoPins      = followup.NoPins
	Archived    = followup.Archived
	Empty       = followup.Empty
	Unreachable = followup.Unreachable
	Denied      = followup.Denied
	Truncated   = followup.Truncated
	Left        = followup.Left
	Failed      = followup.Failed
	Behind      = followup.Behind
	Unknown     = followup.Unknown
)

// FollowUp moves the pins of every consumer: through a pull request in a repository, in place in a folder.
// An error means bad input, and that nothing was written. A consumer's failure is in the result.
func FollowUp(ctx context.Context, request FollowUpRequest) (FollowUps, error) {
	return followup.Run(chartfetch.WithSession(ctx, nil), request, followup.Options{})
}

// Status reads each consumer's pins and pull request, and what moving them waits for. tags are those of the producer's releases.
func Status(ctx context.Context, audience Audience, units []*schema.Config, tags []string) (Standings, error) {
	checkout, _ := git.Open(ctx, audience.Config.Dir) // without one, the impact is unseen
	return followup.Status(chartfetch.WithSession(ctx, nil), audience, units, tags, checkout)
}

// PublishedTags returns the tags of the releases that consumers may get. One with a stable version that is marked as a
// prerelease has not been promoted yet.
func PublishedTags(releases []forge.Release, units ...*schema.Config) []string {
	return versiontag.Published(releases, units...)
}

// ReleasedVersions picks a unit's versions from the tags of its releases, lowest first.
// Prereleases count only if the unit makes them, and retracted versions do not.
func ReleasedVersions(unit *schema.Config, tags []string) []*semver.Version {
	return versiontag.Offered(unit, tags)
}
