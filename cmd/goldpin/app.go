package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/followup"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/report"
	"github.com/goldpin/goldpin/internal/runner"
	"github.com/goldpin/goldpin/internal/shutdown"
	"github.com/goldpin/goldpin/schema"
)

// app is one run of the program.
type app struct {
	getenv func(string) string
	out    *report.Printer
	common commonFlags
	// started tells an error of a command from one of the command line.
	started bool
	repo    *git.Repo
	// inAction is set when the run is the action's; stepDir is then its working-directory.
	inAction bool
	stepDir  string
}

// commonFlags are those that every command takes.
type commonFlags struct {
	dir, config, format, forge string
}

func newApp(getenv func(string) string, stdout, stderr io.Writer) *app {
	return &app{getenv: getenv, out: &report.Printer{
		Stdout: stdout, Stderr: stderr, Format: report.Text,
		Color:    isTerminal(stdout) && getenv("NO_COLOR") == "" && getenv("TERM") != "dumb",
		Terminal: isTerminal(stderr) && getenv("TERM") != "dumb",
		// A runner reads both streams, and a script may be reading standard output.
		Runner:  runner.New(getenv, stderr),
		Secrets: secretsIn(getenv),
	}}
}

func isTerminal(stream io.Writer) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

func (a *app) run(ctx context.Context, args []string) int {
	code := a.execute(ctx, args)
	if err := a.out.Flush(); err != nil {
		a.out.Fail(err)
		return exitFailure
	}
	return code
}

// execute runs one command line and prints its error.
func (a *app) execute(ctx context.Context, args []string) int {
	root := a.newRoot()
	root.SetArgs(args)
	a.started, a.repo = false, nil
	command, err := root.ExecuteContextC(chartfetch.WithSession(ctx, a.out.Progress("chart downloads")))
	var exit exitStatus
	switch {
	case errors.As(err, &exit):
		return int(exit)
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		err = shutdown.ErrInterrupted
	case err != nil && !a.started:
		err = usageError(err.Error(), "see `"+command.CommandPath()+" --help`")
	}
	if err != nil && !errors.Is(err, errFinding) {
		a.out.Fail(err)
	}
	return exitCode(err)
}

func (a *app) newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "goldpin",
		Short:         "Release Kubernetes configuration, and carry the release to the repositories that pin it",
		Version:       ownVersion(),
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			// Cobra would check these after the start, where a fault is no longer taken for one of usage.
			if err := command.ValidateFlagGroups(); err != nil {
				return err
			}
			return a.start()
		},
	}
	root.SetOut(a.out.Stdout)
	root.SetErr(a.out.Stderr)
	flags := root.PersistentFlags()
	flags.StringVarP(&a.common.dir, "working-directory", "C", "", "run as if started in `DIR`")
	flags.StringVar(&a.common.config, "config", "", "read `FILE` in place of "+schema.ConfigFile)
	flags.StringVar(&a.common.format, "format", string(report.Text), "print results as text, json or markdown")
	flags.StringVar(&a.common.forge, "forge", "github", "what GITHUB_API_URL points at: github, or gitea for Gitea and Forgejo")
	flags.BoolVar(&a.out.Verbose, "verbose", false, "print each change of each target in a plan, with nothing folded")
	root.AddCommand(
		a.initCommand(),
		a.renderCommand(),
		a.hashCommand(),
		a.checkCommand(),
		a.updateCommand(),
		a.diffCommand(),
		a.planCommand(),
		a.bumpCommand(),
		a.releaseCommand(),
		a.statusCommand(),
		a.actionCommand(),
	)
	return root
}

func (a *app) start() error {
	a.started = true
	if err := oneOf("--format", a.common.format, string(report.Text), string(report.JSON), string(report.Markdown)); err != nil {
		return err
	}
	if err := oneOf("--forge", a.common.forge, "github", giteaForge); err != nil {
		return err
	}
	a.out.Format = report.Format(a.common.format)
	if err := changeDirectory(a.common.dir); err != nil {
		return err
	}
	return a.enterCheckout()
}

// enterCheckout readies the checkout that holds the config for reading.
func (a *app) enterCheckout() error {
	if err := boundary.CheckNamed(filepath.Dir(a.configFile())); err != nil {
		return err
	}
	git.UnsetLocation()
	// In a container job the workspace belongs to another user, and git would refuse it.
	if workspace := a.getenv("GITHUB_WORKSPACE"); workspace != "" && a.getenv("GITHUB_ACTIONS") == "true" {
		git.Trust(workspace, filepath.Dir(a.common.config))
	}
	return nil
}

func changeDirectory(dir string) error {
	if dir == "" {
		return nil
	}
	if err := boundary.CheckNamed(dir); err != nil {
		return err
	}
	if err := os.Chdir(dir); err != nil {
		return usageError(fmt.Sprintf("cannot work in %s: %v", dir, errors.Unwrap(err)), "name a folder that exists")
	}
	return nil
}

func oneOf(flag, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return usageError(fmt.Sprintf("%s cannot be %q", flag, value), diag.Suggest(value, choices))
}

func usageError(problem, remedy string) error {
	return diag.New(diag.Position{}, "usage", problem, remedy)
}

func (a *app) configFile() string { return cmp.Or(a.common.config, schema.ConfigFile) }

// loadConfig also tells the printer where the config's file names start.
func (a *app) loadConfig(ctx context.Context) (*schema.Config, error) {
	a.out.Folder = filepath.ToSlash(filepath.Dir(a.configFile()))
	config, err := schema.Load(a.configFile())
	// This comes first, as a fault may quote what such a path leads to.
	if err := a.checkFork(ctx, config); err != nil {
		return nil, err
	}
	if faults, isBadInput := errors.AsType[diag.List](err); isBadInput && config != nil {
		// The templates are otherwise checked only when there are follow-ups to make.
		for _, unit := range config.Units() {
			faults = append(faults, followup.CheckTemplates(unit.FollowUps)...)
		}
		return nil, faults.Err()
	}
	_, absent := os.Lstat(a.configFile())
	// A component's own file may hold only settings. Read alone, it would plan a release of nothing.
	onlySettings := err == nil && len(config.Targets)+len(config.Components)+len(config.Pins)+len(config.Downstream) == 0
	if a.common.config == "" && (absent != nil || onlySettings) {
		err = cmp.Or(configAbove(absent != nil), err)
	}
	return config, err
}

// configAbove is the error for a run in a component's folder or, with anyFolder, anywhere below a config in the same checkout.
func configAbove(anyFolder bool) error {
	here, _ := os.Getwd() // with none, there is nothing above
	for dir := here; dir != filepath.Dir(dir); {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
		above, err := schema.Load(filepath.Join(dir, schema.ConfigFile))
		if err != nil {
			continue
		}
		up, _ := filepath.Rel(here, dir) // both are absolute
		if slices.ContainsFunc(above.Units(), func(unit *schema.Config) bool { return filepath.Join(dir, unit.Folder) == here }) {
			return diag.New(diag.Position{}, "no-config", "this folder is a component of "+filepath.Join(up, schema.ConfigFile),
				"run goldpin there, with --component "+shellWord(filepath.Base(here)))
		} else if anyFolder {
			return diag.New(diag.Position{}, "no-config", "there is no "+schema.ConfigFile+" here, but there is one in "+up,
				"run goldpin there, or run `goldpin init` to give this folder its own")
		}
	}
	return nil
}

// within returns the folder that goldpin may write in: the working directory if it holds the config, or else the config's.
func within(config *schema.Config) string {
	dir, _ := os.Getwd() // with none, the config's folder serves
	if inner, err := filepath.Rel(dir, config.Dir); err == nil && filepath.IsLocal(inner) {
		return dir
	}
	return config.Dir
}

func addDryRun(command *cobra.Command, dryRun *bool) {
	command.Flags().BoolVar(dryRun, "dry-run", false, "show what would be written, and write nothing")
}
