package kubernetes

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
)

// repetition is what upgrading a chart to itself does, by the installed objects that it does something to.
type repetition map[*entry]repeated

type repeated struct {
	impact.Change
	// next is the object as the upgrade renders it, or nil.
	next *entry
	// traceless is set if the installed object, or the lack of one, is the same afterwards.
	traceless bool
}

func (r repeated) renames(installed *entry) bool {
	return r.next != nil && r.next.id.Name != installed.id.Name
}

// ofReleases picks one render of each input that Helm upgrades.
func ofReleases(pick func(*impact.Release) []manifest.Object) func(impact.Input) []manifest.Object {
	return func(input impact.Input) []manifest.Object {
		if input.Release == nil {
			return nil
		}
		return pick(input.Release)
	}
}

// repetitions returns what every upgrade does with the old charts, and what it will do with the new ones.
func (c *comparison) repetitions(inputs []impact.Input) (past, future repetition) {
	if !slices.ContainsFunc(inputs, func(input impact.Input) bool { return input.Release != nil }) {
		return nil, nil
	}
	past = c.repeat(c.before, newInventory(inputs, ofReleases(func(r *impact.Release) []manifest.Object { return r.OldAgain })))
	future = c.repeat(newInventory(inputs, ofReleases(func(r *impact.Release) []manifest.Object { return r.NewInstalled })),
		newInventory(inputs, ofReleases(func(r *impact.Release) []manifest.Object { return r.NewAgain })))
	return past, future
}

func (c *comparison) repeat(installed, upgraded *inventory) repetition {
	again := comparison{before: installed, after: upgraded, rules: c.rules}
	matched := matching{deleted: slices.DeleteFunc(slices.Clone(installed.entries), func(e *entry) bool { return e.release == nil }), created: upgraded.entries}
	matched.pairByName()
	// What is left over on both sides has chance, the time or the revision in its name.
	matched.pairBy(func(e *entry) (identity, bool) { return templateIdentity(e), true })
	done := repetition{}
	for _, objects := range matched.pairs {
		was, now := objects.was, objects.now
		if change := again.judgeAsDeployed(objects); change.Action != impact.None || len(change.Fields) > 0 {
			oldStays := was.id.Name != now.id.Name && (!was.managed() || was.keptByHelm())
			done[was] = repeated{change, now, change.Action == impact.None || again.live(was) == nil || oldStays}
		}
	}
	for _, object := range matched.deleted {
		change := again.deletion(object)
		done[object] = repeated{*change, nil, change.Handled != ""}
	}
	return done
}

func templateIdentity(e *entry) identity {
	key := kindIdentity(e)
	key.Name = e.Source.File
	return key
}

// pairRenamedEachTime gives a successor to the objects that every upgrade renames, and to a Job that it will from now on.
func (m *matching) pairRenamedEachTime(past, future repetition) {
	if past == nil {
		return
	}
	willBeRenamed := map[identity]bool{}
	for object, done := range future {
		if done.renames(object) && (object.is(jobKind) || !object.managed()) {
			willBeRenamed[templateIdentity(object)] = true
		}
	}
	for _, identify := range []func(*entry) identity{templateIdentity, kindIdentity} {
		m.pairSides(func(e *entry) (identity, bool) { return identify(e), past[e].renames(e) }, func(e *entry) (identity, bool) { return identify(e), true })
	}
	m.pairBy(func(e *entry) (identity, bool) { return templateIdentity(e), willBeRenamed[templateIdentity(e)] })
}

func (c *comparison) markAllRecurring(changes map[*entry]*impact.Change, matched matching, past repetition) {
	mark := func(listed *entry, objects pair) {
		if done, recurs := past[objects.was]; recurs && changes[listed] != nil && !c.markRecurring(changes[listed], objects, done) {
			delete(changes, listed)
		}
	}
	for _, objects := range matched.pairs {
		mark(objects.now, objects)
	}
	for _, object := range matched.deleted {
		mark(object, pair{was: object})
	}
}

// markRecurring tells apart, in the change of an installed object, what an upgrade to the old chart would do as well.
// It reports whether anything is left to say. objects.now is nil for a deletion.
func (c *comparison) markRecurring(change *impact.Change, objects pair, done repeated) bool {
	// Both charts were rendered with the same time and random values, so what differs between them is the change's own.
	var own []impact.Field
	if done.next != nil && objects.now != nil {
		own = c.judge(pair{done.next, objects.now}).Fields
	}
	for i, field := range change.Fields {
		samePath := func(other impact.Field) bool { return other.Path == field.Path }
		change.Fields[i].Recurring = slices.ContainsFunc(done.Fields, samePath) && !slices.ContainsFunc(own, samePath)
	}
	if change.Action != done.Action || change.Severity() != done.Severity() {
		return true
	}
	if edit, isEdited := c.editOfInstalledOnce(objects, done); isEdited {
		*change = edit
		return true
	}
	change.Recurring = true
	if done.traceless {
		return change.RenamedTo != "" || slices.ContainsFunc(change.Fields, impact.IsOwn)
	}
	impact.Warn(change, "%s%s, even with no change to the chart: %s.", impact.EveryUpgradeDoes, done.effect(), done.cause())
	return true
}

func (r repeated) effect() string {
	switch {
	case r.Action == impact.Update:
		return "overwrites it"
	case r.Action == impact.Restart:
		return "restarts it"
	case r.Action == impact.Delete:
		return "deletes it"
	case impact.IsRefused(r.Change) && (r.next.managed() || !r.next.deletedBeforeRun() && !r.next.deletedAfterRun()):
		return "fails on it"
	}
	return "recreates it"
}

func (r repeated) cause() string {
	const varies = " depends on chance, the time, the revision or a lookup"
	switch {
	case r.next == nil:
		return "only an install renders it"
	case r.Action == impact.Delete || r.Action == impact.Replace && r.next.isHook(helmHook) && (r.next.deletedBeforeRun() || r.next.deletedAfterRun()):
		return "Helm deletes it to run a hook"
	case len(r.Fields) == 0:
		return "it" + varies
	}
	return worstField(r.Change).Path + varies
}

func worstField(change impact.Change) impact.Field {
	return slices.MaxFunc(change.Fields, func(a, b impact.Field) int { return int(a.Action - b.Action) })
}

func (r repeated) fix() string {
	switch {
	case r.next == nil:
		return "render it at upgrades too, or give it helm.sh/resource-policy: keep"
	case r.next.isHook(helmHook) && r.Action >= impact.Replace:
		return "run the hook at install only, or accept the finding if it is meant to run each time"
	}
	return "keep the live value with lookup, or take it from the values"
}

// introduced finds what every upgrade will do and did not before.
func introduced(past, future repetition) (findings []impact.Finding) {
	type effect struct {
		identity
		action, severity impact.Action
	}
	effectOn := func(object *entry, done repeated) effect {
		key := identity{ID: placeOf(object), target: object.target}
		if done.renames(object) {
			key = kindIdentity(object)
		}
		return effect{key, done.Action, done.Severity()}
	}
	known := map[effect]bool{}
	for object, done := range past {
		known[effectOn(object, done)] = known[effectOn(object, done)] || !done.traceless
	}
	for object, done := range future {
		// To run at each upgrade is all that such a hook is for.
		onlyForUpgrades := object.isHook(helmHook) && !object.runsAt(preInstall, postInstall) && done.Handled != ""
		if !done.traceless && !onlyForUpgrades && !known[effectOn(object, done)] {
			findings = append(findings, everyUpgradeFinding(object, done.effect()+", because "+done.cause(), done.fix()))
		}
	}
	slices.SortFunc(findings, func(a, b impact.Finding) int { return strings.Compare(a.Why, b.Why) })
	return findings
}

func everyUpgradeFinding(object *entry, what, fix string) impact.Finding {
	return impact.Finding{
		Code: impact.EveryUpgrade, Level: impact.Warning, Target: object.target, Subject: object.id.Kind + "/" + object.id.Name,
		Why: "from now on every upgrade " + what, Fix: fix, Source: object.Source,
	}
}
