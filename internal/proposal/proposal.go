// Package proposal keeps one owned branch and one pull request current.
//
// A pass is ReadBase, Read, Prepare and Apply; Reconcile runs the last three. Prepare does no I/O,
// and a dry run stops there. Each pass does only what is missing, so one that is killed is finished
// by the next. Branches only move forward, and markers, never accounts, tell what is ours.
package proposal

import (
	"context"
	"errors"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/forge"
)

// Forge is the part of a forge that proposals use.
type Forge interface {
	forge.Contents
	forge.History
	forge.Refs
	forge.Pulls
}

// Files is file contents by path from the repository's root.
type Files = map[string][]byte

// Request is what the pull request should propose.
type Request struct {
	ID          ID
	Version     *semver.Version
	Title, Body string // a body that is too long is cut
	Message     string // of a commit
	Draft       bool
	Triage      forge.Triage

	// Detail, if set, makes a fuller body that takes Body's place. Since that is costly, it is called only if there is
	// something to propose, and not for a pull request that has the whole of it. gaps counts what it had to leave out.
	// While Title, Body and Inputs stay the same, a body gives way only to one with fewer gaps.
	Detail func() (body string, gaps int)
	// Inputs stands for what Detail depends on, besides what Title and Body say.
	Inputs string

	// Edit returns the files that change or are new. It gets the wanted files of the base, and may be
	// called again with those of an older base, or with files that hold people's changes and an
	// earlier Edit. It must not do I/O or change its argument.
	Edit func(Files) (Files, error)
	// Generated lists wanted files, such as a changelog, that Edit adds to. Edit never sees its own
	// earlier work in them; people's changes to them are replayed on its result.
	Generated []string
	// Restate, if set, turns a generated file that was written for an earlier version into one for this version, so that
	// people's changes to the lines that name it carry over.
	Restate func(content []byte, earlier *semver.Version) []byte
	// NeverLower leaves alone a proposal of a higher version, and one of a stable version if this is a prerelease.
	NeverLower bool
	// Retracted, if set, tells the versions whose proposals must not stand: they count as no higher than any other, and are closed
	// if there is nothing to put in their place.
	Retracted func(*semver.Version) bool
	// Leaves names the retracted version that the base is on. Then only the refusal of this very way out counts.
	Leaves string
	// From, if set, is the version that the base is on. The marker then records it, and the files before and after: see OwnPull.
	From *semver.Version
	// DealtWith, if set, tells the merged pull requests that the caller has seen to. Their versions may be proposed again:
	// people can change the version on a pull request.
	DealtWith func(forge.Pull) bool
	// Overview, if set, may show without a request that there is nothing to write.
	Overview *Overview
	// BeforeWriting, if set, can stop a pass that is about to write, with its error.
	BeforeWriting func() error
	// Unsure says that an Edit without changes does not prove an open pull request needless.
	Unsure bool
	// Withdraw asks to close the pull request and remove the branch. Only ID is then needed.
	Withdraw bool
	// Turn, if set, is held while Apply writes, so that proposals which share a budget finish one by one.
	Turn sync.Locker

	// keepBranch is set once the forge has refused to delete a spent branch.
	keepBranch bool
}

// Outcome is what a pass does, or why it does nothing.
type Outcome string

// The outcomes that write.
const (
	Created   Outcome = "created"
	Updated   Outcome = "updated"
	Withdrawn Outcome = "closed" // the pull request is closed, the branch removed, or both
)

// The outcomes that write nothing.
const (
	Unchanged  Outcome = "unchanged"  // the pull request is as it should be
	UpToDate   Outcome = "up-to-date" // there is nothing to propose
	Declined   Outcome = "declined"   // a person closed the pull request for this version
	Merged     Outcome = "merged"     // the pull request for this version was merged already
	Superseded Outcome = "superseded" // see Request.NeverLower
	Foreign    Outcome = "foreign"    // the branch or its pull request lacks our marker
	Kept       Outcome = "kept"       // it would be changed or closed, were it not for the Reason
)

// The reasons of two outcomes.
const (
	DeclinedReason = "a person closed it for this version; reopen it to go on"
	MergedReason   = "it was merged for this version, which is not proposed twice"
)

// Writes reports whether the outcome changes anything.
func (o Outcome) Writes() bool { return o == Created || o == Updated || o == Withdrawn }

// Summary is what a Plan foresees and a Report tells.
type Summary struct {
	Outcome Outcome
	Reason  string     // for an outcome that does not explain itself
	Pull    forge.Pull // as the forge returned it; Number is 0 if there is none
	// Conflicts lists the files in which someone else's change conflicts with the base.
	Conflicts []string
	Warnings  []string
}

const maxPasses = 5

// Reconcile reads, prepares and applies. If another run or a person gets in between, it starts again.
// As with Apply, an error can come with a result.
func Reconcile(ctx context.Context, f Forge, base *Base, request Request) (Applied, error) {
	var warnings []string
	for pass := 1; ; pass++ {
		var applied Applied
		prepared, err := Preview(ctx, f, base, request)
		if err == nil {
			applied, err = prepared.Apply(ctx, f)
		}
		raced := errors.Is(err, forge.ErrNotFastForward) || errors.Is(err, forge.ErrExists)
		switch _, stays := errors.AsType[branchStays](err); {
		case stays && !request.keepBranch:
			request.keepBranch, warnings = true, []string{err.Error()}
		case raced && pass < maxPasses:
		case applied.report != nil:
			applied.report.Warnings = append(warnings, applied.report.Warnings...)
			return applied, err
		default:
			return applied, prepared.explain(ctx, f, err)
		}
		request.Overview = nil
	}
}

// Preview reads and prepares, as a dry run does.
func Preview(ctx context.Context, f Forge, base *Base, request Request) (Prepared, error) {
	if listed, ok := request.Overview.forgeFor(f, request.ID); ok {
		// An overview is as old as the run, so no write goes by it.
		if prepared, err := readAndPrepare(ctx, listed, base, request); err == nil && !prepared.work.Outcome.Writes() {
			return prepared, nil
		}
	}
	return readAndPrepare(ctx, f, base, request)
}

func readAndPrepare(ctx context.Context, f Forge, base *Base, request Request) (Prepared, error) {
	state, err := Read(ctx, f, base, request)
	if err != nil {
		return Prepared{}, err
	}
	return Prepare(state)
}

// ReconcileOrPreview is Reconcile or, in a dry run, Preview. applied says that the plan holds facts, which it can even with an error.
func ReconcileOrPreview(ctx context.Context, f Forge, base *Base, request Request, dryRun bool) (plan Plan, applied bool, err error) {
	if dryRun {
		prepared, err := Preview(ctx, f, base, request)
		if err == nil {
			plan, err = prepared.Plan()
		}
		return plan, false, err
	}
	done, err := Reconcile(ctx, f, base, request)
	report, notApplied := done.Report()
	return Plan{Summary: report.Summary}, notApplied == nil, err
}
