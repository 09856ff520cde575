package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/schema"
)

// Job is one target of one config.
type Job struct {
	Config *schema.Config
	Target schema.Target
}

// Label is the target's name as reports show it.
func (j Job) Label() string { return j.Config.Label(j.Target.Name) }

// Jobs lists the targets of the units in order. Given names, it lists only those; the name of a component,
// or of an entry with eachValues, stands for all of its targets.
func Jobs(units []*schema.Config, names ...string) ([]Job, error) {
	var jobs []Job
	var labels []string
	for _, unit := range units {
		for _, name := range unit.TargetNames() {
			jobs = append(jobs, Job{Config: unit, Target: unit.Targets[name]})
			labels = append(labels, unit.Label(name))
		}
	}
	if len(names) == 0 {
		return jobs, nil
	}
	var problems diag.List
	for _, name := range names {
		if !slices.ContainsFunc(jobs, func(job Job) bool { return job.isNamed(name) }) {
			problems.Add(diag.Position{}, "unknown-target", fmt.Sprintf("there is no target %q", name), diag.Suggest(name, labels))
		}
	}
	return slices.DeleteFunc(jobs, func(job Job) bool { return !slices.ContainsFunc(names, job.isNamed) }), problems.Err()
}

func (j Job) isNamed(name string) bool {
	rest, ok := strings.CutPrefix(j.Label(), name)
	return ok && (rest == "" || rest[0] == '/' || rest[0] == '.' && j.Target.Helm != "")
}
