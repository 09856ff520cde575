package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/followup"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/release"
	"github.com/goldpin/goldpin/schema"
)

// actionsBot is the author of the commits that a workflow's own token makes.
const actionsBot = "github-actions[bot] <41898282+github-actions[bot]@users.noreply.github.com>"

// audienceFlags choose among consumers. Here --shard splits consumers, not components.
type audienceFlags struct {
	components, only []string
	local, shard     string
	maxWait          time.Duration
}

func addAudience(command *cobra.Command, f *audienceFlags) {
	flags := command.Flags()
	addComponents(command, &f.components)
	flags.StringSliceVar(&f.only, "only", nil, "cover only the consumer `REPO` or REPO#ENV; may be repeated")
	flags.StringVar(&f.local, "local", "", "take the folder `DIR` as the only consumer; works offline, though bump then needs --to")
	flags.StringVar(&f.shard, "shard", "", "take part `I/N` of the consumers, counting from 1")
	addMaxWait(command, &f.maxWait)
}

// audience validates who the consumers of the units are. It sends no request.
func (a *app) audience(ctx context.Context, config *schema.Config, units []*schema.Config, f audienceFlags) (audience release.Audience, err error) {
	audience = release.Audience{Config: config, Folder: git.FolderOf(config.Dir), Local: f.local, Only: f.only, Progress: a.out.Progress("consumers done")}
	if audience.Shard, audience.Total, err = parseShard(f.shard); err != nil {
		return audience, err
	}
	if f.local != "" {
		if err := requireFolder("--local", f.local); err != nil {
			return audience, err
		}
	}
	if audience.Producer, err = a.producer(ctx, config); err != nil {
		return audience, err
	}
	if slices.ContainsFunc(slices.Concat(units, []*schema.Config{config}), func(unit *schema.Config) bool { return unit.Release.Signoff }) {
		audience.Signer = cmp.Or(git.Identity(ctx, config.Dir), actionsBot)
	}
	if audience.Home, audience.Downstream, err = a.forges(audience.Producer, f.maxWait); err != nil {
		return audience, err
	}
	return audience, audience.Validate(units)
}

func requireFolder(flag, dir string) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return usageError(fmt.Sprintf("%s names %q, which is not a folder", flag, dir), "name the top folder of a consumer's checkout")
	}
	return nil
}

func noConsumers(config *schema.Config) error {
	return diag.New(config.At("downstream"), "no-consumers", "the config lists no consumers", "add them under downstream, or pass --local DIR")
}

// releaseTags lists the tags of the units' published releases.
func releaseTags(ctx context.Context, audience release.Audience, units []*schema.Config) ([]string, error) {
	readTags := func() ([]string, error) { return audience.Home.TagNames(ctx, audience.Producer, "") }
	tags, err := versiontag.ReadPublished(ctx, forge.NewReleaseList(audience.Home, audience.Producer), readTags, units...)
	if errors.Is(err, forge.ErrNotFound) {
		return nil, fmt.Errorf("%w\n  fix: check GITHUB_REPOSITORY, and that GITHUB_TOKEN can read it", err)
	}
	return tags, err
}

// exitCodeOf is a failure for any error of a consumer's, but for one that only the config can mend.
func exitCodeOf(consumer release.Consumer) int {
	problems, _ := errors.AsType[diag.List](consumer.Err)
	switch {
	case consumer.Err == nil:
		return exitDone
	case len(problems) > 0 && problems[0].Code == followup.EnvironmentCode:
		return exitBadInput
	}
	return exitFailure
}
