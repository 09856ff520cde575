package secret

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// Mask stands in a plan for each value that is hidden.
const Mask = "(secret)"

// Masker hides the parts of one object, which may come in several versions. The zero value is for a whole tree.
type Masker struct {
	isSecret bool
	// starts has the depth of the Secret for each path that leads from one to something hidden. A list's items move,
	// so its keys do not tell them apart.
	starts map[string]int
}

// NewMasker finds the Secrets in each version of an object.
func NewMasker(versions ...any) Masker {
	m := Masker{starts: map[string]int{}}
	h := hider{place: place{start: outsideSecret}, least: derived, standIn: func(at place, _ string, value any) any {
		for end := len(at.path); at.start > 0 && end > at.start; end-- {
			m.starts[anyItem(at.path[:end])] = at.start
		}
		return value
	}}
	for _, tree := range versions {
		m.isSecret = m.isSecret || isSecret(manifest.Map(tree), true)
		h.hide(tree)
	}
	return m
}

// Masked returns the value at a path, with Mask for all that is hidden in it.
func (m Masker) Masked(path manifest.Path, value any) any {
	at := place{slices.Clone(path), outsideSecret}
	if m.isSecret {
		at.start = 0
	} else if len(m.starts) > 0 {
		if start, found := m.starts[anyItem(path)]; found {
			at.start = start
		}
	}
	h := hider{place: at, least: derived, standIn: func(place, string, any) any { return Mask }}
	masked, _ := h.hide(value)
	return masked
}

// anyItem spells a path so that it is the same for each item of a list.
func anyItem(path manifest.Path) string {
	var text strings.Builder
	for _, segment := range path {
		if text.WriteByte(0); segment.Kind == manifest.ByKey {
			text.WriteString("." + segment.Key)
		}
	}
	return text.String()
}
