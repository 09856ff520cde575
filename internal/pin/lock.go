package pin

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"
	helmyaml "sigs.k8s.io/yaml"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/manifest"
)

const (
	chartFile = "Chart.yaml"
	lockFile  = "Chart.lock"
	// A chart of apiVersion v1 keeps its dependencies in these.
	requirementsFile = "requirements.yaml"
	requirementsLock = "requirements.lock"

	helmRemedy = "run `helm dependency update`"
)

// dependency is the JSON that Helm hashes for one dependency, field for field and in its order.
type dependency struct {
	Name         string   `json:"name"`
	Version      string   `json:"version,omitempty"`
	Repository   string   `json:"repository"`
	Condition    string   `json:"condition,omitempty"`
	Tags         []string `json:"tags,omitempty"`
	Enabled      bool     `json:"enabled,omitempty"`
	ImportValues []any    `json:"import-values,omitempty"`
	Alias        string   `json:"alias,omitempty"`
}

// readDependencies reads a Chart.yaml or a Chart.lock as Helm does.
func readDependencies(name string, data []byte) ([]dependency, error) {
	var file struct {
		Dependencies []dependency `json:"dependencies"`
	}
	if err := manifest.CheckLimits(name, data); err != nil {
		return nil, err
	}
	if err := helmyaml.Unmarshal(data, &file); err != nil {
		return nil, diag.New(diag.Position{File: name}, "syntax", "Helm cannot read the dependencies: "+err.Error(),
			"mend the file until `helm dependency build` accepts it")
	}
	return file.Dependencies, nil
}

type lock struct {
	*text
	roots []*yaml.Node
	root  value
}

// chartLockName returns the lock beside a Chart.yaml or a requirements.yaml, or "". Helm reads either lock with either file.
func (r *run) chartLockName(chart string) string {
	bases := []string{requirementsLock, lockFile}
	if r.rules.own {
		bases = []string{lockFile}
	}
	for _, base := range bases {
		if name := path.Join(path.Dir(chart), base); r.exists(name) {
			return name
		}
	}
	return ""
}

// readLock returns a lock as this run has left it so far, or nil if it is absent or empty.
func (r *run) readLock(name string) (*lock, error) {
	content := r.Edited[name]
	if content == nil {
		content = r.content(name)
	}
	file, err := newText(name, content)
	if err != nil {
		return nil, err
	}
	roots, err := file.parse()
	if err != nil || len(roots) == 0 {
		return nil, err
	}
	return &lock{file, roots, valueOf(roots[0])}, nil
}

// followLocks makes a lock follow the edit of the file beside it, and tells the ranges that stay what they are locked to.
func (r *run) followLocks(file *search, sites []*site, edited []byte) error {
	switch {
	case len(sites) == 0:
	case file.listsDependencies():
		r.warnOfArchives(file, sites)
		return r.followChartLock(file, sites, edited)
	case !r.rules.own:
		r.followHelmfileLock(file, sites, edited)
	}
	return nil
}

// excludedFor reports whether the rule of any pin that moves leaves a file out with !.
func (r *run) excludedFor(sites []*site, name string) bool {
	return slices.ContainsFunc(sites, func(s *site) bool { return s.verdict.text != "" && r.rules.list[s.rule].excludes(name) })
}

// warnOfArchives tells of a dependency that is committed under charts/, which Helm installs whatever the pin says.
func (r *run) warnOfArchives(chart *search, sites []*site) {
	for _, s := range sites {
		name := r.rules.list[s.rule].Chart
		if s.verdict.version == nil || name == "" {
			continue
		}
		paths, prefix := r.rules.repository.Paths, path.Join(path.Dir(chart.name), "charts", name+"-")
		at, _ := slices.BinarySearch(paths, prefix)
		for ; at < len(paths) && strings.HasPrefix(paths[at], prefix); at++ {
			text, isArchive := strings.CutSuffix(paths[at][len(prefix):], ".tgz")
			held := parseSpelling(text, "+")
			if !isArchive || held == nil || s.verdict.reason == Stable {
				continue
			}
			if order := held.least.Compare(s.verdict.version); order < 0 || order > 0 && s.verdict.text != "" {
				r.Warnings.Add(diag.Position{File: paths[at]}, "chart-lock", "this archive holds the dependency at "+text, helmRemedy)
			}
		}
	}
}

func (r *run) followChartLock(chart *search, sites []*site, edited []byte) error {
	lock, err := r.readLock(r.chartLockName(chart.name))
	if lock == nil {
		return err
	}
	r.noteLocked(chart, sites, lock)
	if edited == nil {
		return nil
	}
	before, err := readDependencies(chart.name, chart.data)
	if err != nil {
		return err
	}
	after, err := readDependencies(chart.name, edited)
	if err != nil {
		return err
	}
	if digest(before, nil) == digest(after, nil) {
		return nil
	}
	if _, given := r.files[lock.name]; !given || r.excludedFor(sites, lock.name) || !r.rules.own && lock.hasMarker() {
		r.Warnings.Add(diag.Position{File: lock.name}, "chart-lock", "the lock is ruled out, so it no longer fits "+path.Base(chart.name), helmRemedy)
		return nil
	}
	var goal *semver.Version
	for _, s := range sites {
		if s.verdict.version != nil {
			goal = s.verdict.version
		}
	}
	return r.relock(lock, path.Base(chart.name), before, after, goal)
}

func (r *run) noteLocked(chart *search, sites []*site, lock *lock) {
	if len(chart.roots) == 0 {
		return
	}
	locked := map[*yaml.Node]string{}
	entries := lock.root.get("dependencies").items()
	for i, wanted := range valueOf(chart.roots[0]).get("dependencies").items() {
		if i < len(entries) && entries[i].get("name").text() == wanted.get("name").text() {
			locked[wanted.get("version").node] = entries[i].get("version").text()
		}
	}
	for _, s := range sites {
		switch version, err := semver.NewVersion(locked[s.scalar.node]); {
		case err != nil || s.scalar.node == nil:
		case satisfies(version, s.text):
			s.locked = version
		case !r.rules.own && s.noteStaleLock(version):
			r.Warnings.Add(diag.Position{File: lock.name}, "chart-lock", fmt.Sprintf("the lock holds %s where %s asks for %s", version, path.Base(chart.name), s.text), helmRemedy)
		}
		r.warnIfHeldBack(lock.name, chart.position(s.start), s, helmRemedy)
	}
}

// noteStaleLock keeps a pin that needs no edit from passing for up to date, if its lock was left at an older version.
func (s *site) noteStaleLock(locked *semver.Version) bool {
	if s.verdict.reason != Current && s.verdict.reason != Admitted || !locked.LessThan(s.version.least) {
		return false
	}
	s.locked, s.verdict.reason = locked, StaleLock
	return true
}

// warnIfHeldBack tells of a range or a short pin that admits the goal, and that its lock keeps from it.
func (r *run) warnIfHeldBack(lock string, at diag.Position, s *site, remedy string) {
	if s.locked != nil && (s.verdict.reason == Admitted || s.verdict.reason == Current) && s.locked.LessThan(s.verdict.version) {
		r.Warnings.Add(at, "chart-lock", fmt.Sprintf("%s admits %s, but %s holds the dependency at %s", s.text, s.verdict.version, path.Base(lock), s.locked),
			remedy+" to take the new version")
		s.verdict.reason = HeldByLock
	}
}

// relock writes the goal to the entries whose dependency moved, and then the digest.
func (r *run) relock(lock *lock, chart string, before, after []dependency, goal *semver.Version) error {
	locked, err := readDependencies(lock.name, lock.data)
	if err != nil {
		return err
	}
	entries := lock.root.get("dependencies").items()
	var edits []splice
	replace := func(v value, text string) bool {
		if v.text() == "" {
			return false
		}
		at, found := lock.locate(v, 0, len(v.text()))
		edits = append(edits, spliceIn(v, 0, len(v.text()), at, text))
		return found
	}
	// A lock that Helm 2 wrote keeps that version's digest, which later ones accept too.
	helm2, byHelm2 := helm2Digest(after), lock.root.get("digest").text() == helm2Digest(before)
	// Helm writes one entry for each dependency, in order.
	fits := len(locked) == len(after) && len(entries) == len(after) && len(before) == len(after)
	for i := 0; fits && i < len(after); i++ {
		if old := parseSpelling(locked[i].Version, "+"); old != nil && before[i].Version != after[i].Version {
			locked[i].Version = old.v + goal.String()
			fits = replace(entries[i].get("version"), locked[i].Version)
		}
		if isRepositoryAlias(after[i].Repository) {
			after[i].Repository = locked[i].Repository
		}
		fits = fits && locked[i].resolves(after[i])
	}
	sum := digest(after, locked)
	if byHelm2 {
		sum = helm2
	}
	if !fits || !replace(lock.root.get("digest"), sum) {
		r.Warnings.Add(diag.Position{File: lock.name}, "chart-lock",
			path.Base(lock.name)+" was out of step with "+chart+" already, so it stays as it is", helmRemedy)
		return nil
	}
	edited, err := lock.spliceProven(lock.roots, edits)
	if err == nil {
		r.Edited[lock.name] = lock.encode(edited)
	}
	return err
}

// resolves reports whether a lock's entry is one that Helm could have written for a dependency.
func (d dependency) resolves(wanted dependency) bool {
	version, err := semver.NewVersion(d.Version)
	return d.Name == wanted.Name && address(d.Repository) == address(wanted.Repository) &&
		(d.Version == wanted.Version || err == nil && satisfies(version, wanted.Version))
}

func isRepositoryAlias(repository string) bool {
	return strings.HasPrefix(repository, "@") || strings.HasPrefix(repository, "alias:")
}

func helm2Digest(wanted []dependency) string {
	data, _ := json.Marshal(map[string][]dependency{"dependencies": wanted}) // it was read from JSON
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}

func digest(wanted, locked []dependency) string {
	data, _ := json.Marshal([2][]dependency{wanted, locked}) // both were read from JSON
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}
