package kubernetes

import (
	"fmt"
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
)

// dangling finds the references of an object that the change breaks, at either end.
func (c *comparison) dangling(objects pair) (harms []harm) {
	var old []reference
	for _, ref := range references(objects.now) {
		now, referents := c.after.resolve(objects.now, ref)
		// A Job or a test often has the labels of a workload, and is not what the selector is there for.
		onlyJobs := now == resolved && ref.kind == podsKind && ref.part.kind == "" && running(referents) == nil
		if now == resolved && !onlyJobs || now == noReferent && ref.inEveryCluster() {
			continue
		}
		if old == nil && objects.was != nil {
			old = references(objects.was)
		}
		was, formerly := c.formerState(objects, ref, old)
		if workloads := running(formerly); workloads != nil {
			formerly = workloads
		} else if onlyJobs {
			continue
		}
		if now == was && !onlyJobs {
			continue
		}
		broken := breakage{reference: ref, was: was, now: now, formerly: formerly, referents: referents, changed: !slices.ContainsFunc(old, ref.same)}
		if why, fix := broken.explain(objects.now); why != "" {
			if now == noPart && slices.Contains(formerly, referents[0]) {
				why, fix = why+" after an upgrade, since only an install applies it", "keep to what the old "+referents[0].subject()+" has, or apply it at an upgrade too"
			}
			harms = append(harms, harm{object: objects.now, code: impact.Dangling, level: c.levelOf(broken), why: why, fix: fix})
		}
	}
	return harms
}

// breakage is a reference that fares otherwise than it did, with what it meant before and what it means now.
type breakage struct {
	reference
	was, now            state
	formerly, referents []*entry
	changed             bool // the reference itself is new or rewritten
}

// explain returns nothing for what is no finding.
func (b breakage) explain(from *entry) (why, fix string) {
	switch {
	case b.now == noPart && b.was != resolved && b.referents[0].target != from.target:
		return "", "" // the two may not be meant for each other
	case b.now == noPart:
		return b.lacking(b.referents[0])
	case b.selector.Selector == nil:
		return fmt.Sprintf("%s names %s/%s, which is not in the input", b.place, b.kind, b.name),
			fmt.Sprintf("correct the name, or make sure that something else provides %s/%s", b.kind, b.name)
	case b.part.kind != "":
		return "", "" // the selector's own reference tells
	}
	matches := "nothing in the input"
	if b.referents != nil {
		matches = "only " + b.referents[0].subject()
	}
	return fmt.Sprintf("%s matched %s, and now matches %s", b.place, b.formerly[0].subject(), matches), "make the selector and the labels agree"
}

// levelOf is a warning wherever something outside the input may make the reference whole.
func (c *comparison) levelOf(b breakage) impact.Level {
	bySelector := b.selector.Selector != nil
	switch {
	case b.kind == ownPod:
		return impact.Error
	case b.was != resolved, b.oftenForeign && b.changed, !bySelector && b.now == noReferent,
		bySelector && running(b.referents) == nil && !slices.ContainsFunc(b.formerly, c.stays):
		return impact.Warning
	}
	return impact.Error
}

// running leaves out what runs to its end.
func running(objects []*entry) (kept []*entry) {
	for _, e := range objects {
		if !e.is(jobKind, "CronJob.batch") && (!e.is("Pod") || !e.isHook(helmHook)) {
			kept = append(kept, e)
		}
	}
	return kept
}

// formerState says how a reference fared on the old side, and what it meant there. One that is new or has changed
// counts as whole if it would have been, or if the one that it took the place of was.
func (c *comparison) formerState(objects pair, ref reference, old []reference) (state, []*entry) {
	from := objects.was
	if from == nil {
		from = objects.now
	}
	was, formerly := c.before.resolve(from, ref)
	if slices.ContainsFunc(old, ref.same) || was == resolved {
		return was, formerly
	}
	if was == noPart {
		was, formerly = noReferent, nil // nothing needed that part
	}
	current := references(objects.now)
	for _, earlier := range old {
		replaced := earlier.place == ref.place && !slices.ContainsFunc(current, earlier.same)
		// A version that is now written out may well be the one that the stand-in stands for.
		if replaced && (earlier.part.kind == ref.part.kind || ref.part.kind == "") && !standIn.MatchString(earlier.String()) {
			if state, meant := c.before.resolve(from, earlier); state > was {
				was, formerly = state, meant
			}
		}
	}
	return was, formerly
}

func (ref reference) String() string {
	return fmt.Sprint(ref.kind, ref.name, ref.selector.Selector, ref.part)
}

func (ref reference) same(other reference) bool {
	return ref.String() == other.String() && (ref.namespace == other.namespace || ref.namespace == "" || other.namespace == "")
}

func (ref reference) lacking(referent *entry) (why, fix string) {
	holder, kind := referent.subject(), ref.part.kind
	if ref.kind == ownPod {
		holder = "the container"
	}
	if kind == servicePort {
		kind = containerPort
	}
	return fmt.Sprintf("%s needs the %s %s, which %s does not have", ref.place, kind, ref.part.name, holder),
		fmt.Sprintf("give %s the %s %s, or refer to one that it has", holder, kind, ref.part.name)
}

// stays reports whether an object of the old side is still in its target.
func (c *comparison) stays(object *entry) bool { return c.after.hasCopy(object.target, object) }
