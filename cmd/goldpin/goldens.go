package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/internal/baseline"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/schema"
)

func (a *app) hashCommand() *cobra.Command {
	return a.goldenCommand("hash", "Print each target's hash", func(ctx context.Context, request golden.Request, _ string) error {
		result, err := golden.Hash(ctx, request)
		if err != nil {
			return err
		}
		return a.out.Hashes(result)
	})
}

func (a *app) checkCommand() *cobra.Command {
	return a.goldenCommand("check", "Verify that the goldens match what the targets render", func(ctx context.Context, request golden.Request, base string) error {
		result, err := golden.Check(ctx, request)
		if result = a.withFields(ctx, request.Config, base, result); err != nil {
			return a.showDespite(err, request.Config, result)
		}
		return a.showCheck(result)
	})
}

func (a *app) updateCommand() *cobra.Command {
	var dryRun, commit bool
	command := a.goldenCommand("update", "Rewrite the goldens", func(ctx context.Context, request golden.Request, base string) error {
		update, err := golden.Prepare(ctx, request)
		if err != nil {
			return err
		}
		if dryRun {
			update.Result = a.withFields(ctx, request.Config, base, update.Result)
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

func (a *app) goldenCommand(name, short string, run func(ctx context.Context, request golden.Request, base string) error) *cobra.Command {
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
		request := a.goldenRequest(config, units, targets...)
		request.Gone = chosen.coversGone()
		return run(command.Context(), request, chosen.base)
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
		return a.showCheck(a.withFields(ctx, config, "", result))
	}
	a.out.GoldenOutputs(result)
	return nil
}

// currentUnits is requireCurrentGoldens for a run in which one component does not stop the others.
// It returns the units whose goldens hold, and the exit status that the rest call for, having printed why.
func (a *app) currentUnits(ctx context.Context, config *schema.Config, units []*schema.Config) ([]*schema.Config, int, error) {
	if len(units) <= 1 {
		return units, exitDone, a.requireCurrentGoldens(ctx, config, units)
	}
	result, unrendered := golden.Check(ctx, a.goldenRequest(config, units))
	a.out.GoldenOutputs(result)
	holds, stale := map[string]bool{}, diag.List{}
	for _, target := range result.Targets {
		if holds[target.Name] = len(target.Differences) == 0; !holds[target.Name] {
			stale.Add(target.Differences[0].At, "stale-golden", "the goldens of "+target.Name+" are stale", "run `"+a.mendCommand(target)+"` and commit the result")
		}
	}
	current := slices.DeleteFunc(slices.Clone(units), func(unit *schema.Config) bool {
		return slices.ContainsFunc(unit.TargetNames(), func(name string) bool { return !holds[unit.Label(name)] })
	})
	switch {
	case len(current) == 0 && unrendered == nil:
		return nil, exitFinding, a.showCheck(a.withFields(ctx, config, "", result))
	case len(current) == 0 || exitCode(unrendered) == exitFailure:
		return nil, exitCode(unrendered), unrendered
	}
	status := exitCode(unrendered)
	if unrendered != nil {
		a.out.Fail(unrendered)
	}
	if len(stale) > 0 {
		a.out.Fail(stale)
		status = max(status, exitFinding)
	}
	return current, status, nil
}

// withFields takes from git what digests do not hold. Where git has nothing, the result stays as it is.
func (a *app) withFields(ctx context.Context, config *schema.Config, base string, result golden.Result) golden.Result {
	if !slices.ContainsFunc(result.Targets, baseline.LacksFields) {
		return result
	}
	repo, err := a.checkout(ctx, config)
	if err != nil {
		return result
	}
	return baseline.FieldSearch{
		Checkout: repo, Root: config, Base: cmp.Or(base, a.pullRequestBase(ctx, repo)), Progress: a.out.Progress("components compared with git"),
	}.WithFields(ctx, result)
}

// showDespite keeps a component that does not render from hiding the stale goldens of the others.
func (a *app) showDespite(unrendered error, config *schema.Config, result golden.Result) error {
	isPartial := func(target golden.Target) bool { return target.Hash == "" } // an app of a fleet does not render
	if (len(config.Components) > 0 || slices.ContainsFunc(result.Targets, isPartial)) && result.Stale() {
		return errors.Join(unrendered, a.out.Check(result, a.mendCommand(result.Targets...)))
	}
	return unrendered
}

func (a *app) showCheck(result golden.Result) error {
	if err := a.out.Check(result, a.mendCommand(result.Targets...)); err != nil || !result.Stale() {
		return err
	}
	return errFinding
}

// mendCommand names the stale components where it can, since an update of all needs all to render.
func (a *app) mendCommand(targets ...golden.Target) string {
	mend := "goldpin"
	if dir := cmp.Or(a.common.dir, a.stepDir, "."); dir != "." {
		mend += " -C " + shellWord(dir)
	}
	if a.common.config != "" {
		mend += " --config " + shellWord(a.common.config)
	}
	const mostNamed = 5
	var components []string
	for _, target := range targets {
		if len(target.Differences) == 0 {
			continue
		}
		component, _, inComponent := strings.Cut(target.Name, "/")
		if components = slices.Compact(append(components, shellWord(component))); !inComponent || target.Hash == "" || len(components) > mostNamed {
			return mend + " update"
		}
	}
	return strings.TrimSuffix(mend+" update --component "+strings.Join(components, ","), " --component ")
}

var plainWord = lazyregexp.New(`^[\w./:-]+$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
