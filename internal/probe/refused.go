package probe

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/internal/render/helm"
	"github.com/goldpin/goldpin/internal/templates"
	"github.com/goldpin/goldpin/schema"
)

// refusal is the finding for settings that the old version took and the new one does not.
func (s starts) refusal(ctx context.Context, set settings, fault diag.Diagnostic) impact.Finding {
	subject := valuesFile
	for _, one := range set {
		if one.key != "" {
			subject = one.key.BeforeItem().String()
		}
	}
	return impact.Finding{
		Code: impact.ValuesRefused, Level: impact.Breaking, Subject: subject, Values: s.old.shown(ctx, set), Source: diag.Position{File: fault.File},
		Why: "the chart no longer renders with these values: " + fault.Problem, Fix: "change your values as that message asks",
	}
}

// fewest leaves out the settings that the refusal does not take, so that it blames none of them.
func (s starts) fewest(ctx context.Context, set settings, fault diag.Diagnostic) settings {
	for i := len(set) - 1; i >= 0; i-- {
		fewer := slices.Delete(slices.Clone(set), i, i+1)
		if same := s.next.renderWith(ctx, fewer).fault; same != nil && same.Problem == fault.Problem && s.old.renderWith(ctx, fewer).fault == nil {
			set = fewer
		}
	}
	return set
}

// refusedTargets tries on the new version no values at all, and those that each target had. A change that mends the
// targets as it goes does not mend the values of other users.
func refusedTargets(ctx context.Context, old, next *chart, label string) (findings []impact.Finding) {
	for i, target := range slices.Concat(old.Targets[:1], old.Targets) {
		if bare, found := next.bareTarget(); found && (i == 0 || setsNothing(target)) && sameServer(bare, target) {
			continue // the plan has rendered it
		}
		own, whose := schema.Tree{}, "no values set"
		if i > 0 && target.TestValues() != "" {
			continue
		} else if i > 0 {
			own, _ = helm.ReadValues(old.Tree, target) // the plan has reported any fault
			whose = "the values that target " + target.Name + " had"
		}
		from := newStart(next, target, own)
		if from.renderWith(ctx, nil).fault == nil || newStart(old, target, own).renderWith(ctx, nil).fault != nil {
			continue
		}
		fault := from.renderWith(ctx, nil).fault
		if !slices.ContainsFunc(findings, func(other impact.Finding) bool { return strings.HasSuffix(other.Why, fault.Problem) }) {
			finding := starts{from, from}.refusal(ctx, from.complete(ctx, nil), *fault)
			finding.Target, finding.Values, finding.Why = label, nil, "the chart no longer renders with "+whose+": "+fault.Problem
			findings = append(findings, finding)
		}
	}
	return findings
}

func setsNothing(target schema.Target) bool { return len(target.Values)+len(target.ValuesInline) == 0 }

func sameServer(a, b schema.Target) bool {
	return a.Release == b.Release && a.Namespace == b.Namespace && a.KubeVersion == b.KubeVersion && slices.Equal(a.APIVersions, b.APIVersions)
}

// bareTarget returns a target that sets no values.
func (c *chart) bareTarget() (schema.Target, bool) {
	at := slices.IndexFunc(c.Targets, setsNothing)
	return c.Targets[max(at, 0)], at >= 0
}

// refusedValues tries on the new version the values that the old one's defaults, schema and templates name.
func refusedValues(ctx context.Context, both starts) (plan impact.Plan) {
	trials := slices.Concat(both.refusedDefaults(ctx, "", both.old.loaded.Root.Values), both.shapeTrials(), both.schemaTrials())
	for _, set := range trials[:min(len(trials), maxKeys)] {
		finding, found := both.refusalOf(ctx, set)
		if found && !slices.ContainsFunc(plan.Findings, func(other impact.Finding) bool { return other.Subject == finding.Subject }) {
			plan.Findings = append(plan.Findings, finding)
		}
	}
	for _, set := range both.shapeTrials() {
		finding, found := both.misreadingOf(ctx, set)
		if found && !slices.ContainsFunc(plan.Findings, func(other impact.Finding) bool { return other.Subject == finding.Subject }) {
			plan.Findings = append(plan.Findings, finding)
		}
	}
	if key, found := both.newlyConstrained(); found && len(plan.Findings) == 0 {
		plan.Unseen = []impact.Unseen{{File: both.next.pathOf(schemaFile), Why: "it may refuse values of " + key.String() + " that users have, and no probe knows those"}}
	}
	return plan
}

func (s starts) refusalOf(ctx context.Context, set settings) (impact.Finding, bool) {
	after := s.next.renderWith(ctx, set)
	if after.fault == nil {
		return impact.Finding{}, false
	}
	before := s.old.renderWith(ctx, set)
	return s.refusal(ctx, set, *after.fault), before.fault == nil && !s.old.spoils(ctx, before)
}

// misreadingOf finds a value of the old shape that the new version renders into something that nobody can run.
func (s starts) misreadingOf(ctx context.Context, set settings) (impact.Finding, bool) {
	before, after := s.old.renderWith(ctx, set), s.next.renderWith(ctx, set)
	key := set[len(set)-1].key
	finding := s.refusal(ctx, set, diag.Diagnostic{Position: diag.Position{File: s.next.pathOf(valuesFile)}})
	finding.Why, finding.Fix = "the chart takes it in another form now, and makes an unusable object of the old one", "write it as the new values.yaml does"
	without := s.next.renderWith(ctx, set.without(key))
	return finding, before.fault == nil && after.fault == nil && without.fault == nil && !s.old.spoils(ctx, before) && s.next.spoils(ctx, after) && !s.next.spoils(ctx, without)
}

// refusedDefaults returns the old defaults under a key that the new version refuses. People copy values.yaml, and keep them.
func (s starts) refusedDefaults(ctx context.Context, key templates.Key, defaults any) (trials []settings) {
	var set settings
	for _, leaf := range appendKeys(nil, "", defaults) {
		// One that is empty, or that the old version did not read, was of use to nobody.
		if value := leaf.In(defaults); manifest.Map(value) == nil && (templates.Truthy(value) || value == false) && s.old.index.reads(key+leaf) {
			set = append(set, setting{key: key + leaf, value: value})
		}
	}
	if len(set) == 0 || s.next.renderWith(ctx, set).fault == nil {
		return nil
	}
	for _, name := range manifest.Keys(manifest.Map(defaults)) {
		trials = append(trials, s.refusedDefaults(ctx, key.Child(name), manifest.Get(defaults, name))...)
	}
	if len(trials) == 0 && len(set) == 1 {
		return []settings{set}
	}
	return trials
}

// shapeTrials sets, as the old version wanted them, the keys whose default is of another kind now.
func (s starts) shapeTrials() (trials []settings) {
	for _, key := range slices.Concat(changedKinds(s.old.loaded.Root.Values, s.next.loaded.Root.Values, ""), s.changedItems()) {
		if ways := s.old.waysToUse(key); len(ways) > 0 {
			way := ways[0]
			value := key.In(way.over(s.old.values))
			if !templates.Truthy(value) {
				value = s.old.sample(key)
			}
			trials = append(trials, way.without(key).with(setting{key: key, value: value}))
		}
	}
	return trials
}

// changedItems returns the lists whose items were texts and have fields now, or the other way round.
func (s starts) changedItems() (lists []templates.Key) {
	for _, key := range s.old.index.keys {
		if list := key.Parent(); key != "" && key.Name() == templates.Item && !list.HasItem() && len(s.old.affectedUsers(key))+len(s.next.affectedUsers(key)) > 0 &&
			reflect.TypeOf(key[len(list):].In(s.old.sample(list))) != reflect.TypeOf(key[len(list):].In(s.next.sample(list))) {
			lists = append(lists, list)
		}
	}
	return lists
}

func changedKinds(before, after any, at templates.Key) (keys []templates.Key) {
	isCollection := func(value any) bool {
		return manifest.Map(value) != nil || reflect.ValueOf(value).Kind() == reflect.Slice
	}
	if before != nil && after != nil && reflect.TypeOf(before) != reflect.TypeOf(after) && (isCollection(before) || isCollection(after)) {
		return []templates.Key{at}
	}
	for _, name := range manifest.Keys(manifest.Map(before)) {
		keys = append(keys, changedKinds(manifest.Get(before, name), manifest.Get(after, name), at.Child(name))...)
	}
	return keys
}
