package plan

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/impact"
	"github.com/goldpin/goldpin/internal/workflowapi"
)

// compareWorkflows tells what the working tree takes from callers of the unit's workflows and actions since the base.
// changed names one that differs from the last release in more than the version, or is "".
func compareWorkflows(ctx context.Context, request UnitRequest, files Files, from start) (plan impact.Plan, changed string, err error) {
	read := func(commit string) workflowapi.Files {
		found, readErr := workflowapi.Read(ctx, request.Checkout, request.Root, request.Unit, commit)
		err = errors.Join(err, readErr)
		return found
	}
	base, last, now := read(from.base.Commit), read(from.last.Commit), read("")
	if request.TrackedOnly {
		untracked, listErr := git.Untracked(ctx, request.Checkout)
		maps.DeleteFunc(now, func(name string, _ []byte) bool { return slices.Contains(untracked, name) })
		err = errors.Join(err, listErr)
	}
	for _, file := range slices.Concat(last.Offered(), now.Offered()) {
		if name := request.Checkout.FromFolder(file); !bytes.Equal(files.withoutVersion(name, last[file]), files.withoutVersion(name, now[file])) {
			changed = name
			break
		}
	}
	plan = workflowapi.Compare(base, now).Accepting(request.Unit.Impact.Accept)
	for i := range plan.Findings {
		plan.Findings[i].Source.File = request.Checkout.FromFolder(plan.Findings[i].Source.File)
	}
	return plan, changed, err
}
