package helmupgrade

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/impact/platforms"
	"github.com/goldpin/goldpin/internal/manifest"
)

// withForeignObjects judges the upgrade in a cluster that has what the charts look up and neither renders.
// Only that such an object exists can be assumed: what depends on more is unseen.
func (r Request) withForeignObjects(past settled, upgraded rendered) (impact.Plan, error) {
	assuming, own := past.cluster, slices.Concat(past.cluster.objects, upgraded.objects)
	assuming.assumed = slices.DeleteFunc(slices.Concat(past.again.missed, upgraded.missed), func(asked query) bool {
		return slices.ContainsFunc(own, func(object manifest.Object) bool { return assuming.answers(asked, object) })
	})
	if len(assuming.assumed) == 0 || past.again.refusal != nil {
		return impact.Plan{}, nil
	}
	old, err := r.Old.upgrade(assuming)
	if err != nil || old.refusal != nil {
		return impact.Plan{}, err // a made-up object is not enough for the old chart, which says nothing about the change
	}
	now, err := r.New.upgrade(assuming)
	if err != nil {
		return impact.Plan{}, err
	}
	looksFor := "the cluster has " + describe(assuming.assumed) + ", which the chart looks up"
	if now.refusal != nil {
		return impact.Plan{Unseen: []impact.Unseen{{File: now.refusal.File, Why: "it may fail if " + looksFor}}}, nil
	}
	plan := impact.Plan{}
	for _, file := range differOnlyIfFound(assuming, [2]rendered{past.again, upgraded}, [2]rendered{old, now}) {
		plan.Unseen = append(plan.Unseen, impact.Unseen{File: file, Why: "what its change does depends on whether " + looksFor})
	}
	anyway := slices.Concat(own, past.again.objects)
	was, next := assuming.without(old.objects, anyway), assuming.without(now.objects, anyway)
	if len(was) > 0 {
		// The two renders have the same random values, so an object that each upgrade renames would seem to change in place.
		assuming.revision++
		later, err := r.Old.upgrade(assuming)
		if err != nil {
			return plan, err
		}
		renamed := assuming.without(was, later.objects)
		was, next = assuming.without(was, renamed), assuming.without(next, renamed)
	}
	plan.Changes = impact.WithoutRecurring(platforms.Compare([]impact.Input{{
		Target: r.Target, Old: was, New: next,
		Release: &impact.Release{Name: r.Name, Namespace: r.Namespace, AppliesCRDs: r.AppliesCRDs, OldAgain: was, OldFresh: was, NewFresh: next},
	}}, r.Rules)).Changes
	for i := range plan.Changes {
		plan.Changes[i].Warnings = append(plan.Changes[i].Warnings, "Depends on live state: it is rendered only if "+looksFor+".")
	}
	return plan, nil
}

// differOnlyIfFound returns the templates of the objects that are rendered anyway, and whose change the plain pair of renders hides.
func differOnlyIfFound(c cluster, plain, found [2]rendered) (files []string) {
	was, now := c.byPlace(plain[0].objects), c.byPlace(plain[1].objects)
	wasIfFound, nowIfFound := c.byPlace(found[0].objects), c.byPlace(found[1].objects)
	for _, object := range slices.Concat(plain[1].objects, plain[0].objects) {
		id := c.placeOf(object)
		otherPresence := (was[id].Tree == nil) != (wasIfFound[id].Tree == nil) || (now[id].Tree == nil) != (nowIfFound[id].Tree == nil)
		if !manifest.Equal(wasIfFound[id].Tree, nowIfFound[id].Tree) && (otherPresence || manifest.Equal(was[id].Tree, now[id].Tree)) {
			files = append(files, object.Source.File)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func describe(queries []query) string {
	var names []string
	for _, asked := range queries {
		names = append(names, asked.kind+"/"+cmp.Or(asked.name, "*"))
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " and ")
}
