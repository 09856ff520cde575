package release

import (
	"context"

	"github.com/goldpin/goldpin/internal/proposal"
)

// reconcile brings a pull request in line with the request or, in a dry run, tells what that would take.
// applied says that the plan holds facts, which it can even with an error.
func reconcile(ctx context.Context, f proposal.Forge, base *proposal.Base, request proposal.Request, dryRun bool) (plan proposal.Plan, applied bool, err error) {
	if dryRun {
		prepared, err := proposal.Preview(ctx, f, base, request)
		if err == nil {
			plan, err = prepared.Plan()
		}
		return plan, false, err
	}
	done, err := proposal.Reconcile(ctx, f, base, request)
	report, notApplied := done.Report()
	return proposal.Plan{Summary: report.Summary}, notApplied == nil, err
}
