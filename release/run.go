package release

import (
	"context"
	"errors"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/followup"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/schema"
)

// Run does what is due. An error means that nothing was written; a failure after that is in the result.
func Run(ctx context.Context, request Request) (Result, error) {
	ctx = chartfetch.WithSession(ctx, nil)

	// 1. Read the checkout, and its branch on the forge.
	repo, err := readRepository(ctx, request)
	if err != nil {
		return Result{}, err
	}

	// 2. For each unit, publish what was merged, propose what comes next, and take back what is retracted.
	result := Result{DryRun: request.DryRun, FollowUps: FollowUps{DryRun: request.DryRun}}
	for _, unit := range request.Units {
		outcome, err := releaseUnit(ctx, request, repo, unit)
		if outcome.Merged != nil {
			err = errors.Join(outcome.Merged.chartErr, err)
		}
		var unretracted error
		outcome.Retraction, outcome.lastGood, unretracted = retract(ctx, request, repo, unit, outcome.Merged)
		err = errors.Join(err, unretracted)
		outcome.Component, outcome.Err = unit.Name, err
		if result.Units = append(result.Units, outcome); errors.Is(err, forge.ErrBudget) {
			return result, nil // the rate limit is used up, and the next run goes on from here
		}
	}

	// 3. Move the consumers' pins to what is published.
	if result.FollowUps, err = followUp(ctx, request, repo, result.Units); err != nil {
		result.Units[0].Err = errors.Join(result.Units[0].Err, err)
	}
	return result, nil
}

// releaseUnit takes one unit a step further. With an error, the outcome holds what was done before it.
func releaseUnit(ctx context.Context, request Request, repo repository, config *schema.Config) (outcome Outcome, err error) {
	if isIdle(request, config) {
		return Outcome{Skipped: ReleasedElsewhere}, nil
	}

	// a. Read the unit's release pull requests and its tags.
	unit, err := readUnit(ctx, request, repo, config)
	if err != nil {
		return outcome, err
	}
	if config.Release.By == schema.ByExternal {
		latest, err := findExternalRelease(ctx, repo, unit)
		return Outcome{Merged: latest, Skipped: ReleasedElsewhere}, err
	}

	// b. Give the last merged pull request its tag, its charts in the registry, and its release.
	if err := checkStillOpen(ctx, repo, unit); err != nil {
		return outcome, err
	}
	if outcome.Merged, err = publishWithCharts(ctx, request, repo, unit); err != nil {
		return outcome, err
	}
	if outcome.Skipped = reasonToWait(request, repo, outcome.Merged); outcome.Skipped != "" {
		return outcome, nil
	}
	unit = unit.withTagOf(outcome.Merged)

	// c. Plan the changes since then.
	next, err := planNext(ctx, request, repo, unit, outcome.Merged)
	if err != nil {
		return outcome, err
	}
	outcome.Plan = &next.Plan

	// d. Open or update the release pull request, or close it if nothing is due.
	if !next.Plan.Due {
		outcome.Proposal, err = withdraw(ctx, request, repo, unit)
	} else {
		outcome.Proposal, err = propose(ctx, request, repo, unit, next)
	}
	if errors.Is(err, errMovedOn) {
		return Outcome{Merged: outcome.Merged, Skipped: movedOn(repo)}, nil
	}
	if err != nil || !next.Plan.Due {
		return outcome, err
	}

	// e. In a dry run, tell what merging it would lead to.
	if request.DryRun && outcome.Proposal.Outcome != proposal.Declined {
		outcome.AfterMerge, err = previewMerge(repo, unit, next.Plan)
		outcome.AfterMerge = withChartSteps(config, outcome.AfterMerge)
	}
	return outcome, err
}

// isIdle reports whether a unit leaves nothing to do: another tool releases it, nobody pins it, and nothing is retracted.
func isIdle(request Request, unit *schema.Config) bool {
	return unit.Release.By == schema.ByExternal && !request.HasConsumers([]*schema.Config{unit}) && len(unit.Release.Retract) == 0
}

// reasonToWait says why the next release cannot be proposed by this run, or returns "".
func reasonToWait(request Request, repo repository, merged *Publication) string {
	switch {
	case merged != nil && merged.Commit == "" && merged.deletedAt == "":
		return "the last one has no tag yet"
	case !repo.upToDate && !request.DryRun:
		return movedOn(repo)
	}
	return ""
}

// followUp carries each unit's published release to its consumers. outcomes are in the order of the request's units.
func followUp(ctx context.Context, request Request, repo repository, outcomes []Outcome) (FollowUps, error) {
	var releases []Released
	options := followup.Options{Offline: request.Offline, Notes: map[*schema.Config]string{}}
	for i, unit := range request.Units {
		due, next := outcomes[i].Merged, outcomes[i].AfterMerge
		if next != nil && (due == nil || len(due.Steps) == 0) && outcomes[i].Retraction == nil { // a dry run with nothing else to show
			due, options.Notes[unit] = next, releaseNotes(*outcomes[i].Plan)
		}
		switch {
		case unit.Release.StopAfter != schema.StopAfterFollowUps:
		case due != nil && due.Published:
			releases = append(releases, Released{Unit: unit, Version: due.Version, SHA: due.Commit, Floating: due.floatingTags})
		case outcomes[i].lastGood != nil:
			releases = append(releases, *outcomes[i].lastGood)
		}
	}
	if len(releases) == 0 || !request.HasConsumers(request.Units) {
		return FollowUps{DryRun: request.DryRun}, nil
	}
	if !repo.offline {
		request.Home = repo.forge // components that pin each other are then read from the checkout
	}
	return followup.Run(ctx, FollowUpRequest{Audience: request.Audience, Releases: releases, DryRun: request.DryRun, Checkout: request.Checkout}, options)
}
