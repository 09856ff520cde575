package proposal

import (
	"context"
	"errors"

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
	report := &Report{Summary: w.Summary}
	if err := w.write(ctx, f, report); err != nil {
		return Applied{}, err
	}
	if w.triage.Empty() {
		return Applied{report}, nil
	}
	err := f.Triage(ctx, w.repo, report.Pull.Number, w.triage)
	if errors.Is(err, forge.ErrInvalid) { // such as a reviewer without access: trying again will not help
		report.Warnings, err = append(report.Warnings, err.Error()), nil
		if w.change == nil && w.create == nil && w.edit == nil && len(w.triage.Labels) == 0 {
			report.Outcome = Unchanged
		}
	}
	return Applied{report}, err
}

func (w *work) write(ctx context.Context, f Forge, report *Report) (err error) {
	if w.close != nil {
		if report.Pull, err = f.EditPull(ctx, w.repo, w.Pull.Number, *w.close); err != nil {
			return err
		}
	}
	if w.remove != "" {
		if err := f.DeleteBranch(ctx, w.repo, w.Branch, w.remove); err != nil {
			return err
		}
	}
	if w.change != nil {
		commit, err := f.CommitFiles(ctx, w.repo, *w.change)
		if errors.Is(err, forge.ErrCannotMerge) && w.create != nil {
			return w.mergeThroughPull(ctx, f, report)
		}
		if err != nil {
			return err
		}
		report.Commit = commit.SHA
	}
	switch {
	case w.create != nil:
		report.Pull, err = f.CreatePull(ctx, w.repo, *w.create)
	case w.edit != nil:
		report.Pull, err = f.EditPull(ctx, w.repo, w.Pull.Number, *w.edit)
	}
	return err
}

// mergeThroughPull opens the pull request first, for a forge that merges only through one.
func (w *work) mergeThroughPull(ctx context.Context, f Forge, report *Report) (err error) {
	if report.Pull, err = f.CreatePull(ctx, w.repo, *w.create); err != nil {
		return err
	}
	change := *w.change
	change.Pull = report.Pull.Number
	commit, err := f.CommitFiles(ctx, w.repo, change)
	report.Commit, report.Pull.Head = commit.SHA, commit.SHA
	return err
}
