package render

import (
	"context"

	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// Upgrader renders one config's Helm targets as upgrades on the modelled server. It loads a chart when it is first
// asked for, and keeps it until Close. It is safe for concurrent use.
type Upgrader struct {
	view   *view
	charts helm.Renderer
}

// NewUpgrader reads nothing yet.
func NewUpgrader(config *schema.Config, standIn string) *Upgrader {
	return &Upgrader{view: newView(config, Options{StandIn: standIn, Modelled: true})}
}

// Upgrade returns what the target's chart renders over a cluster.
func (u *Upgrader) Upgrade(ctx context.Context, target schema.Target, cluster source.Cluster) (source.Output, error) {
	tree, err := u.view.treeFor(target)
	if err != nil {
		return source.Output{}, err
	}
	return u.charts.Upgrade(ctx, tree, target, cluster)
}

// Close lets go of the charts.
func (u *Upgrader) Close() { u.charts.Close() }
