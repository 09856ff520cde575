package main

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/goldpin/goldpin/internal/atomicfile"
	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/report"
)

type renderOptions struct {
	selection
	out    string
	dryRun bool
}

func (a *app) renderCommand() *cobra.Command {
	var options renderOptions
	command := &cobra.Command{
		Use: "render [TARGET...]", Short: "Print the manifests, with the real version",
		RunE: func(command *cobra.Command, targets []string) error {
			return a.render(command.Context(), options, targets)
		},
	}
	addSelection(command, &options.selection)
	addDryRun(command, &options.dryRun)
	command.Flags().StringVar(&options.out, "out", "", "write `DIR`/TARGET.yaml for each target, in place of printing")
	return command
}

func (a *app) render(ctx context.Context, options renderOptions, targets []string) error {
	config, units, err := a.load(ctx, options.selection)
	if err != nil {
		return err
	}
	if err := needTargets(config); err != nil {
		return err
	}
	jobs, err := render.Jobs(units, targets...)
	if err != nil {
		return err
	}
	rendered, unrendered := render.Each(ctx, jobs, render.Options{Progress: a.out.Progress("targets rendered")},
		func(job render.Job, output source.Output) (report.Rendered, error) {
			return report.Rendered{Target: job.Label(), Objects: output.Objects, Warnings: output.Warnings}, nil
		})
	// An app that does not render hides no other. Anything else that fails leaves its target without a name.
	if unrendered != nil && (options.out != "" || rendered == nil || slices.ContainsFunc(rendered, func(r report.Rendered) bool { return r.Target == "" })) {
		return unrendered
	}
	for _, target := range rendered {
		a.out.Warn(target.Warnings...)
	}
	if options.out == "" {
		return cmp.Or(a.out.Manifests(rendered), unrendered)
	}
	files := map[string][]byte{}
	for _, target := range rendered {
		files[target.Target+".yaml"] = target.YAML()
	}
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if err := boundary.CheckNamed(options.out + "/" + name); err != nil {
			a.out.Folder = "" // the link's name starts from the working directory
			return err
		}
	}
	if err := report.CheckOverwrite(options.out, names); err != nil {
		return err
	}
	if !options.dryRun {
		if err := atomicfile.WriteAll(options.out, files); err != nil {
			return err
		}
	}
	return a.out.Files(options.out, names, !options.dryRun)
}
