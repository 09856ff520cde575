package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/platforms"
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
		RunE: func(command *cobra.Command, sides []string) error {
			return a.diff(command.Context(), sides[0], sides[1], failOn)
		},
	}
	failOn.addTo(command)
	return command
}

func (a *app) diff(ctx context.Context, old, next string, failOn gate) error {
	if old == stdinName && next == stdinName {
		return usageError("OLD and NEW cannot both be standard input", "give one of them as a file")
	}
	settings, err := a.impactSettings(ctx)
	if err != nil {
		return err
	}
	if a.getenv("GOMEMLIMIT") == "" {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(diffMemory))
	}
	sides, err := readSides(ctx, old, next)
	if err != nil {
		return err
	}
	for i, name := range []string{old, next} {
		if len(sides[i]) == 0 {
			a.out.Warn(diag.Diagnostic{Code: "no-objects", Problem: name + " holds no manifests", Remedy: "check the path, unless that side is meant to be empty"})
		}
	}
	plan := platforms.Compare([]impact.Input{{Old: sides[0], New: sides[1]}}, settings.Rules).Accepting(settings.Accept)
	a.out.AnnotateFindings(plan)
	a.out.Output("bump", plan.Bump().String())
	a.out.Flag("changed", plan.Due())
	if err := a.out.Show(report.DiffView(plan, a.out.Verbose)); err != nil {
		return err
	}
	return failOn.check(a.out, plan)
}

// impactSettings returns what the config has under impact. Only a config that the user named has to exist.
func (a *app) impactSettings(ctx context.Context) (schema.Impact, error) {
	if _, err := os.Stat(a.configFile()); a.common.config == "" && errors.Is(err, fs.ErrNotExist) {
		return schema.Impact{}, nil
	}
	config, err := a.loadConfig(ctx)
	if err != nil {
		return schema.Impact{}, err
	}
	a.out.Folder = "" // OLD and NEW start from the working directory
	return config.Impact, nil
}
