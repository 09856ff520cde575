// Package pin finds a version in files by parsing them, and replaces only its bytes. It does no I/O of its own.
package pin

import (
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
)

// Files holds contents by slash path, relative to where the rules' globs start. This package never changes one.
type Files map[string][]byte

// Pin is one place that a rule found. A place that several rules or aliases reach is one Pin.
type Pin struct {
	diag.Position
	// Rule is the index of the first rule that found it.
	Rule int
	// Old is the version as written: v1.4.2, ^1.4, app-1.2.3, main. For a commit pin it is the comment's version.
	// Other text in a Secret's value is masked.
	Old string
	// Version is the least version that Old stands for, or the one that a lock resolves it to.
	// It is nil when Old is no version.
	Version *semver.Version
	// Floats is set for a short pin or a range, which may stand for a later version than Version.
	Floats bool
	// New is what replaced Old. It is empty unless the pin moved.
	New string
	// Reason says why the pin stays. Find gives only the reasons that hold for every goal.
	Reason Reason
	// Releases lists the Flux HelmReleases and Argo CD sources whose chart the pin chooses.
	Releases []*Release
}

// Moved reports whether the pin was edited.
func (p Pin) Moved() bool { return p.New != "" }

// LeftBehind reports whether the pin stays although it is, or may be, on an older version than the goal.
func (p Pin) LeftBehind() bool {
	return !slices.Contains([]Reason{"", Current, Newer, Stable, Admitted, InComment}, p.Reason)
}

// Result is what the rules found and did.
type Result struct {
	// Edited holds the new content of each file that changed.
	Edited Files
	// Pins is sorted by file and position.
	Pins []Pin
	// Matches counts, for each rule, the places that hold a version and that nothing forbids editing.
	Matches []int
	// Problems names the files that may hold a pin and cannot be read or edited. None of them is in Edited.
	Problems diag.List
	// Warnings tells what is left to check or do by hand.
	Warnings diag.List

	dismissed map[fileLine]bool   // see search.dismiss
	taken     map[fileLine][]span // the bytes of each pin
}

type fileLine struct {
	file string
	line int
}

// Find lists the pins and edits nothing. tag is the producer's pattern, as in Goal.
func (r *Rules) Find(files Files, tag string) Result {
	return r.Bump(files, Goal{Tag: tag})
}

// Bump moves a consumer's pins up to the goal. If that has no version, it is Find.
func (r *Rules) Bump(files Files, goal Goal) Result {
	if goal.Version == nil {
		return r.run(files, goal.Tag, goal.Covers, func(s *site) verdict { return verdict{reason: s.reason} })
	}
	return r.run(files, goal.Tag, goal.Covers, goal.judge)
}

// Set writes the repository's own version, be it higher, lower or a prerelease. tag is as in Goal.
// Whatever it writes it finds again, so a later Set gives what it would have given on the first files.
func (r *Rules) Set(files Files, version *semver.Version, tag string) Result {
	return r.run(files, tag, nil, func(s *site) verdict { return overwrite(s, version) })
}

// run is one pass of the rules over a set of files.
type run struct {
	Result
	rules   *Rules
	files   Files
	tag     tagPattern
	judge   func(*site) verdict
	names   []string // of the files, sorted
	patches map[string][]*patch

	// These are filled as they are needed.
	documents map[string]*document
	flux      *fluxIndex
	sources   map[[2]string][]fluxObject // by kind and name
}

func (r *Rules) newRun(files Files, tag string) *run {
	return &run{
		Result: Result{Edited: Files{}, Matches: make([]int, len(r.list)), dismissed: map[fileLine]bool{}, taken: map[fileLine][]span{}},
		rules:  r, files: files, tag: newTagPattern(tag), names: slices.Sorted(maps.Keys(files)),
		documents: map[string]*document{}, sources: map[[2]string][]fluxObject{},
	}
}

func (r *Rules) run(files Files, tag string, covers func(string) bool, judge func(*site) verdict) Result {
	pass := r.newRun(files, tag)
	pass.judge, pass.patches = judge, pass.resolvePatches()
	for _, name := range pass.names {
		if covers == nil || covers(name) {
			pass.note(name, pass.file(name))
		}
	}
	slices.SortStableFunc(pass.Pins, func(a, b Pin) int { return strings.Compare(a.File, b.File) })
	return pass.Result
}

func (r *run) note(name string, err error) {
	if err := r.Problems.Collect(err); err != nil {
		r.Problems.Add(diag.Position{File: name}, "pin-edit", err.Error(), "change the version in this file by hand")
	}
}

func (r *run) file(name string) error {
	found, err := r.search(name)
	if err != nil || found == nil {
		return err
	}
	sites := found.distinctSites(r.Matches)
	for _, s := range sites {
		s.verdict = r.judge(s)
	}
	err = r.write(found, sites)
	for _, s := range sites {
		if err != nil && s.verdict.text != "" {
			s.verdict = verdict{reason: Uneditable}
		}
		r.record(found, s)
	}
	hideSecrets(r.Pins[len(r.Pins)-len(sites):], r.files[name])
	return err
}

// write edits a file together with its lock, or neither.
func (r *run) write(found *search, sites []*site) error {
	edited, err := found.edit(sites)
	if err != nil {
		return err
	}
	if err := r.followLocks(found, sites, edited); err != nil || edited == nil {
		return err
	}
	r.Edited[found.name] = found.encode(edited)
	return nil
}

func (r *run) record(found *search, s *site) {
	pin := Pin{Position: found.position(s.start), Rule: s.rule, Old: s.before + s.text + s.after, Reason: s.verdict.reason, Releases: s.releases}
	if s.version != nil {
		pin.Version, pin.Floats = s.version.least, s.version.floats()
	}
	if s.locked != nil {
		pin.Version, pin.Floats = s.locked, false
	}
	if s.verdict.text != "" {
		pin.New = s.before + s.verdict.text + s.after
	}
	if s.verdict.unchecked {
		r.Warnings.Add(pin.Position, "short-ref", "the ref moves to "+pin.New+", and goldpin cannot check here that the producer has it",
			"make sure that the tag "+pin.New+" exists before merging")
	}
	at := fileLine{pin.File, pin.Line}
	r.Pins, r.taken[at] = append(r.Pins, pin), append(r.taken[at], s.span)
}
