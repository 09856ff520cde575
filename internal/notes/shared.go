package notes

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/impact"
)

// holder is an object that has a detail, and the targets in which it does.
type holder struct {
	index   int
	targets Targets
}

// hoistShared takes out the details that many objects have, such as a label. Those that the same objects have in the same
// targets make one item.
func hoistShared(objects []*object) (shared []Item, rest []*object) {
	const many = 3
	keyOf := func(o *object, d detail) string { return d.key + o.values }
	holders := map[string][]holder{}
	for i, o := range objects {
		for _, d := range o.details {
			if key := keyOf(o, d); o.mayShare(d) {
				holders[key] = append(holders[key], holder{i, d.targets})
			}
		}
	}
	sets := map[string][sha256.Size]byte{}
	for key, all := range holders {
		if len(all) >= many {
			sets[key] = sha256.Sum256(fmt.Append(nil, all))
		}
	}
	var groups []*object
	bySet := map[[sha256.Size]byte]*object{}
	for _, o := range objects {
		all := len(o.details)
		o.details = slices.DeleteFunc(o.details, func(d detail) bool {
			set, isShared := sets[keyOf(o, d)]
			if !isShared || !o.mayShare(d) {
				return false
			}
			if bySet[set] == nil {
				// How a field is shown may depend on the kind.
				bySet[set] = &object{change: impact.Change{Group: o.change.Group, Kind: o.change.Kind, Values: o.change.Values}, values: o.values, places: map[string]int{}}
				groups = append(groups, bySet[set])
			}
			group := bySet[set]
			group.targets = group.targets.with(d.targets)
			if group.add(d); d.field != nil {
				group.change.Action = max(group.change.Action, d.field.Action)
			}
			return true
		})
		if all == 0 || len(o.details) > 0 || o.change.Action > impact.Restart {
			rest = append(rest, o)
		}
	}
	for _, group := range groups {
		shared = append(shared, sharedItem(group.item(), holders[keyOf(group, group.details[0])], objects))
	}
	return shared, rest
}

// sharedItem adds to an item the objects that have it, by the targets in which they do.
func sharedItem(item Item, holders []holder, objects []*object) Item {
	places := map[string]int{}
	for _, h := range holders {
		o, key := objects[h.index], strings.Join(slices.Sorted(slices.Values(h.targets)), "\x00")
		if _, seen := places[key]; !seen {
			places[key], item.Holders = len(item.Holders), append(item.Holders, Holders{Targets: h.targets})
		}
		group := &item.Holders[places[key]]
		group.Objects = append(group.Objects, o.ids[h.targets[0]])
		item.OtherNames = append(item.OtherNames, o.otherNames(h.targets)...)
	}
	return item
}

// mayShare keeps a replace, a delete or a create together with all that is said of it, unless the deployer handles it.
func (o *object) mayShare(d detail) bool {
	return o.change.Action <= impact.Restart || o.change.Handled != "" && d.field != nil && d.field.Action <= impact.Restart
}
