package pin

import (
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

// In a static badge of shields.io, such as /badge/Version-1.0.0--rc.1-blue, one dash parts the fields and two stand for a dash.
var badgeStart = lazyregexp.New(`(?:shields\.io/badge/|/badge/[^/\s"'()<>?]*-)[^/\s"'()<>?]*$`)

// longestBadgeStart bounds the search, so that a long line costs linear time.
const longestBadgeStart = 200

// endsInBadge reports whether text ends within the fields of a badge's address.
func endsInBadge(text []byte) bool {
	return badgeStart.Match(text[max(len(text)-longestBadgeStart, 0):])
}

// asBadge reads a version's doubled dashes as single ones, and will write them doubled.
func (s spelling) asBadge() *spelling {
	if unescaped, err := semver.NewVersion(strings.ReplaceAll(s.least.String(), "--", "-")); err == nil {
		s.least = unescaped
	}
	s.inBadge = true
	return &s
}
