package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/report"
	"github.com/goldpin/goldpin/internal/runner"
	"github.com/goldpin/goldpin/schema"
)

// credentialInputs are the action's inputs that stand for environment variables.
var credentialInputs = map[string]string{
	"GITHUB_TOKEN": "token", downstreamTokenVariable: "downstream-token", appIDVariable: "app-id", appKeyVariable: "app-private-key",
}

func (a *app) actionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "action", Short: "Run as a step of a workflow, from the action's inputs", Hidden: true, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.action(command.Context()) },
	}
}

func (a *app) action(ctx context.Context) error {
	step := a.connectToStep()
	dir := step.Input("working-directory")
	if err := changeDirectory(dir); err != nil {
		return err
	}
	a.stepDir, a.common.config = dir, step.Input("config")
	if err := a.enterCheckout(); err != nil {
		return err
	}
	lines := [][]string{strings.Fields(step.Input("command"))}
	named := len(lines[0]) > 0
	if !named {
		var err error
		if lines, err = a.commandsForEvent(ctx); err != nil {
			return err
		}
	}
	worst := exitDone
	for _, line := range lines {
		args, err := a.withInputs(line, named)
		if err != nil {
			return err
		}
		if worst = max(worst, a.execute(ctx, args)); worst >= exitBadInput && !a.mayFailInPart(ctx) {
			break
		}
	}
	return exitStatus(worst)
}

// mayFailInPart tells whether a command that failed on one component, or one app of a fleet, leaves the next one work to do.
func (a *app) mayFailInPart(ctx context.Context) bool {
	config, err := a.loadConfig(ctx)
	if err != nil {
		return false
	}
	return len(config.Units()) > 1 || slices.ContainsFunc(config.Units(), func(unit *schema.Config) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(unit.Targets)), render.IsFleet)
	})
}

// connectToStep takes the credentials from the inputs and gives each output its resting value.
func (a *app) connectToStep() *runner.Runner {
	step, environment := runner.New(a.getenv, a.out.Stdout), a.getenv
	a.getenv = func(name string) string {
		if input, isCredential := credentialInputs[name]; isCredential {
			return cmp.Or(step.Input(input), environment(name))
		}
		return environment(name)
	}
	a.out.Secrets = append(a.out.Secrets, secretsIn(a.getenv)...)
	if cmp.Or(step.Input("format"), string(report.Text)) == string(report.Text) {
		a.out.Runner = step
	}
	a.inAction = true
	a.out.Output("hashes", "{}")
	a.out.Output("pull-requests", "[]")
	a.out.Flag("changed", false)
	a.out.Flag("released", false)
	return step
}

// withInputs adds the inputs to a command line, each as the flag of its name. An input that the command does not take is
// an error if the user named the command, and is meant for another event if not.
func (a *app) withInputs(line []string, named bool) ([]string, error) {
	// Making the commands resets the flags of the run, so they come from an app of their own.
	root := (&app{out: a.out}).newRoot()
	command, _, err := root.Find(line[:1])
	if err != nil || command == root || command.Hidden {
		var names []string
		for _, known := range root.Commands() {
			if !known.Hidden {
				names = append(names, known.Name())
			}
		}
		return nil, usageError(fmt.Sprintf("there is no command %q", line[0]), diag.Suggest(line[0], names))
	}
	var problems diag.List
	for _, name := range flagInputs(root) {
		flag, values := command.Flag(name), a.out.Runner.InputLines(name)
		// A dry run is asked for in vain only by a command that never writes.
		if flag == nil && named && len(values) > 0 && values[0] != "false" && name != "dry-run" {
			problems.Add(diag.Position{}, "usage", fmt.Sprintf("%s does not take the input %s", line[0], name), "remove the input")
		}
		for _, value := range values {
			if flag != nil {
				line = append(line, "--"+name+"="+value)
			}
		}
	}
	return slices.Concat(line, []string{"--"}, a.out.Runner.InputLines("args")), problems.Err()
}

// flagInputs names every flag of every command, but for the one that the action applies itself.
func flagInputs(root *cobra.Command) []string {
	var names []string
	for _, command := range append(root.Commands(), root) {
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "working-directory" })
}
