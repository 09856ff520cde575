package render

import (
	"context"
	"iter"

	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// fleetKind is the row of a deployer.
func fleetKind(is func(schema.Target) bool, find fleet.Finder) *kind {
	return &kind{is: is, find: find, new: func() source.Renderer { return fleet.Renderer{Find: find} }}
}

// IsFleet reports whether a target is a list of apps.
func IsFleet(target schema.Target) bool { return kindOf(target).find != nil }

// OnlyFleets reports whether there are targets, and each is a fleet.
func OnlyFleets(targets iter.Seq[schema.Target]) (hasAny bool) {
	for target := range targets {
		if hasAny = true; !IsFleet(target) {
			return false
		}
	}
	return hasAny
}

// OpenFleet returns such a target's apps as a plan sees them, with their charts not rendered. Close the checkout, if there is one.
func OpenFleet(ctx context.Context, unit *schema.Config, target schema.Target, standIn string) (*fleet.Checkout, []fleet.App, error) {
	if kept, found := walksOf(ctx).take(walkKey{unit, target.Name, standIn}); found {
		return kept.checkout, kept.apps, nil
	}
	tree, err := TreeFor(unit, target, standIn)
	if err != nil {
		return nil, nil, err
	}
	checkout := fleet.Open(ctx, tree, target)
	apps, err := checkout.Apps(ctx, kindOf(target).find)
	return checkout, apps, err
}
