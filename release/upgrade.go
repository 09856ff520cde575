package release

import (
	"context"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/installation"
	"github.com/goldpin/goldpin/internal/pin"
)

// upgrades writes the notes of a run's follow-ups. It does each piece of work once, when a consumer first needs it.
type upgrades struct {
	Audience
	history *history

	published     memo[struct{}, []forge.Release]
	catalogues    memo[destination, *catalogue]
	impacts       memo[leap, section]
	entries       memo[leap, section]
	installations memo[string, installation.Result]

	mutex    sync.Mutex
	warnings diag.List
}

// destination is a release, and whether the network may be used to describe it.
type destination struct {
	*product
	online bool
}

// leap is the way to a release from an earlier version.
type leap struct {
	destination
	from semver.Version
}

// section is a part of the notes. gaps counts what is missing from it that another run might find.
type section struct {
	markdown string
	gaps     int
}

// notes gives the Markdown for a consumer with these pins.
func (u *upgrades) notes(ctx context.Context, to destination, pins []pin.Pin) (markdown string, gaps int) {
	var earliest *leap
	for _, p := range pins {
		if !p.Moved() || p.Version == nil {
			continue
		}
		if l := u.leapOf(ctx, to, p); earliest == nil || l.from.LessThan(&earliest.from) {
			earliest = &l
		}
	}
	if earliest == nil || !earliest.from.LessThan(to.Version) {
		return "", 0
	}
	impact, _ := u.impacts.get(*earliest, func() (section, error) { return u.impactSection(ctx, *earliest), nil })
	entries, _ := u.entries.get(*earliest, func() (section, error) { return u.catalogueOf(ctx, to).section(*earliest), nil })
	var parts []string
	for _, part := range []section{u.valuesSection(ctx, to, pins), impact, entries} {
		if gaps += part.gaps; part.markdown != "" {
			parts = append(parts, part.markdown)
		}
	}
	return strings.Join(parts, "\n"), gaps
}

// leapOf starts at the version that a pin gets: for a short pin or a range, the last release that it admits.
func (u *upgrades) leapOf(ctx context.Context, to destination, p pin.Pin) leap {
	from := p.Version
	if p.Floats {
		for _, version := range u.catalogueOf(ctx, to).versions {
			if isStable(version) && version.GreaterThan(from) && version.LessThan(to.Version) && admits(p, version) {
				from = version
			}
		}
	}
	return leap{to, *semver.MustParse(from.String())} // without its spelling, which would split the key
}

func (u *upgrades) warn(problem, remedy string) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.warnings.Add(diag.Position{}, "upgrade-notes", problem, remedy)
}

// close removes the temporary folders, and returns the run's warnings.
func (u *upgrades) close() diag.List {
	u.history.close()
	return u.warnings.Sorted()
}

// memo keeps a result for each key. Callers that come while it is being made wait for it.
type memo[K comparable, V any] struct{ results sync.Map }

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	once, _ := m.results.LoadOrStore(key, sync.OnceValues(compute))
	return once.(func() (V, error))()
}
