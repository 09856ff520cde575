package main

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/report"
	"github.com/goldpin/goldpin/internal/scaffold"
	"github.com/goldpin/goldpin/schema"
)

func (a *app) initCommand() *cobra.Command {
	var dryRun, fetch bool
	command := &cobra.Command{
		Use: "init", Short: "Find charts, kustomizations and workload files; write the config, goldens and a workflow", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.initialize(command.Context(), dryRun, fetch) },
	}
	addDryRun(command, &dryRun)
	command.Flags().BoolVar(&fetch, "fetch", false, "download the charts that the repository does not hold, and let later runs do so")
	return command
}

func (a *app) initialize(ctx context.Context, dryRun, fetch bool) error {
	a.out.Folder = filepath.ToSlash(filepath.Dir(a.configFile()))
	var forge string
	if a.common.forge == giteaForge {
		forge = giteaForge
	}
	plan, err := scaffold.Prepare(ctx, a.configFile(), forge, fetch, a.out.Progress)
	if err != nil {
		return err
	}
	config := plan.Config
	if err := a.checkFork(ctx, config); err != nil {
		return err
	}
	if !dryRun {
		// The new files come first, since a chart in the top folder can see them.
		if err := plan.Apply(); err != nil {
			return err
		}
		if config, err = a.loadConfig(ctx); err != nil {
			return err
		}
	}
	update, err := a.firstGoldens(ctx, scaffold.WithoutTargets(config, plan.Incomplete))
	if err == nil && !dryRun {
		err = update.Apply()
	}
	if err != nil {
		return err
	}
	a.out.GoldenOutputs(update.Result)
	return a.out.Init(report.Init{
		DryRun: dryRun, Files: plan.Files, Skipped: plan.Skipped,
		Goldens: slices.Sorted(maps.Keys(update.Writes)), GoldenDir: config.Golden.Dir, Targets: len(update.Targets),
		FullGoldens: plan.FullGoldens,
	})
}

// firstGoldens writes those that are missing, so that a run which failed on the way is finished by the next.
// Where one that exists is out of date, they are all for update.
func (a *app) firstGoldens(ctx context.Context, config *schema.Config) (golden.Update, error) {
	exists := func(name string) bool {
		_, err := os.Lstat(filepath.Join(config.Dir, name))
		return err == nil
	}
	begun := len(glob.Files(config.Dir, []string{path.Join(glob.Escape(config.Golden.Dir), "**/*.yaml")})) > 0
	update, err := golden.Prepare(ctx, a.goldenRequest(config, nil))
	wanted := len(update.Writes)
	maps.DeleteFunc(update.Writes, func(name string, _ []byte) bool { return exists(name) }) // a component may keep its goldens elsewhere
	outOfDate := len(update.Writes) < wanted || len(update.Removals) > 0
	if begun && (exitCode(err) == exitBadInput || err == nil && (outOfDate || wanted == 0)) {
		return golden.Update{}, nil
	}
	update.Removals = nil
	return update, err
}
