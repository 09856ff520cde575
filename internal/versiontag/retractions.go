package versiontag

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/schema"
)

// Retraction is a version under release.retract.
type Retraction struct {
	Version *semver.Version
	Why     string // on one line
	at      diag.Position
}

func (r Retraction) String() string { return fmt.Sprintf("%s is retracted: %s", r.Version, r.Why) }

// Retractions is a unit's retracted versions, highest first.
type Retractions []Retraction

// RetractionsOf reads a unit's release.retract.
func RetractionsOf(unit *schema.Config) (all Retractions) {
	for _, entry := range unit.Release.Retract {
		if version, err := semver.NewVersion(entry.Version); err == nil { // the config's reader refuses any other
			all = append(all, Retraction{version, strings.Join(strings.Fields(entry.Why), " "), entry.At("version")})
		}
	}
	slices.SortStableFunc(all, func(a, b Retraction) int { return b.Version.Compare(a.Version) })
	return slices.CompactFunc(all, func(a, b Retraction) bool { return a.Version.Equal(b.Version) })
}

// Find returns the retraction of a version, which may be nil.
func (all Retractions) Find(version *semver.Version) (Retraction, bool) {
	for _, one := range all {
		if version != nil && one.Version.Equal(version) {
			return one, true
		}
	}
	return Retraction{}, false
}

// Has reports whether a version is retracted.
func (all Retractions) Has(version *semver.Version) bool {
	_, found := all.Find(version)
	return found
}

// Refuse is the error for asking for a retracted version, and nil for any other.
func (all Retractions) Refuse(version *semver.Version) error {
	if one, found := all.Find(version); found {
		return diag.New(one.at, "retracted", one.String(), "ask for another version")
	}
	return nil
}
