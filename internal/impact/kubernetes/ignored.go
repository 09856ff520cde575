package kubernetes

import (
	"encoding/json"

	"github.com/goldpin/goldpin/internal/diff"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/kubernetes/kube"
	"github.com/goldpin/goldpin/internal/manifest"
)

// warnOfIgnored reports where the upgraded object differs from one installed afresh: the part of the change that the server ignores.
func (u *upgrade) warnOfIgnored(change *impact.Change, kind *kube.Type) {
	for _, gated := range u.Gated {
		change.NotChecked = true
		impact.Warn(change, "Not checked: %s.", gated)
	}
	if change.Action == impact.Replace {
		return
	}
	for _, difference := range withoutEchoes(kind.Diff(u.Next, u.Fresh, diff.ByPosition)) {
		kept := difference.Old
		if !manifest.Equal(valueAt(u.Live, difference.Path), kept) || kube.IsAllocated(kept) || under(difference.Path, "metadata") {
			continue
		}
		if row := u.firstMatch(u.rules, difference); row != nil && row.action == impact.None {
			continue
		}
		if u.now.isAppliedClientSide() && isClearedClientSide(u, difference) {
			continue
		}
		if u.now.IsSecret() {
			impact.Warn(change, "The server silently ignores the removal: %s stays in the live Secret. Under server-side apply only a key written in data can be removed.", difference.Path)
			continue
		}
		kept, fresh, _ := masked(u.masker(), difference)
		impact.Warn(change, "The server silently ignores part of this: %s stays %s, where a fresh install has it %s.", difference.Path, brief(kept), brief(fresh))
	}
}

func brief(value any) string {
	switch {
	case value == nil:
		return "unset"
	case kube.IsAllocated(value):
		return "chosen by the server"
	}
	text, _ := json.Marshal(value) // a tree always marshals
	return string(text)
}
