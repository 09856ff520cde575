package kubernetes

import (
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/secret"
)

func (p pair) masker() secret.Masker { return secret.NewMasker(p.was.Tree, p.now.Tree) }

// masked returns a difference's two values as they may be shown. If nothing is left of the difference, both are Mask.
func masked(masker secret.Masker, difference kube.Difference) (old, next any, whole bool) {
	old, next = masker.Masked(difference.Path, difference.Old), masker.Masked(difference.Path, difference.New)
	if manifest.Equal(old, next) && !manifest.Equal(difference.Old, difference.New) {
		return secret.Mask, secret.Mask, true
	}
	areBothShown := old != nil && old != secret.Mask && next != secret.Mask
	if areBothShown && !manifest.Equal(next, difference.New) { // but for a hidden part
		next = masker.MaskedAgainst(difference.Path, difference.Old, difference.New)
	}
	return old, next, old == secret.Mask && (next == nil || next == secret.Mask) || old == nil && next == secret.Mask
}

// withoutSecrets is for a message that a CRD's rule has made from the object.
func (e *entry) withoutSecrets(message string) string {
	if kube.Builtin(e.kind()) != nil {
		return message
	}
	return secret.Scrub(message, secret.Values(e.Object), secret.Wording{})
}
