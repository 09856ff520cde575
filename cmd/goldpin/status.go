package main

import (
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/goldpin/goldpin/internal/followup"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/release"
	"github.com/goldpin/goldpin/schema"
)

func (a *app) statusCommand() *cobra.Command {
	var f audienceFlags
	command := &cobra.Command{
		Use: "status", Short: "List each consumer's pinned version, how far behind it is, its pull request, and what that waits for", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.status(command.Context(), f) },
	}
	addAudience(command, &f)
	return command
}

func (a *app) status(ctx context.Context, f audienceFlags) error {
	config, units, err := a.load(ctx, selection{components: f.components})
	if err != nil {
		return err
	}
	audience, err := a.audience(ctx, config, units, f)
	if err != nil {
		return err
	}
	if !audience.HasConsumers(units) {
		return noConsumers(config)
	}
	tags, err := knownReleases(ctx, audience, units)
	if err != nil {
		return err
	}
	checkout, _ := a.checkout(ctx, config) // without one, the impact is unseen
	result, err := followup.Status(ctx, audience, units, tags, checkout)
	if err != nil {
		return err
	}
	if err := a.out.Status(result); err != nil {
		return err
	}
	status := exitDone
	for _, standing := range result.Consumers {
		status = max(status, exitCodeOf(standing.Consumer))
	}
	return exitStatus(status)
}

// knownReleases stays offline if the consumers are folders: the checkout's tags, if any, stand for the releases.
func knownReleases(ctx context.Context, audience release.Audience, units []*schema.Config) ([]string, error) {
	if audience.NeedsForge(units) {
		return releaseTags(ctx, audience, units)
	}
	repo, notACheckout := git.Open(ctx, audience.Config.Dir)
	if notACheckout != nil {
		return nil, nil
	}
	tags, err := repo.Tags(ctx)
	return slices.Collect(maps.Keys(tags)), err
}
