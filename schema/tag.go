package schema

import (
	"strings"

	"github.com/Masterminds/semver/v3"
)

const (
	versionHolder = "{version}"
	nameHolder    = "{name}"
)

// TagFor returns the tag of a version, which is given without a v.
func (r Release) TagFor(version string) string {
	return strings.Replace(r.Tag, versionHolder, version, 1)
}

// TagPrefix returns what every tag starts with.
func (r Release) TagPrefix() string {
	prefix, _, _ := strings.Cut(r.Tag, versionHolder)
	return prefix
}

// VersionOf returns the version in a tag, or nil unless the whole tag fits the pattern around a full version.
func (r Release) VersionOf(tag string) *semver.Version {
	prefix, suffix, _ := strings.Cut(r.Tag, versionHolder)
	rest, hasPrefix := strings.CutPrefix(tag, prefix)
	rest, hasSuffix := strings.CutSuffix(rest, suffix)
	if !hasPrefix || !hasSuffix {
		return nil
	}
	version, _ := semver.StrictNewVersion(rest) // nil if it is none
	return version
}
