package pin

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"

	"github.com/goldpin/goldpin/internal/diag"
)

var helmfileEndings = []string{".yaml.gotmpl", ".yml.gotmpl", ".gotmpl", ".yaml", ".yml"}

const helmfileRemedy = "run `helmfile deps`"

// helmfileLockName returns the lock that helmfile would read, or "" if the file has none. It may hold a template.
func (r *run) helmfileLockName(file *search) string {
	for _, root := range file.roots {
		if custom := valueOf(root).get("lockFilePath"); custom.node != nil {
			if name := path.Join(path.Dir(file.name), custom.text()); r.exists(name) || strings.Contains(name, "{{") {
				return name
			}
			return ""
		}
	}
	for _, ending := range helmfileEndings {
		if stem, found := strings.CutSuffix(file.name, ending); found && r.exists(stem+".lock") {
			return stem + ".lock"
		}
	}
	return ""
}

// followHelmfileLock moves the entries of a helmfile's lock with its releases. helmfile takes the first entry of a chart's
// name that the release's version admits, and does not check the digest, which only helmfile deps can make anew.
func (r *run) followHelmfileLock(file *search, sites []*site, edited []byte) {
	name := r.helmfileLockName(file)
	if name == "" {
		return
	}
	before, readable := releasesIn(file.text)
	after := before
	if edited != nil {
		after, _ = releasesIn(file.with(edited))
	}
	lock, err := r.readLock(name)
	if readable && len(before) == 0 || !readable && (edited == nil || !isHelmfile(file.name)) {
		return
	}
	if lock == nil || err != nil || len(before) != len(after) || !readable {
		if edited != nil {
			r.Warnings.Add(diag.Position{File: name}, "chart-lock", "the lock cannot follow "+file.name+" offline, so it stays as it is", helmfileRemedy)
		}
		return
	}
	r.moveLockEntries(lock, sites, before, after)
	r.checkLockEntries(lock, sites, before, after)
}

func releasesIn(file *text) (releases []helmfileRelease, readable bool) {
	roots, err := file.parse()
	for _, root := range roots {
		releases = append(releases, helmfileReleases(valueOf(root), roots)...)
	}
	// A chart that is named by its URL is not locked.
	return slices.DeleteFunc(releases, func(release helmfileRelease) bool { return strings.Contains(release.chart.text(), "://") }), err == nil
}

// lockedBy reports whether helmfile could take a version from an entry for this release.
func (release helmfileRelease) lockedBy(entry value, version string) bool {
	locked, err := semver.NewVersion(version)
	return path.Base(entry.get("name").text()) == release.name && err == nil && (release.version.text() == "" || satisfies(locked, release.version.text()))
}

func (release helmfileRelease) sharesRepository(entry value) bool {
	folder, _ := path.Split(entry.get("name").text())
	return release.repository == unknownRepository || strings.Contains(release.repository, "{{") ||
		sameRepository(release.repository, strings.TrimSuffix(entry.get("repository").text(), "/")+"/"+folder)
}

func (r *run) moveLockEntries(lock *lock, sites []*site, before, after []helmfileRelease) {
	moved := slices.IndexFunc(sites, func(s *site) bool { return s.verdict.text != "" })
	if _, given := r.files[lock.name]; moved < 0 || !given || r.excludedFor(sites, lock.name) {
		return
	}
	goal := sites[moved].verdict.version
	var edits []splice
	var pins []Pin
	for _, entry := range lock.root.get("dependencies").items() {
		version := entry.get("version")
		old := parseSpelling(version.text(), "+")
		if old == nil || lock.ignores(version.keyLine, version.node.Line) || !entryFollows(entry, old.v+goal.String(), before, after) {
			continue
		}
		if at, found := lock.locate(version, 0, len(version.text())); found {
			edits = append(edits, spliceIn(version, 0, len(version.text()), at, old.v+goal.String()))
			pins = append(pins, Pin{Position: lock.position(at.start), Rule: sites[moved].rule, Old: version.text(), Version: old.least, New: old.v + goal.String()})
		}
	}
	if relocked, err := lock.spliceProven(lock.roots, edits); err == nil && len(edits) > 0 {
		r.Edited[lock.name], r.Pins = lock.encode(relocked), append(r.Pins, pins...)
	}
}

// entryFollows reports whether an entry served a release that moved, and would at the goal still serve all that it did.
func entryFollows(entry value, goal string, before, after []helmfileRelease) (follows bool) {
	for i, release := range before {
		if release.lockedBy(entry, entry.get("version").text()) && release.sharesRepository(entry) {
			if !after[i].lockedBy(entry, goal) {
				return false
			}
			follows = follows || release.version.text() != after[i].version.text()
		}
	}
	return follows
}

// checkLockEntries warns of each release that the lock, as it now is, does not serve or holds back.
func (r *run) checkLockEntries(lock *lock, sites []*site, before, after []helmfileRelease) {
	if now, err := r.readLock(lock.name); err == nil && now != nil {
		lock = now
	}
	entries := lock.root.get("dependencies").items()
	for i, release := range after {
		pin := siteOf(sites, before[i])
		if pin == nil && before[i].version.text() == release.version.text() {
			continue
		}
		at := slices.IndexFunc(entries, func(entry value) bool { return release.lockedBy(entry, entry.get("version").text()) })
		if at < 0 {
			if pin == nil || pin.verdict.version != nil {
				r.Warnings.Add(diag.Position{File: lock.name}, "chart-lock",
					fmt.Sprintf("the lock has no entry for %s %s, so helmfile will stop", release.name, release.version.text()), helmfileRemedy)
			}
			if locked := release.firstLocked(entries); pin != nil && locked != nil {
				pin.noteStaleLock(locked)
			}
			continue
		}
		locked := semver.MustParse(entries[at].get("version").text())
		if pin != nil && pin.verdict.text == "" && pin.version != nil {
			pin.locked = locked
			r.warnIfHeldBack(lock.name, diag.Position{File: lock.name, Line: entries[at].get("version").node.Line}, pin, helmfileRemedy)
		}
	}
}

// firstLocked returns the version of the first entry for the release's chart, or nil.
func (release helmfileRelease) firstLocked(entries []value) *semver.Version {
	for _, entry := range entries {
		if locked, err := semver.NewVersion(entry.get("version").text()); err == nil && path.Base(entry.get("name").text()) == release.name {
			return locked
		}
	}
	return nil
}

func siteOf(sites []*site, release helmfileRelease) *site {
	samePlace := func(a, b *yaml.Node) bool { return a != nil && b != nil && a.Line == b.Line && a.Column == b.Column }
	if at := slices.IndexFunc(sites, func(s *site) bool { return samePlace(s.scalar.node, release.version.node) }); at >= 0 {
		return sites[at]
	}
	return nil
}
