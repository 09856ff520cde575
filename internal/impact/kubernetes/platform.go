// Package kubernetes says what applying new objects over old ones does to a Kubernetes cluster. Its rules are tables.
package kubernetes

import (
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// Platform is Kubernetes as an impact.Platform.
type Platform struct{}

// Owns holds for any document: what is no Kubernetes object is compared too, and marked as not checked.
func (Platform) Owns(manifest.ID) bool { return true }

// Compare is the package's Compare.
func (Platform) Compare(inputs []impact.Input, rules []schema.ImpactRule) impact.Plan {
	return Compare(inputs, rules)
}

// LosesData also holds for a deleted Secret.
func (Platform) LosesData(change impact.Change) bool {
	return change.Severity() >= impact.Replace && holdsData(change.ID()) || change.Severity() == impact.Delete && change.Kind == "Secret"
}

// Restarts also holds for a workload that its deployer deletes and creates again.
func (Platform) Restarts(change impact.Change) bool {
	return change.Action == impact.Restart ||
		change.Action == impact.Replace && change.Handled != "" && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, change.Kind)
}
