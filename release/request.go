package release

import (
	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/schema"
)

// Request asks for whatever is due in the units: a release pull request, or a tag, a release and follow-ups.
type Request struct {
	Audience
	Units    []*schema.Config
	Checkout *git.Repo
	// Branch is the one to release from. Empty means the default branch.
	Branch string
	// To overrides the next version; AllowLower lets it be below what the impact needs.
	To         *semver.Version
	AllowLower bool
	DryRun     bool
	// Offline makes a dry run go by the checkout alone, and ask the forge nothing about the producer.
	Offline bool
}

// Result is what a run did or, if it is a dry run, would do.
type Result struct {
	DryRun    bool
	Units     []Outcome
	FollowUps FollowUps
}

// Outcome is one unit's part of a Result.
type Outcome struct {
	Component string
	// Merged is the last release whose pull request was merged, or the last one that another releaser published.
	Merged *Publication
	// Plan and Proposal are about the next release. Both are nil if Skipped says why.
	Plan     *Plan
	Proposal *Proposal
	Skipped  string
	// AfterMerge, in a dry run, is what merging the Proposal would lead to.
	AfterMerge *Publication
	// Retraction is what was done about the versions under release.retract, under the highest of them. It is nil if nothing was due.
	Retraction *Publication
	// Err does not stop the other units.
	Err error

	// lastGood is the newest published release that is not retracted. It is looked for only if one is.
	lastGood *Released
}

// ReleasedElsewhere is Outcome.Skipped for a unit under `by: external`.
const ReleasedElsewhere = "another tool releases"
