package main

import (
	"context"

	"github.com/goldpin/goldpin/internal/baseline"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/schema"
)

// checkFork refuses, in the action on a pull request from a fork, each path that leaves the repository and that the base's config lacks.
func (a *app) checkFork(ctx context.Context, config *schema.Config) error {
	if !a.inAction || config == nil {
		return nil
	}
	outward := baseline.OutwardPaths(config)
	if len(outward) == 0 {
		return nil
	}
	event, err := a.out.Runner.Event()
	if err != nil || event.PullRequest == nil || !event.PullRequest.FromFork() {
		return err
	}
	// Without the base, nothing vouches for any of them.
	if checkout, err := a.checkout(ctx, config); err == nil && event.PullRequest.Base.SHA != "" {
		// The event's base is the forge's word. A commit's parents are the fork's.
		if base := checkout.Find(ctx, event.PullRequest.Base.SHA); base != "" {
			if outward, err = baseline.NewSince(ctx, checkout, base, config, outward); err != nil {
				return err
			}
		}
	}
	var problems diag.List
	for _, added := range outward {
		problems.Add(diag.Position{File: added.Config}, "outside", added.Path+" leaves the repository, and the base of this pull request from a fork does not name it",
			"keep the path inside the repository, or have a maintainer add it on the base branch first")
	}
	return problems.Err()
}
