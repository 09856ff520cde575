package release

import (
	"context"

	"github.com/goldpin/goldpin/internal/chartfetch"
	"github.com/goldpin/goldpin/internal/plan"
)

type (
	// PlanRequest says what to plan.
	PlanRequest = plan.Request
	// Plan is what a unit's changes do to a cluster, and the version that follows from that.
	Plan = plan.Plan
	// Reason is one ground for the next version.
	Reason = plan.Reason
)

// MakePlans plans each unit. It fetches history if the checkout is shallow, and writes nothing else.
// Bad input in one unit is an error that comes with the plans of the others.
func MakePlans(ctx context.Context, request PlanRequest) ([]Plan, error) {
	return plan.Make(chartfetch.WithSession(ctx, nil), request)
}
