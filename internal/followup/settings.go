package followup

import (
	"cmp"
	"slices"
	"time"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/schema"
)

const defaultSettle = 5 * time.Minute

// mergePolicy is followUps' keys for merging, with an entry's overrides and the defaults.
type mergePolicy struct {
	limit         string // the worst impact to merge; empty if automerge is off
	trustRelease  bool
	method        forge.MergeMethod // empty for the first that is allowed
	requireChecks bool
	settle        time.Duration
}

func policyOf(general schema.FollowUps, entry schema.Consumer) mergePolicy {
	policy := mergePolicy{
		limit:         cmp.Or(entry.Automerge, general.Automerge),
		trustRelease:  *cmp.Or(entry.TrustRelease, &general.TrustRelease),
		method:        forge.MergeMethod(cmp.Or(entry.MergeMethod, general.MergeMethod)),
		requireChecks: *cmp.Or(entry.RequireChecks, general.RequireChecks, new(true)),
		settle:        *cmp.Or(entry.Settle, general.Settle, new(defaultSettle)),
	}
	if policy.limit == "off" || policy.limit == "false" {
		policy.limit = ""
	}
	return policy
}

func (t task) policy() mergePolicy { return policyOf(t.Unit.FollowUps, t.entry) }

func waveOf(entry schema.Consumer) int { return max(int(entry.Wave), 1) }

// NeedsSchedule reports whether a unit has waves or automerge, which only further runs move along.
func NeedsSchedule(unit *schema.Config) bool {
	return policyOf(unit.FollowUps, schema.Consumer{}).limit != "" ||
		slices.ContainsFunc(unit.Downstream, func(entry schema.Consumer) bool {
			return waveOf(entry) > 1 || policyOf(unit.FollowUps, entry).limit != ""
		})
}

// rollsOut reports whether a unit has environments, waves, automerge or a retraction. Only then do markers record the edit,
// and does every run work out the impact and read the checks.
func rollsOut(unit *schema.Config) bool {
	return NeedsSchedule(unit) || len(unit.Release.Retract) > 0 || slices.ContainsFunc(unit.Downstream, func(entry schema.Consumer) bool { return entry.Env != "" })
}
