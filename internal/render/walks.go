package render

import (
	"context"
	"maps"
	"sync"

	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render/fleet"
	"github.com/goldpin/goldpin/schema"
)

// walks holds the fleets that ReadSources has walked, until OpenFleet takes them. A nil one keeps none.
type walks struct{ kept sync.Map } // walkKey → walk

type walkKey struct {
	unit            *schema.Config
	target, standIn string
}

type walk struct {
	checkout *fleet.Checkout
	apps     []fleet.App
}

type walksKey struct{}

// WalkingOnce has one walk of a fleet serve both ReadSources and OpenFleet. Until done is called, whoever changes
// a unit's files must load its config anew.
func WalkingOnce(ctx context.Context) (_ context.Context, done func()) {
	w := new(walks)
	return context.WithValue(ctx, walksKey{}, w), func() {
		for key := range w.kept.Range {
			if left, found := w.take(key.(walkKey)); found {
				left.checkout.Close()
			}
		}
	}
}

func walksOf(ctx context.Context) *walks {
	w, _ := ctx.Value(walksKey{}).(*walks)
	return w
}

// sources keeps no walk of a unit with other targets: a base is lent files for those after its sources are read.
func (w *walks) sources(ctx context.Context, unit *schema.Config, target schema.Target) (_ []string, isKept bool) {
	if w == nil || !OnlyFleets(maps.Values(unit.Targets)) {
		return nil, false
	}
	checkout, apps, err := OpenFleet(ctx, unit, target, pin.StandIn)
	if err != nil { // it comes up again when the fleet is opened
		if checkout != nil {
			checkout.Close()
		}
		return nil, false
	}
	w.kept.Store(walkKey{unit, target.Name, pin.StandIn}, walk{checkout, apps})
	return checkout.Sources(), true
}

func (w *walks) take(key walkKey) (walk, bool) {
	if w == nil {
		return walk{}, false
	}
	kept, found := w.kept.LoadAndDelete(key)
	taken, _ := kept.(walk)
	return taken, found
}
