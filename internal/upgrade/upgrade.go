// Package upgrade says what a release means for one consumer: for its own values, for the producer's targets, and in the release notes.
package upgrade

import (
	"context"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/deployed"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/installation"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// Producer is the repository whose releases are described.
type Producer struct {
	Config *schema.Config
	Repo   forge.Repo
	Forge  forge.Releases
	// Checkout is nil if there is none. The notes then come from the changelog and the releases alone.
	Checkout *git.Repo
	// DryRun lets the working tree stand for a version that has no tag yet.
	DryRun bool
}

// Release is the version that a consumer is offered.
type Release struct {
	Unit    *schema.Config
	Version *semver.Version
	Commit  string // the tag's, if it is known
	// UpcomingNotes are, in a dry run, the notes of a release that has not been made.
	UpcomingNotes string
	// Online allows requests to the forge, and fetching.
	Online bool
}

func (r Release) tag() string { return r.Unit.Release.TagFor(r.Version.String()) }

// upgrade is the way to a release from another version, which after a retraction is a later one.
type upgrade struct {
	from semver.Version
	to   Release
}

func (u upgrade) fromTag() string { return u.to.Unit.Release.TagFor(u.from.String()) }

// Describer writes the notes of a run's follow-ups. It does each piece of work once, when a consumer first needs it.
// It is safe for concurrent use. Close it.
type Describer struct {
	producer Producer
	history  *history

	published     memo[struct{}, []forge.Release]
	releaseLists  memo[Release, *releaseList]
	versions      memo[Release, []*semver.Version]
	impacts       memo[upgrade, releaseImpact]
	builds        memo[string, deployed.Found]
	entries       memo[upgrade, section]
	charts        memo[string, installation.Chart]
	installations memo[string, installation.Result]

	mutex    sync.Mutex
	warnings diag.List
}

// NewDescriber sends no request and reads nothing.
func NewDescriber(producer Producer) *Describer {
	return &Describer{producer: producer, history: &history{root: producer.Config, checkout: producer.Checkout, dryRun: producer.DryRun}}
}

// Versions lists the releases that the checkout's tags, the changelog and, if it may be asked, the forge tell of. Do not change it.
func (d *Describer) Versions(ctx context.Context, to Release) []*semver.Version {
	versions, _ := d.versions.get(to, func() ([]*semver.Version, error) {
		return slices.Concat(d.readReleasesOnce(ctx, to).versions, versiontag.Versions(to.Unit, d.history.tagNames(ctx, to.Unit))), nil
	})
	return versions
}

// upgradeFor starts at the version that a pin gets: for a short pin or a range, the last release that it admits.
func (d *Describer) upgradeFor(ctx context.Context, to Release, p pin.Pin) upgrade {
	from := p.Version
	if p.Floats {
		for _, version := range d.readReleasesOnce(ctx, to).versions {
			if versiontag.IsStable(version) && version.GreaterThan(from) && (version.LessThan(to.Version) || p.Version.GreaterThan(to.Version)) && pin.Admits(p, version) {
				from = version
			}
		}
	}
	return upgrade{from: *semver.MustParse(from.String()), to: to} // without its spelling, which would split the key
}

func (d *Describer) warn(problem, remedy string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.warnings.Add(diag.Position{}, "upgrade-notes", problem, remedy)
}

// Close removes the temporary folders, and returns the run's warnings.
func (d *Describer) Close() diag.List {
	d.history.close()
	return d.warnings.Sorted()
}

// memo keeps a result for each key. Callers that come while it is being made wait for it.
type memo[K comparable, V any] struct{ results sync.Map }

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	once, _ := m.results.LoadOrStore(key, sync.OnceValues(compute))
	return once.(func() (V, error))()
}
