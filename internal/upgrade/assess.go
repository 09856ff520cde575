package upgrade

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/deployed"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/installation"
	"github.com/goldpin/goldpin/internal/notes"
	"github.com/goldpin/goldpin/internal/pin"
	"github.com/goldpin/goldpin/internal/versiontag"
	"github.com/goldpin/goldpin/schema"
)

// These bound the time that one consumer can take.
const (
	maxInstallations = 50
	maxTimeouts      = 3
)

// assessment is all that is known of what an edit does to a consumer. The verdict and the notes are both made from it.
type assessment struct {
	installations []installed
	// skipped counts the installations that were not rendered.
	skipped int
	// unrendered holds the moved pins that choose something else than a Helm release, or that as well.
	unrendered []unrendered
	doubts     []deployed.Doubt
	// gaps counts what is missing that another run might find.
	gaps int
}

// installed is a Helm release and what the upgrade does to it. targets are the producer's that render its chart.
type installed struct {
	notes.Installation
	targets []string
}

// unrendered is a pin with nothing to render. folder is what it takes of the producer, or "" if that is not known.
type unrendered struct {
	pin    pin.Pin
	folder string
}

// group is the uses that have the very same settings.
type group struct {
	upgrade upgrade
	uses    []deployed.Use
	// mover is a pin that gives them their version, and pins are all that they account for.
	mover pin.Pin
	pins  []pin.Pin
}

func (d *Describer) assess(ctx context.Context, to Release, consumer Consumer) (a assessment) {
	mayChoose := movedChoosers(to.Unit, consumer)
	r := newReader(consumer, mayChoose)
	var found deployed.Found
	if len(mayChoose) > 0 {
		var err error
		if found, err = d.find(ctx, r); err != nil {
			a.doubts = []deployed.Doubt{{Why: "what else in this repository may change the values is not known, because " + err.Error()}}
			if !slices.Contains([]error{errRequests, errBytes, errRounds}, err) {
				a.gaps++
			}
		}
	}
	a.doubts = append(a.doubts, found.Doubts...)
	groups := d.groupUses(ctx, to, consumer, mayChoose, found.Uses, &a)
	timeouts := 0
	for _, g := range groups {
		if g.uses[0].IsChart && (len(a.installations) >= maxInstallations || timeouts >= maxTimeouts) {
			a.skipped++
			continue
		}
		one, err := d.install(ctx, g, r.repository.Files)
		if _, lacksHistory := errors.AsType[*unknown](err); !g.uses[0].IsChart && (lacksHistory || errors.Is(err, errNoChart) || errors.Is(err, errUnread)) {
			a.unrendered = append(a.unrendered, unrendered{g.mover, path.Clean(g.uses[0].Takes)})
			continue
		}
		if err != nil {
			one.Failure = err.Error()
		}
		if err != nil && (one.HasValues || !errors.Is(err, errNoChart)) && !errors.Is(err, errUnread) {
			a.gaps++
		}
		if errors.Is(err, installation.ErrTime) {
			timeouts++
		}
		a.installations = append(a.installations, one)
	}
	for _, p := range filtered(consumer.Pins, pin.Pin.Moved) {
		d.account(ctx, to, consumer, p, groups, &a)
	}
	return a
}

func ruleOf(unit *schema.Config, p pin.Pin) schema.Pin {
	if p.Rule < len(unit.Pins) {
		return unit.Pins[p.Rule]
	}
	return schema.Pin{}
}

// movedChoosers returns the moved pins that may choose a chart.
func movedChoosers(unit *schema.Config, consumer Consumer) []pin.Pin {
	return filtered(consumer.Pins, func(p pin.Pin) bool { return p.Moved() && mayChooseChart(unit, consumer, p) })
}

// mayChooseChart holds for a pin in one of a deployer's objects, or in what may be a variable for one.
func mayChooseChart(unit *schema.Config, consumer Consumer, p pin.Pin) bool {
	if p.Version == nil || len(p.Releases) > 0 || ruleOf(unit, p).Image != "" {
		return p.Version != nil && len(p.Releases) > 0
	}
	_, found := deployed.ChooserAt(p.File, consumer.Edited[p.File], p.Line)
	return found
}

// groupUses gives each use the pins that move it. Those with the same settings and versions share one render.
func (d *Describer) groupUses(ctx context.Context, to Release, consumer Consumer, pins []pin.Pin, uses []deployed.Use, a *assessment) (groups []*group) {
	byKey := map[string]*group{}
	for _, use := range uses {
		movers := filtered(pins, func(p pin.Pin) bool { return isWrittenAs(p.Old, use.Old) && isWrittenAs(p.New, use.New) })
		if len(movers) == 0 {
			a.doubts = append(a.doubts, deployed.Doubt{File: use.File, Why: "the edit gives it a version that no pin explains"})
			continue
		}
		u := d.upgradeFor(ctx, to, movers[0])
		key := fingerprint(u.from.String(), use.Kind, use.Takes, use.IsChart, use.Before, use.After, use.Unread, use.Name)
		if byKey[key] == nil {
			byKey[key] = &group{upgrade: u, mover: movers[0]}
			groups = append(groups, byKey[key])
		}
		byKey[key].uses = append(byKey[key].uses, use)
		byKey[key].pins = append(byKey[key].pins, filtered(movers, func(p pin.Pin) bool {
			if len(p.Releases) > 0 || p.File != use.VersionIn.File {
				return len(p.Releases) > 0 && use.IsChart
			}
			start, _ := deployed.ChooserAt(p.File, consumer.Edited[p.File], p.Line)
			return start == use.VersionIn.Line
		})...)
	}
	return groups
}

// isWrittenAs allows for refs/tags/ before a pin's text.
func isWrittenAs(pinned, field string) bool {
	return field == pinned || strings.HasSuffix(field, "/"+pinned)
}

// account makes sure that a moved pin is rendered, has nothing to render, or is in doubt.
func (d *Describer) account(ctx context.Context, to Release, consumer Consumer, p pin.Pin, groups []*group, a *assessment) {
	doubt := func(why string) { a.doubts = append(a.doubts, deployed.Doubt{File: p.File, Why: why}) }
	isDependency := path.Base(p.File) == "Chart.yaml" || path.Base(p.File) == "requirements.yaml"
	switch {
	case slices.ContainsFunc(groups, func(g *group) bool {
		return slices.ContainsFunc(g.pins, func(other pin.Pin) bool { return other.Position == p.Position })
	}):
	case len(p.Releases) > 0 && len(a.doubts) > 0: // which tell why
	case len(p.Releases) > 0:
		doubt("no release was found that its pin reaches")
	case ruleOf(to.Unit, p).Chart != "" && !isDependency:
		doubt("its pin chooses the chart, and the values that go with it are not read")
	default:
		a.unrendered = append(a.unrendered, unrendered{p, remoteFolder(ruleOf(to.Unit, p), consumer.Edited[p.File], p.Line)})
	}
	if p.Floats && d.admitsLater(ctx, to, p) {
		doubt("its pin also admits a later release than this one")
	}
}

func (d *Describer) admitsLater(ctx context.Context, to Release, p pin.Pin) bool {
	p.Old = p.New
	for _, version := range d.Versions(ctx, to) {
		if versiontag.IsStable(version) && version.GreaterThan(to.Version) && pin.Admits(p, version) {
			return true
		}
	}
	return false
}

var errUnread = errors.New("its values cannot be read")

// install compares the charts at both ends of an upgrade. Its errors are safe to show.
func (d *Describer) install(ctx context.Context, g *group, files pin.Files) (one installed, err error) {
	use, u := g.uses[0], g.upgrade
	one.Installation = notes.Installation{Kind: use.Kind, Namespace: use.Namespace, Name: use.Name, From: u.from.String(), To: u.to.Version.String(), Unread: use.Unread}
	for _, use := range g.uses {
		one.Files, one.Overlays = append(one.Files, use.File), append(one.Overlays, use.Overlay)
	}
	one.HasValues = use.After == nil || len(use.After.Release.Values)+len(use.After.Release.Parameters)+len(use.After.Options.Chart.DefaultsFrom)+len(use.Unread) > 0
	if use.Before == nil || use.After == nil {
		return one, errUnread
	} else if len(chartTargets(u.to.Unit)) == 0 {
		return one, errNoChart
	}
	old, now, err := d.history.exportBoth(ctx, u)
	if err != nil {
		return one, err
	}
	request := installation.Request{Release: use.After.Release, Options: use.After.Options, Rules: now.Impact.Rules}
	if fingerprint(use.Before) != fingerprint(use.After) {
		request.Before = use.Before
	}
	if request.Old, err = d.findChart(ctx, old.Unit, use, &u.from, false); err != nil {
		return one, err
	}
	if request.New, err = d.findChart(ctx, now, use, u.to.Version, now == u.to.Unit); err != nil {
		return one, err
	}
	for _, name := range now.TargetNames() {
		if now.Targets[name].Helm == request.New.Folder {
			one.targets = append(one.targets, now.Label(name))
		}
	}
	// The key covers all that the child is given, so a result is shared only by those who would get the same.
	one.Result, err = d.installations.get(fingerprint(request), func() (installation.Result, error) { return installation.Compare(ctx, request) })
	if file := old.DoubtfulInput(request.Old.Folder); file != "" {
		one.Plan = impact.Join(one.Plan, impact.Plan{Unseen: []impact.Unseen{{File: file, Why: "a file of the chart may not be as it was at " + u.fromTag()}}})
	}
	if before, after := use.Before.Release, use.After.Release; before.Name != after.Name || before.Namespace != after.Namespace {
		one.Plan = impact.Join(one.Plan, impact.Plan{Unseen: []impact.Unseen{{Why: "the edit gives the release another name or namespace"}}})
	}
	d.addChartFindings(ctx, g, files, &one)
	return one, err
}
