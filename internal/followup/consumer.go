package followup

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/internal/upgrade"
)

// The outcomes of a consumer, besides those of its proposal.
const (
	Edited     proposal.Outcome = "edited" // a folder
	NoPins     proposal.Outcome = "no-pins"
	Archived   proposal.Outcome = "archived"
	Empty      proposal.Outcome = "empty"
	Automerged proposal.Outcome = "automerged"
	Waiting    proposal.Outcome = "waiting" // for an earlier wave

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
	Env       string
	Wave      int
	Version   *semver.Version // nil when pruned
	proposal.Plan
	// Impact is the worst that moving its pins does: an action, "breaking" or "unseen". Effect says more, in a clause that holds
	// none of its values. Both are empty if no pin moves, or if a pull request that is current made working them out needless.
	Impact, Effect string
	// Checks is the state of an open pull request's checks, if they were read.
	Checks forge.CheckState
	Pins   []pin.Pin
	// PossiblePins are older releases near the producer's name that no rule took. They change no outcome.
	PossiblePins []pin.Possible
	// Problems tells of files that could not be read and of work to do by hand.
	Problems diag.List
	Walked   bool // see forge.Tree
	Err      error

	applied  bool
	private  bool // not everyone can see the repository, or that is not known
	key      taskKey
	progress progress
}

// Applied reports whether the outcome is a fact, from the forge's replies, and not a dry run's forecast.
func (c Consumer) Applied() bool { return c.applied }

// Changed reports whether the run wrote to this consumer.
func (c Consumer) Changed() bool {
	return c.applied && (c.Outcome.Writes() || c.Outcome == Edited || c.Outcome == Automerged)
}

// withPins records what a bump found.
func (c Consumer) withPins(result pin.Result) Consumer {
	c.Pins, c.Problems = result.Pins, slices.Concat(result.Problems, result.Warnings).Sorted()
	return c
}

func (c Consumer) withVerdict(verdict upgrade.Verdict) Consumer {
	c.Impact, c.Effect = string(verdict.Impact), verdict.Summary
	return c
}

// orNoPins keeps a consumer without pins from passing for one that is up to date.
func (c Consumer) orNoPins() Consumer {
	if c.Outcome == proposal.UpToDate && c.Version != nil && len(c.Pins) == 0 {
		c.Outcome = NoPins
	}
	return c
}

// withError gives an error its outcome. An archived or empty repository has nothing to bump, which is no failure.
func (c Consumer) withError(err error) Consumer {
	c.Err = err
	switch {
	case c.applied: // the pull request stands; only its labels, its reviewers or its merge are missing
	case errors.Is(err, forge.ErrArchived):
		c.Outcome, c.Err = Archived, nil
	case errors.Is(err, forge.ErrEmpty):
		c.Outcome, c.Err = Empty, nil
	case errors.Is(err, forge.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		c.Outcome = Unreachable
	case errors.Is(err, forge.ErrPermission), errors.Is(err, fs.ErrPermission):
		c.Outcome = Denied
	case errors.Is(err, forge.ErrTruncated):
		c.Outcome = Truncated
	case errors.Is(err, forge.ErrBudget):
		c.Outcome = Left
	default:
		c.Outcome = Failed
	}
	return c
}
