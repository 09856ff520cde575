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

// rollsOut reports whether a unit has environments, waves, automerge or a retraction. Only then do markers record the edit,
// and does every run work out the impact and read the checks.
func rollsOut(unit *schema.Config) bool {
	return len(unit.Release.Retract) > 0 || policyOf(unit.FollowUps, schema.Consumer{}).limit != "" ||
		slices.ContainsFunc(unit.Downstream, func(entry schema.Consumer) bool {
			return entry.Env != "" || waveOf(entry) > 1 || policyOf(unit.FollowUps, entry).limit != ""
		})
}
