package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge/github"
	"github.com/goldpin/goldpin/internal/sources"
	"github.com/goldpin/goldpin/release"
	"github.com/goldpin/goldpin/schema"
)

// commitGoldens adds an update to the pull request's branch. If it may not, the goldens stay stale and it fails as check does.
func (a *app) commitGoldens(ctx context.Context, config *schema.Config, update golden.Update, dryRun bool) error {
	request := release.GoldenCommit{Update: update, DryRun: dryRun}
	var err error
	if request.Checkout, err = a.checkout(ctx, config); err != nil {
		return err
	}
	if request.Audience, err = a.audience(ctx, config, nil, audienceFlags{maxWait: github.DefaultMaxWait}); err != nil {
		return err
	}
	if err := a.requireProducer(request.Producer); err != nil {
		return err
	}
	event, err := a.out.Runner.Event()
	if err != nil {
		return err
	}
	request.Branch, request.Head = a.branch(ctx, request.Checkout), request.Checkout.Resolve(ctx, "HEAD")
	if pull := event.PullRequest; pull != nil {
		if pull.FromFork() {
			return a.leaveStale(ctx, config, update, "the pull request comes from a fork")
		}
		if request.Head != pull.Head.SHA && !slices.Contains(request.Checkout.Parents(ctx, "HEAD"), pull.Head.SHA) {
			return a.leaveStale(ctx, config, update, "the checkout is neither the pull request's head nor its merge")
		}
		request.Branch, request.Head = pull.Head.Ref, pull.Head.SHA
	} else if name, err := sources.Uncommitted(ctx, request.Checkout, config); err != nil {
		return err
	} else if name != "" {
		return a.leaveStale(ctx, config, update, name+" has changes that are not committed")
	}
	commit, why, err := request.Commit(ctx)
	if err != nil {
		return err
	}
	if why != "" {
		return a.leaveStale(ctx, config, update, why)
	}
	if dryRun {
		a.out.Note("would commit the goldens to " + request.Branch)
	} else if commit.SHA != "" {
		a.out.Note(fmt.Sprintf("committed the goldens to %s as %s", request.Branch, commit.SHA))
		if a.usesJobToken() {
			a.out.Warn(diag.Diagnostic{
				Code: "job-token", Problem: "the checks of that commit will not run by themselves, as it was made with the workflow's GITHUB_TOKEN",
				Remedy: "approve them on the pull request, or give goldpin a personal access token or a GitHub App",
			})
		}
	}
	return nil
}

func (a *app) leaveStale(ctx context.Context, config *schema.Config, update golden.Update, why string) error {
	a.out.Warn(diag.Diagnostic{Code: "no-commit", Problem: "the goldens are not committed: " + why, Remedy: "update them by hand"})
	return a.showCheck(a.withFields(ctx, config, "", update.Result))
}
