package pin

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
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

// readLock returns the Chart.lock beside a Chart.yaml, or nil.
func (r *run) readLock(chart string) (*lock, error) {
	name := path.Join(path.Dir(chart), lockFile)
	content, exists := r.files[name]
	if !exists || path.Base(chart) != chartFile {
		return nil, nil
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

// followLock makes Chart.lock follow the edit of a Chart.yaml, and tells the ranges that stay what they are locked to.
func (r *run) followLock(chart *search, sites []*site, edited []byte) error {
	if len(sites) == 0 {
		return nil
	}
	lock, err := r.readLock(chart.name)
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
	var goal *semver.Version
	for _, s := range sites {
		if s.verdict.version != nil {
			goal = s.verdict.version
		}
	}
	return r.relock(lock, before, after, goal)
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
		if version, err := semver.NewVersion(locked[s.scalar.node]); err == nil && s.scalar.node != nil && satisfies(version, s.text) {
			s.locked = version
		}
		if s.locked != nil && s.verdict.reason == Admitted && s.locked.LessThan(s.verdict.version) {
			r.Warnings.Add(chart.position(s.start), "chart-lock",
				fmt.Sprintf("%s admits %s, but Chart.lock holds the dependency at %s", s.text, s.verdict.version, s.locked),
				"run `helm dependency update` to take the new version")
		}
	}
}

// relock writes the goal to the entries whose dependency moved, and then the digest.
func (r *run) relock(lock *lock, before, after []dependency, goal *semver.Version) error {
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
	if !fits || !replace(lock.root.get("digest"), digest(after, locked)) {
		r.Warnings.Add(diag.Position{File: lock.name}, "chart-lock", "Chart.lock was out of step with Chart.yaml already, so it stays as it is",
			"run `helm dependency update`")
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

func digest(wanted, locked []dependency) string {
	data, _ := json.Marshal([2][]dependency{wanted, locked}) // both were read from JSON
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}
