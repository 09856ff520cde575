package pin

import "github.com/Masterminds/semver/v3"

// Admits reports whether a pin is a short one or a range, and stands for a version.
func Admits(p Pin, version *semver.Version) bool {
	if !p.Floats {
		return false
	}
	constraint, notARange := semver.NewConstraint(p.Old)
	return notARange == nil && constraint.Check(version)
}
