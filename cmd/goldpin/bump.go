package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/spf13/cobra"

	"github.com/goldpin/goldpin/internal/ballast"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/followup"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/release"
	"github.com/goldpin/goldpin/schema"
)

type bumpFlags struct {
	audienceFlags
	to, sha string
	prune   []string
	dryRun  bool
}

var fullCommitID = lazyregexp.New(`^(?i:[0-9a-f]{40}|[0-9a-f]{64})$`)

func (a *app) bumpCommand() *cobra.Command {
	var f bumpFlags
	command := &cobra.Command{
		Use: "bump", Short: "Check the goldens, then move the consumers' pins to a release", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.bump(command.Context(), f) },
	}
	flags := command.Flags()
	flags.StringVar(&f.to, "to", "", "move to `VERSION` in place of the latest published release")
	flags.StringVar(&f.sha, "sha", "", "write the commit `SHA` into commit pins, in place of the tag's")
	flags.StringSliceVar(&f.prune, "prune", nil, "close the follow-up of `REPO` or REPO#ENV, which is no longer a consumer; may be repeated")
	addAudience(command, &f.audienceFlags)
	addDryRun(command, &f.dryRun)
	command.MarkFlagsMutuallyExclusive("local", "only")
	command.MarkFlagsMutuallyExclusive("local", "prune")
	command.MarkFlagsMutuallyExclusive("local", "shard")
	return command
}

func (a *app) bump(ctx context.Context, f bumpFlags) error {
	ballast.Drop()
	config, units, err := a.load(ctx, selection{components: f.components})
	if err != nil {
		return err
	}
	releases, err := f.releases(units)
	if err != nil {
		return err
	}
	units = units[:0]
	for _, released := range releases {
		units = append(units, released.Unit)
	}
	audience, err := a.audience(ctx, config, units, f.audienceFlags)
	if err != nil {
		return err
	}
	if !audience.HasConsumers(units) && len(f.prune) == 0 {
		if f.to != "" && !a.inAction {
			return noConsumers(config)
		}
		a.out.Note("nothing to do: the config lists no consumers")
		return a.out.FollowUps(release.FollowUps{DryRun: f.dryRun})
	}
	onForge := audience.NeedsForge(units)
	units, status, err := a.readyToBump(ctx, config, units, (onForge || len(f.prune) > 0) && !f.dryRun)
	if err != nil {
		return err
	}
	releases = slices.DeleteFunc(releases, func(released release.Released) bool { return !slices.Contains(units, released.Unit) })
	if err := a.completeReleases(ctx, audience, releases, onForge); err != nil {
		return err
	}
	checkout, _ := a.checkout(ctx, config) // without one, the follow-ups say that their notes are incomplete
	request := release.FollowUpRequest{Audience: audience, Releases: releases, Prune: f.prune, DryRun: f.dryRun, Checkout: checkout}
	result, err := followup.Run(ctx, request, followup.Options{Scheduled: a.getenv("GITHUB_EVENT_NAME") == "schedule"})
	if err != nil {
		return err
	}
	if len(releases) == 1 && releases[0].Version != nil {
		a.out.Output("version", releases[0].Version.String())
	}
	if err := a.out.FollowUps(result); err != nil {
		return err
	}
	for _, consumer := range result.Consumers {
		status = max(status, exitCodeOf(consumer))
	}
	return exitStatus(status)
}

// readyToBump returns the units whose goldens hold, and the exit status that the others call for.
func (a *app) readyToBump(ctx context.Context, config *schema.Config, units []*schema.Config, writesToForge bool) (_ []*schema.Config, status int, err error) {
	if slices.ContainsFunc(units, func(unit *schema.Config) bool { return len(unit.Targets) > 0 }) {
		units, status, err = a.currentUnits(ctx, config, units)
	}
	if err == nil && writesToForge {
		err = a.requireDownstreamToken()
	}
	return units, status, err
}

// releases reads --to and --sha. Without them, each unit's version is still to be found.
func (f bumpFlags) releases(units []*schema.Config) ([]release.Released, error) {
	if f.sha != "" && !fullCommitID.MatchString(f.sha) {
		return nil, usageError(fmt.Sprintf("--sha cannot be %q", f.sha), "give the commit's full id, as `git rev-parse TAG^{commit}` prints it")
	}
	if f.sha != "" && f.to == "" {
		return nil, usageError("--sha does not say which version that commit is", "add --to VERSION")
	}
	var releases []release.Released
	for _, unit := range units {
		released := release.Released{Unit: unit, SHA: strings.ToLower(f.sha), Version: versionIn(f.to, unit)}
		if err := versiontag.RetractionsOf(unit).Refuse(released.Version); err != nil {
			return nil, err
		}
		if f.to == "" || released.Version != nil && (len(unit.Pins) > 0 || len(units) == 1) {
			releases = append(releases, released)
		}
	}
	switch {
	case f.to != "" && len(releases) == 0:
		return nil, usageError(fmt.Sprintf("--to cannot be %q", f.to), "give a full version, such as 1.2.3, or its tag")
	case f.to != "" && len(releases) > 1:
		return nil, usageError("--to does not say which component that version is of", "add --component NAME, or give the release's tag")
	}
	return releases, nil
}

func versionIn(text string, unit *schema.Config) *semver.Version {
	if version, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v")); err == nil {
		return version
	}
	return unit.Release.VersionOf(text)
}

// completeReleases asks the producer for the latest versions and their commits, where the flags gave none.
// A version given for folders alone needs no network, so its commit stays unknown.
func (a *app) completeReleases(ctx context.Context, audience release.Audience, releases []release.Released, onForge bool) error {
	latest := releases[0].Version == nil
	if latest {
		if err := a.takeLatest(ctx, audience, releases); err != nil {
			return err
		}
	} else if err := requireInRegistry(ctx, releases[0]); err != nil {
		return err
	}
	for i, released := range releases {
		if released.Version == nil || released.SHA != "" || !latest && !onForge {
			continue
		}
		tag, err := audience.Home.Tag(ctx, audience.Producer, released.Tag())
		if errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrEmpty) {
			a.out.Warn(diag.Diagnostic{
				Code: "no-tag", Problem: fmt.Sprintf("%s shows no tag %s, so commit pins stay", audience.Producer, released.Tag()),
				Remedy: "push the tag before the follow-ups are merged, or pass --sha",
			})
		} else if err != nil {
			return err
		}
		releases[i].SHA = tag.Commit
	}
	return nil
}

func (a *app) takeLatest(ctx context.Context, audience release.Audience, releases []release.Released) error {
	if audience.Producer == (forge.Repo{}) {
		return usageError("nothing says which version to move to", "pass --to VERSION, or set GITHUB_REPOSITORY to take its latest release")
	}
	units := make([]*schema.Config, len(releases))
	for i, released := range releases {
		units[i] = released.Unit
	}
	tags, err := releaseTags(ctx, audience, units)
	if err != nil {
		return err
	}
	for i, released := range releases {
		if versions := release.ReleasedVersions(released.Unit, tags); len(versions) > 0 {
			if releases[i].Version, err = a.latestInRegistry(ctx, released.Unit, versions); err != nil {
				return err
			}
		} else {
			a.out.Note(fmt.Sprintf("%s has no published release with a tag like %s", audience.Producer, released.Unit.Release.Tag))
		}
	}
	return nil
}
