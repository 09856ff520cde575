package proposal

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/goldpin/goldpin/internal/forge"
)

// Applied is proof that a pass was carried out. Only Apply fills one, from the forge's replies.
type Applied struct{ report *Report }

// Report is what happened.
type Report struct {
	Summary
	Commit string // the commit that was made, if any
}

// Report tells what was done.
func (a Applied) Report() (Report, error) {
	if a.report == nil {
		return Report{}, ErrNotApplied
	}
	return *a.report, nil
}

// Apply makes the writes. Repeating it harms nothing: the forge refuses what was done already.
// If only labels or reviewers fail, the error comes with a result.
func (p Prepared) Apply(ctx context.Context, f Forge) (Applied, error) {
	w := p.work
	if w == nil {
		return Applied{}, ErrNotPrepared
	}
	if turn := w.request.Turn; turn != nil && w.Outcome.Writes() {
		turn.Lock()
		defer turn.Unlock()
	}
	if stop := w.request.BeforeWriting; stop != nil && w.Outcome.Writes() {
		if err := stop(); err != nil {
			return Applied{}, err
		}
	}
	report := &Report{Summary: w.Summary}
	write := w.propose
	if w.Outcome == Withdrawn {
		write = w.withdraw
	}
	if err := write(ctx, f, report); err != nil {
		return Applied{}, err
	}
	return Applied{report}, w.addTriage(ctx, f, report)
}

// withdraw closes the pull request and removes its branch. A branch that may not be removed is noted there, and not tried again.
func (w *work) withdraw(ctx context.Context, f Forge, report *Report) (err error) {
	ended := w.ended
	if w.close != nil {
		if ended, err = f.EditPull(ctx, w.repo, w.Pull.Number, *w.close); err != nil {
			return err
		}
		report.Pull = ended
	}
	if w.remove == "" {
		return nil
	}
	refusal := f.DeleteBranch(ctx, w.repo, w.Branch, w.remove)
	if !forge.IsRefusal(refusal) {
		return refusal
	}
	if report.Warnings = append(report.Warnings, refusal.Error()); w.close == nil {
		report.Outcome, report.Reason = UpToDate, ""
	}
	return w.note(ctx, f, ended, "branch=stays")
}

// note adds a field to a pull request's marker. Where that is refused too, the next run only warns again.
func (w *work) note(ctx context.Context, f Forge, pull forge.Pull, field string) error {
	if pull.Number == 0 {
		return nil
	}
	_, err := f.EditPull(ctx, w.repo, pull.Number, forge.PullEdit{Title: pull.Title, Body: withField(pull.Body, field)})
	if forge.IsRefusal(err) {
		return nil
	}
	return err
}

// branchStays is the refusal to delete a spent branch that a new proposal was to replace.
type branchStays struct{ error }

func (w *work) propose(ctx context.Context, f Forge, report *Report) (err error) {
	if w.reopen {
		if report.Pull, err = f.EditPull(ctx, w.repo, w.Pull.Number, forge.PullEdit{Title: w.Pull.Title, Body: w.Pull.Body, Reopen: true}); err != nil {
			return err
		}
	}
	if w.remove != "" {
		if err := f.DeleteBranch(ctx, w.repo, w.Branch, w.remove); forge.IsRefusal(err) {
			return branchStays{err}
		} else if err != nil {
			return err
		}
	}
	if w.change != nil {
		if err := w.commit(ctx, f, report); err != nil {
			return err
		}
	}
	switch {
	case w.create != nil && report.Pull.Number == 0:
		report.Pull, err = f.CreatePull(ctx, w.repo, *w.create)
	case w.edit != nil:
		report.Pull, err = f.EditPull(ctx, w.repo, w.Pull.Number, *w.edit)
	}
	return err
}

func (w *work) commit(ctx context.Context, f Forge, report *Report) error {
	change := *w.change
	if w.catchUp != nil {
		merge, err := w.commitOrMerge(ctx, f, *w.catchUp, report)
		if err != nil {
			return err
		}
		change.Head, change.Parent = merge.SHA, merge
	}
	commit, err := w.commitOrMerge(ctx, f, change, report)
	if errors.Is(err, forge.ErrRule) && change.Head != "" && change.Head != change.Parent.SHA { // Gitea moves a merged branch up by deleting it
		return branchStays{err}
	}
	if report.Commit = commit.SHA; report.Pull.Number != 0 {
		report.Pull.Head = commit.SHA
	}
	return err
}

// commitOrMerge opens the pull request first, for a forge that merges only through one.
func (w *work) commitOrMerge(ctx context.Context, f Forge, change forge.Change, report *Report) (forge.Commit, error) {
	commit, err := f.CommitFiles(ctx, w.repo, change)
	if !errors.Is(err, forge.ErrCannotMerge) || w.create == nil {
		return commit, err
	}
	if report.Pull, err = f.CreatePull(ctx, w.repo, *w.create); err != nil {
		return commit, err
	}
	change.Pull = report.Pull.Number
	return f.CommitFiles(ctx, w.repo, change)
}

// explain names the branch that is in the way of a new one, if that is why a pass failed. No forge says so plainly.
func (p Prepared) explain(ctx context.Context, f Forge, err error) error {
	w := p.work
	if w == nil || w.change == nil || w.change.Head != "" || errors.Is(err, forge.ErrPermission) || errors.Is(err, forge.ErrBudget) {
		return err
	}
	refs, _ := f.Refs(ctx, w.repo, "heads/"+branchFolder) // without them, the first error stands
	for _, ref := range refs {
		if other := strings.TrimPrefix(ref.Name, "heads/"); strings.HasPrefix(w.Branch, other+"/") || strings.HasPrefix(other, w.Branch+"/") {
			return &forge.Error{
				Kind: forge.ErrInvalid, Problem: fmt.Sprintf("%s: cannot create the branch %s while there is a branch %s, as git cannot hold both", w.repo, w.Branch, other),
				Remedy: "rename or delete the branch " + other + ", then run again",
			}
		}
	}
	return err
}
