package baseline

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/fleetplan"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/render"
	"github.com/goldpin/goldpin/internal/render/source"
	"github.com/goldpin/goldpin/schema"
)

// fleetsOf returns a unit's `flux` and `argocd` targets, which are compared app by app and never rendered whole.
func fleetsOf(unit *schema.Config) (fleets []schema.Target) {
	if unit == nil {
		return nil
	}
	for _, name := range unit.TargetNames() {
		if render.IsFleet(unit.Targets[name]) {
			fleets = append(fleets, unit.Targets[name])
		}
	}
	return fleets
}

func withoutFleets(unit *schema.Config) *schema.Config {
	if fleetsOf(unit) == nil {
		return unit
	}
	return withTargets(unit, slices.DeleteFunc(slices.Collect(maps.Values(unit.Targets)), render.IsFleet)...)
}

// compareFleets judges the fleets, and with them those of the other inputs that a fleet may have taken over. It returns the rest.
func compareFleets(ctx context.Context, base *Snapshot, later Rendered, inputs []impact.Input) (_ fleetplan.Result, rest []impact.Input, err error) {
	if base == nil {
		base = &Snapshot{}
	}
	unit := later.unit
	pairs := pairFleets(fleetsOf(base.Unit), fleetsOf(unit))
	if pairs == nil {
		return fleetplan.Result{}, inputs, nil
	}
	ctx = chartfetch.WithSession(ctx, nil)
	request, hasOneSided := fleetplan.Request{Rules: unit.Impact.Rules, Base: base.name}, false
	if later.Edited != nil {
		request.Edited = sync.OnceValues(later.Edited)
		go request.Edited() //nolint:errcheck // git works meanwhile, and the next call gives the error
	}
	var opened []fleetplan.Side
	defer func() {
		for _, side := range opened {
			side.Checkout.Close()
		}
	}()
	open := func(unit *schema.Config, target schema.Target, standIn string) (side fleetplan.Side) {
		if err == nil && target.Name != "" {
			if side.Checkout, side.Apps, err = render.OpenFleet(ctx, unit, target, standIn); side.Checkout != nil {
				opened = append(opened, side)
			}
		}
		return side
	}
	for _, sides := range pairs {
		was, now := sides[0], sides[1]
		last := now
		if now.Name == "" {
			last = was
		}
		if was.Name != "" && base.lacksFleet(ctx, was) {
			was = schema.Target{}
		}
		target := fleetplan.Target{Label: unit.Label(last.Name), Deployer: impact.Flux, KubeVersion: last.KubeVersion, APIVersions: last.APIVersions}
		target.Record = path.Join(unit.Golden.Dir, last.Name, chartfetch.RecordName)
		if last.Flux == "" {
			target.Deployer = impact.ArgoCD
		}
		target.New, target.Old = open(unit, now, pin.StandIn), open(base.Unit, was, pin.StandIn)
		if len(render.VersionRules(unit)) > 0 {
			target.NewAtOtherVersion = open(unit, now, pin.SecondStandIn)
		}
		request.Targets, hasOneSided = append(request.Targets, target), hasOneSided || was.Name == "" || now.Name == ""
	}
	if err != nil {
		return fleetplan.Result{}, nil, err
	}
	for _, input := range inputs {
		if hasOneSided && (input.Old == nil || input.New == nil) {
			request.Others = append(request.Others, input)
		} else {
			rest = append(rest, input)
		}
	}
	result, err := fleetplan.Compare(ctx, request)
	return result, rest, err
}

// lacksFleet reports whether a target comes from today's config, and the commit does not have its folder.
func (s *Snapshot) lacksFleet(ctx context.Context, target schema.Target) bool {
	if !s.BeforeGoldpin && s.configFault == nil {
		return s.checkIsNew(ctx, target.Name)
	} else if target.Flux == "" {
		return len(glob.Files(s.Unit.Dir, target.ArgoCD))+len(glob.Folders(s.Unit.Dir, target.ArgoCD)) == 0
	}
	_, err := source.TreeOf(s.Unit).Stat(target.Flux)
	return errors.Is(err, fs.ErrNotExist)
}

// pairFleets pairs by name, and then a renamed target by its folder. A side that lacks the target has the zero one.
func pairFleets(old, now []schema.Target) (pairs [][2]schema.Target) {
	sameFiles := func(a, b schema.Target) bool { return a.Flux == b.Flux && slices.Equal(a.ArgoCD, b.ArgoCD) }
	sameName := func(a, b schema.Target) bool { return a.Name == b.Name && (a.Flux == "") == (b.Flux == "") }
	for _, same := range []func(a, b schema.Target) bool{sameName, sameFiles} {
		now = slices.DeleteFunc(now, func(target schema.Target) bool {
			at := slices.IndexFunc(old, func(was schema.Target) bool { return same(was, target) })
			if at >= 0 {
				pairs = append(pairs, [2]schema.Target{old[at], target})
				old = slices.Delete(old, at, at+1)
			}
			return at >= 0
		})
	}
	for _, target := range now {
		pairs = append(pairs, [2]schema.Target{1: target})
	}
	for _, target := range old {
		pairs = append(pairs, [2]schema.Target{0: target})
	}
	return pairs
}
