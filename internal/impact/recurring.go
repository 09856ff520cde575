package impact

import (
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/manifest"
)

// repetition is what upgrading a chart to itself does, by the installed objects that it does something to.
type repetition map[*entry]repeated

type repeated struct {
	Change
	// next is the object as the upgrade renders it, or nil.
	next *entry
	// traceless is set if the installed object, or the lack of one, is the same afterwards.
	traceless bool
}

func (r repeated) renames(installed *entry) bool {
	return r.next != nil && r.next.id.Name != installed.id.Name
}

// ofReleases picks one render of each input that Helm upgrades.
func ofReleases(pick func(*Release) []manifest.Object) func(Input) []manifest.Object {
	return func(input Input) []manifest.Object {
		if input.Release == nil {
			return nil
		}
		return pick(input.Release)
	}
}

// repetitions returns what every upgrade does with the old charts, and what it will do with the new ones.
func (c *comparison) repetitions(inputs []Input) (past, future repetition) {
	if !slices.ContainsFunc(inputs, func(input Input) bool { return input.Release != nil }) {
		return nil, nil
	}
	past = c.repeat(c.before, newInventory(inputs, ofReleases(func(r *Release) []manifest.Object { return r.OldAgain })))
	future = c.repeat(newInventory(inputs, ofReleases(func(r *Release) []manifest.Object { return r.NewInstalled })),
		newInventory(inputs, ofReleases(func(r *Release) []manifest.Object { return r.NewAgain })))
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
		if change := again.judgeAsDeployed(objects); change.Action != None || len(change.Fields) > 0 {
			oldStays := was.id.Name != now.id.Name && (!was.managed() || was.keptByHelm())
			done[was] = repeated{change, now, change.Action == None || again.live(was) == nil || oldStays}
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

func (c *comparison) markAllRecurring(changes map[*entry]*Change, matched matching, past repetition) {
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
func (c *comparison) markRecurring(change *Change, objects pair, done repeated) bool {
	// Both charts were rendered with the same time and random values, so what differs between them is the change's own.
	var own []Field
	if done.next != nil && objects.now != nil {
		own = c.judge(pair{done.next, objects.now}).Fields
	}
	for i, field := range change.Fields {
		samePath := func(other Field) bool { return other.Path == field.Path }
		change.Fields[i].Recurring = slices.ContainsFunc(done.Fields, samePath) && !slices.ContainsFunc(own, samePath)
	}
	if change.Action != done.Action || change.Severity() != done.Severity() {
		return true
	}
	change.Recurring = true
	if done.traceless {
		return change.RenamedTo != "" || slices.ContainsFunc(change.Fields, isOwn)
	}
	change.warn("%s%s, even with no change to the chart: %s.", everyUpgrade, done.effect(), done.cause())
	return true
}

const everyUpgrade = "Every upgrade "

func (r repeated) effect() string {
	switch {
	case r.Action == Update:
		return "overwrites it"
	case r.Action == Restart:
		return "restarts it"
	case r.Action == Delete:
		return "deletes it"
	case isRefused(r.Change) && (r.next.managed() || !r.next.deletedBeforeRun() && !r.next.deletedAfterRun()):
		return "fails on it"
	}
	return "recreates it"
}

func (r repeated) cause() string {
	const varies = " depends on chance, the time, the revision or a lookup"
	switch {
	case r.next == nil:
		return "only an install renders it"
	case r.Action == Delete || r.Action == Replace && r.next.isHook(helmHook) && (r.next.deletedBeforeRun() || r.next.deletedAfterRun()):
		return "Helm deletes it to run a hook"
	case len(r.Fields) == 0:
		return "it" + varies
	}
	return worstField(r.Change).Path + varies
}

func worstField(change Change) Field {
	return slices.MaxFunc(change.Fields, func(a, b Field) int { return int(a.Action - b.Action) })
}

func (r repeated) fix() string {
	switch {
	case r.next == nil:
		return "render it at upgrades too, or give it helm.sh/resource-policy: keep"
	case r.next.isHook(helmHook) && r.Action >= Replace:
		return "run the hook at install only, or accept the finding if it is meant to run each time"
	}
	return "keep the live value with lookup, or take it from the values"
}

// isRefused reports whether the server refuses the change. An object that gets another name is created anew instead.
func isRefused(change Change) bool {
	return change.Severity() == Replace && !slices.ContainsFunc(change.Fields, func(field Field) bool { return field.Path == "metadata.name" })
}

// introduced finds what every upgrade will do and did not before.
func introduced(past, future repetition) (findings []Finding) {
	type effect struct {
		identity
		action, severity Action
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
	slices.SortFunc(findings, func(a, b Finding) int { return strings.Compare(a.Why, b.Why) })
	return findings
}

func everyUpgradeFinding(object *entry, what, fix string) Finding {
	return Finding{
		Code: EveryUpgrade, Level: Warning, Target: object.target, Subject: object.id.Kind + "/" + object.id.Name,
		Why: "from now on every upgrade " + what, Fix: fix, Source: object.Source,
	}
}

// WithoutRecurring returns the plan less what chance, the time, the revision or a hook did at every upgrade already.
func WithoutRecurring(plan Plan) Plan {
	return withChanges(plan, withoutRecurring)
}

// ForNotes returns the plan less what release notes leave out: hooks that an upgrade does not run, and what every upgrade
// did already, unless that deletes data or fails.
func ForNotes(plan Plan) Plan {
	return withChanges(plan, func(change Change) (Change, bool) {
		change = forUsers(change)
		losesData := change.Severity() >= Replace && holdsData(change.ID()) || change.Severity() == Delete && change.Kind == "Secret"
		if losesData || isRefused(change) {
			return change, true
		}
		isNew := slices.ContainsFunc(plan.Findings, func(f Finding) bool { return f.Code == EveryUpgrade && f.Subject == change.Kind+"/"+change.Name })
		if change.OnlyByVersion() && change.Severity() < Replace && !isNew || slices.Contains(change.Warnings, hookIsSkipped) {
			return change, false
		}
		return withoutRecurring(change)
	})
}

func withChanges(plan Plan, keep func(Change) (Change, bool)) Plan {
	all := plan.Changes
	plan.Changes = nil
	for _, change := range all {
		if change, kept := keep(change); kept {
			plan.Changes = append(plan.Changes, change)
		}
	}
	return Join(plan)
}

func withoutRecurring(change Change) (Change, bool) {
	if !change.Recurring {
		return change, true
	}
	change.Fields = slices.DeleteFunc(slices.Clone(change.Fields), func(field Field) bool { return field.Recurring })
	change.Warnings = slices.DeleteFunc(slices.Clone(change.Warnings), func(warning string) bool { return strings.HasPrefix(warning, everyUpgrade) })
	change.Action, change.Recurring = None, false
	for _, field := range change.Fields {
		change.Action = max(change.Action, field.Action)
	}
	if change.Action < Replace {
		change.Handled = ""
	} else if change.Handled == "" {
		change.Action = Update // the object is replaced with or without this change
	}
	return change, len(change.Fields) > 0
}
