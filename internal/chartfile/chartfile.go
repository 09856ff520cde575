// Package chartfile reads what a chart's folder says about the chart, without loading it.
// It reports no faults: the renderer does, so that a broken chart stops no other.
package chartfile

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/goldpin/goldpin/internal/boundary"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/memo"
)

// Name is the file that makes a folder a chart.
const Name = "Chart.yaml"

// LockNames are the files in which Helm records the versions that it fetched, for apiVersion v2 and v1.
var LockNames = []string{"Chart.lock", "requirements.lock"}

// Chart is a Chart.yaml, with the dependencies of a requirements.yaml beside it.
type Chart struct {
	Exists bool   `json:"-"`
	Data   []byte `json:"-"`

	Name         string       `json:"name"`
	Version      string       `json:"version"`
	Type         string       `json:"type"`
	Dependencies []Dependency `json:"dependencies"`
}

// IsLibrary reports whether the chart only holds templates for other charts.
func (c Chart) IsLibrary() bool { return c.Type == "library" }

// Dependency is a subchart. Version is a range where it is declared, and exact in a lock.
type Dependency struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	Repository string `json:"repository"`
}

// IsFetched reports whether Helm downloads the dependency.
func (d Dependency) IsFetched() bool {
	return d.Repository != "" && !strings.HasPrefix(d.Repository, "file://")
}

// VersionIn returns the version in the name of an archive that Helm would give this dependency, such as cache-1.2.0.tgz.
func (d Dependency) VersionIn(archive string) (version string, ok bool) {
	version, named := strings.CutPrefix(archive, d.Name+"-")
	version, packed := strings.CutSuffix(version, ".tgz")
	return version, named && packed && strings.IndexAny(strings.TrimPrefix(version, "v"), "0123456789") == 0
}

// Read reads the chart in a folder on disk.
func Read(dir string) Chart {
	chart := read(dir, Name)
	if requirements := read(dir, "requirements.yaml"); requirements.Dependencies != nil {
		chart.Dependencies = requirements.Dependencies
	}
	return chart
}

// ReadLock returns the locked dependencies of the chart in a folder on disk, or none if it has no lock.
func ReadLock(dir string) []Dependency {
	for _, name := range LockNames {
		if lock := read(dir, name); lock.Exists {
			return lock.Dependencies
		}
	}
	return nil
}

func read(dir, name string) Chart {
	data, err := boundary.ReadNamed(filepath.Join(dir, name))
	if err != nil {
		return Chart{Exists: !errors.Is(err, fs.ErrNotExist)}
	}
	chart, _ := parsed.Get(string(data), len(data), func() (Chart, error) { return parse(name, data), nil })
	chart.Data, chart.Dependencies = data, slices.Clone(chart.Dependencies)
	return chart
}

// Each step of a plan asks for the same few files.
var parsed = memo.New[string, Chart](256 << 10)

func parse(name string, data []byte) Chart {
	chart := Chart{Exists: true}
	if manifest.CheckLimits(name, data) == nil {
		_ = yaml.Unmarshal(manifest.Decode(data), &chart) // the fields that can be read are kept
	}
	chart.Dependencies = slices.DeleteFunc(chart.Dependencies, func(d Dependency) bool { return d.Name == "" })
	return chart
}
