package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/git"
	"github.com/goldpin/goldpin/internal/glob"
	"github.com/goldpin/goldpin/internal/proposal"
	"github.com/goldpin/goldpin/schema"
)

// Request asks for whatever is due in the units: a release pull request, or a tag, a release and follow-ups.
type Request struct {
	Audience
	Units    []*schema.Config
	Checkout *git.Repo
	// Branch is the one to release from. Empty means the default branch.
	Branch string
	// To overrides the next version; AllowLower lets it be below what the impact needs.
	To         *semver.Version
	AllowLower bool
	DryRun     bool
	// Offline makes a dry run go by the checkout alone, and ask the forge nothing about the producer.
	Offline bool
}

// Result is what a run did or, if it is a dry run, would do.
type Result struct {
	DryRun    bool
	Units     []Outcome
	FollowUps FollowUps
}

// Outcome is one unit's part of a Result.
type Outcome struct {
	Component string
	// Merged is the last release whose pull request was merged, or the last one that another releaser published.
	Merged *Publication
	// Plan and Proposal are about the next release. Both are nil if Skipped says why.
	Plan     *Plan
	Proposal *Proposal
	Skipped  string
	// AfterMerge, in a dry run, is what merging the Proposal would lead to.
	AfterMerge *Publication
	// Err does not stop the other units.
	Err error
}

// Run does what is due. An error means that nothing was written; a failure after that is in the result.
func Run(ctx context.Context, request Request) (Result, error) {
	r := &releaseRun{Request: request}
	if err := r.start(ctx); err != nil {
		return Result{}, err
	}
	result := Result{DryRun: request.DryRun, FollowUps: FollowUps{DryRun: request.DryRun}}
	var releases []Released
	for _, unit := range request.Units {
		pass := unitPass{releaseRun: r, unit: unit, outcome: Outcome{Component: unit.Name}}
		pass.outcome.Err = pass.run(ctx)
		result.Units = append(result.Units, pass.outcome)
		if due := pass.toFollowUp(); due != nil {
			releases = append(releases, Released{Unit: unit, Version: due.Version, SHA: due.Commit, Floating: due.floating, upcomingNotes: due.upcomingNotes})
		}
		if errors.Is(pass.outcome.Err, forge.ErrBudget) {
			return result, nil
		}
	}
	if len(releases) == 0 || !r.HasConsumers(request.Units) {
		return result, nil
	}
	var err error
	followUps := FollowUpRequest{Audience: r.Audience, Releases: releases, DryRun: r.DryRun, Checkout: r.Checkout, offline: r.Offline}
	if result.FollowUps, err = FollowUp(ctx, followUps); err != nil {
		result.Units[0].Err = errors.Join(result.Units[0].Err, err)
	}
	return result, nil
}

// releaseRun holds what the units of a run share.
type releaseRun struct {
	Request
	repository forge.Repository
	// head is the branch's commit on the forge, and current tells whether the checkout is exactly that.
	head    forge.Commit
	current bool

	localTags func() (map[string]string, error)
	published func() ([]forge.Release, error)
	recent    func() ([]forge.Pull, error)
	bareBase  func() (*proposal.Base, error)
}

// ReleasedElsewhere is Outcome.Skipped for a unit under `by: external`.
const ReleasedElsewhere = "another tool releases"

// idle reports whether a unit leaves nothing to do: another tool releases it, and nobody pins it.
func (r *releaseRun) idle(unit *schema.Config) bool {
	return unit.Release.By == schema.ByExternal && !r.HasConsumers([]*schema.Config{unit})
}

func (r *releaseRun) start(ctx context.Context) error {
	if !slices.ContainsFunc(r.Units, func(unit *schema.Config) bool { return !r.idle(unit) }) {
		return nil
	}
	checkedOut := r.Checkout.Resolve(ctx, "HEAD")
	if checkedOut == "" {
		return diag.New(diag.Position{}, "no-base", "the repository has no commit to release", "commit first")
	}
	modified, err := r.Checkout.Modified(ctx, "HEAD")
	if err != nil {
		return err
	}
	if len(modified) > 0 && !r.DryRun {
		return diag.New(diag.Position{File: r.Checkout.FromFolder(modified[0])}, "dirty", "this file has changes that are not committed, and a release is made of commits",
			"commit or undo them, or pass --dry-run")
	}
	if err := r.Checkout.Complete(ctx); err != nil {
		return err
	}
	r.localTags = sync.OnceValues(func() (map[string]string, error) { return r.Checkout.Tags(ctx) })
	if r.Offline {
		return nil
	}
	r.published = sync.OnceValues(func() ([]forge.Release, error) { return r.Home.Releases(ctx, r.repository.Repo) })
	r.recent = sync.OnceValues(func() ([]forge.Pull, error) { return r.Home.RecentPulls(ctx, r.repository.Repo) })
	r.bareBase = sync.OnceValues(func() (*proposal.Base, error) { return r.readBase(ctx, nil) })
	if err := r.findBranch(ctx); err != nil {
		return err
	}
	if r.current = r.head.SHA == checkedOut && len(modified) == 0; r.current || r.DryRun {
		return nil
	}
	if _, err = r.Home.Commit(ctx, r.repository.Repo, checkedOut); errors.Is(err, forge.ErrNotFound) {
		return diag.New(diag.Position{}, "unpushed", fmt.Sprintf("%s does not have the commit that is checked out", r.repository.Repo), "push it first, or pass --dry-run")
	}
	return err
}

func (r *releaseRun) findBranch(ctx context.Context) (err error) {
	if r.repository, err = r.Home.Repository(ctx, r.Producer); err != nil {
		return err
	}
	if r.Branch = cmp.Or(r.Branch, r.repository.DefaultBranch); r.Branch != r.repository.DefaultBranch && !glob.Covers(r.Config.Release.Branches, r.Branch) {
		if !r.DryRun {
			return diag.New(r.Config.Release.At("branches"), "branch", fmt.Sprintf("releases are made from %s, and this is %s", r.repository.DefaultBranch, r.Branch),
				"list the branch under release.branches if it is for backports, or pass --dry-run")
		}
		r.Branch = r.repository.DefaultBranch
	}
	r.head, err = r.Home.Branch(ctx, r.repository.Repo, r.Branch)
	return err
}

func (r *releaseRun) readBase(ctx context.Context, paths []string) (*proposal.Base, error) {
	return proposal.ReadBaseAt(ctx, r.Home, r.repository.Repo, r.Branch, r.head, func(path string) bool { return slices.Contains(paths, path) })
}

// unitPass is one unit's way through a run.
type unitPass struct {
	*releaseRun
	unit    *schema.Config
	id      proposal.ID
	tags    *tagList
	pulls   []forge.Pull
	outcome Outcome
}

// readPulls finds the release pull requests. Those of a repository that was renamed carry its former name.
func (u *unitPass) readPulls(ctx context.Context) (err error) {
	u.id = u.proposalID(proposal.Release, u.unit)
	u.id.Producer = u.repository.Repo.String() // a checkout's remote may still have a former name
	if u.Branch != u.repository.DefaultBranch {
		u.id.Base = u.Branch
	}
	if u.pulls, err = u.Home.Pulls(ctx, u.repository.Repo, u.id.Branch()); err != nil || len(u.pulls) > 0 {
		return err
	}
	recent, err := u.recent()
	if former, found := u.id.Renamed(recent); found {
		u.id = former
		u.pulls, err = u.Home.Pulls(ctx, u.repository.Repo, former.Branch())
	}
	return err
}

func (u *unitPass) run(ctx context.Context) error {
	if u.idle(u.unit) {
		u.outcome.Skipped = ReleasedElsewhere
		return nil
	}
	if err := u.read(ctx); err != nil {
		return err
	}
	if u.unit.Release.By == schema.ByExternal {
		u.outcome.Skipped = ReleasedElsewhere
		return u.findExternal(ctx)
	}
	if err := u.finishMerged(ctx); err != nil {
		return err
	}
	switch merged := u.outcome.Merged; {
	case merged != nil && merged.Commit == "":
		u.outcome.Skipped = "the last one has no tag yet"
	case !u.current && !u.DryRun:
		u.outcome.Skipped = u.Branch + " has moved on, and the run for its newest commit keeps it"
	default:
		return u.proposeNext(ctx)
	}
	return nil
}

func (u *unitPass) read(ctx context.Context) (err error) {
	if u.Offline {
		local, err := u.localTags()
		u.tags = localTags(u.unit, local)
		return err
	}
	// Pull requests come first: a tag that another run makes for one of them meanwhile is then seen, never the reverse.
	if u.unit.Release.By != schema.ByExternal {
		if err := u.readPulls(ctx); err != nil {
			return err
		}
	}
	u.tags, err = forgeTags(ctx, u.Home, u.repository.Repo, u.unit)
	return err
}

// toFollowUp returns the release that consumers should get. A dry run with nothing else to show takes the next one.
func (u *unitPass) toFollowUp() *Publication {
	due, next := u.outcome.Merged, u.outcome.AfterMerge
	if next != nil && (due == nil || len(due.Steps) == 0) {
		due = next
	}
	if due == nil || !due.Published || u.unit.Release.StopAfter != schema.StopAfterFollowUps {
		return nil
	}
	return due
}
