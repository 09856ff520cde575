package secret

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
	"github.com/goldpin/goldpin/internal/manifest"
)

// credentialName matches the end of an annotation's name, if that says it holds a credential or a copy.
var credentialName = lazyregexp.New(`(?i)(pass(word|wd|phrase)?|token|key|credentials?|copy|original|previous|backup)$`)

// DataInClear returns the first field in which a golden of format 1 shows a Secret's data, or "". rendered is today's object.
// Most annotations are hidden only as a precaution, so one counts only where something points to data in it.
func DataInClear(golden, rendered manifest.Object) string {
	data := valuesAt(func(at place) bool { return !at.isAnnotation() }, rendered)
	_, path := withDigests(golden, func(at place, value any) bool {
		text := manifest.Text(value)
		return !at.isAnnotation() || credentialName.MatchString(at.path[len(at.path)-1].Key) || dataKey.MatchString(text) ||
			slices.ContainsFunc(data, func(value string) bool { return len(value) >= shortest && strings.Contains(text, value) })
	})
	return path
}

// isAnnotation reports whether this is one of a Secret's own annotations.
func (p place) isAnnotation() bool {
	return p.start != outsideSecret && len(p.path) == p.start+3 && p.path[p.start].Key == "metadata" && p.path[p.start+1].Key == "annotations"
}
