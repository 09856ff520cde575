package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/platforms"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/templates"
)

// tryDefaults plans the upgrade of those who set nothing, if no target does.
func (p *prober) tryDefaults(ctx context.Context) error {
	if len(p.next.own) == 0 {
		return nil
	}
	bare := prober{Request: p.Request, starts: starts{newStart(p.old.chart, p.old.target, nil), newStart(p.next.chart, p.next.target, nil)}}
	before, after := bare.old.visit(ctx, nil, true), bare.next.visit(ctx, nil, true)
	return p.keep(ctx, impact.Replace, &bare, trial{before: before, after: after}, p.next.pathOf(valuesFile))
}

// tryAffectedValues sets each value that a change uses in another way. A render can come to such a change and not show
// it, as when a selector gains labels that are empty by default.
func (p *prober) tryAffectedValues(ctx context.Context) error {
	inBoth := p.objectFilesInBoth()
	tried, completed := map[string]bool{}, map[string]settings{}
	for side := range 2 {
		from := p.side(side)
		for _, key := range from.index.keys {
			// A file that came or went does the same with any values, and a name that is no leaf has its parts tried.
			users := slices.DeleteFunc(from.affectedUsers(key), func(user *templates.Statement) bool { return !inBoth[user.File()] })
			if key == "" || len(users) == 0 || p.hasFinding(key) || !p.old.index.reads(key) || len(from.index.children(key)) > 0 && !from.index.usesWhole(key) {
				continue
			}
			if len(tried) >= maxProbes {
				p.plan = impact.Join(p.plan, unseenGoals([]goal{{path: users[0].File()}}, fmt.Sprintf("its changes use more values than %d probes can try", maxProbes)))
				continue
			}
			for _, way := range from.waysTo(users) {
				id := fmt.Sprint(way)
				if _, found := completed[id]; !found {
					completed[id] = p.old.complete(ctx, p.old.known(way))
				}
				set, found := p.withOtherValue(ctx, completed[id], key)
				if id = fmt.Sprint(set); !found || tried[id] {
					continue
				}
				tried[id] = true
				if err := p.tryValue(ctx, set, users[0].Path); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (p *prober) tryValue(ctx context.Context, set settings, path string) error {
	if t := p.render(ctx, set); t.after.fault == nil && p.note(t.before, t.after) {
		return p.keep(ctx, impact.Update, p, t, path)
	}
	return nil
}

// objectFilesInBoth returns the files that make objects, and that both versions have.
func (p *prober) objectFilesInBoth() map[string]bool {
	inBoth := map[string]bool{}
	for _, statement := range p.old.scan.Statements {
		if path := statement.File(); !inBoth[path] && printsObjects(statement) {
			inBoth[path] = slices.ContainsFunc(p.next.files, func(file templates.File) bool { return file.Path == path })
		}
	}
	return inBoth
}

// printsObjects tells a file that makes objects from one that only checks values.
func printsObjects(statement *templates.Statement) bool {
	return statement.StartsObject() || slices.ContainsFunc(statement.Uses, func(use templates.Use) bool { return use.As == templates.AsYAML })
}

// hasFinding reports whether the plan says already that the key has stopped working.
func (p *prober) hasFinding(key templates.Key) bool {
	return slices.ContainsFunc(p.Shown.Findings, func(finding impact.Finding) bool {
		return finding.Code == impact.ValueRemoved && strings.HasPrefix(key.String()+".", finding.Subject+".")
	})
}

// affectedUsers returns the statements that use a key, and that a change has reached.
func (c *chart) affectedUsers(key templates.Key) []*templates.Statement {
	return slices.DeleteFunc(slices.Clone(c.index.users[key]), func(user *templates.Statement) bool { return !c.changes.Affected[user] || isArchive(user.Path) })
}

// withOtherValue adds a value for the key that the old version renders.
func (s starts) withOtherValue(ctx context.Context, way settings, key templates.Key) (settings, bool) {
	const mostValues = 2
	renders := func(set settings) bool { return s.old.renderWith(ctx, set).fault == nil }
	if way.sets(key) || !renders(way) {
		return way, renders(way)
	}
	from := s.old
	if key.In(s.old.defaults) == nil && (key.In(s.next.defaults) != nil || !s.old.index.names(key)) {
		from = s.next // only it says what kind of value the key takes
	}
	if list := key.BeforeItem(); list != key && !templates.Truthy(list.In(way.over(s.old.values))) {
		way = way.with(setting{list, s.old.sample(list), true})
	}
	values := from.otherValues(key, key.In(way.over(from.values)))
	for _, value := range values[:min(len(values), mostValues)] {
		// With no default, even a `true` is a guess.
		one := from.settingOf(key, value)
		one.madeUp = one.madeUp || key.In(from.defaults) == nil
		if set := way.with(one); renders(set) {
			return set, true
		}
	}
	return nil, false
}

// tryBystanders switches on the objects whose templates are as they were, since they may refer to one that has changed,
// or hold the chart's name or appVersion.
func (p *prober) tryBystanders(ctx context.Context) error {
	if p.old.sameMetadata(p.next.chart) && !slices.ContainsFunc(p.Shown.Changes, func(change impact.Change) bool { return !change.OnlyByVersion() }) {
		return nil
	}
	count := 0
	for _, statement := range p.old.scan.Statements {
		g := goal{path: statement.Path, place: statement.Place}
		if !statement.StartsObject() || isArchive(g.path) || p.isReached(0, g) {
			continue
		}
		if ways := p.old.waysTo([]*templates.Statement{statement}); len(ways) > 0 && count < maxProbes {
			count++
			t := p.render(ctx, ways[0])
			if t.before.fault == nil && t.after.fault == nil {
				p.note(t.before, t.after)
			}
			if err := p.keep(ctx, impact.Replace, p, t, g.path); err != nil {
				return err
			}
		}
	}
	return nil
}

// keep adds to the plan a trial's findings, and its changes from the least action up, as far as the plan has none like them.
func (p *prober) keep(ctx context.Context, least impact.Action, by *prober, t trial, path string) error {
	if t.before.fault != nil || t.after.fault != nil || len(t.forNew) > len(t.forOld) {
		return nil
	}
	shown := impact.Join(p.Shown, p.plan)
	if !p.mayShowMore(t, shown, least) {
		return nil
	}
	v, err := by.judge(ctx, t, path)
	v.plan = unlike(withStraysHandled(v.plan, t.before.objects), shown, t, least)
	if len(v.values) == 0 {
		v.plan = withDefaultsOnly(v.plan)
	}
	p.plan = impact.Join(p.plan, v.beyond(shown))
	return err
}

// mayShowMore compares the two installs. Most trials show nothing new, and that is much quicker than to plan the upgrade.
func (p *prober) mayShowMore(t trial, shown impact.Plan, least impact.Action) bool {
	installs := platforms.Compare([]impact.Input{{Old: p.old.inNamespace(t.before), New: p.next.inNamespace(t.after), KubeVersion: t.after.kubeVersion, APIVersions: t.after.apiVersions}}, p.Rules)
	quick := unlike(installs, shown, t, least)
	return len(quick.Changes)+len(quick.Findings) > 0
}

// inNamespace writes out the release's namespace, so that an object which leaves it is not taken for the same.
func (s start) inNamespace(v visit) []manifest.Object {
	_, namespace := helm.ReleaseOf(s.target)
	objects := slices.Clone(v.objects)
	for i, object := range objects {
		if object.ID().Namespace == "" {
			objects[i].Tree = assign(object.Tree, []string{"metadata", "namespace"}, namespace)
		}
	}
	return objects
}

// withStraysHandled takes for handled the move of an object that holds no data to the namespace where values had put the others.
// It did not work where it was.
func withStraysHandled(plan impact.Plan, before []manifest.Object) impact.Plan {
	for i, change := range plan.Changes {
		namespace, name, moves := strings.Cut(change.RenamedTo, "/")
		holdsData := slices.Contains([]string{"Secret", "PersistentVolumeClaim", "StatefulSet"}, change.Kind)
		if moves && name == change.Name && !holdsData && slices.ContainsFunc(before, func(object manifest.Object) bool { return object.ID().Namespace == namespace }) {
			plan.Changes[i].Handled = "it joins the chart's other objects in their namespace"
		}
	}
	return plan
}

func withDefaultsOnly(plan impact.Plan) impact.Plan {
	for i, change := range plan.Changes {
		plan.Changes[i].Warnings = append(slices.Clip(change.Warnings), "This is for those who set no values, as no target does.")
	}
	for i := range plan.Findings {
		plan.Findings[i].Why = "with no values set, " + plan.Findings[i].Why
	}
	return plan
}

// unlike returns what a trial's plan has for objects of which less is shown. An object that the trial's values have
// renamed counts as the one of its kind that is not there.
func unlike(plan, shown impact.Plan, t trial, least impact.Action) (rest impact.Plan) {
	there := map[string]bool{}
	for _, object := range slices.Concat(t.before.objects, t.after.objects) {
		there[subjectOf(object)] = true
	}
	same := func(subject, other string) bool {
		kind, _, _ := strings.Cut(subject, "/")
		return subject == other || !there[other] && strings.HasPrefix(other, kind+"/")
	}
	isNew := func(change impact.Change) bool {
		return change.Severity() >= least && !change.Recurring && !slices.ContainsFunc(shown.Changes, func(other impact.Change) bool {
			return other.Severity() >= change.Severity() && same(change.Kind+"/"+change.Name, other.Kind+"/"+other.Name)
		})
	}
	for _, change := range plan.Changes {
		// The create of a rename goes with its delete.
		if change.RenamedFrom == "" && isNew(change) || change.RenamedFrom != "" && slices.ContainsFunc(rest.Changes, func(gone impact.Change) bool { return gone.Kind == change.Kind && gone.RenamedTo != "" }) {
			rest.Changes = append(rest.Changes, change)
		}
	}
	for _, finding := range plan.Findings {
		if !slices.ContainsFunc(shown.Findings, func(other impact.Finding) bool {
			return other.Code == finding.Code && same(finding.Subject, other.Subject)
		}) {
			rest.Findings = append(rest.Findings, finding)
		}
	}
	return rest
}
