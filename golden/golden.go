// Package golden keeps a readable file or a digest for each rendered object, and a hash of each target that no version bump changes.
package golden

import (
	"context"
	"path"
	"slices"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/digests"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Request chooses what to hash, check or update.
type Request struct {
	Config *schema.Config
	// Units, unless nil, narrows the run to some of Config.Units.
	Units []*schema.Config
	// Gone keeps the goldens of components that are gone in a run that Units narrows.
	Gone bool
	// Targets, if any, narrows it to these names. The goldens of targets that are gone are then left alone.
	Targets []string
	// Within is the folder outside which nothing is written. Empty means the config's.
	Within string
	// Progress, if set, is told of each finished target.
	Progress func(done, total int)
}

// Result is what a run found.
type Result struct {
	Targets  []Target  `json:"targets"`
	Warnings diag.List `json:"-"`
}

// Target is the state of one target's goldens.
type Target struct {
	Name string `json:"name"`
	// Hash is "sha256:HEX". It is empty for a target that is gone and has left goldens behind.
	Hash        string       `json:"hash,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
	// Drifted names the dependencies whose resolved version has moved since the differing goldens were written.
	Drifted []string `json:"drifted,omitempty"`
}

// Difference is one object that does not match its golden. Object is empty where a whole file is at fault: digests
// that are damaged, or a file that the other store has left.
type Difference struct {
	State  State  `json:"state"`
	Object string `json:"object"`
	// Golden is the golden file's path from the config's folder.
	Golden string `json:"golden"`
	// At is where the object comes from, or a place in the golden if that is at fault.
	At     diag.Position `json:"at"`
	Fields []Field       `json:"fields,omitempty"`
	Damage string        `json:"damage,omitempty"`

	pastLimit bool
	byDigest  *digestChange
}

// State says how an object and its golden differ.
type State string

// The states of a Difference.
const (
	Missing  State = "missing"  // rendered, and has no golden
	Changed  State = "changed"  // see Fields, and for a digest Target.WithFields
	Obsolete State = "obsolete" // has a golden, and is no longer rendered
	Damaged  State = "damaged"  // the golden cannot be read; see Damage
)

// Field is one changed value, as YAML. Old or New is empty where the field is absent.
type Field struct {
	Path string `json:"path"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
	// Permissions is set on the fields in a role's rules. It has a line for what the role loses (-) or gains (+) on each resource.
	Permissions string `json:"-"`
}

// Stale reports whether any golden is missing or out of date.
func (r Result) Stale() bool {
	for _, target := range r.Targets {
		if len(target.Differences) > 0 {
			return true
		}
	}
	return false
}

// Hash renders the targets and returns their hashes. Of the goldens it reads only the versions of fetched charts.
func Hash(ctx context.Context, request Request) (Result, error) {
	outcomes, err := request.each(ctx, render.Options{}, func(job render.Job, output source.Output) (outcome, error) {
		return outcome{target: Target{Name: job.Label(), Hash: takeSnapshot(job, output.Objects).hash()}, warnings: output.Warnings}, nil
	})
	return resultOf(outcomes), err
}

// Check renders the targets and compares them with their goldens. It writes nothing.
// With an error for bad input, the result still holds the targets that did render.
func Check(ctx context.Context, request Request) (Result, error) {
	outcomes, err := request.each(ctx, render.Options{}, func(job render.Job, output source.Output) (outcome, error) {
		examined, _, _, err := examine(job, output)
		if output.Incomplete != nil { // a golden with no object may be of an app that does not render
			examined.target.Hash = ""
			examined.target.Differences = slices.DeleteFunc(examined.target.Differences, func(d Difference) bool { return d.State == Obsolete })
		}
		for _, difference := range examined.target.Differences {
			if difference.pastLimit {
				return outcome{}, diag.New(difference.At, "limit", difference.Damage, "run `goldpin update` to write this golden anew")
			}
		}
		examined.warnings = slices.Concat(examined.warnings, examined.exposed)
		return examined, err
	})
	if err != nil {
		return resultOf(slices.DeleteFunc(outcomes, func(o outcome) bool { return o.target.Name == "" })), err
	}
	gone, err := request.orphans(false)
	return resultOf(append(outcomes, gone...)), err
}

// outcome is what is kept of one target once its objects are let go.
type outcome struct {
	target   Target
	warnings diag.List
	exposed  diag.List // warnings that an update makes needless
	writes   map[string][]byte
	removals []string
}

func (r Request) units() []*schema.Config {
	if r.Units == nil {
		return r.Config.Units()
	}
	return r.Units
}

func (r Request) each(ctx context.Context, options render.Options, use func(render.Job, source.Output) (outcome, error)) ([]outcome, error) {
	jobs, err := render.Jobs(r.units(), r.Targets...)
	if err != nil {
		return nil, err
	}
	options.StandIn, options.Progress = pin.StandIn, r.Progress
	return render.Each(ctx, jobs, options, use)
}

func folderOf(job render.Job) string { return path.Join(job.Config.Golden.Dir, job.Target.Name) }

func examine(job render.Job, output source.Output) (outcome, snapshot, []stored, error) {
	rendered := takeSnapshot(job, output.Objects)
	examined := outcome{target: Target{Name: job.Label(), Hash: rendered.hash()}, warnings: output.Warnings}
	if job.Config.Golden.Store == schema.StoreNone {
		return examined, nil, nil, nil
	}
	files, err := readFolder(job.Config, folderOf(job))
	var own []stored
	var others []Difference
	for _, file := range files {
		if file.owned && file.isDigests == storesDigests(job) {
			own = append(own, file)
		} else if file.owned {
			others = append(others, leftOver(file))
		}
	}
	var differences []Difference
	if storesDigests(job) {
		differences = compareDigests(folderOf(job), rendered, own)
	} else {
		var exposed diag.List
		differences, exposed = compare(folderOf(job), rendered, output.Objects, own)
		examined.exposed = exposed
	}
	examined.target.Differences, examined.target.Drifted = slices.Concat(differences, others), drift(differences, own, output.Dependencies)
	return examined, rendered, files, err
}

func storesDigests(job render.Job) bool { return job.Config.Golden.Store == digests.Store }

func resultOf(outcomes []outcome) Result {
	result := Result{Targets: []Target{}}
	for _, o := range outcomes {
		result.Targets = append(result.Targets, o.target)
		result.Warnings = append(result.Warnings, o.warnings...)
	}
	result.Warnings = result.Warnings.Sorted()
	return result
}
