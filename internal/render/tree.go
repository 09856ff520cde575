package render

import (
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// TreeFor returns the files as a plan's render of the target sees them, for a caller with a renderer of its own.
func TreeFor(unit *schema.Config, target schema.Target, standIn string) (*source.Tree, error) {
	return newView(unit, Options{StandIn: standIn, Modelled: true}).treeFor(target)
}
