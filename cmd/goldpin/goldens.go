package main

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/schema"
)

func (a *app) hashCommand() *cobra.Command {
	return a.goldenCommand("hash", "Print each target's hash", func(ctx context.Context, request golden.Request) error {
		result, err := golden.Hash(ctx, request)
		if err != nil {
			return err
		}
		return a.out.Hashes(result)
	})
}

func (a *app) checkCommand() *cobra.Command {
	return a.goldenCommand("check", "Verify that the goldens match what the targets render", func(ctx context.Context, request golden.Request) error {
		result, err := golden.Check(ctx, request)
		if err != nil {
			return err
		}
		return a.showCheck(result)
	})
}

func (a *app) updateCommand() *cobra.Command {
	var dryRun, commit bool
	command := a.goldenCommand("update", "Rewrite the goldens", func(ctx context.Context, request golden.Request) error {
		update, err := golden.Prepare(ctx, request)
		if err != nil {
			return err
		}
		if commit && len(update.Writes)+len(update.Removals) > 0 {
			if err := a.commitGoldens(ctx, request.Config, update, dryRun); err != nil {
				return err
			}
		}
		if dryRun {
			return a.out.Update(update, false)
		}
		if err := update.Apply(); err != nil {
			return err
		}
		return a.out.Update(update, true)
	})
	addDryRun(command, &dryRun)
	command.Flags().BoolVar(&commit, "commit", false, "also add the goldens to the pull request's branch")
	return command
}

func (a *app) goldenCommand(name, short string, run func(context.Context, golden.Request) error) *cobra.Command {
	var chosen selection
	command := &cobra.Command{Use: name + " [TARGET...]", Short: short, RunE: func(command *cobra.Command, targets []string) error {
		config, units, err := a.load(command.Context(), chosen)
		if err != nil {
			return err
		}
		// update may still have the goldens of the last target to remove.
		if err := needTargets(config); err != nil && name != "update" {
			return err
		}
		return run(command.Context(), a.goldenRequest(config, units, targets...))
	}}
	addSelection(command, &chosen)
	return command
}

func needTargets(config *schema.Config) error {
	for _, unit := range config.Units() {
		if len(unit.Targets) > 0 {
			return nil
		}
	}
	return diag.New(config.At("targets"), "no-targets", "the config has no targets, so there is nothing to render", "add one under targets, such as `app: {helm: charts/app}`")
}

func (a *app) goldenRequest(config *schema.Config, units []*schema.Config, targets ...string) golden.Request {
	return golden.Request{Config: config, Units: units, Targets: targets, Within: within(config), Progress: a.out.Progress("targets rendered")}
}

// requireCurrentGoldens is the check that comes before a write. It prints nothing unless it fails, with errFinding.
func (a *app) requireCurrentGoldens(ctx context.Context, config *schema.Config, units []*schema.Config) error {
	result, err := golden.Check(ctx, a.goldenRequest(config, units))
	if err != nil {
		return err
	}
	if result.Stale() {
		return a.showCheck(result)
	}
	a.out.GoldenOutputs(result)
	return nil
}

func (a *app) showCheck(result golden.Result) error {
	mend := "goldpin"
	if dir := cmp.Or(a.common.dir, a.stepDir, "."); dir != "." {
		mend += " -C " + shellWord(dir)
	}
	if a.common.config != "" {
		mend += " --config " + shellWord(a.common.config)
	}
	if err := a.out.Check(result, mend+" update"); err != nil || !result.Stale() {
		return err
	}
	return errFinding
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
