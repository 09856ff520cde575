package plan

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/conventional"
	"github.com/goldpin/goldpin/internal/sources"
	"github.com/goldpin/goldpin/schema"
)

// withOwnStep makes a plain commit of one whose scope names other components and not this unit.
// If it changes none of those, the scope means something else, and the step would be lost.
func (f Files) withOwnStep(item logged) conventional.Commit {
	isMeant := func(other *schema.Config) bool {
		inFolder := func(file string) bool { return sources.Within(f.checkout.FromTop(other.Folder), file) }
		return scopeNames(item.Scope, other) && (len(item.entry.Files) == 0 || slices.ContainsFunc(item.entry.Files, inFolder))
	}
	if item.Scope == "" || scopeNames(item.Scope, f.unit) || !slices.ContainsFunc(f.units, isMeant) {
		return item.Commit
	}
	return conventional.Commit{SHA: item.SHA, Subject: item.Subject, Summary: item.Subject}
}

// scopeNames reports whether a scope such as "api", "api,web" or "charts/api" names a component or its chart.
func scopeNames(scope string, unit *schema.Config) bool {
	for name := range strings.FieldsFuncSeq(scope, func(r rune) bool { return strings.ContainsRune(", /|+&", r) }) {
		if strings.EqualFold(name, unit.Name) || strings.EqualFold(name, unit.Chart) {
			return true
		}
	}
	return false
}
