package upgrade

import (
	"context"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/internal/versiontag"
)

// releaseList is the releases of a unit, as its changelog and the forge tell them.
type releaseList struct {
	versions  []*semver.Version // highest first
	changelog []byte
	bodies    map[string]string
	unlisted  bool // the forge did not answer
}

func (d *Describer) readReleasesOnce(ctx context.Context, to Release) *releaseList {
	found, _ := d.releaseLists.get(to, func() (*releaseList, error) { return d.readReleases(ctx, to), nil })
	return found
}

func (d *Describer) readReleases(ctx context.Context, to Release) *releaseList {
	l := &releaseList{bodies: map[string]string{}}
	if name := to.Unit.Release.Changelog; name != "" {
		data, _ := source.TreeOf(to.Unit).ReadFile(name) // without it, the releases' bodies serve
		l.changelog = []byte(notes.UnixLines(string(manifest.Decode(data))))
	}
	for _, text := range notes.EntryVersions(l.changelog) {
		if version, err := semver.StrictNewVersion(text); err == nil {
			l.versions = append(l.versions, version)
		}
	}
	if to.UpcomingNotes != "" {
		l.add(to.Version, to.UpcomingNotes)
	}
	if to.Online {
		published, err := d.published.get(struct{}{}, func() ([]forge.Release, error) { return d.producer.Forge.Releases(ctx, d.producer.Repo) })
		if l.unlisted = err != nil; l.unlisted {
			d.warn(fmt.Sprintf("the follow-ups may lack release notes: %v", err), "let the token read this repository, and run again")
		}
		for _, release := range published {
			if version := to.Unit.Release.VersionOf(release.Tag); version != nil {
				l.add(version, release.Body)
			}
		}
	}
	slices.SortStableFunc(l.versions, func(a, b *semver.Version) int { return b.Compare(a) })
	l.versions = slices.CompactFunc(l.versions, (*semver.Version).Equal)
	return l
}

func (l *releaseList) add(version *semver.Version, body string) {
	l.versions, l.bodies[version.String()] = append(l.versions, version), body
}

// section quotes each release of an upgrade. Between two stable versions, prereleases are left out.
func (l *releaseList) section(u upgrade) section {
	var entries []notes.ReleaseEntry
	described := false
	for _, version := range l.versions {
		if !version.GreaterThan(&u.from) || version.GreaterThan(u.to.Version) || !versiontag.IsStable(version) && versiontag.IsStable(&u.from) && versiontag.IsStable(u.to.Version) {
			continue
		}
		text, _ := notes.Entry(l.changelog, version.String())
		if text == "" {
			text = l.bodies[version.String()]
		}
		entries = append(entries, notes.ReleaseEntry{Version: version.String(), Markdown: text})
		described = described || version.Equal(u.to.Version)
	}
	var s section
	var remark string
	if !described {
		s.gaps, remark = 1, fmt.Sprintf("No release notes were found for %s.", u.to.Version)
	}
	if l.unlisted {
		s.gaps, remark = s.gaps+1, "The producer's releases could not be read, so notes may be missing here."
	}
	if u.to.Online || len(entries) > 0 {
		s.markdown = notes.Entries(entries, remark)
	}
	return s
}
