package secret

import (
	"slices"

	"github.com/goldpin/goldpin/internal/manifest"
)

// Mask stands in a plan for each value that is hidden.
const Mask = "(secret)"

// Masker hides the parts of one object, which may come in several versions. The zero value is for a whole tree.
type Masker struct {
	isSecret bool
	nested   *nestedSecrets
}

// NewMasker is for the versions of an object. It is not safe to use from several goroutines.
func NewMasker(versions ...any) Masker {
	return Masker{
		isSecret: slices.ContainsFunc(versions, func(tree any) bool { return isSecret(manifest.Map(tree), true) }),
		nested:   &nestedSecrets{versions: versions},
	}
}

// Masked returns the value at a path, with Mask for all that is hidden in it.
func (m Masker) Masked(path manifest.Path, value any) any {
	return m.hidden(path, value, func(place, string, any) any { return Mask })
}

func (m Masker) hidden(path manifest.Path, value any, standIn func(at place, secretName string, scalar any) any) any {
	h := hider{place: place{slices.Clip(path), outsideSecret}, least: derived, standIn: standIn}
	if m.isSecret {
		h.start = 0
	} else if m.nested != nil {
		h.start, h.itemDepth = m.nested.around(path)
	}
	masked, _ := h.hide(value)
	return masked
}
