package followup

import (
	"context"
	"fmt"
	"slices"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/schema"
)

// EnvironmentCode is that of the error for a pin in two environments, and of the warning for one in none.
const EnvironmentCode = "environment"

// covers reports whether a file belongs to an entry. Globs that only leave files out start from all.
func covers(entry schema.Consumer, file string) bool {
	if len(glob.Exclusions(entry.Files)) == len(entry.Files) {
		return !glob.Excluded(entry.Files, file)
	}
	return glob.Covers(entry.Files, file)
}

// withEnvs tells each task of a destination about the environments beside it.
func withEnvs(tasks []task) []task {
	for i, t := range tasks {
		for _, other := range tasks {
			if other.offer == t.offer && other.entry.Env != "" {
				tasks[i].envs = append(tasks[i].envs, other.entry)
			}
		}
	}
	return tasks
}

// withPrunesBeforeEnv adds, for each unit that has environments in a repository, the prune of its follow-up from before them.
func withPrunesBeforeEnv(d *destination) *destination {
	for _, t := range d.tasks {
		isThere := slices.ContainsFunc(d.tasks, func(other task) bool { return other.offer == t.offer && other.entry.Env == "" })
		if d.folder == "" && len(t.envs) > 0 && !isThere {
			d.tasks = append(d.tasks, task{offer: t.offer, entry: schema.Consumer{Wave: t.entry.Wave}, prune: true, beforeEnv: true})
		}
	}
	return d
}

// pruneBeforeEnv gives no outcome unless there is such a follow-up, or what is left of one that a killed run has closed.
func (b *bumper) pruneBeforeEnv(ctx context.Context, at *contents, t task, c Consumer) (Consumer, error) {
	past, err := at.readPast(ctx, b.audience.proposalID(at, t))
	if err != nil || past.Open() == nil && (len(past) == 0 || !past[0].Withdrawn) {
		return c, err
	}
	if c, err = b.withdraw(ctx, at, t, c); c.Outcome == proposal.UpToDate {
		c.Outcome = ""
	}
	return c, err
}

// checkEnvs fails if a pin is in two environments, and warns of each that is in none.
func checkEnvs(ctx context.Context, at *contents, t task) (warnings diag.List, _ error) {
	if len(t.envs) == 0 {
		return nil, nil
	}
	all, err := at.bump(ctx, t.rules, pin.Goal{Tag: t.Unit.Release.Tag})
	for _, p := range all.Pins {
		switch owners := slices.DeleteFunc(slices.Clone(t.envs), func(env schema.Consumer) bool { return !covers(env, p.File) }); {
		case p.Reason == pin.InComment || p.Reason == pin.Ignored:
		case len(owners) == 0 && p.Version != nil: // one that names no version, as a base's often does, would not move in any
			warnings.Add(p.Position, EnvironmentCode, "this pin is in no environment, so it never moves", "add its file to the files of one, or mark its line `# goldpin: ignore`")
		case len(owners) > 1:
			return nil, diag.New(owners[1].At("files"), EnvironmentCode, fmt.Sprintf("%s is in both %s and %s", p.File, owners[0].Env, owners[1].Env),
				"leave it out of one with a leading !")
		}
	}
	return warnings, err
}
