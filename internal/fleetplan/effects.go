package fleetplan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/pin"
)

// withAppEffects adds what happens to an app as a whole, to its owner's change and to those of its objects.
func (j judgement) withAppEffects(pairs []*pair) judgement {
	for _, p := range pairs {
		if !p.changed {
			continue
		}
		if p.now == nil {
			j.tellWhatGoes(p)
			continue
		}
		if why := p.reinstall(); why != "" && !p.isRecreated() {
			j.warnOwner(p, "%s.", why)
			if owner := j.ownerChange(p); !p.isComparable() && owner != nil {
				impact.AddField(owner, impact.Field{Path: "status.history", Old: "the old release", New: "a new one", Action: impact.Replace, Subject: "the release", Why: why})
			}
		}
		if p.waitsForVersion() {
			const warning = "%s does not deploy the edited chart until its version moves from %s."
			if !j.warnObjects(p, warning, p.target.Deployer, p.now.ChartVersion) {
				j.warnOwner(p, warning, p.target.Deployer, p.now.ChartVersion)
			}
		}
		if why := p.now.Policy.Paused; why != "" {
			j.warnObjects(p, "%s does not apply this while %s.", p.target.Deployer, why)
		}
	}
	return j
}

func (p *pair) waitsForVersion() bool {
	was, now := p.was, p.now
	return was != nil && was.Release != nil && now.Release != nil && was.Known() && now.Known() &&
		now.Release.WaitsForVersion != "" && now.Release.WaitsForVersion == was.Release.WaitsForVersion &&
		was.ChartDigest != now.ChartDigest && was.ChartVersion == now.ChartVersion && now.ChartVersion != "" &&
		!strings.Contains(now.ChartVersion, pin.StandIn) // the next release moves it
}

// warnObjects reports whether any of the app's objects changes.
func (j *judgement) warnObjects(p *pair, format string, args ...any) (warned bool) {
	for i, change := range j.Changes {
		if j.apps[change.Target].pair == p && change.Action != impact.None {
			impact.Warn(&j.Changes[i], format, args...)
			warned = true
		}
	}
	return warned
}

func (j *judgement) ownerChange(p *pair) *impact.Change {
	last := p.either()
	for i, change := range j.Changes {
		if at := j.apps[change.Target]; at.pair != nil && at.target == p.target && at.cluster == last.OwnerCluster && change.ID() == last.Owner.ID() {
			return &j.Changes[i]
		}
	}
	return nil
}

// warnOwner gives an owner that is as it was an entry of its own.
func (j *judgement) warnOwner(p *pair, format string, args ...any) {
	if last := p.either(); j.ownerChange(p) == nil {
		id := last.Owner.ID()
		j.Changes = append(j.Changes, impact.Change{
			Target: j.keyOf(placed{p, last.OwnerCluster}), Group: id.Group, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name,
			Fields: []impact.Field{}, Source: last.Owner.Source,
		})
	}
	impact.Warn(j.ownerChange(p), format, args...)
}

// tellWhatGoes names, at an owner that is deleted, the objects that go with it and those that stay, at any depth.
func (j *judgement) tellWhatGoes(p *pair) {
	owner := j.ownerChange(p)
	if owner == nil || owner.Action != impact.Delete || owner.Handled != "" {
		return
	}
	var going, staying []string
	for _, change := range j.Changes {
		below := j.apps[change.Target].pair
		for below != nil && below != p && below.now == nil {
			below = below.was.parent
		}
		switch {
		case below != p || change.Action != impact.Delete || change.ID() == owner.ID():
		case change.Handled == "":
			going = append(going, change.ID().String())
		default:
			staying = append(staying, change.ID().String())
		}
	}
	if going != nil {
		impact.Warn(owner, "These go with it: %s.", some(going))
	}
	if staying != nil {
		impact.Warn(owner, "These stay: %s.", some(staying))
	}
}

func some(names []string) string {
	const most = 20
	if slices.Sort(names); len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(names, ", ")
}
