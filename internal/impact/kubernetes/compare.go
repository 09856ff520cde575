package kubernetes

import (
	"cmp"
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// Compare works out what applying New over Old does. It takes all targets at once, because an object may
// move between them and a CRD in one governs resources in another. It changes no tree.
func Compare(inputs []impact.Input, rules []schema.ImpactRule) impact.Plan {
	c := comparison{
		before: newInventory(inputs, oldSide),
		after:  newInventory(inputs, newSide),
		rules:  userRules(rules),
	}
	matched := match(c.before, c.after)
	past, future := c.repetitions(inputs)
	matched.pairRenamedEachTime(past, future)
	broken := meanwhile(len(c.after.entries), func() audit { return c.broken(inputs, matched) })
	changes := map[*entry]*impact.Change{}
	for i, change := range inParallel(matched.pairs, c.judgeAsDeployed) {
		if change.Action != impact.None || len(change.Warnings) > 0 {
			changes[matched.pairs[i].now] = &change
		}
	}
	for _, object := range matched.created {
		changes[object] = new(c.createAsDeployed(object))
	}
	servers := serversOf(inputs)
	for _, object := range matched.deleted {
		if changes[object] = c.deletion(object); servers[object.target].HasDropped(object.kind()) {
			changes[object].Handled = servers[object.target].String() + " no longer has this kind"
		}
	}
	c.judgeAsApps(matched, changes)
	renames := findRenames(matched, changes)
	markRenames(renames, changes)
	c.markAllRecurring(changes, matched, past)
	findings := slices.Concat(introduced(past, future), c.addVersionChanges(inputs, matched, changes))
	findings = append(findings, c.withoutOldFaults(inputs, append(c.refusedUpgrades(inputs), broken().findings(changes)...))...)
	for _, pair := range matched.pairs {
		c.warnOfStaleReaders(pair, changes)
	}
	c.addRenamedFields(renames, changes)
	return impact.Join(impact.Plan{Changes: inOrder(changes, slices.Concat(c.after.entries, matched.deleted)), Findings: findings})
}

func oldSide(input impact.Input) []manifest.Object { return input.Old }
func newSide(input impact.Input) []manifest.Object { return input.New }

type comparison struct {
	before, after *inventory
	rules         []rule
}

func inOrder(changes map[*entry]*impact.Change, order []*entry) []impact.Change {
	listed := make([]impact.Change, 0, len(changes))
	for _, object := range order {
		if change := changes[object]; change != nil {
			warnOfSkipping(change, object)
			slices.SortStableFunc(change.Fields, func(a, b impact.Field) int { return cmp.Compare(b.Action, a.Action) })
			listed = append(listed, *change)
		}
	}
	return listed
}

func newChange(object *entry, action impact.Action) impact.Change {
	id := object.id
	return impact.Change{
		Target: object.target, Group: id.Group, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name,
		Action: action, Fields: []impact.Field{}, Warnings: []string{}, Source: object.Source,
	}
}
