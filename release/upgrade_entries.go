package release

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/notes"
)

// catalogue is the releases of a unit, as its changelog and the forge tell them.
type catalogue struct {
	versions  []*semver.Version // highest first
	changelog []byte
	bodies    map[string]string
	unlisted  bool // the forge did not answer
}

func (u *upgrades) catalogueOf(ctx context.Context, to destination) *catalogue {
	found, _ := u.catalogues.get(to, func() (*catalogue, error) { return u.readCatalogue(ctx, to), nil })
	return found
}

func (u *upgrades) readCatalogue(ctx context.Context, to destination) *catalogue {
	c := &catalogue{bodies: map[string]string{}}
	if name := to.Unit.Release.Changelog; name != "" {
		data, _ := manifest.ReadFile(filepath.Join(to.Unit.Dir, name), name) // without it, the releases' bodies serve
		c.changelog = []byte(notes.UnixLines(string(manifest.Decode(data))))
	}
	for _, text := range notes.EntryVersions(c.changelog) {
		if version, err := semver.StrictNewVersion(text); err == nil {
			c.versions = append(c.versions, version)
		}
	}
	if to.upcomingNotes != "" {
		c.add(to.Version, to.upcomingNotes)
	}
	if to.online {
		published, err := u.published.get(struct{}{}, func() ([]forge.Release, error) { return u.Home.Releases(ctx, u.Producer) })
		if c.unlisted = err != nil; c.unlisted {
			u.warn(fmt.Sprintf("the follow-ups may lack release notes: %v", err), "let the token read this repository, and run again")
		}
		for _, release := range published {
			if version := to.Unit.Release.VersionOf(release.Tag); version != nil {
				c.add(version, release.Body)
			}
		}
	}
	slices.SortStableFunc(c.versions, func(a, b *semver.Version) int { return b.Compare(a) })
	c.versions = slices.CompactFunc(c.versions, (*semver.Version).Equal)
	return c
}

func (c *catalogue) add(version *semver.Version, body string) {
	c.versions, c.bodies[version.String()] = append(c.versions, version), body
}

// section quotes each release of a leap. Between two stable versions, prereleases are left out.
func (c *catalogue) section(l leap) section {
	var entries []notes.ReleaseEntry
	described := false
	for _, version := range c.versions {
		if !version.GreaterThan(&l.from) || version.GreaterThan(l.Version) || !isStable(version) && isStable(&l.from) && isStable(l.Version) {
			continue
		}
		text, _ := notes.Entry(c.changelog, version.String())
		if text == "" {
			text = c.bodies[version.String()]
		}
		entries = append(entries, notes.ReleaseEntry{Version: version.String(), Markdown: text})
		described = described || version.Equal(l.Version)
	}
	var s section
	var remark string
	if !described {
		s.gaps, remark = 1, fmt.Sprintf("No release notes were found for %s.", l.Version)
	}
	if c.unlisted {
		s.gaps, remark = s.gaps+1, "The producer's releases could not be read, so notes may be missing here."
	}
	if l.online || len(entries) > 0 {
		s.markdown = notes.Entries(entries, remark)
	}
	return s
}
