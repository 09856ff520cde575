package impact

import (
	"cmp"
	"slices"
)

// Bump is the least step in version that a plan needs, before the rule for 0.x versions.
type Bump int

// The bumps.
const (
	NoBump Bump = iota
	Patch
	Minor
	Major
)

func (b Bump) String() string { return [...]string{"none", "patch", "minor", "major"}[b] }

// MarshalText gives the bump's name.
func (b Bump) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// Plan holds the changes and the findings of all targets, worst first.
type Plan struct {
	Changes  []Change
	Findings []Finding
	// Unseen holds what could not be judged. While it has an entry, no output may say that nothing changes.
	Unseen []Unseen
}

// Unseen is a file whose effect could not be judged.
type Unseen struct {
	File string `json:"file"`
	Why  string `json:"why"`
}

// Join returns one plan with all that several hold, in order.
func Join(plans ...Plan) Plan {
	var joined Plan
	for _, plan := range plans {
		joined.Changes = append(joined.Changes, plan.Changes...)
		joined.Findings = append(joined.Findings, plan.Findings...)
		joined.Unseen = append(joined.Unseen, plan.Unseen...)
	}
	slices.SortStableFunc(joined.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(b.Severity(), a.Severity()), cmp.Compare(b.Action, a.Action),
			cmp.Compare(a.Target, b.Target), a.ID().Compare(b.ID()))
	})
	slices.SortStableFunc(joined.Findings, compareFindings)
	return joined
}

// Bump returns the least bump that covers every change and finding.
func (p Plan) Bump() Bump {
	change, _ := p.Cause()
	return max(change.Bump(), p.weightiestFinding().Bump())
}

func (p Plan) weightiestFinding() (weightiest Finding) {
	for _, finding := range p.Findings {
		if finding.Bump() > weightiest.Bump() {
			weightiest = finding
		}
	}
	return weightiest
}

// Cause returns the first of the changes that need the largest bump, and false if none needs one.
func (p Plan) Cause() (cause Change, found bool) {
	for _, change := range p.Changes {
		if change.Bump() > cause.Bump() {
			cause, found = change, true
		}
	}
	return cause, found
}

// Reason says what sets the bump, worded to follow "because". It is empty if the plan needs none.
func (p Plan) Reason() string {
	change, found := p.Cause()
	switch finding := p.weightiestFinding(); {
	case finding.Bump() > change.Bump() || finding.Bump() == Patch && change.Bump() == Patch:
		return finding.Reason()
	case found:
		return change.Reason()
	}
	return ""
}

// Due reports whether the plan makes a release due. What any release would change does not.
func (p Plan) Due() bool {
	return p.weightiestFinding().Bump() != NoBump ||
		slices.ContainsFunc(p.Changes, func(change Change) bool { return change.Action != None && !change.happensAnyway() })
}

// Worst returns the highest Severity of any change.
func (p Plan) Worst() Action {
	worst := None
	for _, change := range p.Changes {
		worst = max(worst, change.Severity())
	}
	return worst
}

// Totals counts a plan's changes.
type Totals struct {
	ByAction [Delete + 1]int // leaving out those that are handled
	Handled  int
	Warnings int
}

// Totals counts the changes.
func (p Plan) Totals() Totals {
	var totals Totals
	for _, change := range p.Changes {
		if change.Handled != "" {
			totals.Handled++
		} else {
			totals.ByAction[change.Action]++
		}
		totals.Warnings += len(change.Warnings)
	}
	return totals
}
