package impact

import (
	"cmp"
	"slices"

	"github.com/goldpin/goldpin/internal/manifest"
	"github.com/goldpin/goldpin/schema"
)

// Input is one target before and after. Old is nil for a target that is new, and New for one that is gone.
type Input struct {
	Target   string
	Old, New []manifest.Object
	// NewAsRendered is set if Old and New are in the form of goldens, which hides some of what the server judges.
	NewAsRendered []manifest.Object
	// KubeVersion and APIVersions describe the target's server, if it is not the modelled one.
	KubeVersion string
	APIVersions []string

	// NewAtOtherVersion is New rendered with the second stand-in, where Old and New have the first. It is optional.
	NewAtOtherVersion []manifest.Object
	// OldAtOtherVersion is the same for Old. Without it, the version is taken to have reached what it reaches now.
	OldAtOtherVersion []manifest.Object

	// Release is set if Helm upgrades Old to New.
	Release *Release
}

// Compare works out what applying New over Old does. It takes all targets at once, because an object may
// move between them and a CRD in one governs resources in another. It changes no tree.
func Compare(inputs []Input, rules []schema.ImpactRule) Plan {
	c := comparison{
		before: newInventory(inputs, oldSide),
		after:  newInventory(inputs, newSide),
		rules:  userRules(rules),
	}
	matched := match(c.before, c.after)
	past, future := c.repetitions(inputs)
	matched.pairRenamedEachTime(past, future)
	changes := map[*entry]*Change{}
	for i, change := range inParallel(matched.pairs, c.judgeAsDeployed) {
		if change.Action != None || len(change.Warnings) > 0 {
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
	renames := findRenames(matched, changes)
	markRenames(renames, changes)
	c.markAllRecurring(changes, matched, past)
	findings := slices.Concat(introduced(past, future), c.addVersionChanges(inputs, matched, changes))
	findings = append(findings, c.withoutOldFaults(inputs, append(c.refusedUpgrades(inputs), c.findings(inputs, matched, changes)...))...)
	for _, pair := range matched.pairs {
		c.warnOfStaleReaders(pair, changes)
	}
	c.addRenamedFields(renames, changes)
	return Join(Plan{Changes: inOrder(changes, slices.Concat(c.after.entries, matched.deleted)), Findings: findings})
}

func oldSide(input Input) []manifest.Object { return input.Old }
func newSide(input Input) []manifest.Object { return input.New }

type comparison struct {
	before, after *inventory
	rules         []rule
}

func inOrder(changes map[*entry]*Change, order []*entry) []Change {
	listed := make([]Change, 0, len(changes))
	for _, object := range order {
		if change := changes[object]; change != nil {
			warnOfSkipping(change, object)
			slices.SortStableFunc(change.Fields, func(a, b Field) int { return cmp.Compare(b.Action, a.Action) })
			listed = append(listed, *change)
		}
	}
	return listed
}
