package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/sources"
	"github.com/goldpin/goldpin/schema"
)

// selection holds the flags that choose among components.
type selection struct {
	components  []string
	changed     bool
	base, shard string
}

func addComponents(command *cobra.Command, components *[]string) {
	command.Flags().StringSliceVar(components, "component", nil, "cover only the component `NAME`; may be repeated")
}

func addSelection(command *cobra.Command, s *selection) {
	flags := command.Flags()
	addComponents(command, &s.components)
	flags.BoolVar(&s.changed, "changed", false, "cover only the components that differ from the base, and their file:// dependents")
	flags.StringVar(&s.base, "base", "", "take the commit at which the branch left `REF` as the base, for plan, --changed and the fields that check shows")
	flags.StringVar(&s.shard, "shard", "", "take part `I/N` of the work, counting from 1")
}

// coversGone reports whether components that are gone are this run's business. Of several shards, they are the first's.
func (s selection) coversGone() bool {
	part, _, _ := parseShard(s.shard) // load reports a bad one
	return len(s.components) == 0 && part == 1
}

// load reads the config and chooses its units. The list is never nil, though it may be empty.
func (a *app) load(ctx context.Context, s selection) (*schema.Config, []*schema.Config, error) {
	config, err := a.loadConfig(ctx)
	if err != nil {
		return nil, nil, err
	}
	part, parts, err := parseShard(s.shard)
	if err != nil {
		return nil, nil, err
	}
	units, err := namedUnits(config, s.components)
	if err == nil && s.changed {
		units, err = a.changedUnits(ctx, config, units, s.base)
	}
	if err == nil && len(units) == 0 {
		a.out.Note("nothing that goldpin covers differs from the base")
	}
	chosen := []*schema.Config{}
	for i := part - 1; i < len(units); i += parts {
		chosen = append(chosen, units[i])
	}
	return config, chosen, err
}

func parseShard(text string) (part, parts int, err error) {
	first, second, _ := strings.Cut(cmp.Or(text, "1/1"), "/")
	part, _ = strconv.Atoi(first)
	parts, _ = strconv.Atoi(second)
	if part < 1 || part > parts || parts > 1<<20 {
		return 0, 0, usageError(fmt.Sprintf("--shard cannot be %q", text), "write it as I/N, with I from 1 to N")
	}
	return part, parts, nil
}

// unitName is what --component calls a unit.
func unitName(unit *schema.Config) string { return cmp.Or(unit.Name, ".") }

func namedUnits(config *schema.Config, wanted []string) ([]*schema.Config, error) {
	units := slices.Clone(config.Units())
	if len(wanted) == 0 {
		return units, nil
	}
	isNamed := func(unit *schema.Config, name string) bool {
		return name == unitName(unit) || unit.Folder != "" && strings.TrimSuffix(name, "/") == unit.Folder
	}
	var names []string
	for _, unit := range units {
		names = append(names, unitName(unit))
	}
	var problems diag.List
	for _, name := range wanted {
		if !slices.ContainsFunc(units, func(unit *schema.Config) bool { return isNamed(unit, name) }) {
			problems.Add(diag.Position{}, "unknown-component", fmt.Sprintf("there is no component %q", name), diag.Suggest(name, names))
		}
	}
	return slices.DeleteFunc(units, func(unit *schema.Config) bool {
		return !slices.ContainsFunc(wanted, func(name string) bool { return isNamed(unit, name) })
	}), problems.Err()
}

// baseOutsidePull says what --changed compares with where there is no pull request. The default branch never differs
// from itself, so a workflow there takes what was pushed or, with nothing to go by, all.
func (a *app) baseOutsidePull(ctx context.Context, repo *git.Repo) (base string, all bool, err error) {
	event, err := a.out.Runner.Event()
	branch, isBranch := strings.CutPrefix(event.Ref, "refs/heads/")
	switch {
	case err != nil || event.DefaultBranch == "":
		return repo.DefaultBranch(ctx), false, err
	case isBranch && branch != event.DefaultBranch && event.Name != "merge_group":
		return event.DefaultBranch, false, nil
	}
	return event.Before, !isBranch || event.Before == "" || repo.Find(ctx, event.Before) == "", nil
}

// changedUnits keeps the units whose sources, goldens or config differ from where the branch left the base.
func (a *app) changedUnits(ctx context.Context, config *schema.Config, units []*schema.Config, base string) ([]*schema.Config, error) {
	repo, err := a.checkout(ctx, config)
	if err != nil {
		return nil, err
	}
	if base = cmp.Or(base, a.pullRequestBase(ctx, repo)); base == "" {
		var all bool
		if base, all, err = a.baseOutsidePull(ctx, repo); all || err != nil {
			return units, err
		}
	}
	commit, err := repo.ForkPoint(ctx, base)
	if err != nil {
		return nil, err
	}
	return sources.ChangedUnits(ctx, repo, config, units, commit)
}
