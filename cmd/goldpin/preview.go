package main

import (
	"context"
	"slices"

	"github.com/goldpin/goldpin/internal/followup"
	"github.com/goldpin/goldpin/internal/forge/github"
	"github.com/goldpin/goldpin/release"
)

// previewConsumers judges the consumers of each unit that has a release due.
func (a *app) previewConsumers(ctx context.Context, request release.PlanRequest, plans []release.Plan) (*followup.Preview, error) {
	audience, err := a.audience(ctx, request.Config, request.Units, audienceFlags{maxWait: github.DefaultMaxWait})
	if err != nil {
		return nil, err
	}
	wanted := release.FollowUpRequest{Audience: audience, Checkout: request.Checkout}
	for _, unit := range request.Units {
		if i := slices.IndexFunc(plans, func(plan release.Plan) bool { return plan.Component == unit.Name }); i >= 0 && plans[i].Due {
			wanted.Releases = append(wanted.Releases, release.Released{Unit: unit, Version: plans[i].Next})
		}
	}
	public := len(wanted.Releases) > 0 && audience.NeedsForge(request.Units) && a.isPublicWorkflow(ctx, audience)
	preview, err := followup.MakePreview(ctx, wanted, followup.Options{}, public)
	return &preview, err
}

// isPublicWorkflow takes a repository that cannot be looked at for a public one.
func (a *app) isPublicWorkflow(ctx context.Context, audience release.Audience) bool {
	if !a.inAction && a.getenv("GITHUB_ACTIONS") != "true" {
		return false
	}
	producer, err := audience.Home.Repository(ctx, audience.Producer)
	return err != nil || !producer.Private
}
