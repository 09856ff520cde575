package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/versiontag"
)

// firstVersion is for a repository that has no release and states no version.
var firstVersion = semver.New(0, 1, 0, "", "")

// evidence is all that decides the next version.
type evidence struct {
	// from is the version that the changes are counted from; current, the last one, may be a later prerelease.
	from, current *semver.Version
	// stated is the version in the working tree's files, and a floor if keepStated is set.
	stated     *semver.Version
	keepStated bool

	impact      impact.Plan
	commits     []conventional.Commit
	changedFile string // a source that changed, if any
	// changedSinceCurrent tells whether anything has happened since the current version.
	changedSinceCurrent bool

	prerelease string
	override   Override
	allowLower bool
	retracted  versiontag.Retractions
}

// decision is the next version, and the reasons for it, weightiest first. next is current when nothing is due.
type decision struct {
	next    *semver.Version
	due     bool
	reasons []Reason
}

// Reason is one ground for the next version. Why is worded to follow "because".
type Reason struct {
	Bump impact.Bump `json:"bump"`
	Why  string      `json:"why"`
}

func decide(e evidence) (decision, error) {
	d := decision{next: e.current}
	if e.changedSinceCurrent {
		d.reasons = e.reasons()
	}
	switch {
	case e.current == nil:
		d = decision{next: e.first(), due: true, reasons: []Reason{{Why: "this is the first release"}}}
	case len(d.reasons) > 0:
		d.due = true
		d.next = e.labelled(highest(step(e.from, d.reasons[0].Bump), core(e.current)))
	}
	if e.keepStated && e.current != nil && e.stated != nil && e.stated.GreaterThan(d.next) {
		d.next, d.due = e.stated, true
		d.reasons = slices.Insert(d.reasons, 0, Reason{Why: "the files already say " + e.stated.String()})
	}
	for d.due && e.retracted.Has(d.next) {
		d.reasons = append(d.reasons, Reason{Why: d.next.String() + " is retracted, so its number is spent"})
		d.next = after(d.next)
	}
	return e.overridden(d)
}

// after returns the next patch version or, for a prerelease, the next of its label.
func after(version *semver.Version) *semver.Version {
	if versiontag.IsStable(version) {
		return new(version.IncPatch())
	}
	return semver.New(version.Major(), version.Minor(), version.Patch(), nextPrerelease(version), "")
}

func nextPrerelease(version *semver.Version) string {
	parts := strings.Split(version.Prerelease(), ".")
	if n, err := strconv.Atoi(parts[len(parts)-1]); err == nil {
		parts[len(parts)-1] = strconv.Itoa(n + 1)
	} else {
		parts = append(parts, "1")
	}
	return strings.Join(parts, ".")
}

func (e evidence) reasons() []Reason {
	var reasons []Reason
	if bump := e.impact.Bump(); bump != impact.NoBump {
		reasons = append(reasons, Reason{bump, e.impact.Reason()})
	}
	if len(e.commits) > 0 {
		asking := slices.MaxFunc(e.commits, func(a, b conventional.Commit) int { return int(a.Bump() - b.Bump()) })
		if asking.Bump() != impact.NoBump {
			reasons = append(reasons, Reason{asking.Bump(), fmt.Sprintf("commit %s says %q", asking.Short(), asking.Subject)})
		}
	}
	if e.changedFile != "" {
		reasons = append(reasons, Reason{impact.Patch, e.changedFile + " changed"})
	}
	slices.SortStableFunc(reasons, func(a, b Reason) int { return int(b.Bump - a.Bump) })
	return reasons
}

func (e evidence) first() *semver.Version {
	if e.stated == nil || core(e.stated).Equal(semver.New(0, 0, 0, "", "")) {
		return e.labelled(firstVersion)
	}
	if !versiontag.IsStable(e.stated) {
		return e.stated
	}
	return e.labelled(e.stated)
}

// labelled makes a version the next prerelease of itself, if the config asks for prereleases.
func (e evidence) labelled(version *semver.Version) *semver.Version {
	if e.prerelease == "" {
		return version
	}
	numbered := func(n int) *semver.Version {
		return semver.New(version.Major(), version.Minor(), version.Patch(), fmt.Sprintf("%s.%d", e.prerelease, n), "")
	}
	if e.current == nil || numbered(1).GreaterThan(e.current) {
		return numbered(1)
	}
	// The count goes on under the last prerelease's label, as one that sorts before it would be a step back.
	return semver.New(version.Major(), version.Minor(), version.Patch(), nextPrerelease(e.current), "")
}

func (e evidence) overridden(d decision) (decision, error) {
	wanted := e.override.Version
	if wanted == nil || e.override.Soft && core(wanted).LessThan(core(d.next)) {
		return d, nil
	}
	if err := e.retracted.Refuse(wanted); err != nil {
		if e.override.By == ByFlag {
			return d, err
		}
		return d, nil // a footer or an earlier --to asked for it before it was retracted
	}
	if e.current != nil && !wanted.GreaterThan(e.current) {
		return d, diag.New(diag.Position{}, "version", fmt.Sprintf("%s asks for %s, which is not above the current version %s", e.override.By, wanted, e.current),
			"ask for a higher version")
	}
	if needed := e.needed(); needed != nil && core(wanted).LessThan(needed) && !e.allowLower {
		return d, diag.New(diag.Position{}, "version-too-low",
			fmt.Sprintf("%s asks for %s, but this needs %s, because %s", e.override.By, wanted, needed, e.impact.Reason()),
			fmt.Sprintf("ask for %s or higher, or pass --allow-lower if consumers can take it as it is", needed))
	}
	d.next, d.due = wanted, true
	d.reasons = slices.Insert(d.reasons, 0, Reason{Why: fmt.Sprintf("%s asks for %s", e.override.By, wanted)})
	return d, nil
}

// needed is the least version that the impact alone allows.
func (e evidence) needed() *semver.Version {
	if e.from == nil || e.impact.Bump() == impact.NoBump {
		return nil
	}
	return step(e.from, e.impact.Bump())
}

// step raises a version. Below 1.0.0 a major step raises the minor, and any other the patch.
// A prerelease has made its step already, so it only loses its label unless the bump is a larger one.
func step(from *semver.Version, bump impact.Bump) *semver.Version {
	major, minor, patch := from.Major(), from.Minor(), from.Patch()
	if major == 0 {
		bump = max(bump-1, impact.Patch)
	}
	stable := versiontag.IsStable(from)
	switch {
	case bump == impact.Major && (stable || minor+patch > 0):
		major, minor, patch = major+1, 0, 0
	case bump == impact.Minor && (stable || patch > 0):
		minor, patch = minor+1, 0
	case stable:
		patch++
	}
	return semver.New(major, minor, patch, "", "")
}

// core returns a version's three numbers alone.
func core(version *semver.Version) *semver.Version {
	return semver.New(version.Major(), version.Minor(), version.Patch(), "", "")
}

func highest(a, b *semver.Version) *semver.Version {
	if b.GreaterThan(a) {
		return b
	}
	return a
}
