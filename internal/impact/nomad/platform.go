// Package nomad says what running a new job over an old one does to each of its task groups. Its rules are a table.
package nomad

import (
	"path"
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/nomadjob"
	"github.com/goldpin/goldpin/schema"
)

const groupKind = "TaskGroup"

// Platform is Nomad as an impact.Platform.
type Platform struct{}

// Owns holds for jobs and their groups.
func (Platform) Owns(id manifest.ID) bool { return id.Group == nomadjob.Group }

// LosesData never holds: a volume outlives the jobs that mount it.
func (Platform) LosesData(impact.Change) bool { return false }

// Restarts holds for Nomad's create/destroy update.
func (Platform) Restarts(change impact.Change) bool { return change.Action == impact.Restart }

// Summarize leaves every field to be listed.
func (Platform) Summarize(change impact.Change) ([]impact.Field, []impact.SummaryLine) {
	return change.Fields, nil
}

// Compare gives each task group of a changed job one action.
func (Platform) Compare(inputs []impact.Input, own []schema.ImpactRule) impact.Plan {
	matched := match(jobsOf(inputs, func(input impact.Input) []manifest.Object { return input.Old }),
		jobsOf(inputs, func(input impact.Input) []manifest.Object { return input.New }))
	var plan impact.Plan
	for _, jobs := range matched.pairs {
		plan = impact.Join(plan, withVersion(judge(jobs.was, jobs.now, own), jobs, inputs, own))
	}
	for _, now := range matched.created {
		changes := now.changes(impact.Create)
		if at := slices.IndexFunc(matched.gone, now.succeeds); at >= 0 {
			warnAll(changes, "To Nomad this is a new job. The old one, %s, keeps running until you stop it with nomad job stop.", matched.gone[at])
			matched.gone = slices.Delete(matched.gone, at, at+1)
		}
		plan = impact.Join(plan, withVersion(changes, pair{now: now}, inputs, own))
	}
	for _, was := range matched.gone {
		changes := was.changes(impact.Delete)
		warnAll(changes, "Removing its file stops nothing: %s keeps running until you stop it with nomad job stop.", was)
		plan.Changes = append(plan.Changes, changes...)
	}
	return impact.Join(plan)
}

func warnAll(changes []impact.Change, format string, args ...any) {
	for i := range changes {
		impact.Warn(&changes[i], format, args...)
	}
}

// job is one job of a target.
type job struct {
	manifest.Object
	target string
	// isAlone is set if its target has no other.
	isAlone bool
}

func jobsOf(inputs []impact.Input, side func(impact.Input) []manifest.Object) (jobs []job) {
	for _, input := range inputs {
		for _, object := range side(input) {
			jobs = append(jobs, job{object, input.Target, len(side(input)) == 1})
		}
	}
	return jobs
}

func (j job) String() string {
	if id := j.ID(); id.Namespace != "" {
		return id.Name + " in the namespace " + id.Namespace
	}
	return j.ID().Name
}

func (j job) groups() (names []string) {
	for _, group := range manifest.List(j.Tree, "TaskGroups") {
		names = append(names, manifest.Text(group, "Name"))
	}
	return names
}

func (j job) change(group string, action impact.Action) impact.Change {
	id := j.ID()
	return impact.Change{
		Target: j.target, Group: id.Group, Kind: groupKind, Namespace: id.Namespace, Name: id.Name + "/" + group,
		Action: action, Fields: []impact.Field{}, Warnings: []string{}, Source: j.Source,
	}
}

func (j job) changes(action impact.Action) (changes []impact.Change) {
	for _, group := range j.groups() {
		changes = append(changes, j.change(group, action))
	}
	return changes
}

// succeeds reports whether a new job takes the place of one that is gone.
func (j job) succeeds(gone job) bool {
	return j.target == gone.target && (j.isAlone && gone.isAlone || path.Base(j.Source.File) == path.Base(gone.Source.File)) ||
		manifest.Equal(manifest.Get(j.Tree, "TaskGroups"), manifest.Get(gone.Tree, "TaskGroups"))
}

type pair struct{ was, now job }

type matching struct {
	pairs         []pair
	created, gone []job
}

// match pairs the jobs of one namespace and ID: first within each target, and then those that move to another.
func match(old, next []job) matching {
	type identity struct {
		manifest.ID
		target string
	}
	matched := matching{created: next, gone: old}
	for _, identify := range []func(job) identity{
		func(j job) identity { return identity{j.ID(), j.target} },
		func(j job) identity { return identity{ID: j.ID()} },
	} {
		waiting := map[identity][]job{}
		for _, was := range matched.gone {
			waiting[identify(was)] = append(waiting[identify(was)], was)
		}
		paired := map[identity]bool{}
		matched.created = slices.DeleteFunc(matched.created, func(now job) bool {
			candidates := waiting[identify(now)]
			if len(candidates) == 0 {
				return false
			}
			was := candidates[0]
			matched.pairs, waiting[identify(now)], paired[identity{was.ID(), was.target}] = append(matched.pairs, pair{was, now}), candidates[1:], true
			return true
		})
		matched.gone = slices.DeleteFunc(matched.gone, func(was job) bool { return paired[identity{was.ID(), was.target}] })
	}
	return matched
}
