package proposal

import (
	"context"
	"errors"
	"fmt"

	"github.com/goldpin/goldpin/internal/forge"
)

// State is all that Prepare needs to know. Only Read makes one.
type State struct{ *state }

type state struct {
	base    *Base
	request Request
	goal    tree     // the base after the edit
	paths   []string // where the two differ
	pulls   []ownPull
	open    *ownPull
	foreign *forge.Pull  // an open pull request from the branch that is not ours
	triage  forge.Triage // what the open pull request has never had
	branch  *branch      // nil if there is none, or if the pull requests settle the matter
	body    string
	gaps    int
}

type ownPull struct {
	forge.Pull
	marker
}

// isOpen also holds for the newest pull request if the forge closed it by itself, as it will be reopened.
func (p ownPull) isOpen(newest bool) bool {
	return p.ours() && (p.State == forge.Open || newest && p.ClosedByForge && !p.withdrawn)
}

// isRefused reports whether a person closed it.
func (p ownPull) isRefused() bool { return p.State == forge.Closed && !p.withdrawn && !p.ClosedByForge }

func isNotFound(err error) bool { return errors.Is(err, forge.ErrNotFound) }

// Read finds out what exists. It writes nothing.
func Read(ctx context.Context, f Forge, base *Base, request Request) (State, error) {
	s := &state{base: base, request: request, goal: base.tree}
	var err error
	if !request.Withdraw {
		if s.goal, err = base.edited(base.tree, request.Edit); err != nil {
			return State{}, err
		}
		s.paths = base.tree.differing(s.goal)
	}
	if err := s.readPulls(ctx, f); err != nil {
		return State{}, err
	}
	if _, settled := s.settledByPulls(); settled {
		return State{s}, nil
	}
	if _, answered := s.answeredBefore(); answered && s.open != nil && s.isRetracted(s.open.marker) {
		s.goal, s.paths = base.tree, nil // it is closed, and not moved on to a version that people have turned down
	}
	if err := s.readBranch(ctx, f); err != nil {
		return State{}, err
	}
	if s.open != nil && s.branch == nil {
		return State{}, fmt.Errorf("%s#%d is open, but its branch is gone: %w", base.Repo, s.open.Number, forge.ErrNotFastForward)
	}
	if err := s.readTriage(ctx, f); err != nil {
		return State{}, err
	}
	s.chooseBody()
	return State{s}, nil
}

// chooseBody keeps a passing failure of Detail from spoiling a body that was better.
func (s *state) chooseBody() {
	s.body = s.request.Body
	if b := s.branch; s.request.Detail == nil || len(s.paths) == 0 || b != nil && (!b.owned || !b.spent && s.isHigher(b.marker)) {
		return
	}
	current := s.openIsCurrent()
	if !current || s.open.gaps > 0 {
		s.body, s.gaps = s.request.Detail()
	}
	if current && s.gaps >= s.open.gaps {
		s.body, s.gaps = Unmarked(s.open.Body), s.open.gaps
	}
}

// openIsCurrent reports whether there is an open pull request whose text was written for this very request.
func (s *state) openIsCurrent() bool {
	return s.open != nil && s.open.text == s.request.digest() && !s.open.withdrawn && s.open.version.Equal(s.request.Version)
}

func (r Request) digest() string { return digest(r.Title, r.Body, r.Inputs) }

func (s *state) readPulls(ctx context.Context, f Forge) error {
	pulls, err := f.Pulls(ctx, s.base.Repo, s.request.ID.Branch())
	for i, pull := range pulls {
		own := ownPull{pull, s.request.ID.find(pullMarker, pull.Body)}
		switch {
		case own.isOpen(i == 0):
			s.open = &own
		case own.ours():
			s.pulls = append(s.pulls, own)
		case pull.State == forge.Open:
			s.foreign = &pull
		}
	}
	return err
}

// readTriage tells labels and reviews that a killed run never added from those that people removed or gave.
func (s *state) readTriage(ctx context.Context, f Forge) error {
	s.triage = s.request.Triage
	if s.open == nil || len(s.paths) == 0 {
		return nil
	}
	if s.openIsCurrent() && s.open.refused == digestOfTriage(s.triage) {
		s.triage = forge.Triage{}
	}
	if s.triage = s.triage.Without(s.open.Triage); s.triage.Empty() {
		return nil
	}
	past, err := f.PastTriage(ctx, s.base.Repo, s.open.Number)
	s.triage = s.triage.Without(past)
	return err
}

// settledByPulls gives the outcome if the pull requests alone forbid every write.
func (s *state) settledByPulls() (Summary, bool) {
	switch open := s.open; {
	case s.foreign != nil:
		return Summary{Outcome: Foreign, Pull: *s.foreign, Reason: "the pull request from " + s.foreign.Branch + " is not goldpin's"}, true
	case s.request.Withdraw:
		return Summary{}, false
	case open != nil && open.Base != s.base.Branch:
		return Summary{Outcome: Kept, Pull: open.Pull, Reason: fmt.Sprintf("it merges into %s, not %s", open.Base, s.base.Branch)}, true
	case open != nil:
		return Summary{Outcome: Superseded, Pull: open.Pull, Reason: "it proposes " + open.version.String()}, s.yieldsTo(open.marker)
	case len(s.paths) == 0:
		return Summary{}, false
	}
	return s.answeredBefore()
}

// answeredBefore gives the outcome if an earlier pull request forbids proposing this version.
func (s *state) answeredBefore() (Summary, bool) {
	if s.request.Withdraw {
		return Summary{}, false
	}
	for _, pull := range s.pulls {
		refused := pull.isRefused()
		if s.request.Leaves != "" && (!refused || pull.leaves != s.request.Leaves) {
			continue
		}
		switch same := pull.version.Equal(s.request.Version); {
		case same && pull.State == forge.Merged && (s.request.DealtWith == nil || !s.request.DealtWith(pull.Pull)):
			return Summary{Outcome: Merged, Pull: pull.Pull, Reason: MergedReason}, true
		case same && refused:
			return Summary{Outcome: Declined, Pull: pull.Pull, Reason: DeclinedReason}, true
		case refused && s.isHigher(pull.marker):
			return Summary{Outcome: Superseded, Pull: pull.Pull, Reason: "a person closed it for the later version " + pull.version.String()}, true
		}
	}
	return Summary{}, false
}

func (s *state) isHigher(m marker) bool {
	return s.request.NeverLower && !s.request.Withdraw && m.ours() && m.version.GreaterThan(s.request.Version) && !s.isRetracted(m)
}

func (s *state) isRetracted(m marker) bool {
	return m.ours() && s.request.Retracted != nil && s.request.Retracted(m.version)
}

func (s *state) yieldsTo(open marker) bool {
	return s.isHigher(open) || s.request.NeverLower && s.request.Version.Prerelease() != "" && open.version.Prerelease() == "" && !s.isRetracted(open)
}
