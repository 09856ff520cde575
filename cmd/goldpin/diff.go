package main

import (
	"errors"
	"io/fs"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/report"
	"github.com/goldpin/goldpin/schema"
)

// diffMemory is a soft limit. Left alone, the collector lets the heap grow to twice what both sides need.
const diffMemory = 850 << 20

func (a *app) diffCommand() *cobra.Command {
	var failOn gate
	command := &cobra.Command{
		Use: "diff OLD NEW", Short: "Say what applying NEW over OLD does to a cluster; each is a file, a folder, or - for standard input",
		Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, sides []string) error { return a.diff(sides[0], sides[1], failOn) },
	}
	failOn.addTo(command)
	return command
}

func (a *app) diff(old, next string, failOn gate) error {
	if old == stdinName && next == stdinName {
		return usageError("OLD and NEW cannot both be standard input", "give one of them as a file")
	}
	rules, err := a.impactRules()
	if err != nil {
		return err
	}
	if a.getenv("GOMEMLIMIT") == "" {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(diffMemory))
	}
	sides, err := readSides(old, next)
	if err != nil {
		return err
	}
	for i, name := range []string{old, next} {
		if len(sides[i]) == 0 {
			a.out.Warn(diag.Diagnostic{Code: "no-objects", Problem: name + " holds no manifests", Remedy: "check the path, unless that side is meant to be empty"})
		}
	}
	plan := impact.Compare([]impact.Input{{Old: sides[0], New: sides[1]}}, rules)
	a.out.Output("bump", plan.Bump().String())
	a.out.Flag("changed", plan.Due())
	if err := a.out.Show(report.DiffView(plan)); err != nil {
		return err
	}
	return failOn.check(a.out, plan)
}

// impactRules returns the config's rules. Only a config that the user named has to exist.
func (a *app) impactRules() ([]schema.ImpactRule, error) {
	if _, err := os.Stat(a.configFile()); a.common.config == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	config, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	a.out.Folder = "" // OLD and NEW start from the working directory
	return config.Impact.Rules, nil
}

// gate is the value of --fail-on. The zero value lets every plan pass.
type gate struct {
	least impact.Action
}

func (g *gate) addTo(command *cobra.Command) {
	command.Flags().Var(g, "fail-on", "exit 1 if a change has this `ACTION` or a worse one: update, restart, create, replace or delete")
}

func (g *gate) Set(name string) error { return g.least.UnmarshalText([]byte(name)) }
func (g *gate) String() string        { return g.least.String() }
func (g *gate) Type() string          { return "action" }

func (g *gate) check(out *report.Printer, plan impact.Plan) error {
	if g.least == impact.None || plan.Worst() < g.least {
		return nil
	}
	out.Fail(errors.New("--fail-on " + g.String() + " fails, because " + plan.Changes[0].Reason()))
	return errFinding
}
