package impact

import (
	"fmt"
	"slices"
)

// dangling finds the references of an object that the change breaks, at either end.
func (c *comparison) dangling(objects pair) (harms []harm) {
	var old []reference
	for _, ref := range references(objects.now) {
		now, referents := c.after.resolve(objects.now, ref)
		onlyJobs := now == resolved && ref.kind == podsKind && ref.part.kind == "" && !slices.ContainsFunc(referents, (*entry).keepsRunning)
		if now == resolved && !onlyJobs || now == noReferent && ref.inEveryCluster() {
			continue
		}
		if old == nil && objects.was != nil {
			old = references(objects.was)
		}
		was, formerly := c.formerState(objects, ref, old)
		if slices.ContainsFunc(formerly, (*entry).keepsRunning) {
			// A Job or a test often has the labels of the workload, and is not what a selector is there for.
			formerly = slices.DeleteFunc(formerly, func(e *entry) bool { return !e.keepsRunning() })
		} else if onlyJobs {
			continue
		}
		found := harm{object: objects.now, code: Dangling, level: Error}
		switch {
		case now == was && !onlyJobs:
			continue
		case now == noPart:
			if was != resolved && ref.kind != ownPod { // what never was in a manifest may be added in the cluster
				if referents[0].target != objects.now.target {
					continue
				}
				found.level = Warning
			}
			found.why, found.fix = ref.lacking(referents[0])
		case ref.selector.Selector == nil:
			found.level = Warning
			found.why = fmt.Sprintf("%s names %s/%s, which is not in the input", ref.place, ref.kind, ref.name)
			found.fix = fmt.Sprintf("correct the name, or make sure that something else provides %s/%s", ref.kind, ref.name)
		case ref.part.kind != "":
			continue // the selector's own reference tells
		default:
			matches := "nothing in the input"
			if onlyJobs {
				matches = "only " + referents[0].subject()
			}
			found.why = fmt.Sprintf("%s matched %s, and now matches %s", ref.place, formerly[0].subject(), matches)
			found.fix = "make the selector and the labels agree"
		}
		left := ref.selector.Selector != nil && !slices.ContainsFunc(formerly, c.stays) && !slices.ContainsFunc(referents, (*entry).keepsRunning)
		if left || ref.oftenForeign && !slices.ContainsFunc(old, ref.same) {
			found.level = Warning
		}
		harms = append(harms, found)
	}
	return harms
}

// keepsRunning is false for what runs to its end.
func (e *entry) keepsRunning() bool {
	return !e.is(jobKind, "CronJob.batch") && (!e.is("Pod") || !e.isHook(helmHook))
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
