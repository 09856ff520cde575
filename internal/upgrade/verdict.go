package upgrade

import (
	"cmp"
	"slices"

	"github.com/goldpin/goldpin/internal/impact"
)

// Impact is the worst that an upgrade does to a consumer: the name of an action, Breaking or Unseen.
type Impact string

// The impacts that are no action.
const (
	Breaking Impact = "breaking"
	Unseen   Impact = "unseen"
)

func impactOf(action impact.Action) Impact { return Impact(action.String()) }

// mildestFirst puts Unseen below the harm that is known, and above all that may be merged unasked.
var mildestFirst = []Impact{
	impactOf(impact.None), impactOf(impact.Update), impactOf(impact.Restart), impactOf(impact.Create),
	Unseen, impactOf(impact.Replace), impactOf(impact.Delete), Breaking,
}

// Compare is positive if i is worse than other. The empty Impact is the mildest.
func (i Impact) Compare(other Impact) int {
	return cmp.Compare(slices.Index(mildestFirst, i), slices.Index(mildestFirst, other))
}

// Verdict is what an upgrade does to one consumer. Its texts hold no value, no object's name and no file's.
type Verdict struct {
	Impact Impact
	// Obstacles are clauses. Each rules out an unasked merge, whatever the impact.
	Obstacles []string
	// Summary is a clause such as "1 Deployment restarts".
	Summary string
}

// Within reports whether nothing is in the way of an unasked merge. The limit is update, restart or create.
func (v Verdict) Within(limit string) bool {
	allowed := mildestFirst[:slices.Index(mildestFirst, Unseen)]
	return len(v.Obstacles) == 0 && slices.Contains(allowed, v.Impact) && slices.Contains(allowed[1:], Impact(limit)) && v.Impact.Compare(Impact(limit)) <= 0
}
